"""Quality against cost, in plain ASCII so that any terminal or log shows it."""

from collections.abc import Sequence
from string import ascii_uppercase

from mullwork_server.compare.report import Standing

_ROWS = 10
_COLUMNS = 56


def letter(index: int) -> str:
    return ascii_uppercase[index]


def dollars(usd: float) -> str:
    """With two significant digits at least, since a case may cost a thousandth of a cent."""
    places = next((n for n in range(2, 9) if usd >= 10 ** (1 - n)), 8) if usd else 2
    return f"${usd:,.{places}f}"


def chart(standings: Sequence[Standing]) -> list[str]:
    """A letter for each contender, on a line that spans its interval."""
    priced = all(s.usd is not None for s in standings) and any(s.usd for s in standings)
    costs = [(s.usd or 0) if priced else s.tokens for s in standings]
    dearest = max(costs) or 1
    grid = [[" "] * (_COLUMNS + len(standings)) for _ in range(_ROWS + 1)]
    taken: set[int] = set()
    for index, (standing, cost) in enumerate(zip(standings, costs, strict=True)):
        column = round(cost / dearest * _COLUMNS)
        while column in taken:
            column += 1
        taken.add(column)
        low, high = (round(share * _ROWS) for share in standing.interval)
        for row in range(low, high + 1):
            grid[row][column] = ":"
        grid[round(standing.share * _ROWS)][column] = letter(index)
    rows = [
        f"{f'{row / _ROWS:.0%}' if row % 2 == 0 else '':>5} |{''.join(grid[row])}".rstrip()
        for row in reversed(range(_ROWS + 1))
    ]
    middle, end = (dollars(x) if priced else f"{x:,.0f}" for x in (dearest / 2, dearest))
    half = _COLUMNS // 2
    return [
        f"Solved against {'cost' if priced else 'tokens'} a case (dots span the 95% interval)",
        *rows,
        f"{'':5} +{'-' * (_COLUMNS + 1)}",
        f"{'':7}0{middle:>{half}}{end:>{half}}",
    ]
