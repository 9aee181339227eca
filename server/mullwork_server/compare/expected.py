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


def matches(answer: str, expected: str, choices: Sequence[str] = (), task: str = "") -> bool:
    """`vote` asks for a labelled answer and one call does not, so unlabelled ones must be read
    too, or the comparison would measure tidiness."""
    wanted = answer_key(expected)
    if answer_key(answer) == wanted:
        return True
    if choices:
        chosen = final_answer(answer, choices)
        return chosen is not None and answer_key(chosen) == wanted
    stated = final_answer(answer)
    if stated is not None and stated.startswith(("{", "[")):
        return answer_key(stated) == wanted
    conclusion = (stated or answer.strip().rpartition("\n")[2])[-_LONGEST_CONCLUSION:]
    if _PLAIN_NUMBER.fullmatch(wanted):
        given = set(map(answer_key, set(_NUMBER.findall(task))))
        return _last_number(conclusion, set() if wanted in given else given) == wanted
    return wanted in map(answer_key, _readings(conclusion, stated or answer.strip()))


def _last_number(conclusion: str, given: set[str]) -> str | None:
    """Numbers that only repeat the task are passed over, as in "It is $84 for 7 lamps"."""
    for number in reversed(list(_NUMBER.finditer(conclusion))):
        key, before = answer_key(number[0]), conclusion[: number.start()]
        if _HEDGE.search(before):
            return None
        if key not in given or before.rstrip(" *").endswith("="):
            return key
    return None


def _readings(conclusion: str, whole: str) -> Iterator[str]:
    yield conclusion
    yield _INTRODUCTION.split(conclusion)[-1]
    if opening := _FIRST_CLAUSE.match(whole):  # "Yes, because…"
        word = answer_key(opening[0])
        if word in ("yes", "no", "true", "false"):
            yield word
