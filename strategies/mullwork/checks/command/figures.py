"""The figure that a benchmark printed, with its unit."""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from mullwork.core.text import one_line
from mullwork.parsing.units import convert_unit

_MAX_LINE_CHARS = 1_000
_NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?"
_WORD = r"(?!(?:after|and|at|by|for|from|in|is|of|on|or|over|per|to|with)\b)[^\W\d_]++(?![\w=:])"
_UNIT = rf"%|(?:[kKMG] )?{_WORD}(?:(?: ?/ ?| per ){_WORD})?"
_FIGURE = re.compile(
    rf"""(?<![\w.])(?:
        (?P<clock>\d+:\d\d:\d\d(?:\.\d+)?)
        | (?P<parts>\d+[ ]?(?:h|m|min)(?:[ ]?\d+(?:\.\d+)?[ ]?(?:m|min|s|sec)(?![^\W\d])){{1,2}})
        | (?P<number>{_NUMBER})
          (?:[ ]?(?:±|\+/?-)[ ]?{_NUMBER}(?![\d.%]))?  # As in `1.5 ± 0.1 ms`.
          [ ]?(?P<unit>(?-x:{_UNIT}))?
    )""",
    re.X,
)
_SPREAD = re.compile(r"(?:±|\+/?-) ?\d.*")
_ALONE = re.compile(rf"(?!Exit status)(?:[\w ]+[:=] *)?{_NUMBER} ?(?:{_UNIT})?")
_TIMEIT_WARNING = "The test results are likely unreliable"
_BENCHMARKS = [
    re.compile(line)
    for line in (
        r"Time \((?:mean|abs).*?\): +(?P<figure>\S+ \S+)",  # hyperfine
        r"(?P<name>Benchmark\S*)\s+\d+\s+(?P<figure>\S+ ns/op)",  # go test -bench
        r"test (?P<name>\S+) +\.\.\. bench: +(?P<figure>\S+ ns/iter)",  # cargo bench
        r"(?P<name>\S*) *time: +\[\S+ \S+ (?P<figure>\S+ \S+) \S+ \S+\]",  # Criterion
    )
]
_ELAPSED = re.compile(
    r"real\s+([\d.,m]+)s?$"  # The shell's `time`, and `time -p`.
    r"|\S+user \S+system ([\d:.]+)elapsed|Elapsed \(wall clock\).*: ([\d:.]+)$"  # GNU
    r"|([\d.]+) real +\S+ user|.* cpu +([\d:.]+) total$"  # BSD, zsh
)
_TABLE = re.compile(r"Name \(time in (\w+)\)(.*)")


class Figure(NamedTuple):
    value: float
    unit: str = ""


class NoFigure(Exception):
    """Says what the command printed in place of one figure."""


def read_figure(output: str) -> Figure:
    """A benchmark tool's own result, or else the last number. Raises NoFigure."""
    lines = (" ".join(line[-_MAX_LINE_CHARS:].split()) for line in output.splitlines())
    kept = [line for line in lines if line and _TIMEIT_WARNING not in line]
    # A script that runs a tool may go on to print the figure that it wants measured.
    figure = None if kept and _ALONE.fullmatch(kept[-1]) else _from_a_tool(kept)
    figure = figure or next(filter(None, map(_last_in, reversed(kept))), None)
    if figure is None or not math.isfinite(figure.value):
        raise NoFigure("printed no number")
    return figure


def in_one_unit(figures: Sequence[Figure]) -> tuple[list[float], str]:
    """The values in the first figure's unit, and that unit. Raises NoFigure."""
    unit, values = figures[0].unit, []
    for figure in figures:
        if (value := convert_unit(figure.value, figure.unit, unit)) is None:
            first, other = (f"{each.value:g} {each.unit}".strip() for each in (figures[0], figure))
            raise NoFigure(f"printed {first} and then {other}, which cannot be compared")
        values.append(value)
    return values, unit


def _from_a_tool(lines: Sequence[str]) -> Figure | None:
    results = [*_benchmarks(lines), *_table_rows(lines), *_elapsed(lines)]
    if not results:
        return None
    names = {name for name, _ in results}
    if len(results) > 1 and (len(names) > 1 or "" in names):
        raise NoFigure(
            f"printed the results of {len(results)} benchmarks. Run only one, or end the output "
            "with a line that has only the figure to improve"
        )
    values, unit = in_one_unit([figure for _, figure in results])
    return Figure(median(values), unit)


def _benchmarks(lines: Sequence[str]) -> Iterator[tuple[str, Figure]]:
    for found in (pattern.match(line) for line in lines for pattern in _BENCHMARKS):
        if found and (figure := _last_in(found["figure"])):
            yield found.groupdict().get("name", ""), figure


def _table_rows(lines: Sequence[str]) -> Iterator[tuple[str, Figure]]:
    """The medians in pytest-benchmark's tables."""
    for number, line in enumerate(lines):
        if not (header := _TABLE.fullmatch(line)):
            continue
        columns = _cells(header[2])
        wanted = next((name for name in ("Median", "Mean", "Min") if name in columns), None)
        if wanted is None:
            raise NoFigure(f"printed a table with no Median, Mean or Min: {one_line(line)}")
        for row in lines[number + 2 :]:
            cells = _cells(row)
            if len(cells) <= len(columns) or row.startswith("-") or _TABLE.fullmatch(row):
                break
            # Count from the right, since a test's name may have spaces.
            if figure := _last_in(cells[columns.index(wanted) - len(columns)]):
                yield "", Figure(figure.value, header[1])


def _cells(row: str) -> list[str]:
    return re.sub(r" \([^()]*\)", "", row).split()


def _elapsed(lines: Sequence[str]) -> Iterator[tuple[str, Figure]]:
    """The wall-clock times that `time` printed."""
    for found in filter(None, map(_ELAPSED.match, lines)):
        yield "", _from_clock("".join(found.groups("")).replace(",", "."))


def _from_clock(text: str) -> Figure:
    parts = reversed(re.findall(r"\d+(?:\.\d+)?", text)[-3:])
    return Figure(sum(float(part) * 60**place for place, part in enumerate(parts)), "s")


def _last_in(line: str) -> Figure | None:
    """A spread, as in `3 ms ± 1 ms (90 runs)`, and what follows it are not the figure."""
    spread = _SPREAD.search(line)
    end = spread.start() if spread else len(line)
    found = [each for each in _FIGURE.finditer(line) if each.start() < end]
    if not found:
        return None
    last = found[-1]
    if last["clock"]:
        return _from_clock(last["clock"])
    if last["parts"]:
        parts = re.findall(r"([\d.]+) ?([hms])", last["parts"])
        return Figure(sum(float(n) * 60 ** "smh".index(unit) for n, unit in parts), "s")
    return Figure(float(last["number"].replace(",", "")), last["unit"] or "")
