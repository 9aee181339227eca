"""A line for each run that ends, and on a terminal a bar beneath them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from mullwork.core.text import one_line
from mullwork_server.compare.outcomes import Outcome
from mullwork_server.terminal.sanitize import sanitize

_WORDS = {True: "solved", False: "not solved", None: "failed"}


@contextmanager
def progress_on(console: Console, done: int, total: int) -> Iterator[Callable[[Outcome], None]]:
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=2)
    task, numbers = bar.add_task("", total=total, completed=done), count(done + 1)

    def tell(outcome: Outcome) -> None:
        trial = outcome.trial
        what = f"{one_line(trial.case.id, 40)}, {one_line(trial.contender.label, 44)}"
        line = f"[{next(numbers)}/{total}] {what}: {_WORDS[outcome.solved]}"
        console.print(sanitize(f"{line} (run {outcome.result.run_id[:8]})"))
        bar.advance(task)

    with bar if console.is_terminal else nullcontext():
        yield tell
