import json

import pytest

from mullwork.parsing import code_blocks, find_json, unfence
from mullwork.parsing.json_values import FoundJson


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ('{"a": 1}', {"a": 1}),
        ('\ufeff {"a": 1}\r\n', {"a": 1}),
        ("42", 42),
        ("null", None),
        ('```json\n"text"\n```', "text"),
        ('```json {"a": 1}```', {"a": 1}),
        ('Sure: ```json\n{"a": 1}```', {"a": 1}),
        ('Given {"b": 1}, it is:\n{"a": 2}', {"a": 2}),
        ('{"a": 2}\n\nIf it is missing, use {"a": 1} instead.', {"a": 2}),
        ('It is {"a": 2}. I repeat, {"a":2} it is.', {"a": 2}),
        ('It\'s {"a": "}"} and that\'s all', {"a": "}"}),
        ('{"a": 1} as shown in [1] and x[0]', {"a": 1}),
        ("The list is: [1]", [1]),
        ('On [0, 1) with a { left open: {"a": 1}', {"a": 1}),
        ('```json\n{"a": [\n```\nAgain:\n```json\n{"a": 2}\n```', {"a": 2}),
        (
            'For {x, y}:\n```json\n{"steps": ["Run ```make```", "Go"]}\n```\nSwap {name} later.',
            {"steps": ["Run ```make```", "Go"]},
        ),
    ],
)
def test_json_is_found_wherever_a_model_puts_it(reply, value):
    found = find_json(reply)
    assert found.value == json.loads(found.text) == value


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "no JSON in {x, y}",
        '{"items": [{"a": 1}, {"a": 2}, {"a"',
        '```json\n[{"a": 1}, {"a": 2},',
        '{"outer": {"a": 1}, oops}',
        '{"outer": {"a": 1},}',
        "{outer: [1, 2]}",
        '{"a": {"x": 1}}, "b": {"y": 2}}',
        '[oops, {"a": 1}]',
        '{"a": NaN}',
        '{"a": -Infinity}',
        '{"a": 1e999}',
        "[" * 5000 + "]" * 5000,
    ],
)
def test_broken_json_gives_neither_itself_nor_a_fragment(reply):
    assert find_json(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        'First {"a": 1}, but really {"a": 2}.',
        'It is {"a": 1}. If empty, it would be:\n```json\n{"a": null}\n```',
        '```json\n{"a": 1}\n```\nor\n```json\n{"a": 2}\n```',
        '```json\n{"a": oops}\n```\nAn example is {"a": 2}.',
    ],
)
def test_a_reply_with_two_readings_gives_neither(reply):
    assert find_json(reply) is None


def test_only_a_value_that_is_accepted_counts_and_never_a_nested_one():
    def wanted(value):
        return "a" in value

    assert find_json('{"a": 2} {"b": 3}', wanted).value == {"a": 2}
    assert find_json('{"b": {"a": 1}}', wanted) is None
    assert find_json('So {"b": {"a": 1}}.', wanted) is None


@pytest.mark.parametrize(
    "written", [r"top\nmid\nu = 1", r"a\times\to", r"\\frac{1}{2}\n", r"\beta"]
)
def test_valid_json_is_never_altered(written):
    text = f'{{"a": "{written}"}}'
    assert find_json(f"Here:\n{text}", repair=True) == FoundJson(json.loads(text), text)


def test_a_backslash_that_is_no_escape_is_kept_unless_another_is_in_doubt():
    assert find_json(r'{"a": "\sigma + \pi\n"}').value == {"a": "\\sigma + \\pi\n"}
    assert find_json(r'{"a": "C:\new\dir"}') is None


def test_repair_mends_sloppy_json_but_not_what_was_cut_off():
    sloppy = "Plan: {steps: ['a', 'b',], // two\n}"
    assert find_json(sloppy) is None
    assert find_json(sloppy, repair=True).text == '{"steps": ["a", "b"]}'
    assert find_json('{"score": 0.', repair=True) is None
    assert find_json("the pair [a, b] and {name}", repair=True) is None


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("  plain \n", "plain"),
        ("`a+`", "a+"),
        ("Here:\r\n```sql\r\nSELECT 1\r\n```\r\nDone.", "SELECT 1"),
        ("```\nfirst\n```\n~~~\nsecond\n~~~", "second"),
        ("````md\n```\ninner\n```\n````", "```\ninner\n```"),
        ("1. Do:\n   ```py\n   if x:\n       y\n   ```", "if x:\n    y"),
        ("```python\ncut off", "cut off"),
        ("code\n```", "code\n```"),
    ],
)
def test_unfence_gives_the_last_block_or_else_the_text(reply, text):
    assert unfence(reply) == text


def test_blocks_carry_their_language_and_whether_they_were_closed():
    blocks = code_blocks('```Python\ndef f():\n    """\n    ```\n    """\n```\n```sh\nls')
    assert [(b.language, b.text.count("\n"), b.closed) for b in blocks] == [
        ("python", 3, True),
        ("sh", 0, False),
    ]
