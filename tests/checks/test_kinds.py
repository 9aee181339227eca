import json
import threading

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.checks import Checks, grounded, sources
from mullwork.core.types.check import Check, CheckResult, combine
from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import assistant
from mullwork.core.types.task import File, Task

TASK = Task(text="Do it.")
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


async def judge(reply, task=TASK, **fields):
    suite = await Checks().build([Check(**fields)], task)
    candidate = suite.prepare(reply)
    assert suite.prepare(candidate.answer) == candidate
    results = [await checker.run(candidate) for checker in suite.checkers]
    return combine(results, len(results))


@pytest.mark.parametrize(
    ("fields", "right", "wrong", "error_type"),
    [
        ({"json_schema": SCHEMA}, 'Sure: {"n": 1}', '{"n": "1"}', "schema"),
        ({"json_schema": SCHEMA}, '{"n": 1}', '{"a": {"n": 1}', "invalid_json"),
        ({"json_schema": {}}, "[]", "NaN", "invalid_json"),
        ({"required_fields": ["a", "b"]}, '{"a":0,"b":null}', '{"a":1}', "missing_required_fields"),
        ({"required_fields": ["a"]}, '{"a": 1}', '["a"]', "missing_required_fields"),
        (
            {"required_fields": ["a.b"]},
            '{"a": [{"b": 1}]}',
            '{"a": [{"b": 1}, {}]}',
            "missing_required_fields",
        ),
        ({"format": "json"}, "```json\n[1]\n```", "{'a': 1}", "invalid_json"),
        ({"format": "xml"}, "Here:\n```xml\n<a><b/></a>\n```", "<a><b></a>", "format"),
        ({"format": "xml"}, "Here it is:\n<a>1</a>\nEnjoy.", "It is 1.", "format"),
        ({"format": "csv"}, 'a,b\r\n1,"x, y"\r\n', "a,b\n1,2,3", "format"),
        ({"format": "yaml"}, "a: &x [1]\nb: *x", "a: [1", "format"),
        ({"format": "yaml"}, "Here is the file:\n```\na: 1\n```", "a: !!bool x", "format"),
        ({"format": "toml"}, '[a]\nb = """\n```\nc\n```\n"""', "# nothing", "format"),
        ({"regex": r"^\d+\Z"}, " 42\n", "42 cats", "regex"),
        ({"regex": "^(a+)+$"}, "aaa", "a" * 50_000 + "!", "regex"),
        ({"min_length": 3}, "ééé", "éé   ", "min_length"),
        ({"max_length": 3}, "ééé", "éééé", "max_length"),
        ({"function": lambda answer: answer == "a"}, "a", "b", "function"),
    ],
)
async def test_each_kind_passes_a_right_answer_and_names_its_failure(
    fields, right, wrong, error_type
):
    assert (await judge(right, **fields)).outcome == "passed"
    result = await judge(wrong, **fields)
    assert (result.outcome, result.error_type) == ("failed", error_type)
    assert result.score < 1
    assert result.feedback


LEVELS = "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12))


@pytest.mark.parametrize(
    ("format", "reply"),
    [
        ("yaml", "I cannot do that."),
        ("yaml", "Sorry: I cannot do that"),
        ("yaml", "Note: this is not possible."),
        ("yaml", "The steps are as follows:\n- one\n- two"),
        ("yaml", f"a0: &a0 {{x: 1}}\n{LEVELS}"),
        ("yaml", "[" * 5000),
        ("yaml", "a: !!python/name:os.getcwd"),
        ("csv", "I cannot do that"),
        ("csv", "Hello, world"),
        ("csv", "Well, here it is.\nSadly, there is none."),
        ("csv", ""),
        ("xml", '<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><a>&y;</a>'),
        ("xml", '<?xml version="1.0" encoding="nonsense"?><a>\ud800</a>'),
        ("toml", "a." * 50_000 + "a = 1"),
    ],
    ids=lambda value: ascii(value[:20]),
)
async def test_prose_and_bombs_are_not_documents(format, reply):
    assert (await judge(reply, format=format)).outcome == "failed"


INVOICE = Task(
    text="Invoice INV-0042 from ACME  Corp’s shop: 150 bolts, twenty-one nuts, $1,234.50, -7 off.",
    files=(File(path="de.txt", text="Summe 2.500,75 €, Teil 0.25, 3 400 Stück\nx,8,90\n東京都に"),),
    messages=(assistant("The buyer is Zed."),),
)


@pytest.mark.parametrize(
    "value",
    [
        *("150", "150.0", '"150"', "21", "1234.5", '"1234.50"', '"$1,234.50"', "-7", "2500.75"),
        *("3400", "90", '"acme corp\'s"', '"INV-0042"', '"東京"', '["bolts", {"n": 150}]'),
    ],
)
async def test_a_value_from_the_source_is_grounded_in_any_spelling(value):
    assert (await judge(f'{{"v": {value}}}', INVOICE, grounded=["v"])).outcome == "passed"


@pytest.mark.parametrize(
    "value",
    [
        *("5", '"5"', "15", "234", '"234.50"', "25", "7", "-150", "20", "8.9", '"$1,234"'),
        *(
            '"bolt"',
            '"Zed"',
            '"INV-004"',
            '""',
            '","',
            "null",
            "[]",
            "{}",
            "true",
            '["bolts", "x1"]',
        ),
    ],
)
async def test_a_part_of_a_token_or_an_empty_value_is_not_grounded(value):
    result = await judge(f'{{"v": {value}}}', INVOICE, grounded=["v"])
    assert (result.outcome, result.error_type) == ("failed", "grounded")


@pytest.mark.parametrize(
    ("source", "held", "not_held"),
    [
        ("10² items", 10, 102),
        ("总价1,200，含税", 1200, 200),
        ("9 of one hundred twenty", 9, 20),
        ("Mail jim.bob@x.org.", '"jim.bob@x.org"', '"bob@x.org"'),
        ("किताब।", '"किताब"', '"कि"'),
    ],
)
async def test_a_value_is_neither_joined_to_what_follows_nor_cut(source, held, not_held):
    results = [
        await judge(f'{{"v": {v}}}', Task(text=source), grounded=["v"]) for v in (held, not_held)
    ]
    assert [result.outcome for result in results] == ["passed", "failed"]


async def test_grounding_stops_reading_when_its_run_ends(monkeypatch):
    read, stopped, fold, check = (
        [],
        threading.Event(),
        sources._fold,
        grounded.Grounded.check_value,
    )

    def fold_and_cancel(text):
        read.append(text)
        if len(read) == 2:
            anyio.from_thread.run_sync(scope.cancel)
        return fold(text)

    def check_and_tell(self, value):
        try:
            return check(self, value)
        finally:
            stopped.set()

    monkeypatch.setattr(sources, "_fold", fold_and_cancel)
    monkeypatch.setattr(grounded.Grounded, "check_value", check_and_tell)
    with anyio.CancelScope() as scope:
        await judge('{"v": "absent"}', Task(text="A line.\n" * 100_000), grounded=["v"])
    assert await anyio.to_thread.run_sync(stopped.wait, 60)
    assert len(read) == 2


async def test_a_missing_field_is_not_grounded():
    assert "v is missing" in (await judge("{}", INVOICE, grounded=["v"])).feedback


async def test_a_function_may_complain_assert_be_async_or_give_a_whole_result():
    async def asserting(answer):
        raise AssertionError("too dull")

    whole = CheckResult(outcome="failed", score=0.5, feedback="too dull")
    for function in (lambda _: "too dull", asserting, lambda _: whole):
        result = await judge("a", function=function)
        assert (result.outcome, result.feedback) == ("failed", "too dull")


@pytest.mark.parametrize("function", [int, lambda _: None, lambda _: 1])
async def test_a_function_that_breaks_is_inconclusive(function):
    assert (await judge("a", function=function)).outcome == "inconclusive"


async def test_an_empty_check_is_no_check():
    assert not await Checks().build([], TASK)
    assert not await Checks().build([Check(), Check(python=" ", regex="", rubric="")], TASK)


async def test_checks_add_up_cheapest_first():
    checks = [Check(python="assert answer", rubric="Kind."), Check(regex="a", max_length=5)]
    suite = await Checks().build(checks, TASK)
    assert [checker.name for checker in suite.checkers] == ["max_length", "regex", "python"]
    assert suite.rubrics == ["Kind."]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ('```json\n{"n":  2}\n```\nAn empty one would be {"n": 0}.', '{"n":  2}'),
        ('```json\n{"m": 3}\n```\nA valid one would be {"n": 0}.', '{"m": 3}'),
        (f'```json\n{{"n": 2}}\n```\nIt fits:\n```json\n{json.dumps(SCHEMA)}\n```', '{"n": 2}'),
        ('It is {"n": 2}, by rows [3, 4].', '{"n": 2}'),
    ],
)
async def test_the_answer_is_the_json_that_is_given_even_if_an_aside_would_pass(reply, answer):
    suite = await Checks().build([Check(json_schema=SCHEMA)], TASK)
    assert suite.prepare(reply).answer == answer
    assert suite.json_schema == SCHEMA


LOOSE = {"type": "object", "properties": {"name": {"type": "string"}}}


@pytest.mark.parametrize(
    ("reply", "summary"),
    [
        (json.dumps(LOOSE), "repeats the schema"),
        (json.dumps({"schema": LOOSE}), "repeats the schema"),
        ('{"type": "object", "properties": {"name": "Ada"}}', "repeats the schema"),
        ('{"name": "Ada"}, or {"name": "Bo"}', "not valid JSON"),
    ],
)
async def test_an_echo_of_the_schema_or_two_rival_values_do_not_pass(reply, summary):
    suite = await Checks().build([Check(json_schema=LOOSE)], TASK)
    result = await suite.checkers[0].run(suite.prepare(reply))
    assert (result.outcome, result.summary) == ("failed", summary)


@pytest.mark.parametrize(
    ("check", "holdout", "reply", "answer"),
    [
        (Check(regex="n"), Check(json_schema=SCHEMA), 'Sure: {"n": 1}', '{"n": 1}'),
        (Check(min_length=1), Check(python="assert n()"), "```\nn = int\n```", "n = int"),
    ],
)
async def test_a_holdout_shapes_the_answer_and_tells_the_model_nothing(
    check, holdout, reply, answer
):
    alone = await Checks().build([check], TASK)
    shown = await Checks().build([check], TASK, also_shape=[holdout])
    hidden = await Checks().build([holdout], TASK, also_shape=[check])
    assert shown.prepare(reply).answer == hidden.prepare(reply).answer == answer
    assert (shown.requirements, shown.json_schema) == (alone.requirements, None)
    assert len(shown.checkers) == 1


async def test_requirements_give_the_form_and_never_the_answer():
    check = Check(python="assert add(19, 23) == 42", regex="secret", max_length=99, rubric="Tidy.")
    told = (await Checks().build([check], TASK)).requirements
    assert all(part in told for part in ("define: add", "99", "Tidy."))
    assert not any(part in told for part in ("42", "19", "secret"))


async def test_with_editable_files_a_format_is_that_of_the_new_text():
    task = Task(text="", files=(File(path="a.toml", text="a = 1\n", editable=True, digest="0"),))
    assert (await judge("a.toml\n```toml\na = 2\n```", task, format="toml")).outcome == "passed"
    assert "a.toml" in (await judge("a.toml\n```toml\na = =\n```", task, format="toml")).feedback


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"json_schema": {"type": "strnig"}}, "JSON Schema"),
        ({"regex": "(?=a)"}, "look-around"),
        ({"regex": "("}, "missing \\)"),
        ({"min_length": 5, "max_length": 4}, "min_length"),
        ({"args": ["-q"]}, "check.command"),
        ({"command": "test"}, "mullwork init"),
        ({"format": "xml", "required_fields": ["a"]}, "need JSON"),
        ({"grounded": [""]}, "empty name"),
    ],
)
async def test_a_broken_check_is_refused(fields, cause):
    with pytest.raises(Refused, match=cause):
        await Checks().build([Check(**fields)], TASK)


PIECES = [
    *"{}[]<>\"':,=#`-\n\r\0 1a",
    *("```\n", "```python\n", "def f():", "\n    return 1\n", "print(f())", "x = ", "List", "</a>"),
    *("<a>", '{"n": 1}', "a: ", "&a ", "*a", "\ud800", "import ", "assert ", "if __name__:"),
]


@pytest.mark.parametrize(
    "fields",
    [
        *({"format": name} for name in ("xml", "csv", "yaml", "toml")),
        {"json_schema": SCHEMA, "grounded": ["n"]},
        {"python": "assert f()"},
    ],
)
@given(reply=st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
async def test_any_reply_prepares_to_a_fixed_point_and_gets_a_result(fields, reply):
    suite = await Checks().build([Check(**fields)], TASK)
    candidate = suite.prepare(reply)
    assert suite.prepare(candidate.answer) == candidate
    for checker in suite.checkers:
        if checker.name != "python":
            assert (await checker.run(candidate)).model_dump_json()
