from itertools import combinations

import pytest

from mullwork.core.parsing import answer_key, final_answer


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("6 * 7 = 42\nAnswer: 42", "42"),
        ("The answer is 41. No wait.\n**Final Answer:** 42.\nHope that helps!", "42"),
        ("**Answer: 42**", "42"),
        ("So the answer is **3.5**. Let me know.", "3.5"),
        ("## Final answer\n\nSt. Louis", "St. Louis"),
        (r"The final answer is $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        ("Sums.\n#### 1,000", "1,000"),
        ("<answer>Paris</answer>", "Paris"),
        ("Answer:\n```sql\nSELECT 1\nFROM t\n```", "SELECT 1\nFROM t"),
        ('{\n"note": "the answer is 4"\n}', '{\n"note": "the answer is 4"\n}'),
        ("Paris.", "Paris"),
        ("First add 2.\nThen add 3.", None),
        ("Work.\nAnswer:", None),
        ("Answer:", None),
        ("Work.\n\\boxed{12", None),
        ("", None),
    ],
)
def test_the_final_answer_is_read_as_written(reply, answer):
    assert final_answer(reply) == answer


@pytest.mark.parametrize(
    ("reply", "choices", "choice"),
    [
        ("Answer: YES", ["yes", "no"], "yes"),
        ("There is no doubt, so yes.", ["yes", "no"], "yes"),
        ("yes or no", ["yes", "no"], None),
        ("I know nothing.", ["yes", "no"], None),
        ("It is unsafe", ["safe", "unsafe"], "unsafe"),
        ("It is not safe", ["safe", "unsafe"], None),
        ("I find it very good.", ["good", "very good"], "very good"),
        ("A is out.\nAnswer: (B) a cat", ["A", "B"], "B"),
        ("Use C++ here", ["C", "C++"], "C++"),
        ("Answer: 1.5", ["1", "5"], None),
        ("red is out.\nAnswer: green", ["red", "blue"], None),
    ],
)
def test_with_choices_the_one_that_is_named_is_the_answer(reply, choices, choice):
    assert final_answer(reply, choices) == choice


SPELLINGS = [
    ["42", "42.0", "**42**", "$42.", "+42", r"\boxed{42}", "$42$", '"42"', r"\$42.00"],
    ["-42", "−42", "-$42", "$-42"],
    ["420"],
    ["4.2"],
    ["4,2"],
    ["42%"],
    ["42 cats", "42  Cats."],
    ["42 dogs"],
    ["042"],
    ["1,000", "1000", "1{,}000"],
    ["1.000", "1"],
    ["0", "-0", "0.0"],
    ["0.5", ".50"],
    ["1/2", r"\frac{1}{2}"],
    ["12345678901234567890"],
    ["12345678901234567891"],
    ["2²"],
    ["22"],
    ["C"],
    ["C++"],
    ['{"a": 1, "b": [2.0]}', '```json\n{"b":[2],"a":1}\n```'],
    ['{"a": true, "b": [2]}'],
    ["[1, 2]"],
    ["[2, 1]"],
    ["[3] or [1, 2]"],
]


def test_spellings_of_one_answer_share_a_key_and_other_answers_do_not():
    keys = [{answer_key(spelling) for spelling in group} for group in SPELLINGS]
    assert [group for group in keys if len(group) > 1] == []
    assert [one for one, other in combinations(keys, 2) if one == other] == []
