import socket

import pytest

from mullwork.core.json_schema import MAX_ERRORS, MAX_SCHEMA_CHARS, MAX_SCHEMA_DEPTH, compile_schema
from mullwork.core.types.errors import Refused


def test_errors_name_the_path_and_the_fault():
    item = {"properties": {"n": {"type": "integer"}}}
    problems = compile_schema({"properties": {"items": {"items": item}}, "required": ["items"]})
    assert problems({"items": [{"n": 1}]}) == []
    assert problems({"items": [{}, {"n": "x"}]}) == ['$.items[1].n: "x" is not of type "integer"']
    assert problems({}) == ['$: "items" is a required property']


def test_errors_stay_few_and_short():
    problems = compile_schema({"items": {"type": "integer"}})(["x" * 10_000] * 100)
    assert len(problems) == MAX_ERRORS
    assert all(len(problem) < 400 and "integer" in problem for problem in problems)


def test_a_pattern_that_would_backtrack_for_ever_just_fails():
    assert compile_schema({"pattern": "^(a+)+$"})("a" * 5000 + "!")


def test_half_a_surrogate_pair_is_a_problem_and_no_crash():
    assert compile_schema({"type": "string", "minLength": 2})("\ud800")


def nested(depth):
    return {"items": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "strnig"}, r"\$\.type"),
        ({"pattern": "(?=a)b"}, "look-around"),
        ({"$ref": "#/$defs/missing"}, "missing"),
        (nested(MAX_SCHEMA_DEPTH), "levels deep"),
        ({"description": "x" * MAX_SCHEMA_CHARS}, "limit"),
    ],
)
def test_a_bad_schema_is_refused_with_the_cause(schema, cause):
    with pytest.raises(Refused, match=cause):
        compile_schema(schema)


def test_references_to_servers_and_files_are_never_followed(tmp_path):
    target = tmp_path / "schema.json"
    target.write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for uri in (f"http://127.0.0.1:{server.getsockname()[1]}/s.json", target.as_uri()):
            with pytest.raises(Refused, match="never fetched"):
                compile_schema({"$ref": uri})
        with pytest.raises(BlockingIOError):
            server.accept()
