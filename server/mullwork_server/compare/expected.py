"""Whether an answer is the expected one, however the model wrapped it in words."""

import re
from collections.abc import Iterator, Sequence

from mullwork.core.parsing import answer_key, final_answer

_LONGEST_CONCLUSION = 500
_NUMBER = re.compile(r"(?<![\w.])[-−]?[$€£]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?")
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+|/\d+)?")
_HEDGE = re.compile(r"(?:\b(?:or|not|nor)|n['’]t)\W*\Z", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\b(?:is|are|was|were)\b:?|:\s")
_FIRST_CLAUSE = re.compile(r"[^\n]{1,80}?(?=[,.!:;](?:\s|\Z)|\n)")


def matches(answer: str, expected: str, choices: Sequence[str] = ()) -> bool:
    """`vote` asks for a labelled answer and one call does not, so unlabelled ones must be read
    too, or the comparison would measure tidiness."""
    wanted = answer_key(expected)
    if answer_key(answer) == wanted:
        return True
    if choices:
        chosen = final_answer(answer, choices)
        return chosen is not None and answer_key(chosen) == wanted
    readings = _readings(answer, numeric=bool(_PLAIN_NUMBER.fullmatch(wanted)))
    return any(answer_key(reading) == wanted for reading in readings)


def _readings(answer: str, numeric: bool) -> Iterator[str]:
    stated = final_answer(answer)
    if stated is not None and stated.startswith(("{", "[")):
        yield stated
        return
    conclusion = (stated or answer.strip().rpartition("\n")[2])[-_LONGEST_CONCLUSION:]
    if numeric:
        numbers = list(_NUMBER.finditer(conclusion))
        if numbers and not _HEDGE.search(conclusion[: numbers[-1].start()]):
            yield numbers[-1][0]
        return
    yield conclusion
    yield _INTRODUCTION.split(conclusion)[-1]
    if opening := _FIRST_CLAUSE.match(stated or answer.strip()):  # "Yes, because…"
        word = answer_key(opening[0])
        if word in ("yes", "no", "true", "false"):
            yield word
