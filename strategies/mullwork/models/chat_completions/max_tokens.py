"""The output cap: what one model calls it, and how large it may be."""

import re
from dataclasses import dataclass, field

from mullwork.models.http.failures import Failure, Kind, allowance

NAMES = ("max_tokens", "max_completion_tokens")
SMALLEST_USEFUL = 256
_NUMBER = r"(?<![\w.-])(\d{1,3}(?:,\d{3})+|\d{1,9})(?![\w-])"
_TOO_LARGE = (
    r"too (large|high|big)|less than|at most|exceed|out of range"
    r"|(maximum|range|between|above|limit|[<>]).{0,40}\b\d{3}|\d ?>"
)
_TOO_SMALL = r"minimum|at least|too (small|low)|higher|was reached|greater than \W*thinking"
_WINDOW = rf"(?:context (?:length|window|size|limit)|max_model_len)\D{{0,20}}?{_NUMBER}"
_PROMPT = (
    rf"{_NUMBER} (?:tokens )?(?:input|prompt|in (?:the|your) (?:messages|prompt)|of text input"
    rf"|from the input)|(?:input|prompt) \({_NUMBER} tokens"
)


@dataclass
class Cap:
    names: list[str] = field(default_factory=lambda: list(NAMES))
    """Those not yet refused."""
    ceiling: int | None = None
    window: int | None = None
    """The most that prompt and cap may add up to."""

    def fit(self, wanted: int, prompt_characters: int) -> int:
        cap = min(wanted, self.ceiling or wanted)
        if self.window:  # a guess that is too high is refused, with the exact counts
            cap = min(cap, max(SMALLEST_USEFUL, self.window - prompt_characters // 4 - 64))
        return cap

    def learn_size(self, failure: Failure, sent: int, prompt_characters: int) -> int | None:
        """A smaller cap with which the refused request can succeed, if there is one."""
        if failure.kind is Kind.ALLOWANCE:
            return self._within_allowance(failure, sent)
        if failure.kind is Kind.OVERFLOW:
            return self._within_window(failure, sent, prompt_characters)
        about_cap = r"max(imum)?[ _]?(completion|output|new)?[ _]?tokens|output tokens"
        if failure.says(about_cap) and failure.says(_TOO_LARGE) and not failure.says(_TOO_SMALL):
            smaller = [n for n in _numbers(failure.text) if 64 <= n < sent and n != failure.status]
            if smaller:
                self.ceiling = max(smaller) - failure.says("exclusive")
                return self.ceiling
            if sent // 2 >= 4 * SMALLEST_USEFUL:
                self.ceiling = sent // 2
                return self.ceiling
        return None

    def learn_name(self, failure: Failure, name: str) -> None:
        if name in self.names and not failure.says(f"{_TOO_LARGE}|{_TOO_SMALL}"):
            self.names.remove(name)

    def _within_allowance(self, failure: Failure, sent: int) -> int | None:
        limit, requested = allowance(failure) or (0, sent)
        room = sent - (requested - limit)
        if room < SMALLEST_USEFUL:
            return None
        self.window = limit
        return room

    def _within_window(self, failure: Failure, sent: int, prompt_characters: int) -> int | None:
        window, prompt = (_first(pattern, failure.text) for pattern in (_WINDOW, _PROMPT))
        if sent not in _numbers(failure.text) and not failure.says(r"output|completion|max_tokens"):
            return None
        room = window - (prompt or prompt_characters // 4) if window else sent
        if room >= sent:  # the counts are missing or vague
            return sent // 4 if sent // 4 >= SMALLEST_USEFUL else None
        if room < 16:
            return None
        self.window = window
        return room


def _numbers(text: str) -> list[int]:
    return [int(number.replace(",", "")) for number in re.findall(_NUMBER, text)]


def _first(pattern: str, text: str) -> int | None:
    match = re.search(pattern, text, re.I)
    return int(match[match.lastindex or 1].replace(",", "")) if match else None
