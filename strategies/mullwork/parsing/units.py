"""Units of time and size, counts, and rates of them: which can be compared, and how."""

import re
from fractions import Fraction
from typing import Literal, NamedTuple

_SECONDS = {
    name: Fraction(seconds)
    for seconds, names in {
        "1e-12": "ps picosecond",
        "1e-9": "ns nsec nano nanosecond",
        "1e-6": "us μs usec μsec micro microsecond",
        "1e-3": "ms msec milli millisecond",
        "1": "s sec second",
        "60": "min minute",
        "3600": "h hr hour",
    }.items()
    for name in names.split()
}
_PREFIX = r"(?P<prefix>[kmgt]|kilo|mega|giga|tera)?(?P<binary>i)?"
_SIZE = re.compile(rf"{_PREFIX}(?:(?P<bit>bit)|b|byte)")
_COUNT = re.compile(r"(?P<prefix>[kKMG])(?: |$|(?=(?:op|req|it|elem|flop|FLOP)))(?P<thing>.*)")
_PER = re.compile(r" ?/ ?| per ")


class _Unit(NamedTuple):
    kind: tuple[str, ...]
    """What it measures, and for a rate what that is divided by."""
    size: Fraction


def convert_unit(value: float, unit: str, to: str) -> float | None:
    """None if the two units do not measure the same thing."""
    source, target = _parse(unit), _parse(to)
    if source.kind != target.kind:
        return None
    try:
        return float(Fraction(str(value)) * source.size / target.size)
    except OverflowError:
        return None


def faster_goal(unit: str) -> Literal["min", "max"] | None:
    """Which way is faster: "max" for `ops/s`, "min" for `ns/op`, and None if it is no rate."""
    kind = _parse(unit).kind
    if len(kind) != 2 or "second" not in kind:
        return None
    return "min" if kind[0] == "second" else "max"


def _parse(unit: str) -> _Unit:
    unit = re.sub(r"(?<![a-z]{2})bps$", "bit/s", unit)
    unit = re.sub(r"Hz$", " cycle/s", unit).strip()
    top, *rest = map(_simple, _PER.split(unit, 1))
    return _Unit(top.kind + rest[0].kind, top.size / rest[0].size) if rest else top


def _simple(name: str) -> _Unit:
    word = name.casefold()  # This also makes the micro sign a Greek mu.
    singular = word if word in _SECONDS else word.removesuffix("s")
    if singular in _SECONDS:
        return _Unit(("second",), _SECONDS[singular])
    if size := _SIZE.fullmatch(singular):
        base = 1024 if size["binary"] else 1000
        return _Unit(("byte",), Fraction(base ** _power(size["prefix"]), 8 if size["bit"] else 1))
    if count := _COUNT.fullmatch(name):
        thing = _simple(count["thing"])
        return _Unit(thing.kind, thing.size * 1000 ** _power(count["prefix"]))
    return _Unit((singular,), Fraction(1))


def _power(prefix: str | None) -> int:
    return "kmgt".index(prefix[0].lower()) + 1 if prefix else 0
