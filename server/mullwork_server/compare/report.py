"""The figures of a comparison. Their JSON form is what `--json` prints."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from mullwork.core.result import Status, Usage
from mullwork.core.text import clip
from mullwork.core.types import Record
from mullwork.core.types.attempt import Verdict
from mullwork_server.compare import statistics
from mullwork_server.compare.contenders import ONE_CALL, RETRY
from mullwork_server.compare.outcomes import Outcome

_LONGEST_ANSWER = 1_000


class Standing(Record):
    """A contender's figures. What it spent is the mean for a case."""

    strategy: str
    solved: int
    share: float
    interval: tuple[float, float]
    calls: float
    tokens: float
    usd: float | None
    seconds: float


class Difference(Record):
    strategy: str
    baseline: str
    difference: float
    interval: tuple[float, float]
    won: int
    lost: int
    p: float
    finding: Literal["better", "worse", "within noise"]


class Row(Record):
    case: str
    strategy: str
    solved: bool | None
    run_id: str
    status: Status
    verdict: Verdict
    answer: str
    detail: str
    usage: Usage


class Report(Record):
    cases: int
    """Those that every contender got to try."""
    left_out: dict[str, str]
    """The others, and why."""
    strategies: list[Standing]
    differences: list[Difference]
    notes: list[str]
    runs: list[Row]


def report_of(outcomes: Sequence[Outcome]) -> Report:
    left_out = {
        each.trial.case.id: f"{each.trial.contender.label}: {each.result.detail}"
        for each in outcomes
        if each.solved is None
    }
    paired: dict[str, list[Outcome]] = {}
    for each in outcomes:
        if each.trial.case.id not in left_out:
            paired.setdefault(each.trial.contender.label, []).append(each)
    solved = {label: [bool(each.solved) for each in own] for label, own in paired.items()}
    return Report(
        cases=len(paired.get(RETRY.label, ())),
        left_out=left_out,
        strategies=[_standing(label, own) for label, own in paired.items()],
        differences=[*_against(RETRY.label, solved), *_against(ONE_CALL.label, solved)],
        notes=_notes(paired),
        runs=list(map(_row, outcomes)),
    )


def _standing(label: str, outcomes: Sequence[Outcome]) -> Standing:
    usages = [each.result.usage for each in outcomes]
    prices = [usage.usd if usage.calls or usage.input_tokens else 0 for usage in usages]
    solved = sum(bool(each.solved) for each in outcomes)
    return Standing(
        strategy=label,
        solved=solved,
        share=solved / len(outcomes),
        interval=statistics.wilson(solved, len(outcomes)),
        calls=fmean(usage.calls for usage in usages),
        tokens=fmean(usage.input_tokens + usage.output_tokens for usage in usages),
        usd=None if None in prices else fmean(price or 0 for price in prices),
        seconds=fmean(usage.seconds for usage in usages),
    )


def _against(baseline: str, solved: dict[str, list[bool]]) -> list[Difference]:
    others = [label for label in solved if label not in (baseline, ONE_CALL.label)]
    splits = [statistics.disagreements(solved[label], solved[baseline]) for label in others]
    chances = statistics.holm([statistics.mcnemar(*split) for split in splits])
    differences = []
    for label, (won, lost), p in zip(others, splits, chances, strict=True):
        difference, low, high = statistics.paired_difference(solved[label], solved[baseline])
        is_noise = p > statistics.SIGNIFICANCE
        differences.append(
            Difference(
                strategy=label,
                baseline=baseline,
                difference=difference,
                interval=(low, high),
                won=won,
                lost=lost,
                p=p,
                finding="within noise" if is_noise else "better" if won > lost else "worse",
            )
        )
    return differences


def _notes(paired: dict[str, list[Outcome]]) -> list[str]:
    notes = []
    for label, own in paired.items():
        unsolved = [each for each in own if not each.solved]
        # For `retry`, spending the whole budget on a case that it cannot solve is the plan.
        stopped = [e for e in unsolved if e.result.status == "stopped" and not e.result.answer]
        counts = {
            "ran out of budget with no answer": len(stopped),
            "got no usable reply": sum(each.result.status == "failed" for each in unsolved),
            "lost requests to endpoint errors": sum(each.unanswered for each in unsolved),
            "passed its check with an answer other than `expected`": sum(
                each.result.verdict == "verified" for each in unsolved
            ),
            "was held to other checks than retry": sum(
                _fields(mine) != _fields(base)
                for mine, base in zip(own, paired[RETRY.label], strict=True)
            ),
        }
        notes += [f"{label} {what} in {n} of {len(own)} cases." for what, n in counts.items() if n]
    every = [each for own in paired.values() for each in own]
    if any(check.rubric for each in every for check in each.trial.checks):
        notes.append("Some cases are judged by a rubric, which is a model's opinion.")
    if any(each.result.usage.estimated for each in every):
        notes.append("Some token counts are estimates.")
    return notes


def _fields(outcome: Outcome) -> set[str]:
    given = (check.model_dump(exclude_defaults=True) for check in outcome.trial.checks)
    return {repr(pair) for fields in given for pair in fields.items()}


def _row(outcome: Outcome) -> Row:
    result = outcome.result
    return Row(
        case=outcome.trial.case.id,
        strategy=outcome.trial.contender.label,
        solved=outcome.solved,
        answer=clip(result.answer, _LONGEST_ANSWER),
        **result.model_dump(include={"run_id", "status", "verdict", "detail", "usage"}),
    )
