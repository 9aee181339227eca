"""Write docs/tools.md from the code: python docs/write_tools.py"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from mullwork import Strategy, follow_up
from mullwork.catalog import built_in_registry
from mullwork_server.calls import common_arguments, limits
from mullwork_server.calls.schemas import model_schema, options_schema
from mullwork_server.protocol import listing, prompts, replies, resources
from mullwork_server.services import UNLISTED

HERE = Path(__file__).parent


def arguments(
    schema: dict[str, Any], meanings: dict[str, str], bounds: dict[str, int] | None = None
) -> str:
    """`meanings` has more words than a tool's schema has room for. None may be left out."""
    lines = []
    for name, part in schema["properties"].items():
        facts = [kind(part)]
        if "default" in part:
            facts.append(f"default `{json.dumps(part['default'])}`")
        if bounds and name in bounds:
            facts.append(f"maximum {bounds[name]:,}")
        lines.append(f"- `{name}` ({'; '.join(facts)}): {meanings[name]}")
    return "\n".join(lines)


def kind(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema["type"] == "array":
        return f"list of {kind(schema['items'])}"
    fields = schema.get("properties", ())
    return f"`{{{', '.join(fields)}}}`" if 0 < len(fields) <= 10 else schema["type"]


def strategies() -> Iterator[dict[str, Any]]:
    for name, strategy in built_in_registry().strategies.items():
        yield {
            "name": name,
            "purpose": listing.purpose_of(strategy),
            "example": json.dumps(strategy.example, ensure_ascii=False),
            "schema": options_schema(strategy),
            "bounds": dict(upper_bounds(strategy)),
        }


def upper_bounds(strategy: Strategy) -> Iterator[tuple[str, int]]:
    """Those of its options, which a tool's schema leaves out."""
    for option, part in strategy.Options.model_json_schema()["properties"].items():
        part = part.get("anyOf", [part])[0]
        if limit := part.get("maximum") or part.get("maxItems"):
            yield option, limit


def page() -> str:
    jinja = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    jinja.filters["thousands"] = "{:,}".format
    return jinja.from_string((HERE / "tools.md.j2").read_text("utf-8")).render(
        arguments=arguments,
        common_schema=model_schema(common_arguments.CommonArguments),
        strategies=strategies(),
        run_tools=listing.run_tools(),
        prompts=prompts.prompts_for(built_in_registry().names),
        templates=resources.templates(),
        unlisted=sorted(UNLISTED),
        max_result=replies.MAX_REPLY_CHARS,
        common=common_arguments,
        limits=limits,
        follow_up=follow_up,
    )


if __name__ == "__main__":
    (HERE / "tools.md").write_text(page(), "utf-8", newline="\n")
