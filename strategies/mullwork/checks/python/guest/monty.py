"""What the harness needs of Monty, and stand-ins for builtins that differ there from CPython's."""

import itertools
import re
from typing import Any

harnesses: list[Any] = []


def emit(line: str) -> None:
    print(line, end="")


def lazy_zip(*iterables: Any, strict: bool = False) -> Any:
    if strict or not iterables:
        return iter(zip(*iterables, strict=strict))
    return map(lambda *items: items, *[ordered(each) for each in iterables])


def lazy_enumerate(iterable: Any, start: int = 0) -> Any:
    return lazy_zip(itertools.count(start), iterable)


def lazy_reversed(sequence: Any) -> Any:
    return iter(reversed(sequence))


def flat_map(function: Any, iterable: Any) -> Any:
    return itertools.chain.from_iterable(map(function, iterable))


def ordered(iterable: Any) -> Any:
    """Monty's sets keep their order of insertion, and code must not pass by relying on that."""
    if not isinstance(iterable, (set, frozenset)):
        return iterable
    if not all(type(item) is int for item in iterable):
        return list(iterable)[::-1]
    slots = 8
    while len(iterable) * 5 >= (slots - 1) * 3:
        slots *= 4
    return sorted(iterable, key=lambda item: item % slots)


def regex(owner: Any, method: str, arguments: list[Any]) -> list[Any]:
    """Say so when a call meets one of the cases in which Monty's engine differs from `re`."""
    by_module = type(owner) is type(re)
    pattern = arguments[0] if by_module and arguments else owner
    if isinstance(pattern, re.Pattern) or (by_module and isinstance(pattern, str)):
        pattern = re.compile(pattern) if isinstance(pattern, str) else pattern
        texts = [each for each in arguments[int(by_module) :] if isinstance(each, str)]
        if "$" in pattern.pattern and method != "fullmatch" and texts and texts[-1][-1:] == "\n":
            caught(NotImplementedError("Monty's $ does not match before a final newline"))
        if method not in ("match", "search", "fullmatch") and pattern.fullmatch(""):
            caught(NotImplementedError("Monty leaves out some empty matches of a regex"))
    return arguments


def tested(value: Any) -> Any:
    """Say so when the truth of an empty object is tested, since Monty takes it to be true."""
    if hasattr(value, "__len__") and value and value.__len__() == 0:
        caught(NotImplementedError("Monty takes an object with __len__ to be true when empty"))
    return value


def caught(error: BaseException) -> None:
    harnesses[0].caught(error)


def namespace(names: dict[str, Any]) -> dict[str, Any]:
    stand_ins = {"zip": lazy_zip, "enumerate": lazy_enumerate, "reversed": lazy_reversed}
    stand_ins.update(
        {
            "flat_map": flat_map,
            "ordered": ordered,
            "regex": regex,
            "tested": tested,
            "caught": caught,
        }
    )
    return {**names, **{"_mw_" + name: value for name, value in stand_ins.items()}}


def execute(source: str, names: dict[str, Any], trusted: bool) -> None:
    exec(source, names)


def frames(error: BaseException) -> list[Any]:
    """An exception that was caught has no traceback here."""
    return []


def set_up(job: Any, harness: Any) -> None:
    harnesses.append(harness)


def inspect(harness: Any) -> None:
    """Monty's modules and builtins cannot be changed."""
