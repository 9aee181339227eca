"""Taking keys out of what is stored or returned, without changing code unseen."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_json, to_jsonable_python

from mullwork.core.result import Result
from mullwork.core.text import map_strings
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Item, Job
from mullwork.core.types.task import File

T = TypeVar("T")
Redact = Callable[[str], str]

ANSWER_HELD_A_KEY = (
    "A configured key in the answer was replaced with [redacted], so this is not the text that was "
    "checked, and no patch was saved."
)
CALL_HOLDS_A_KEY = "Where its arguments say [redacted], the call holds one of the configured keys."
_JOB_HELD_A_KEY = "A configured key was in the task or its files, and was replaced with [redacted]."
_HOLDS_A_KEY = (
    "holds a key that this server is configured with. Keys are never stored or sent to a model, "
    "and with the key taken out it would be other code. Read the key from the environment instead."
)


def redacted(value: T, redact: Redact) -> T:
    """The very same object, if it holds no key. `redact` must know keys as JSON spells them too."""
    with suppress(ValueError):  # It holds a lone surrogate, or something that is not JSON.
        text = to_json(value).decode()
        if redact(text) == text:
            return value
    clean: T = map_strings(value, redact, partial(_redacted_as_json, redact))
    return clean


def redacted_job(job: Job, redact: Redact) -> Job:
    """Raises Refused if a key is in code that would be changed or checked."""
    clean = redacted(job, redact)
    if clean == job:
        return job
    for name in ("check", "holdout", "options"):
        if getattr(clean, name) != getattr(job, name):
            raise Refused(f"`{name}` {_HOLDS_A_KEY}")
    checks = filter(None, (job.check, job.holdout))
    runs_code = any(check.python or check.command for check in checks)

    def has_key_in_code(file: File | None, cleaned: File | None) -> bool:
        return file is not None and file != cleaned and (file.editable or runs_code)

    for file, cleaned in zip(job.task.files, clean.task.files, strict=True):
        if has_key_in_code(file, cleaned):
            raise Refused(f"{cleaned.path} {_HOLDS_A_KEY}")
    items = tuple(
        Item(path=new.path, error=f"It {_HOLDS_A_KEY}")
        if has_key_in_code(old.file, new.file)
        else new
        for old, new in zip(job.each, clean.each, strict=True)
    )
    return clean.model_copy(update={"each": items, "notes": (*clean.notes, _JOB_HELD_A_KEY)})


def redacted_result(result: Result, redact: Redact) -> Result:
    """An answer that loses a key is no longer the one that was checked."""
    clean = redacted(result, redact)
    if result.status == "waiting" and clean.data["waiting"] != result.data["waiting"]:
        pairs = zip(result.data["waiting"], clean.data["waiting"], strict=True)
        calls = [new if new == old else new | {"redacted": True} for old, new in pairs]
        notes = [*clean.notes, CALL_HOLDS_A_KEY]
        clean = clean.model_copy(update={"data": clean.data | {"waiting": calls}, "notes": notes})
    if clean.answer == result.answer:
        return clean
    verdict = "rejected" if clean.verdict == "rejected" else "unchecked"
    return clean.model_copy(update={"verdict": verdict, "notes": [*clean.notes, ANSWER_HELD_A_KEY]})


def _redacted_as_json(redact: Redact, value: Any) -> Any:
    """For such as a set, a path or a dataclass, which is stored as JSON."""
    with suppress(ValueError):
        plain = to_jsonable_python(value)
        if (clean := map_strings(plain, redact)) != plain:
            return clean
    return value
