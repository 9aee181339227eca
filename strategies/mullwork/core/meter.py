"""How a model's client tells the run of requests that cost money and gave no reply.

`Model.chat` may send several requests: retries, and a fallback's. The meter of the call in hand is
a context variable, so that it reaches each client through whatever wraps it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mullwork.core.model import Spend


class Meter:
    """Outside a run, nothing is counted and nothing is limited."""

    in_flight = True
    """False while a request waits for its turn or for a retry, when a cancel costs nothing."""

    def charge(self, spend: Spend | None, why: str) -> None:
        """A request failed and cost this. None: it may have been billed, and gave no figures."""

    async def reserve(self) -> int | None:
        """Call before each request, for the cap on its reply. Raises BudgetExhausted."""
        return None


_current: ContextVar[Meter] = ContextVar("meter")


def current_meter() -> Meter:
    return _current.get(Meter())


@contextmanager
def metered_by(meter: Meter) -> Iterator[None]:
    token = _current.set(meter)
    try:
        yield
    finally:
        _current.reset(token)
