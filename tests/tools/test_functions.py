import json
import threading
from datetime import date
from functools import partial
from typing import Annotated, Literal

import anyio
import pytest
from pydantic import BaseModel, Field

from mullwork.core.types.errors import Refused, ToolError
from mullwork.tools import as_tool


class Item(BaseModel):
    title: str
    day: date


class Tree(BaseModel):
    children: list["Tree"] = []


async def test_the_signature_is_the_schema_and_arguments_arrive_typed():
    @as_tool(read_only=True)
    async def order(
        item: Item,
        /,
        schema: Annotated[int, Field(description="How many.")] = 2,
        *,
        _id: Literal["a"] = "a",
    ):
        """Place an order."""
        return {"year": item.day.year, "count": schema}

    schema = order.spec.parameters
    assert (order.spec.name, order.spec.description) == ("order", "Place an order.")
    assert order.read_only and schema["required"] == ["item"] and "$ref" not in json.dumps(schema)
    assert list(schema["properties"]) == ["item", "schema", "_id"]
    assert list(schema["properties"]["item"]["properties"]) == ["title", "day"]
    assert schema["properties"]["schema"]["description"] == "How many."
    result = await order.call({"item": {"title": "x", "day": "2024-01-02"}})
    assert json.loads(result) == {"year": 2024, "count": 2}


async def test_a_recursive_type_keeps_its_definitions():
    def size(tree: Tree) -> int:
        return 1 + sum(map(size, tree.children))

    tool = as_tool(size)
    assert "Tree" in tool.spec.parameters["$defs"]
    assert await tool.call({"tree": {"children": [{}, {}]}}) == "3"


def test_an_argument_may_have_the_name_of_a_schema_keyword():
    def convert(type: str, default: Item):
        """Convert an item."""

    properties = as_tool(convert).spec.parameters["properties"]
    assert properties["type"] == {"type": "string"}
    assert list(properties["default"]["properties"]) == ["title", "day"]


async def test_errors_become_text_for_the_model():
    def divide(a: int, b: int):
        return a / b

    tool = as_tool(divide)
    assert not tool.read_only
    for arguments, text in [
        ({"a": 1, "b": 0}, "ZeroDivisionError"),
        ({"a": 1}, "b: Field required"),
        ({"a": 1, "b": 1, "c": 1}, "c: Extra"),
    ]:
        with pytest.raises(ToolError, match=text):
            await tool.call(arguments)
    assert list(as_tool(partial(divide, b=2)).spec.parameters["properties"]) == ["a"]


async def test_a_blocking_function_does_not_hold_up_its_deadline():
    release = threading.Event()
    with anyio.move_on_after(0.05) as scope:
        await as_tool(lambda: release.wait(30), name="wait").call({})
    release.set()
    assert scope.cancelled_caught


def test_a_function_that_cannot_be_a_tool_is_refused():
    def spread(*values): ...
    def opaque(event: threading.Event): ...

    for function, reason in [(spread, "own name"), (opaque, "as JSON"), (lambda: 1, "name=")]:
        with pytest.raises(Refused, match=reason):
            as_tool(function)
