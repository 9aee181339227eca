"""Reading a reply that lists numbered options: proposed steps, their ratings, or a choice."""

import re

from mullwork.parsing import read_score

_OPTION = re.compile(
    r"^[\W\d]{0,8}?(?:step \d{1,2}\W{1,3})?option (\d{1,2})[*_]{0,3} ?[:：.)–—-][*_]{0,3}",
    re.IGNORECASE | re.MULTILINE,
)
_FINAL_ANSWER = re.compile(
    r"(?:^|(?<=[.!] ))[ *#]{0,9}(?:final )?answer\**:.*", re.IGNORECASE | re.MULTILINE
)
_DONE = re.compile(r"\W*+done\W*+", re.IGNORECASE)
_BEST = re.compile(r"\bbest\W{1,8}(?:option|candidate)?\W{0,4}(\d{1,2})\b([^\n]*)", re.IGNORECASE)


def says_done(text: str) -> bool:
    """Whether the reply proposes nothing, and says that the work is finished."""
    lines = text.strip().splitlines()
    return not _OPTION.search(text) and any(map(_DONE.fullmatch, lines[:1] + lines[-1:]))


def read_steps(text: str, count: int) -> list[str]:
    """The different steps proposed, at most `count`. A reply with no options is one step.

    A line that claims a final answer is dropped, since later prompts would take it for one.
    """
    steps: dict[str, str] = {}
    parts = [part for _, part in _options(text)] or [text]
    if parts[1:] and not any("\n\n" in part for part in parts[:-1]) and "```" not in parts[-1]:
        parts[-1] = parts[-1].partition("\n\n")[0]  # What follows is a remark on the whole list.
    for part in parts:
        lines = (line for line in part.splitlines() if not _DONE.fullmatch(line))
        step = _FINAL_ANSWER.sub("", "\n".join(lines)).strip()
        if re.search(r"\w", step):
            steps.setdefault(" ".join(step.split()).rstrip("."), step)
    return list(steps.values())[:count]


def read_ratings(text: str, count: int) -> list[float | None]:
    """Each option's score. One that is rated twice is read as one text, so it cannot go up."""
    parts = _options(text) or ([(1, text)] if count == 1 else [])
    scores = [
        read_score("\n".join(part for number, part in parts if number == wanted))
        for wanted in range(1, count + 1)
    ]
    if all(score is None for score in scores):
        raise ValueError(
            f'Reply with one line for each option, from 1 to {count}: "Option ", its number, '
            '": Score: " and then a number from 0 to 10.'
        )
    return scores


def read_choice(text: str, count: int) -> int:
    """The place of the one option that is named as the best, from 0."""
    last_line = text.strip().rpartition("\n")[2]
    named = _BEST.findall(last_line) or _BEST.findall(text)
    numbers = {int(number) for number, _ in named}
    names_another = any(re.match(r"\W*(?:or|and|,|/)\W*\w* ?\d", rest) for _, rest in named)
    if len(numbers) != 1 or names_another or not 1 <= min(numbers) <= count:
        raise ValueError(f'Reply with one line: "Best: " and then a number from 1 to {count}.')
    return min(numbers) - 1


def _options(text: str) -> list[tuple[int, str]]:
    _, *parts = _OPTION.split(text)
    return [(int(n), part.strip()) for n, part in zip(parts[::2], parts[1::2], strict=True)]
