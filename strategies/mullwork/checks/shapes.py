"""Deciding what part of a reply is the answer."""

from collections.abc import Callable, Sequence
from typing import Any

from mullwork.checks.format import Format
from mullwork.checks.json_schema import is_echo
from mullwork.core.types.check import Candidate, Check
from mullwork.parsing import find_json, unfence


def format_of(checks: Sequence[Check]) -> str | None:
    """The format that the checks ask for, whatever their order."""
    formats = {check.format for check in checks if check.format}
    if any(c.json_schema is not None or c.required_fields or c.grounded for c in checks):
        formats.add("json")
    return min(formats, key=lambda name: (name != "json", name), default=None)


def preparer(checks: Sequence[Check], default: Callable[[str], str]) -> Callable[[str], Candidate]:
    """`default` extracts the answer when no check asks for a format."""
    extract = _extractor(checks) or default

    def prepare(reply: str) -> Candidate:
        # Taking one wrapping off can bare another, and an answer must prepare to itself.
        for _ in range(8):
            reply, before = extract(reply), reply
            if reply == before:
                break
        return Candidate(reply)

    return prepare


def _extractor(checks: Sequence[Check]) -> Callable[[str], str] | None:
    language = format_of(checks)
    if language == "json":
        schemas = [check.json_schema for check in checks if check.json_schema]
        fields = [field for check in checks for field in (*check.required_fields, *check.grounded)]
        if fields:
            schemas.append({"type": "object", "properties": dict.fromkeys(fields)})
        return lambda reply: _json_in(reply, schemas)
    return Format(language).document_in if language else None


def _json_in(reply: str, schemas: Sequence[dict[str, Any]]) -> str:
    """The one value that the reply gives. Whether a value would pass has no say: an aside may."""
    wants_object = any(schema.get("type") == "object" for schema in schemas)

    def is_answer(value: Any) -> bool:
        is_mention = (
            wants_object
            and isinstance(value, list)
            and not any(isinstance(item, dict) for item in value)
        )
        return not is_mention and not any(is_echo(value, schema) for schema in schemas)

    if found := find_json(reply, is_answer):
        return found.text
    # What is broken goes to the check without its fence, so that the error points into it.
    return reply.strip() if find_json(unfence(reply), is_answer) else unfence(reply)
