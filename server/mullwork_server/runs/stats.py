"""The track record as `mullwork stats` and its resource show it: totals, with nothing faded."""

from collections.abc import Mapping
from typing import Any

from mullwork.core.types.track_record import ModelRecord, TrackRecord, total


def stats_of(records: Mapping[str, TrackRecord]) -> list[dict[str, Any]]:
    """A row for each kind of job and model."""
    return [
        {"kind": kind, "model": model, **_totals(own)}
        for kind, record in sorted(records.items())
        for model, own in sorted(record.models.items())
    ]


def _totals(record: ModelRecord) -> dict[str, Any]:
    whole = total(record.ever.values())
    usd = None if whole.unpriced else whole.usd
    return {
        "attempts": round(whole.attempts),
        "passes": round(whole.passes),
        "cut_short": round(whole.cut_short),
        "tokens": round(whole.tokens),
        "usd": usd and round(usd, 8),
        "tokens_per_pass": round(whole.tokens / whole.passes) if whole.passes else None,
        "usd_per_pass": usd and round(usd / whole.passes, 8) if whole.passes else None,
        "moves": {
            move: {"attempts": round(tally.attempts), "passes": round(tally.passes)}
            for move, tally in record.ever.items()
            if tally.attempts
        },
    }
