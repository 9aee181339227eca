"""The default tool list. To accept an addition, run with MULLWORK_TEST_UPDATE=1."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from mullwork import Check
from mullwork_server.calls.common_arguments import CommonArguments
from serving import over_stdio, settings

SNAPSHOT = Path(__file__).with_name("arguments.json")
DOCS = Path(__file__).parents[2] / "docs"
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
STRATEGIES = ["plan", "tree_search", "self_correct", "route", "react", "vote"]


@pytest.fixture(scope="module")
async def tools(tmp_path_factory):
    async with over_stdio(settings(tmp_path_factory.mktemp("plain"))) as client:
        return {tool.name: tool for tool in (await client.list_tools()).tools}


def walk(path, schema, required=False):
    yield path, schema, required
    for name, part in schema.get("properties", {}).items():
        yield from walk(f"{path}.{name}", part, name in schema.get("required", ()))
    if "items" in schema:
        yield from walk(f"{path}[]", schema["items"])


def contract(schemas):
    """What callers rely on, for each argument at any depth."""
    return {
        path: {key: schema[key] for key in ("type", "default", "enum") if key in schema}
        | ({"required": True} if required else {})
        for name, whole in schemas.items()
        for path, schema, required in walk(name, whole)
    }


def breaks(before, now):
    for path, was in before.items():
        if path not in now:
            yield f"{path} was removed"
            continue
        for key in ("type", "default"):
            if was.get(key) != now[path].get(key):
                yield f"{path} has another {key}"
        if "enum" in now[path] and not set(was.get("enum", [None])) <= set(now[path]["enum"]):
            yield f"{path} takes fewer values"
    for path, argument in now.items():
        is_old_object = path.rpartition(".")[0] in before
        if argument.get("required") and is_old_object and not before.get(path, {}).get("required"):
            yield f"{path} is newly required"


async def test_the_list_is_short_with_check_described_in_every_strategy_tool(tools, monkeypatch):
    assert list(tools) == [*STRATEGIES, "get_run", "cancel_run", "resume_run"]
    monkeypatch.syspath_prepend(BENCHMARKS)
    startup = runpy.run_path(str(BENCHMARKS / "startup.py"))
    assert startup["list_size"](tools.values()) <= startup["MAX_LIST_CHARS"] == 16_000
    for name in STRATEGIES:
        properties = tools[name].input_schema["properties"]
        assert set(CommonArguments.model_fields) <= set(properties)
        assert tools[name].input_schema["required"] == ["task"]
        assert set(properties["check"]["properties"]) == set(Check.model_fields) - {"function"}
        assert "`answer`" in properties["check"]["properties"]["python"]["description"]


async def test_schemas_have_nothing_that_hosts_reject(tools):
    plain = {"type", "properties", "required", "items", "enum", "default", "description"}
    for tool in tools.values():
        assert tool.input_schema["type"] == "object"
        for path, schema, _ in walk(tool.name, tool.input_schema):
            assert set(schema) <= plain and isinstance(schema["type"], str), path
            assert ("items" in schema) == (schema["type"] == "array"), path


async def test_no_call_that_costs_money_is_marked_safe_to_repeat(tools):
    for name in [*STRATEGIES, "resume_run"]:
        assert not tools[name].annotations.read_only_hint
        assert not tools[name].annotations.idempotent_hint
    assert tools["get_run"].annotations.read_only_hint


async def test_no_argument_that_was_shipped_is_broken(tools):
    now = contract({name: tool.input_schema for name, tool in tools.items()})
    assert list(breaks(json.loads(SNAPSHOT.read_text()), now)) == []
    if os.environ.get("MULLWORK_TEST_UPDATE"):
        lines = (f"{json.dumps(path)}: {json.dumps(each)}" for path, each in now.items())
        SNAPSHOT.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@pytest.mark.parametrize(
    ("properties", "required", "broken"),
    [
        ({"a": {"type": "string", "enum": ["x", "y"]}, "b": {"type": "integer"}}, [], None),
        ({}, [], "removed"),
        ({"a": {"type": "integer"}}, [], "another type"),
        ({"a": {"type": "string", "default": "x"}}, [], "another default"),
        ({"a": {"type": "string", "enum": ["y"]}}, [], "fewer values"),
        ({"a": {"type": "string"}, "b": {"type": "string"}}, ["b"], "newly required"),
    ],
)
def test_the_snapshot_tells_a_break_from_an_addition(properties, required, broken):
    before = contract({"t": {"properties": {"a": {"type": "string", "enum": ["x"]}}}})
    now = contract({"t": {"properties": properties, "required": required}})
    assert [broken in line for line in breaks(before, now)] == ([True] if broken else [])


def test_the_page_on_tools_is_current():
    page = runpy.run_path(str(DOCS / "write_tools.py"))["page"]()
    assert (DOCS / "tools.md").read_text("utf-8") == page, "Run: python docs/write_tools.py"


def test_listing_the_tools_imports_no_heavy_library():
    heavy = {"httpx", "jinja2", "jsonschema_rs", "yaml", "numpy", "genai_prices", "psycopg", "re2"}
    code = """
import sys, anyio
from mullwork_server.protocol import stdio, listing
async def main():
    async with stdio.open_session() as session:
        stdio.build_server(session), listing.strategy_tools(session.services)
anyio.run(main)
print(*sys.modules)
"""
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert heavy.isdisjoint(loaded.stdout.split())
