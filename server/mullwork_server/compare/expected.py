"""What a case accepts as a right answer, and scoring an answer against that."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Self

from mullwork.core.text import as_cell
from mullwork.parsing import answer_key, final_answer, find_json, same_answer
from mullwork.parsing.numbers import read_number

_MAX_CONCLUSION_CHARS = 500
_NUMBER = re.compile(r"(?<![\w.])[-−]?[$€£]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?")
_HEDGE = re.compile(r"(?:\b(?:or|not|nor)|n['’]t)\W*\Z", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\b(?:is|are|was|were)\b:?|:\s")
_FIRST_CLAUSE = re.compile(r"[^\n]{1,80}?(?=[,.!:;](?:\s|\Z)|\n)")
_EXPONENT = re.compile(r"-?\d(?:\.\d+)?[eE][-+]\d{1,2}")
_KEYS = ("expected", "accepted", "tolerance")


def is_about_the_answer(key: str) -> bool:
    """Such as `expected`, or for one field `expected.total`."""
    return key.partition(".")[0] in _KEYS


@dataclass(frozen=True)
class Tolerance:
    """How far a number may be from the expected one: an amount, or a share of it."""

    amount: Decimal
    is_relative: bool

    @classmethod
    def read(cls, given: Any) -> Self:
        text = as_cell(given).strip()
        is_number = isinstance(given, int | float) and not isinstance(given, bool)
        amount = Decimal(text) if is_number else read_number(text.rstrip("% ") or "0")
        if amount is None or amount < 0:
            raise ValueError(f'A tolerance is like 0.01 or "2%", and not {text[:40]!r}.')
        return cls(amount, text.endswith("%"))

    def covers(self, value: str, expected: str) -> bool:
        got, wanted = _amount(value), _amount(expected)
        if got is None or wanted is None:
            return False
        limit = abs(wanted) * self.amount / 100 if self.is_relative else self.amount
        return abs(got - wanted) <= limit


_EXACT = Tolerance(Decimal(0), is_relative=False)


@dataclass(frozen=True)
class Expected:
    """Right answers for the whole, and right values for single fields of a JSON answer."""

    answers: Sequence[str] = ()
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tolerances: Mapping[str, Tolerance] = field(default_factory=dict)
    """By field, and under "" for all."""

    @classmethod
    def read(cls, cells: Mapping[str, Any]) -> Self:
        """From a case's keys. Raises ValueError."""
        values, tolerances = dict[str, list[str]](), {}
        for key, cell in cells.items():
            kind, _, name = key.partition(".")
            if kind == "tolerance" and as_cell(cell):
                tolerances[name] = Tolerance.read(cell)
            elif kind in ("expected", "accepted"):
                given = [cell] if kind == "expected" else _alternatives(cell)
                # In JSON, a field that must be empty is expected to be null.
                kept = (each for each in given if as_cell(each).strip() or (name and each is None))
                values.setdefault(name, []).extend(as_cell(each).strip() for each in kept)
        answers = values.pop("", [])
        return cls(answers, {name: own for name, own in values.items() if own}, tolerances)

    def __bool__(self) -> bool:
        return bool(self.answers or self.fields)

    def is_met_by(self, answer: str, choices: Sequence[str], task: str) -> bool:
        value = _object_in(answer)
        if not all(self._field_matches(value, name, own) for name, own in self.fields.items()):
            return False
        tolerance = self.tolerances.get("")
        return not self.answers or any(
            matches_expected(answer, each, choices, task, tolerance) or self._is_near(value, each)
            for each in self.answers
        )

    def field_scores(self, answer: str) -> dict[str, bool]:
        """For the fields that are named, and those of any answer that is a JSON object."""
        wanted = {name: list(values) for name, values in self.fields.items()}
        for whole in filter(None, map(_exact_object, self.answers)):
            for name, value in whole.items():
                wanted.setdefault(name, []).append(as_cell(value))
        value = _object_in(answer)
        return {name: self._field_matches(value, name, own) for name, own in wanted.items()}

    def _is_near(self, value: dict[str, Any] | None, expected: str) -> bool:
        whole = _exact_object(expected)
        if not (self.tolerances and whole and value and whole.keys() == value.keys()):
            return False
        return all(self._field_matches(value, name, [as_cell(whole[name])]) for name in whole)

    def _field_matches(self, value: Any, name: str, accepted: Sequence[str]) -> bool:
        """A name with dots leads into nested objects."""
        if not isinstance(value, dict):
            return False
        for step in [name] if name in value else name.split("."):
            value = value.get(step) if isinstance(value, dict) else None
        got, tolerance = as_cell(value), self.tolerances.get(name) or self.tolerances.get("")
        return any(
            same_answer(got, each) or (tolerance or _EXACT).covers(got, each) for each in accepted
        )


def _alternatives(cell: Any) -> list[Any]:
    """A list, or in a table its JSON or its items with | between them."""
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(cell), list):
                return parsed
        return list(cell.split("|"))
    return cell if isinstance(cell, list) else [] if cell is None else [cell]


def _amount(text: str) -> Decimal | None:
    """The number of a text that is one, with any currency sign. A code such as 0007 is none."""
    bare = re.sub(r"[$€£¥]", "", text).replace("−", "-").strip()
    return Decimal(bare) if _EXPONENT.fullmatch(bare) else read_number(bare)


def _object_in(answer: str) -> dict[str, Any] | None:
    found = find_json(answer, lambda value: isinstance(value, dict))
    return found.value if found else None


def _exact_object(text: str) -> dict[str, Any] | None:
    return _object_in(text) if text.startswith("{") else None


def matches_expected(
    answer: str,
    expected: str,
    choices: Sequence[str] = (),
    task: str = "",
    tolerance: Tolerance | None = None,
) -> bool:
    """Whether the answer concludes with what is expected, whatever words surround it.

    `vote` asks for an "Answer:" label and one call does not. Unlabelled answers must be read too,
    or the comparison would measure formatting.
    """
    if same_answer(answer, expected):
        return True
    if choices:
        chosen = final_answer(answer, choices)
        return chosen is not None and answer_key(chosen) == answer_key(expected)
    stated = final_answer(answer)
    if stated is not None and same_answer(stated, expected):
        return True
    if stated is not None and stated.startswith(("{", "[")):
        return False
    conclusion = (stated or answer.strip().rpartition("\n")[2])[-_MAX_CONCLUSION_CHARS:]
    if not _NUMBER.fullmatch(expected.strip()) and (amount := _amount(expected)) is not None:
        expected = f"{amount:f}"  # As a spreadsheet saves it: 12,5 or 1.2E+03.
    if _NUMBER.fullmatch(expected.strip()):
        given = set(_NUMBER.findall(task))

        def is_right(number: str) -> bool:
            is_near = tolerance is not None and tolerance.covers(number, expected)
            return is_near or same_answer(number, expected)

        last = _last_number(conclusion, set() if any(map(is_right, given)) else given)
        return last is not None and is_right(last)
    return _among(expected, _candidate_answers(conclusion, stated or answer.strip()))


def _among(answer: str, others: Iterable[str]) -> bool:
    return any(same_answer(answer, other) for other in others)


def _last_number(conclusion: str, given: set[str]) -> str | None:
    """Numbers that only repeat the task are skipped, as in "It is $84 for 7 lamps"."""
    for number in reversed(list(_NUMBER.finditer(conclusion))):
        before = conclusion[: number.start()]
        if _HEDGE.search(before):
            return None
        if not _among(number[0], given) or before.rstrip(" *").endswith("="):
            return number[0]
    return None


def _candidate_answers(conclusion: str, whole: str) -> Iterator[str]:
    yield conclusion
    yield _INTRODUCTION.split(conclusion)[-1]
    if opening := _FIRST_CLAUSE.match(whole):  # "Yes, because…"
        word = answer_key(opening[0])
        if word in ("yes", "no", "true", "false"):
            yield word
