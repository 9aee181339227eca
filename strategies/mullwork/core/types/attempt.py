"""A candidate answer, the evidence on it, and the verdict that this evidence supports."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import Field, InstanceOf

from mullwork.core.prompts import Prompt
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.check import CheckResult
from mullwork.core.types.ids import position
from mullwork.core.types.snapshot import Checkpoint
from mullwork.core.types.task import Task, ToolUse

Verdict = Literal["verified", "judged", "agreed", "unchecked", "rejected"]
"""From the strongest to the weakest."""
APPROVING_RATING = 0.7
UNREAD = "unread"
"""The key, in `data`, for a clause that says what of the input the model did not read."""


class Attempt(Record):
    """A candidate answer and the evidence on it.

    Strategies get copies. The run's verdict is read from the engine's own record.
    """

    id: str
    label: str = ""
    branch: str = ""
    """The branch that `ctx.attempt` or `ctx.subtask` opened for it, for `ctx.mark`."""
    answer: str = ""
    """In the form in which it is checked and returned."""
    reply: str = ""
    """As the model wrote it."""
    error: str | None = None
    """Why there is no answer."""
    check_due: bool = False
    check: CheckResult | None = None
    holdout_due: bool = False
    holdout: CheckResult | None = None
    checked_by: tuple[str, ...] = ()
    rating: float | None = None
    """A model's opinion, from 0 to 1."""
    critique: str = ""
    agreement: str | None = None
    by_meaning: bool = Field(False, exclude_if=lambda value: not value)
    """Its votes were in different words, and a model judged them to mean the same."""
    tie: str | None = Field(None, exclude_if=lambda value: value is None)
    """Set if another answer has as many votes."""
    data: dict[str, Any] = {}
    gave_up: bool = Field(False, exclude_if=lambda value: not value)
    """The model ended with its working copy as it found it. `reply` says why."""
    checkpoints: tuple[InstanceOf[Checkpoint], ...] = Field((), exclude=True)
    """With a working copy: where it began, one after each of its steps, and where it ended."""
    tool_results: tuple[ToolUse, ...] = Field((), exclude=True)
    """The tool calls that it made or was told of, with what they returned."""

    @property
    def passed(self) -> bool:
        return self.check is not None and self.check.outcome == "passed"

    @property
    def is_settled(self) -> bool:
        """Whether it passed as much of the check as any answer can."""
        return self.check is not None and (self.passed or self.check.is_final)

    @property
    def fell_short(self) -> bool:
        """Whether it has no answer, or a check that another answer could do better on."""
        return bool(self.error or (self.check and not self.is_settled))

    def repeats(self, other: "Attempt") -> bool:
        """Whether the answers differ only in blank lines and trailing space. Indentation counts."""
        return _lines(self) == _lines(other)

    @property
    def approved(self) -> bool:
        """Whether a model's critique or rating was in its favour."""
        return self.rating is not None and self.rating >= APPROVING_RATING

    @property
    def accepted(self) -> bool:
        """Whether it passed or was approved, so that a search may stop at it."""
        return self.is_settled or self.approved

    @property
    def score(self) -> float | None:
        """The check's score, or with no check the rating. None is unscored."""
        return self.check.score if self.check else self.rating

    @property
    def feedback(self) -> str:
        """What is wrong with it, for a model."""
        return self.check.feedback if self.check else self.critique

    @property
    def summary(self) -> str:
        if self.error:
            return f"no answer: {self.error}"
        if self.check:
            return self.check.summary or self.check.outcome
        if self.check_due:
            return "the check did not get to run"
        if votes := self.agreement or self.tie:
            return votes
        if self.rating is None:
            return "not checked"
        if self.critique:
            fault = with_reason("a fault", self.critique)
            return f"a model's critique found {'no fault' if self.approved else fault}"
        return f"a model rated it {self.rating * 10:g} of 10"

    @property
    def verdict(self) -> Verdict:
        """The one place where a verdict is decided."""
        due = [(self.check_due, self.check), (self.holdout_due, self.holdout)]
        outcomes = {result.outcome if result else "not run" for given, result in due if given}
        if "failed" in outcomes:
            return "rejected"
        if outcomes == {"passed"}:
            return "judged" if "rubric" in self.checked_by else "verified"
        if outcomes:
            return "unchecked"
        if self.agreement:
            return "judged" if self.by_meaning else "agreed"
        return "judged" if self.approved else "unchecked"

    @property
    def standing(self) -> int:
        """Its check as a rank: 3 passed, 2 not known, 1 failed, 0 no answer to check."""
        if self.error:
            return 0
        return {"failed": 1, "passed": 3}.get(self.check.outcome if self.check else "", 2)


def with_reason(finding: str, review: str) -> str:
    """A line for `detail`: what a judge found, and its words without the verdict."""
    reason = re.sub(r"(?i)[*#]*+\s?(?:final )?verdict\W{0,6}(?:pass|fail)\b[*.]*", "", review)
    return f"{finding}: {line}" if (line := one_line(reason, 300).rstrip(".")) else finding


def best_of(attempts: Iterable[Attempt]) -> Attempt | None:
    """The attempt with the best evidence. The holdout is left out; ties go by branch path."""

    def rank(attempt: Attempt) -> tuple[int, bool, float, bool]:
        # An unscored attempt is behind an approved one and ahead of a low-rated one.
        score = APPROVING_RATING - 0.01 if attempt.score is None else attempt.score
        leads_a_vote = "tally" in attempt.data
        return attempt.standing, attempt.agreement is not None, score, leads_a_vote

    return max(sorted(attempts, key=lambda each: position(each.id)), key=rank, default=None)


_REPAIR = Prompt(__file__, "repair.j2")
_EARLIER = Prompt(__file__, "earlier.j2")
_MAX_EARLIER = 3


def repair_task(task: Task, failed: Attempt, advice: str = "") -> Task:
    """The task, followed by a failed answer, what is wrong with it, and any further `advice`.

    What the failed attempt's tools returned is kept.
    """
    edits = any(file.editable for file in task.files)
    feedback = _REPAIR.render(attempt=failed, advice=advice, edits=edits)
    if failed.checkpoints:
        return task.resumed(failed.checkpoints[-1], feedback)
    return task.knowing(failed.tool_results).followed_by(failed.reply, feedback)


def fresh_task(task: Task, earlier: Sequence[Attempt]) -> Task:
    """With a working copy, the task and a line on each of the last failures. Else the task."""
    lines = []
    for failed in (each for each in earlier if each.checkpoints and each.fell_short):
        if files := failed.data.get("changed_files"):
            did = f"It changed {one_line(', '.join(files), 150)}, and said: "
            lines.append(f"{one_line(failed.summary, 200)}. {did}{one_line(failed.reply, 250)}")
        else:
            lines.append(one_line(failed.summary, 300))
    return task.adding(_EARLIER.render(lines=lines[-_MAX_EARLIER:])) if lines else task


def _lines(attempt: Attempt) -> list[str]:
    return [line.rstrip() for line in attempt.answer.strip().splitlines() if line.strip()]
