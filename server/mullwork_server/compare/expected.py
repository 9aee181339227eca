"""Whether an answer is the expected one, however the model wrapped it in words."""

import re
from collections.abc import Iterable, Iterator, Sequence

from mullwork.parsing import answer_key, final_answer, same_answer

_LONGEST_CONCLUSION = 500
_NUMBER = re.compile(r"(?<![\w.])[-−]?[$€£]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:/\d+)?")
_HEDGE = re.compile(r"(?:\b(?:or|not|nor)|n['’]t)\W*\Z", re.IGNORECASE)
_INTRODUCTION = re.compile(r"\b(?:is|are|was|were)\b:?|:\s")
_FIRST_CLAUSE = re.compile(r"[^\n]{1,80}?(?=[,.!:;](?:\s|\Z)|\n)")


def matches(answer: str, expected: str, choices: Sequence[str] = (), task: str = "") -> bool:
    """`vote` asks for a labelled answer and one call does not, so unlabelled ones must be read
    too, or the comparison would measure tidiness."""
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
    conclusion = (stated or answer.strip().rpartition("\n")[2])[-_LONGEST_CONCLUSION:]
    if _NUMBER.fullmatch(expected.strip()):
        given = set(_NUMBER.findall(task))
        last = _last_number(conclusion, set() if _among(expected, given) else given)
        return last is not None and same_answer(last, expected)
    return _among(expected, _readings(conclusion, stated or answer.strip()))


def _among(answer: str, others: Iterable[str]) -> bool:
    return any(same_answer(answer, other) for other in others)


def _last_number(conclusion: str, given: set[str]) -> str | None:
    """Numbers that only repeat the task are passed over, as in "It is $84 for 7 lamps"."""
    for number in reversed(list(_NUMBER.finditer(conclusion))):
        before = conclusion[: number.start()]
        if _HEDGE.search(before):
            return None
        if not _among(number[0], given) or before.rstrip(" *").endswith("="):
            return number[0]
    return None


def _readings(conclusion: str, whole: str) -> Iterator[str]:
    yield conclusion
    yield _INTRODUCTION.split(conclusion)[-1]
    if opening := _FIRST_CLAUSE.match(whole):  # "Yes, because…"
        word = answer_key(opening[0])
        if word in ("yes", "no", "true", "false"):
            yield word
