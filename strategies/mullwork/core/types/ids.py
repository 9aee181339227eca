"""Ids: a branch's path and a place in it, such as "0.2.1". They key the journal.

Most places are counted. Those below are named, so that they stay the same however far a strategy
got before it was stopped. Stored runs depend on all of these values.
"""

ROOT = "0"
CLOCK = "0.z"
"""The entry that says when the run ended."""
WINNER = "x"
"""Marks the answer that was returned."""
DRAFT = "d"
"""The answer as it was before `on_post_process` failed."""
HOLDOUT_BASELINE = "b"
"""The holdout's commands, before any edit."""
MERGED = "m{top_ups}"
"""The edits of a batch, checked together."""
RECOUNT = "v"
"""The leader of a vote that is counted more than once."""
RECORD = "r"
"""What a search read of the track record, or what one of its turns added."""
STATE = "s"
"""What a strategy keeps for the next turn of its conversation."""
CUT_SHORT = "c"
"""What a turn that the budget stopped added to it."""
PASSED_OVER = "p"
"""The note that a model could not be used."""
WITHHELD = "0.n{tools}"
"""The note that these tools, by their hash, were kept from a retry or a branch."""
WRAP_UP = "w{top_ups}"
HOLDOUT = "y{top_ups}"
"""These two count the top-ups, so that a run given more budget leaves them behind."""


def position(entry_id: str) -> tuple[tuple[int, str], ...]:
    """Sorts ids in program order, whatever order their branches ran in."""
    return tuple((len(part), part) for part in entry_id.split("."))
