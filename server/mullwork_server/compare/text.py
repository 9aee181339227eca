"""A report for a person to read."""

from collections.abc import Sequence

from mullwork.core.text import one_line
from mullwork_server.compare.chart import chart, dollars, letter
from mullwork_server.compare.contenders import RETRY
from mullwork_server.compare.report import Report
from mullwork_server.terminal.sanitize import sanitize

FEWEST_TELLING_CASES = 6
"""Winning five cases of five still happens by chance one time in 16."""
_LONGEST_LABEL = 44
_MOST_LEFT_OUT = 10


def as_text(report: Report) -> str:
    sections = [_left_out(report)]
    if report.cases:
        figures = [_standings(report), chart(report.strategies), _differences(report)]
        sections = [*figures, [_conclusion(report)], report.notes, *sections]
    return sanitize("\n\n".join("\n".join(lines) for lines in sections if lines))


def _standings(report: Report) -> list[str]:
    rows = [
        [
            f"{letter(index)} {one_line(each.strategy, _LONGEST_LABEL)}",
            f"{each.solved}/{report.cases}",
            f"{each.share:.0%} ({each.interval[0]:.0%} to {each.interval[1]:.0%})",
            f"{each.calls:.1f}",
            f"{each.tokens:,.0f}",
            "unknown" if each.usd is None else dollars(each.usd),
            f"{each.seconds:.1f} s",
        ]
        for index, each in enumerate(report.strategies)
    ]
    heads = ["strategy", "solved", "95% interval", "calls", "tokens", "cost", "time"]
    return [*_table([heads, *rows], names=1), "Calls, tokens, cost and time are means a case."]


def _differences(report: Report) -> list[str]:
    rows = [
        [
            one_line(each.strategy, _LONGEST_LABEL),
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


def _conclusion(report: Report) -> str:
    if report.cases < FEWEST_TELLING_CASES:
        return f"With fewer than {FEWEST_TELLING_CASES} cases, every difference is within noise."
    tokens = {each.strategy: each.tokens for each in report.strategies}
    base = tokens[RETRY.label] or 1
    winners = [
        f"{each.strategy} beat plain retry, on {tokens[each.strategy] / base:.2f} times its tokens."
        for each in report.differences
        if each.baseline == RETRY.label and each.finding == "better"
    ]
    return "\n".join(winners) or f"On these {report.cases} cases, none beat retry beyond noise."


def _left_out(report: Report) -> list[str]:
    if not report.left_out:
        return []
    reasons = [f"  {one_line(case)}: {one_line(why, 400)}" for case, why in report.left_out.items()]
    if len(reasons) > _MOST_LEFT_OUT:
        reasons[_MOST_LEFT_OUT:] = [f"  and {len(reasons) - _MOST_LEFT_OUT:,} more"]
    head = "Left out for every strategy, since a run failed. The same command tries them again."
    return [head, *reasons]


def _table(rows: Sequence[Sequence[str]], names: int) -> list[str]:
    """The first `names` columns are set to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if at < names else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
