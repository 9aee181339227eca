"""When to retry, how long to back off, and which exception to raise on giving up."""

import random
from collections import Counter

import anyio

from mullwork.core.types.errors import ContextOverflow, FatalModelError, ModelError, MullworkError
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Cause, Failure

MAX_TRIES = 8
"""If 30% of requests fail, 1 call in 15,000 uses them all."""
FEW_TRIES = 3
MAX_PROVIDER_DELAY_SECONDS = 120.0
MAX_BACKOFF_SECONDS = 16.0

_NO_KEY = "Put the key in a variable, and name that in the profile's api_key_env."
_FIXES = {
    Cause.UNREACHABLE: "Check the base URL, and that the server is running.",
    Cause.KEY: "Check the key in {key}.",
    Cause.CREDIT: "The account has no credit or quota left: add some, or use another model.",
    Cause.MODEL: "Check the model's name.",
    Cause.PATH: "Check the base URL: most end in /v1.",
    Cause.RATE_LIMIT: "Try again later, or lower the profile's concurrency.",
    Cause.TRANSIENT: "Try again later, or give the profile a fallback.",
    Cause.BAD_SAMPLE: "Try again, or use another model.",
    Cause.OVERFLOW: (
        "The input does not fit in the model's context window: "
        "send less, or use a model with a larger window."
    ),
    Cause.OVER_MINUTE_LIMIT: (
        "One request is above the per-minute allowance, so waiting cannot help: lower the "
        "output cap (max_output_tokens, or MULLWORK_MAX_OUTPUT_TOKENS) or shorten the input."
    ),
    Cause.REFUSED: "Change the request or the profile to suit it.",
}
_RETRIED = (Cause.RATE_LIMIT, Cause.TRANSIENT, Cause.UNREACHABLE, Cause.BAD_SAMPLE)
_FATAL = (Cause.UNREACHABLE, Cause.KEY, Cause.CREDIT, Cause.MODEL, Cause.PATH)
_ERRORS = {Cause.OVERFLOW: ContextOverflow, Cause.OVER_MINUTE_LIMIT: ContextOverflow}


class Retries:
    """Counts the failures of one call, and waits between its tries."""

    def __init__(self, endpoint: Endpoint, model: str, tries: int = MAX_TRIES) -> None:
        self._endpoint = endpoint
        self._model = model
        self._tries = tries
        self._failures: Counter[Cause] = Counter()

    async def wait(self, failure: Failure) -> None:
        """Return when it is time to retry, or raise the exception that ends the call."""
        self._failures[failure.cause] += 1
        if not self._should_retry(failure.cause):
            raise self._error(failure) from None
        first_delay = 0.4 if failure.cause is Cause.RATE_LIMIT else 0.1
        doubled = first_delay * 2 ** (self._failures[failure.cause] - 1)
        delay = min(MAX_BACKOFF_SECONDS, doubled) * random.uniform(0.5, 1)
        if failure.delay:
            delay = failure.delay + random.uniform(0, min(1.0, failure.delay / 4))
        if (failure.delay or 0) > MAX_PROVIDER_DELAY_SECONDS:
            raise self._error(failure, f"It asks for a wait of {failure.delay:.0f} s. ") from None
        if anyio.current_time() + delay >= anyio.current_effective_deadline():
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise self._error(failure, f"The run has no time to wait {delay:.1f} s. ") from None
        await anyio.sleep(delay)

    def _should_retry(self, cause: Cause) -> bool:
        if cause not in _RETRIED or self._failures.total() >= self._tries:
            return False
        # An endpoint that has answered before is more likely restarting than misspelt.
        maybe_wrong_url = cause is Cause.UNREACHABLE and not self._endpoint.has_answered
        gives_up_early = maybe_wrong_url or cause is Cause.BAD_SAMPLE
        return self._failures[cause] < FEW_TRIES or not gives_up_early

    def _error(self, failure: Failure, remark: str = "") -> MullworkError:
        cause, tries = failure.cause, self._failures.total()
        what = f"{self._model} at {self._endpoint.address} failed"
        what += f" {tries} times" if tries > 1 else ""
        what += f" (HTTP {failure.status})" if failure.status else ""
        counts = "".join(f", {name} {count}" for name, count in failure.counts.items())
        reason = (failure.text or failure.labels or "no reason given")[:500].rstrip(".")
        key = self._endpoint.key_name
        fix = _NO_KEY if cause is Cause.KEY and not key else _FIXES[cause].format(key=key)
        error = FatalModelError if cause in _FATAL else _ERRORS.get(cause, ModelError)
        return error(f"{what}: {reason}{counts}. {remark}{fix}")
