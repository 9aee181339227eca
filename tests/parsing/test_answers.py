import pytest

from mullwork.parsing import final_answer
from mullwork.parsing.equality import group_answers


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("6 * 7 = 42\nAnswer: 42", "42"),
        ("The answer is 41. No wait.\n**Final Answer:** 42.\nHope that helps!", "42"),
        ("**Answer: 42**", "42"),
        ("Work.\nFinal Answer: The final answer is $42$. I hope it is correct.", "42"),
        ("**Answer:**\nThe answer is Paris.", "Paris"),
        ("Work.\n### ✅ Final Answer:\n**42**", "42"),
        ("6 times 7 is 42, so Answer: 42", "42"),
        ('Work.\n"Answer: 42"', "42"),
        ("\\[ \\text{Answer: } 42 \\]", "42"),
        ("So the answer is ) }.", ") }"),
        ("Answer: 41\nWait, is that right? I slipped.\nAnswer: 42", "42"),
        ("Answer: 41\nCorrected answer: 42", "42"),
        ("Answer: 12\nAnd what is 2 + 2?\nAnswer: 4", None),
        ("Answer: 42\nA common wrong answer: 41", "42"),
        ("Answer: Let us work it out. It is 6 * 7. The answer is 42.", "42"),
        ("The answer is meant to be exact. We go on to get:\n\n\\boxed{42}", "42"),
        ("The area is \\boxed{12}.\n\nSo the total is \\boxed{36}.", "36"),
        ("(a) It is \\boxed{12}.\n\n(b) So it is \\boxed{36}.", None),
        ("Answer: __init__", "__init__"),
        ("Answer: 41\nNo, the answer is 42.", None),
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
        ("The answer is (A) and (B).", ["A", "B"], None),
        ("Answer: (B) is wrong, so C", ["B", "C"], None),
        ("Answer: B) Vitamins A and C", ["A", "B", "C"], "B"),
        ("The answer is (B). Let us go through them:\n\nA. No.\n\nB. Yes.", ["A", "B"], "B"),
        ("Answer: not really safe", ["safe", "unsafe"], None),
        ("Use C++ here", ["C", "C++"], "C++"),
        ("Answer: 1.5", ["1", "5"], None),
        ("red is out.\nAnswer: green", ["red", "blue"], None),
    ],
)
def test_with_choices_the_one_that_is_named_is_the_answer(reply, choices, choice):
    assert final_answer(reply, choices) == choice


SPELLINGS = [
    ["42", "42.0", "**42**", "+42", r"\boxed{42}", "$42$", '"42"', "forty-two", "84/2"],
    ["$42.", r"\$42.00", "42 dollars", "USD 42"],
    ["€42", "42 €", "42 euros"],
    ["-$42", "$-42", "−42"],
    ["420"],
    ["4.2", "4,2"],
    ["42%", "42 percent"],
    ["42 cats", "42  Cats."],
    ["42 dogs"],
    ["42 or more"],
    ["42 million", "42,000,000", "4.2e7"],
    ["42 mW"],
    ["42 MW"],
    ["042"],
    ["1,000", "1000", "1{,}000"],
    ["1.000", "1"],
    ["0", "-0", "0.0"],
    ["0.5", ".50", "1/2", r"\frac{1}{2}", r"\dfrac12", "½", "0.5 km", "1/2 kilometres"],
    ["1 1/2", "1.5", r"1\frac{1}{2}"],
    ["11/2"],
    ["1/3"],
    ["0.33"],
    ["12345678901234567890"],
    ["12345678901234567891"],
    ["2²", "2^2", "2^{2}"],
    ["22"],
    [r"2\sqrt{3}", "2√3", "2*sqrt(3)"],
    [r"3\sqrt{2}"],
    ["x >= 5", r"$x \geq 5$", "x≥5"],
    ["x > 5", r"x \gt 5"],
    ["2**3 + 2**4", "2^3+2^4"],
    ["23 + 24"],
    ["1 r"],
    ["1 sin x"],
    ["2 hours and 30 minutes", "2 hours 30 minutes", "2 hours, 30 minutes"],
    ["75 km/h", "75 kilometers per hour", "75 kph"],
    ["75 mph"],
    ["24 cm²", "24 square centimeters"],
    ["24 cm"],
    ["9 m/s"],
    ["9 m/s/s"],
    ["3 cups of sugar", "3 cups"],
    ["6 cups of sugar"],
    ["6 cups of flour"],
    ["7 Mbps"],
    ["7 MBps"],
    ["CO"],
    ["Co"],
    ["No", "no"],
    ["C"],
    ["C++"],
    ['{"a": 1, "b": [2.0]}', '```json\n{"b":[2],"a":1}\n```'],
    ['{"a": true, "b": [2]}'],
    ["[1, 2]"],
    ["[2, 1]"],
    ["[3] or [1, 2]"],
]


def test_spellings_of_one_answer_are_grouped_and_other_answers_are_not():
    expected = {spelling: group[0] for group in SPELLINGS for spelling in group}
    assert group_answers(expected) == expected


def test_a_bare_number_joins_a_unit_only_while_there_is_one_unit():
    assert set(group_answers(["5", "$5"]).values()) == {"5"}
    assert set(group_answers(["5", "$5", "€5"]).values()) == {"5", "$5", "€5"}


@pytest.mark.parametrize(
    "form",
    [
        "Answer: \\[\nx = {}\n\\]",
        "The answer is:\n$$\n{}\n$$",
        "The answer is as follows:\n\n- red\n- {}",
        "Answer:\nx = 1\ny = {}",
        "Answer: 1. Nf{}",
        "Answer: Capt. Cook {}",
        "Answer: Paris\nRoom {}",
        "So \\boxed{{1}} and \\boxed{{{}}}.",
    ],
)
def test_answers_that_begin_alike_stay_apart(form):
    answers = [final_answer(form.format(number)) for number in (7, 8, 9)]
    assert len(set(group_answers(answers).values())) == 3
