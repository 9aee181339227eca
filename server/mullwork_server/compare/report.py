"""A comparison's report: its figures, which `--json` prints, and their form as text."""

from collections.abc import Sequence
from statistics import fmean
from string import ascii_uppercase
from typing import Any, Literal

from mullwork.core.result import Status, Usage
from mullwork.core.text import clip, one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import Verdict
from mullwork_server.compare import statistics
from mullwork_server.compare.contenders import ONE_CALL, RETRY
from mullwork_server.compare.outcomes import TrialOutcome
from mullwork_server.terminal.sanitize import sanitize

_MAX_ANSWER_CHARS = 1_000

_MIN_SIGNIFICANT_CASES = 6
"""Winning five cases of five still happens by chance one time in 16."""
_MAX_LABEL_CHARS = 44
_MAX_LEFT_OUT_LISTED = 10

_CHART_ROWS = 10
_CHART_COLUMNS = 56


class FieldScore(Record):
    """In how many of the cases that expect a field it was right."""

    right: int
    cases: int


class ContenderStats(Record):
    """A contender's figures. Calls, tokens, cost and time are means per case."""

    strategy: str
    solved: int
    share: float
    interval: tuple[float, float]
    calls: float
    tokens: float
    usd: float | None
    seconds: float
    fields: dict[str, FieldScore]


class Difference(Record):
    """A contender against a baseline, on the same cases."""

    strategy: str
    baseline: str
    difference: float
    interval: tuple[float, float]
    won: int
    lost: int
    p: float
    finding: Literal["better", "worse", "within noise"]


class TrialRow(Record):
    case: str
    strategy: str
    solved: bool | None
    run_id: str
    status: Status
    verdict: Verdict
    answer: str
    detail: str
    usage: Usage
    fields: dict[str, bool]
    extra: dict[str, Any]


class ComparisonReport(Record):
    """All the figures of a comparison."""

    cases: int
    """How many cases every contender was able to run."""
    left_out: dict[str, str]
    """The other cases, each with the reason."""
    strategies: list[ContenderStats]
    differences: list[Difference]
    notes: list[str]
    runs: list[TrialRow]


def report_of(outcomes: Sequence[TrialOutcome]) -> ComparisonReport:
    left_out = {
        each.trial.case.id: f"{each.trial.contender.label}: {each.result.detail}"
        for each in outcomes
        if each.solved is None
    }
    paired: dict[str, list[TrialOutcome]] = {}
    for each in outcomes:
        if each.trial.case.id not in left_out:
            paired.setdefault(each.trial.contender.label, []).append(each)
    solved = {label: [bool(each.solved) for each in own] for label, own in paired.items()}
    return ComparisonReport(
        cases=len(paired.get(RETRY.label, ())),
        left_out=left_out,
        strategies=[_stats(label, own) for label, own in paired.items()],
        differences=[
            *_against(RETRY.label, solved),
            *_against(ONE_CALL.label, solved),
        ],
        notes=_notes(paired),
        runs=list(map(_row, outcomes)),
    )


def _stats(label: str, outcomes: Sequence[TrialOutcome]) -> ContenderStats:
    usages = [each.result.usage for each in outcomes]
    prices = [usage.usd if usage.calls or usage.input_tokens else 0 for usage in usages]
    solved = sum(bool(each.solved) for each in outcomes)
    return ContenderStats(
        strategy=label,
        solved=solved,
        share=solved / len(outcomes),
        interval=statistics.wilson(solved, len(outcomes)),
        calls=fmean(usage.calls for usage in usages),
        tokens=fmean(usage.input_tokens + usage.output_tokens for usage in usages),
        usd=None if None in prices else fmean(price or 0 for price in prices),
        seconds=fmean(usage.seconds for usage in usages),
        fields=_field_scores(outcomes),
    )


def _field_scores(outcomes: Sequence[TrialOutcome]) -> dict[str, FieldScore]:
    scores: dict[str, list[bool]] = {}
    for outcome in outcomes:
        for name, is_right in outcome.fields.items():
            scores.setdefault(name, []).append(is_right)
    return {name: FieldScore(right=sum(own), cases=len(own)) for name, own in scores.items()}


def _against(baseline: str, solved: dict[str, list[bool]]) -> list[Difference]:
    others = [label for label in solved if label not in (baseline, ONE_CALL.label)]
    splits = [statistics.disagreements(solved[label], solved[baseline]) for label in others]
    p_values = statistics.holm([statistics.mcnemar(*split) for split in splits])
    differences = []
    for label, (won, lost), p in zip(others, splits, p_values, strict=True):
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


def _notes(paired: dict[str, list[TrialOutcome]]) -> list[str]:
    notes = []
    for label, own in paired.items():
        unsolved = [each for each in own if not each.solved]
        # For `retry`, spending the whole budget on a case that it cannot solve is expected.
        stopped = [e for e in unsolved if e.result.status == "stopped" and not e.result.answer]
        counts = {
            "ran out of budget with no answer": len(stopped),
            "got no usable reply": sum(each.result.status == "failed" for each in unsolved),
            "lost requests to endpoint errors": sum(each.had_endpoint_errors for each in unsolved),
            "passed its check with an answer other than `expected`": sum(
                each.result.verdict == "verified" for each in unsolved
            ),
            "was held to other checks than retry": sum(
                _check_fields(mine) != _check_fields(base)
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


def _check_fields(outcome: TrialOutcome) -> set[str]:
    given = (check.model_dump(exclude_defaults=True) for check in outcome.trial.checks)
    return {repr(pair) for fields in given for pair in fields.items()}


def _row(outcome: TrialOutcome) -> TrialRow:
    result = outcome.result
    return TrialRow(
        case=outcome.trial.case.id,
        strategy=outcome.trial.contender.label,
        solved=outcome.solved,
        fields=outcome.fields,
        extra=outcome.trial.extra,
        answer=clip(result.answer, _MAX_ANSWER_CHARS),
        **result.model_dump(include={"run_id", "status", "verdict", "detail", "usage"}),
    )


def as_text(report: ComparisonReport) -> str:
    sections = [_left_out(report)]
    if report.cases:
        figures = [_stats_table(report), _fields_table(report.strategies)]
        figures += [_chart(report.strategies), _differences_table(report)]
        sections = [*figures, [_conclusion(report)], report.notes, *sections]
    return sanitize("\n\n".join("\n".join(lines) for lines in sections if lines))


def _stats_table(report: ComparisonReport) -> list[str]:
    rows = [
        [
            f"{ascii_uppercase[index]} {one_line(each.strategy, _MAX_LABEL_CHARS)}",
            f"{each.solved}/{report.cases}",
            f"{each.share:.0%} ({each.interval[0]:.0%} to {each.interval[1]:.0%})",
            f"{each.calls:.1f}",
            f"{each.tokens:,.0f}",
            "unknown" if each.usd is None else _dollars(each.usd),
            f"{each.seconds:.1f} s",
        ]
        for index, each in enumerate(report.strategies)
    ]
    heads = ["strategy", "solved", "95% interval", "calls", "tokens", "cost", "time"]
    return [*_table([heads, *rows], names=1), "Calls, tokens, cost and time are means a case."]


def _fields_table(contenders: Sequence[ContenderStats]) -> list[str]:
    rows = [
        [one_line(name, _MAX_LABEL_CHARS)]
        + [f"{each.fields[name].right}/{each.fields[name].cases}" for each in contenders]
        for name in contenders[0].fields
    ]
    heads = ["field right", *ascii_uppercase[: len(contenders)]]
    return _table([heads, *rows], names=1) if rows else []


def _differences_table(report: ComparisonReport) -> list[str]:
    rows = [
        [
            one_line(each.strategy, _MAX_LABEL_CHARS),
            each.baseline,
            "{:+.0f} ({:+.0f} to {:+.0f})".format(
                *(100 * share for share in (each.difference, *each.interval))
            ),
            str(each.won),
            str(each.lost),
            f"{each.p:.3f}" if each.p >= 0.001 else "<0.001",
            each.finding,
        ]
        for each in report.differences
    ]
    return _table([["strategy", "against", "points", "won", "lost", "p", ""], *rows], names=2)


def _conclusion(report: ComparisonReport) -> str:
    if report.cases < _MIN_SIGNIFICANT_CASES:
        return f"With fewer than {_MIN_SIGNIFICANT_CASES} cases, every difference is within noise."
    tokens = {each.strategy: each.tokens for each in report.strategies}
    base = tokens[RETRY.label] or 1
    winners = [
        f"{each.strategy} beat plain retry, on {tokens[each.strategy] / base:.2f} times its tokens."
        for each in report.differences
        if each.baseline == RETRY.label and each.finding == "better"
    ]
    return "\n".join(winners) or f"On these {report.cases} cases, none beat retry beyond noise."


def _left_out(report: ComparisonReport) -> list[str]:
    if not report.left_out:
        return []
    reasons = [f"  {one_line(case)}: {one_line(why, 400)}" for case, why in report.left_out.items()]
    if len(reasons) > _MAX_LEFT_OUT_LISTED:
        reasons[_MAX_LEFT_OUT_LISTED:] = [f"  and {len(reasons) - _MAX_LEFT_OUT_LISTED:,} more"]
    head = "Left out for every strategy, since a run failed. The same command tries them again."
    return [head, *reasons]


def _table(rows: Sequence[Sequence[str]], names: int) -> list[str]:
    """The first `names` columns are aligned left, and the figures right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if at < names else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def _dollars(usd: float) -> str:
    """With two significant digits at least, since a case may cost a thousandth of a cent."""
    places = next((n for n in range(2, 9) if usd >= 10 ** (1 - n)), 8) if usd else 2
    return f"${usd:,.{places}f}"


def _chart(contenders: Sequence[ContenderStats]) -> list[str]:
    """Share solved against cost, in ASCII for any terminal or log. A contender is a letter."""
    priced = all(s.usd is not None for s in contenders) and any(s.usd for s in contenders)
    costs = [(s.usd or 0) if priced else s.tokens for s in contenders]
    max_cost = max(costs) or 1
    grid = [[" "] * (_CHART_COLUMNS + len(contenders)) for _ in range(_CHART_ROWS + 1)]
    taken: set[int] = set()
    for index, (stats, cost) in enumerate(zip(contenders, costs, strict=True)):
        column = round(cost / max_cost * _CHART_COLUMNS)
        while column in taken:
            column += 1
        taken.add(column)
        low, high = (round(share * _CHART_ROWS) for share in stats.interval)
        for row in range(low, high + 1):
            grid[row][column] = ":"
        grid[round(stats.share * _CHART_ROWS)][column] = ascii_uppercase[index]
    rows = [
        f"{f'{row / _CHART_ROWS:.0%}' if row % 2 == 0 else '':>5} |{''.join(grid[row])}".rstrip()
        for row in reversed(range(_CHART_ROWS + 1))
    ]
    middle, end = (_dollars(x) if priced else f"{x:,.0f}" for x in (max_cost / 2, max_cost))
    half = _CHART_COLUMNS // 2
    return [
        f"Solved against {'cost' if priced else 'tokens'} a case (dots span the 95% interval)",
        *rows,
        f"{'':5} +{'-' * (_CHART_COLUMNS + 1)}",
        f"{'':7}0{middle:>{half}}{end:>{half}}",
    ]
