"""Saying so, by name, when a task's files alone are more than its budget."""

from collections.abc import Sequence

from mullwork.core.types.budget import Budget
from mullwork.core.types.model import estimate_tokens
from mullwork.core.types.task import File

_MAX_NAMED = 3


def too_large(files: Sequence[File], limits: Budget) -> str | None:
    """What to tell the caller, if one prompt of these files is over the budget's tokens."""
    sizes = {file.path: estimate_tokens(file.text) for file in files}
    if limits.tokens is None or (total := sum(sizes.values())) <= limits.tokens:
        return None
    largest = sorted(sizes, key=lambda path: -sizes[path])[:_MAX_NAMED]
    names = ", ".join(f"{path} ({sizes[path]:,})" for path in largest)
    return (
        f"The files are too large for the budget: about {total:,} tokens, against budget.tokens of "
        f"{limits.tokens:,}. The largest: {names}. Name fewer, raise the budget, or let the model "
        'look for itself with tools: ["shell"].'
    )
