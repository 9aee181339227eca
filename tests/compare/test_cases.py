import io
import json

import pytest

from mullwork.core.types.errors import Refused
from mullwork.testing import FakeEndpoint
from mullwork_server.compare.cases import MAX_CASES, read_cases
from mullwork_server.compare.expected import matches_expected

TASK = "Où est située la ville de Zürich ?"
ROWS = [{"id": 7, "task": TASK, "expected": "Suisse"}, {"task": "b", "expected": 0}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


def test_every_bad_line_is_named_before_any_call(project):
    project.write(
        {"id": "a", "task": "fine", "expected": 1},
        '{"task": "cut off',
        {"task": "t", "chek": {"regex": "a"}},
        {"task": "t", "check": {"regex": "("}},
        "",
        {"task": "no way to tell", "check": {}},
        {"id": "a", "task": "t", "expected": 1},
        {"expected": 1},
        '{"task": "t", "check": {"regex": "a"}, "check": {}}',
        {"task": "t", "expected": 1, "budget": {"calls": 0}},
        {"task": "t", "expected": 1, "each": "*.txt"},
        "42",
    )
    with FakeEndpoint("1") as endpoint:
        done = project.compare(endpoint)
    errors = dict(line.strip().split(": ", 1) for line in done.stderr.splitlines()[1:])
    wanted = {
        "line 2": "Not JSON",
        "line 3": "Did you mean 'check'?",
        "line 4": "regex",
        "line 6": "Nothing tells if it is solved",
        "line 7": "taken by line 1",
        "line 8": "`task` is required",
        "line 9": "given twice",
        "line 10": "budget",
        "line 11": "a case for each file",
        "line 12": "JSON object",
    }
    assert (done.exit_code, endpoint.requests, list(errors)) == (2, [], list(wanted))
    assert all(words in errors[line] for line, words in wanted.items()), errors


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-s", "vote, tree_serch"], "Did you mean 'tree_search'?"),
        (["-s", "vote max_sample=3"], "Did you mean 'max_samples'?"),
        (["-s", "vote max_samples=0"], "max_samples"),
        (["-s", "vote 3"], "key=value"),
        (["-s", 'vote {"budget": {"calls": 99}}'], "the same for every strategy"),
        (["--budget", "call=3"], "Did you mean 'calls'?"),
        (["--budget", "usd=1"], "no price is known"),
    ],
)
def test_a_bad_flag_is_refused_before_any_call(project, flags, words):
    project.write(*ROWS)
    with FakeEndpoint("1") as endpoint:
        done = project.compare(endpoint, *flags)
    assert (done.exit_code, endpoint.requests) == (2, [])
    assert done.stderr.count(words) == 1, done.stderr


@pytest.mark.parametrize(
    "data",
    [
        "\n".join(LINES).encode(),
        "\r\n".join(LINES).encode("utf-8-sig"),
        "\r\n".join(LINES).encode("utf-16"),
        "\r".join(LINES).encode(),
        "\n".join(LINES).encode("cp1252"),
        "\n\n".join(["# mine", *(f"  {line}, " for line in LINES), ""]).encode(),
        b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        json.dumps(ROWS, indent=2).encode(),
    ],
)
def test_a_file_is_read_alike_however_it_was_saved(data):
    cases = read_cases(io.BytesIO(data), "cases")
    read = [(case.arguments["task"], *case.expected.answers) for case in cases.valid]
    assert (read, cases.errors) == ([(TASK, "Suisse"), ("b", "0")], {})
    assert cases.valid[0].id == "7"


def test_a_guessed_encoding_is_named_before_any_call(project):
    project.file.write_bytes("\n".join(LINES).encode("cp1252"))
    with FakeEndpoint("1") as endpoint:
        done = project.compare(endpoint, "--dry-run")
    assert "cases.jsonl was read as cp1252, which is a guess." in done.stderr


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"\n", "no cases"), (b"{}\n" * (MAX_CASES + 1), "limit"), (b"PK\x03\x04\0\0", "binary")],
    ids=["empty", "long", "binary"],
)
def test_a_file_that_cannot_hold_cases_is_refused(data, words):
    with pytest.raises(Refused, match=words):
        read_cases(io.BytesIO(data), "cases")


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ("**42.0**", "42", True),
        ("First 6 x 7.\nSo she has $1,200 left.", "1200", True),
        ("Answer: 42 apples", "42", True),
        ("50-8=42", "42", True),
        ("Answer: 41\nNot 42.", "42", False),
        ("42 is too many.\nIt comes to 41.", "42", False),
        ("It is 41 or 42.", "42", False),
        ("It is -42.", "42", False),
        ("It is 142.", "42", False),
        ("It is 1/42.", "42", False),
        ("[1, 42]", "42", False),
        ("The capital of France is **Paris**.", "paris", True),
        ("The city is New York.", "York", False),
        ("It is not Paris.", "Paris", False),
        ("No, since the lock is held.\nIt would hang.", "no", True),
        ("No doubt it is safe.", "no", False),
        ('```json\n{"b": 2.0, "a": 1}\n```', '{"a": 1, "b": 2}', True),
        ('{"city": "Paris"}', "Paris", False),
        ("", "0", False),
    ],
)
def test_an_answer_matches_only_if_it_concludes_with_what_is_expected(answer, expected, right):
    assert matches_expected(answer, expected) is right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("They cost 84 in all, if you buy 7 and each costs $12.", True),
        ("They cost 96 in all, if each costs $12.", False),
        ("84 / 7 = 12", False),
        ("It is 84 or 12.", False),
    ],
)
def test_numbers_that_repeat_the_task_are_not_taken_for_the_answer(answer, right):
    assert matches_expected(answer, "84", task="Lamps cost $12. What do 7 cost?") is right
