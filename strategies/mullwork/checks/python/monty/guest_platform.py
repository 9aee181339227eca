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


def pop(owner: Any) -> Any:
    if not isinstance(owner, set) or not owner:
        return owner.pop()
    item = ordered(owner)[0]
    owner.remove(item)
    return item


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


def namespace() -> dict[str, Any]:
    return {
        "_mw_zip": lazy_zip,
        "_mw_enumerate": lazy_enumerate,
        "_mw_reversed": lazy_reversed,
        "_mw_flat_map": flat_map,
        "_mw_ordered": ordered,
        "_mw_pop": pop,
        "_mw_regex": regex,
        "_mw_tested": tested,
        "_mw_caught": caught,
    }


def answer_namespace(job: Any) -> dict[str, Any]:
    return {"__name__": "solution"}


def asserts_namespace(job: Any, answer: dict[str, Any]) -> dict[str, Any]:
    return {**namespace(), "__name__": "__main__", "__file__": "/test_asserts.py"}


def execute(source: str, names: dict[str, Any], name: str) -> None:
    exec(source, names)


def frames(error: BaseException) -> list[Any]:
    """An exception that was caught has no traceback here."""
    return []


def set_up(job: Any, harness: Any) -> None:
    import _mw_helpers  # type: ignore[import-not-found]

    harnesses.append(harness)
    for name, helper in namespace().items():
        setattr(_mw_helpers, name, helper)


def inspect(harness: Any) -> None:
    """Monty's modules and builtins cannot be changed."""
