"""Parse an endpoint's error, whatever its shape, into a Failure, and classify it."""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from mullwork.models.lenient_json import as_count, as_dict, as_number, as_str, load_json

MAX_ERROR_CHARACTERS = 2000
HAS_BEGUN = "has_begun"
"""Set in the body that is joined from a stream, if output came before its error."""
_MESSAGE_KEYS = ("error", "errors", "message", "msg", "detail", "metadata", "raw")
_LABEL_KEYS = ("code", "type", "status", "reason", "quotaId")
_GATEWAY_TIMEOUTS = (408, 504, 524)
"""A gateway gave up waiting, and the model behind it may have gone on. 524 is Cloudflare's."""


class Cause(Enum):
    """Why a request failed. This decides whether it is retried, and which fix is suggested."""

    UNREACHABLE = auto()
    TRANSIENT = auto()
    RATE_LIMIT = auto()
    BAD_SAMPLE = auto()
    """The model or its gateway gave nothing usable this time."""
    KEY = auto()
    CREDIT = auto()
    MODEL = auto()
    PATH = auto()
    OVERFLOW = auto()
    OVER_MINUTE_LIMIT = auto()
    """One request is larger than the limit on tokens per minute."""
    REFUSED = auto()


@dataclass(eq=False)
class Failure(Exception):
    """A request that was not answered. Its text is already redacted."""

    cause: Cause
    text: str
    status: int = 0
    labels: str = ""
    """The error's codes and types."""
    param: str = ""
    """The request field that the error names in its `param` or `loc`."""
    delay: float | None = None
    counts: dict[str, int] = field(default_factory=dict)
    usage: dict[str, Any] = field(default_factory=dict)
    may_be_billed: bool = False
    """The model may have done the work, though its reply was lost."""
    generated: str = ""
    """What the model wrote, and the provider then could not parse."""

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.labels} {self.param} {self.text}", re.I))


def read_failure(status: int, headers: Mapping[str, str], body: Any) -> Failure:
    """Read an error body of any shape: JSON already parsed, or plain text."""
    is_response = as_dict(body).get("object") == "response"  # It repeats the request's settings.
    found = list(_fields(body.get("error") if is_response else body))
    codes = [value for key, value in found if key == "code" and isinstance(value, int)]
    if status == 200:
        status = next((code for code in codes if 400 <= code < 600), status)
    messages = (value for key, value in found if key in _MESSAGE_KEYS and isinstance(value, str))
    params = (
        ".".join(str(step) for step in value if step != "body") if key == "loc" else str(value)
        for key, value in found
        if key in ("param", "loc") and value
    )
    delays = (as_number(str(value).rstrip("s")) for key, value in found if key == "retryDelay")
    failure = Failure(
        Cause.REFUSED,
        "; ".join(dict.fromkeys(filter(None, map(_plain_text, messages))))[:MAX_ERROR_CHARACTERS],
        status,
        labels=" ".join(str(value) for key, value in found if key in _LABEL_KEYS and value)[:500],
        param=" ".join(params)[:500],
        counts={key: as_count(v) for key, v in found if key in ("n_ctx", "n_prompt_tokens")},
        usage=as_dict(as_dict(body).get("usage")),
        may_be_billed=status in _GATEWAY_TIMEOUTS or bool(as_dict(body).get(HAS_BEGUN)),
        generated=as_str(as_dict(as_dict(body).get("error")).get("failed_generation")),
    )
    waits = (*_header_delays(headers), *delays, _delay_in_text(failure.text))
    failure.delay = next((wait for wait in waits if wait is not None), None)
    failure.cause = _apply_should_retry(headers.get("x-should-retry"), _classify(failure))
    return failure


def _fields(value: Any, key: str = "error") -> Iterator[tuple[str, Any]]:
    """Every named value, leaving out the parts in which a server echoes the request."""
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in ("input", "body", "request", "failed_generation", "choices"):
                yield from _fields(inner, name)
    elif isinstance(value, list) and key != "loc":
        for item in value:
            yield from _fields(item, key)
    elif key == "raw" and isinstance(value, str):
        try:
            yield from _fields(load_json(value))
        except ValueError:
            yield key, value
    elif key != "loc" or isinstance(value, list):
        yield key, value


def _plain_text(text: str) -> str:
    text = text[: 4 * MAX_ERROR_CHARACTERS]
    if text.lstrip().startswith("<"):
        text = re.sub(r"<[^<>]*>", " ", text)
    return " ".join(text.split())


def _header_delays(headers: Mapping[str, str]) -> Iterator[float | None]:
    if (milliseconds := as_number(headers.get("retry-after-ms"))) is not None:
        yield milliseconds / 1000
    yield as_number(headers.get("retry-after"))
    try:
        yield max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError, OverflowError):
        return


def _delay_in_text(text: str) -> float | None:
    match = re.search(r"(?i)(?:try again|retry) in (?:(\d{1,4})m(?=\d))?([\d.]+) ?(ms|s)", text)
    if not match:
        return None
    seconds = (as_number(match[2]) or 0) / (1000 if match[3] == "ms" else 1)
    return 60 * int(match[1] or 0) + seconds


def minute_limit(failure: Failure) -> tuple[int, int] | None:
    """A per-minute limit and the request's size, if this one request is above the limit."""
    match = re.search(r"(?i)limit:? (\d[\d,]*).{0,80}?requested:? ~?(\d[\d,]*)", failure.text)
    if not match:
        return None
    limit, requested = (int(group.replace(",", "")) for group in match.groups())
    return (limit, requested) if requested > limit else None


FILTERED = r"content_filter|content_policy|moderation|flagged|invalid_prompt|_policy\b"
_OVERFLOW = (
    r"context[ _](length|window|size|limit)|maximum context|max_model_len|available context"
    r"|(prompt|input) (is )?too long|input token count|maximum (prompt|model) length"
    r"|(prompt|input|messages)\w*\b[^.:]{0,40}\b(exceed|longer than|less than \d+ tokens)"
    r"|length of the messages|input length|model token limit|tokens in request"
)
_NO_CREDIT = (
    r"insufficient[ _](quota|balance|credit|funds)|credit balance|billing_hard_limit"
    r"|billing_not_active"
)
_BAD_KEY = (
    r"api_key_invalid|invalid_api_key|authentication_error|api key (is )?(not valid|expired)"
    r"|(invalid|incorrect|missing) (x-)?api[ -]key"
)
_NO_MODEL = (
    r"model_not_found|invalid[ _]model|unknown[ _]model|no such model|not a valid model"
    r"|model_decommissioned|deploymentnotfound|no models? loaded"
    r"|\bmodel\b:?( \S+)? (is |was |does )?not (found|exist)"
)


def _classify(failure: Failure) -> Cause:
    status, says = failure.status, failure.says
    if status == 402 or says(_NO_CREDIT):
        return Cause.CREDIT
    if status in (413, 429) and (minute_limit(failure) or says(r"too large.*(TPM|per min)")):
        return Cause.OVER_MINUTE_LIMIT
    if status == 429 or (status == 200 and says(r"rate[ _-]?limit")):
        daily = "PerDay" in failure.labels or (says(r"per.day") and failure.delay is None)
        return Cause.CREDIT if daily else Cause.RATE_LIMIT
    # llama.cpp says this when parallel requests together fill the window that they share.
    if status == 500 and says("context size has been exceeded"):
        return Cause.TRANSIENT
    if status == 413 or says(_OVERFLOW):
        return Cause.OVERFLOW
    if says(r"tool_use_failed|json_validate_failed|output_parse_failed|error parsing tool call"):
        return Cause.BAD_SAMPLE
    if says(FILTERED):
        return Cause.REFUSED
    if status in (401, 403, 407) or (status < 500 and says(_BAD_KEY)):
        return Cause.KEY
    return _classify_by_status(failure)


def _classify_by_status(failure: Failure) -> Cause:
    status, says = failure.status, failure.says
    if says(_NO_MODEL) or (status == 404 and says(r"\bmodel\b")):
        return Cause.MODEL
    if status in (404, 405) or 300 <= status < 400:
        return Cause.PATH
    if status == 200:
        if says(r"(no such|unexpected|unknown|invalid) (endpoint|route|path|url)|not found"):
            return Cause.PATH
        return Cause.REFUSED if says("invalid_request") else Cause.TRANSIENT
    if status in (408, 409) or (status >= 500 and status != 501):
        return Cause.TRANSIENT
    return Cause.REFUSED


def _apply_should_retry(should_retry: str | None, cause: Cause) -> Cause:
    if should_retry == "true" and cause is Cause.REFUSED:
        return Cause.TRANSIENT
    if should_retry == "false" and cause in (Cause.TRANSIENT, Cause.RATE_LIMIT, Cause.BAD_SAMPLE):
        return Cause.REFUSED
    return cause
