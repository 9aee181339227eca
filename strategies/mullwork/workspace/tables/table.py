"""A table that was read, with the rows that could not be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mullwork.core.types.errors import Refused

MAX_ROWS = 20_000
_MAX_LISTED = 20


@dataclass(frozen=True, order=True)
class Location:
    """Where a row is in its file: a line, a sheet's row, or an item of a JSON array."""

    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.unit} {self.number}"


class Row(NamedTuple):
    """The cells are text, except that JSON keeps its own types."""

    location: Location
    cells: dict[str, Any]


@dataclass
class Table:
    """Bad rows are returned rather than raised, so that all of them can be named at once."""

    rows: list[Row] = field(default_factory=list)
    errors: dict[Location, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was guessed or passed over."""
    is_json: bool = False


def too_many_rows(name: str, max_rows: int) -> Refused:
    return Refused(f"{name} has more than the limit of {max_rows:,} rows. Split it.")


def listed(errors: Mapping[Location, str]) -> str:
    """A line for each distinct error, with the rows that have it."""
    locations: dict[str, list[str]] = {}
    for location, error in sorted(errors.items()):
        locations.setdefault(error, []).append(str(location))
    lines = [f"  {_some(where)}: {error}" for error, where in locations.items()]
    if len(lines) > _MAX_LISTED:
        lines[_MAX_LISTED:] = [f"  and {len(lines) - _MAX_LISTED:,} more"]
    return "\n".join(lines)


def _some(locations: list[str]) -> str:
    rest = len(locations) - _MAX_LISTED
    return ", ".join(locations[:_MAX_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
