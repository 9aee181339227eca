"""When to ask again, how long to wait first, and what to say on giving up."""

import random
from collections import Counter

import anyio

from mullwork.core.types.errors import ContextOverflow, FatalModelError, ModelError, MullworkError
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Failure, Kind

TRIES = 8
"""If 30% of requests fail, 1 call in 15,000 uses them all."""
FEW_TRIES = 3
MAX_PROVIDER_DELAY = 120.0
MAX_BACKOFF = 16.0
_FIRST_BACKOFF = {Kind.RATE: 0.4, Kind.PASSING: 0.1, Kind.UNREACHABLE: 0.1, Kind.BAD_SAMPLE: 0.1}

_MEND = {
    Kind.UNREACHABLE: "Check the base URL, and that the server is running.",
    Kind.KEY: "Check the key in {key}.",
    Kind.CREDIT: "The account has no credit or quota left: add some, or use another model.",
    Kind.MODEL: "Check the model's name.",
    Kind.PATH: "Check the base URL: most end in /v1.",
    Kind.RATE: "Try again later, or lower the profile's concurrency.",
    Kind.PASSING: "Try again later, or give the profile a fallback.",
    Kind.BAD_SAMPLE: "Try again, or use another model.",
    Kind.OVERFLOW: (
        "The input does not fit in the model's context window: "
        "send less, or use a model with a larger window."
    ),
    Kind.ALLOWANCE: (
        "One request is above the per-minute allowance, so waiting cannot help: lower the "
        "output cap (max_output_tokens, or MULLWORK_MAX_OUTPUT_TOKENS) or shorten the input."
    ),
    Kind.REFUSED: "Change the request or the profile to suit it.",
}
_ERRORS: dict[Kind, type[MullworkError]] = {
    **dict.fromkeys(
        (Kind.UNREACHABLE, Kind.KEY, Kind.CREDIT, Kind.MODEL, Kind.PATH), FatalModelError
    ),
    **dict.fromkeys((Kind.OVERFLOW, Kind.ALLOWANCE), ContextOverflow),
}


class Retries:
    """The retries of one call."""

    def __init__(self, endpoint: Endpoint, model: str, tries: int = TRIES) -> None:
        self._endpoint = endpoint
        self._model = model
        self._tries = tries
        self._failures: Counter[Kind] = Counter()

    async def wait(self, failure: Failure) -> None:
        """Return when it is time to ask again, or raise the error that ends the call."""
        self._failures[failure.kind] += 1
        if not self._worth_repeating(failure.kind):
            raise self._error(failure) from None
        doubled = _FIRST_BACKOFF[failure.kind] * 2 ** (self._failures[failure.kind] - 1)
        delay = min(MAX_BACKOFF, doubled) * random.uniform(0.5, 1)
        if failure.delay:
            delay = failure.delay + random.uniform(0, min(1.0, failure.delay / 4))
        if (failure.delay or 0) > MAX_PROVIDER_DELAY:
            raise self._error(failure, f"It asks for a wait of {failure.delay:.0f} s. ") from None
        if anyio.current_time() + delay >= anyio.current_effective_deadline():
            await anyio.lowlevel.checkpoint_if_cancelled()
            raise self._error(failure, f"The run has no time to wait {delay:.1f} s. ") from None
        await anyio.sleep(delay)

    def _worth_repeating(self, kind: Kind) -> bool:
        if kind not in _FIRST_BACKOFF or self._failures.total() >= self._tries:
            return False
        # An endpoint that has answered before is more likely restarting than misspelt.
        doubtful = kind is Kind.UNREACHABLE and not self._endpoint.has_answered
        return self._failures[kind] < FEW_TRIES or not (doubtful or kind is Kind.BAD_SAMPLE)

    def _error(self, failure: Failure, aside: str = "") -> MullworkError:
        tries = self._failures.total()
        what = f"{self._model} at {self._endpoint.address} failed"
        what += f" {tries} times" if tries > 1 else ""
        what += f" (HTTP {failure.status})" if failure.status else ""
        counts = "".join(f", {name} {count}" for name, count in failure.counts.items())
        said = (failure.text or failure.labels or "no reason given")[:500].rstrip(".")
        mend = _MEND[failure.kind].format(key=self._endpoint.key_name)
        error = _ERRORS.get(failure.kind, ModelError)
        return error(f"{what}: {said}{counts}. {aside}{mend}")
