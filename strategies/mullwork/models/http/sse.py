"""Server-sent events whose data is JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mullwork.models.http.failures import Cause, Failure
from mullwork.models.lenient_json import as_dict

MALFORMED = "malformed_stream"
"""Labels a stream that arrived whole and cannot be read, so that the next try asks for none."""


def is_stream(text: str) -> bool:
    return text.lstrip().startswith(("data:", "event:", "id:", "retry:", ":"))


def events_in(text: str) -> Iterator[dict[str, Any]]:
    """Splits on CR and LF alone: `splitlines` would also split at U+2028, inside JSON."""
    pending: list[str] = []
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        if line.startswith("data:"):
            pending.append(line[5:].strip())
        elif not line and pending:
            yield from _decode([data for data in pending if data not in ("", "[DONE]")], text)
            pending = []


def unreadable(reason: str, text: str, usage: dict[str, Any] | None = None) -> Failure:
    labels = MALFORMED if text.rstrip().endswith("[DONE]") else ""
    return Failure(Cause.TRANSIENT, reason, 200, labels, usage=usage or {}, may_be_billed=True)


def _decode(lines: list[str], stream: str) -> list[dict[str, Any]]:
    """An event may span lines, but some servers leave no blank line between events."""
    for texts in (lines, ["\n".join(lines)]):
        try:
            return [as_dict(json.loads(text, strict=False)) for text in texts]
        except (ValueError, RecursionError):
            continue
    raise unreadable("the stream has an event that is not JSON", stream)
