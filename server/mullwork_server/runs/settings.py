"""The `[runs]` table of the config, and who a run belongs to."""

from dataclasses import dataclass

from pydantic import Field

from mullwork.core.types import Record
from mullwork_server.calls.common_arguments import DEFAULT_WAIT


class RunsConfig(Record):
    """Limits on waiting, concurrency, retention and leases."""

    wait: float = Field(DEFAULT_WAIT, ge=0, allow_inf_nan=False)
    """How long a call that gives no `wait` waits for its run."""
    at_once: int = Field(200, ge=1)
    """How many runs one process works on at a time."""
    queued: int = Field(1_000, ge=0)
    """How many more may wait for their turn. The next is refused."""
    keep_days: float = Field(30, gt=0, le=36_500)
    """A run that is not live is deleted this long after it last changed."""
    keep_runs: int = Field(10_000, ge=1, le=1_000_000_000)
    """Of each caller's runs that are not live, this many of the latest are kept."""
    cap_days: float = Field(30, gt=0, le=366)
    """A caller's cap limits what they spent in this many days up to now."""
    lease_seconds: float = Field(10, ge=1, le=3_600)
    """A worker that is silent for this long loses its runs to another."""
    drain_seconds: float = Field(25, ge=0)
    """How long a worker that is told to stop goes on with its runs before it hands them back."""


@dataclass(frozen=True)
class Caller:
    """Who owns a run, and their spending cap. stdio and the command line use `Caller()`."""

    name: str = ""
    usd: float | None = None
    tokens: int | None = None
