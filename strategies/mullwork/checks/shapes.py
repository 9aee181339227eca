"""Deciding what part of a reply is the answer."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mullwork.checks.documents import JsonChecker
from mullwork.checks.format import Format
from mullwork.checks.json_schema import JsonSchema
from mullwork.checks.required_fields import RequiredFields
from mullwork.core.check import Candidate, Check
from mullwork.core.parsing import find_json, unfence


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
        shapes = list(_json_shapes(checks))
        return lambda reply: _json_in(reply, shapes)
    return Format(language).document_in if language else None


def _json_shapes(checks: Sequence[Check]) -> Iterator[JsonChecker]:
    for check in checks:
        if check.json_schema is not None:
            yield JsonSchema(check.json_schema)
        if fields := [*check.required_fields, *check.grounded]:
            yield RequiredFields(fields)


def _json_in(reply: str, shapes: Sequence[JsonChecker]) -> str:
    def fits(value: Any) -> bool:
        return all(shape.check_value(value).outcome == "passed" for shape in shapes)

    def is_no_echo(value: Any) -> bool:
        """A schema that the model repeats may well fit itself."""
        return not (isinstance(value, dict) and {"type", "properties"} <= value.keys())

    for accept in (lambda value: is_no_echo(value) and fits(value), is_no_echo, lambda _: True):
        if found := find_json(reply, accept):
            return found.text
    return unfence(reply)
