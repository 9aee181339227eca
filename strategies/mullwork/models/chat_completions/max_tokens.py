"""The cap on a reply's tokens: `max_tokens`, or `max_completion_tokens`."""

import re

from mullwork.models.http.failures import Cause, Failure, minute_limit

CAP_FIELDS = ("max_tokens", "max_completion_tokens")
MIN_USEFUL_TOKENS = 256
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


class OutputCap:
    """What one model calls the cap and how large it may be, as learned from its errors."""

    def __init__(self) -> None:
        self.names = list(CAP_FIELDS)
        """The field names that have not been refused."""
        self._ceiling: int | None = None
        self._window: int | None = None
        """The most that prompt and cap may add up to."""

    def fit(self, wanted: int, prompt_characters: int) -> int:
        cap = min(wanted, self._ceiling or wanted)
        if self._window:  # if this estimate is too high, the refusal gives the exact counts
            cap = min(cap, max(MIN_USEFUL_TOKENS, self._window - prompt_characters // 4 - 64))
        return cap

    def learn_size(self, failure: Failure, sent: int, prompt_characters: int) -> int | None:
        """A smaller cap with which the refused request can succeed, if there is one."""
        if failure.cause is Cause.OVER_MINUTE_LIMIT:
            return self._within_minute_limit(failure, sent)
        if failure.cause is Cause.OVERFLOW:
            return self._within_window(failure, sent, prompt_characters)
        about_cap = r"max(imum)?[ _]?(completion|output|new)?[ _]?tokens|output tokens"
        if failure.says(about_cap) and failure.says(_TOO_LARGE) and not failure.says(_TOO_SMALL):
            smaller = [n for n in _numbers(failure.text) if 64 <= n < sent and n != failure.status]
            if smaller:
                self._ceiling = max(smaller) - failure.says("exclusive")
                return self._ceiling
            if sent // 2 >= 4 * MIN_USEFUL_TOKENS:
                self._ceiling = sent // 2
                return self._ceiling
        return None

    def learn_name(self, failure: Failure, name: str) -> None:
        if name in self.names and not failure.says(f"{_TOO_LARGE}|{_TOO_SMALL}"):
            self.names.remove(name)

    def _within_minute_limit(self, failure: Failure, sent: int) -> int | None:
        limit, requested = minute_limit(failure) or (0, sent)
        room = sent - (requested - limit)
        if room < MIN_USEFUL_TOKENS:
            return None
        self._window = limit
        return room

    def _within_window(self, failure: Failure, sent: int, prompt_characters: int) -> int | None:
        window, prompt = (_first(pattern, failure.text) for pattern in (_WINDOW, _PROMPT))
        if sent not in _numbers(failure.text) and not failure.says(r"output|completion|max_tokens"):
            return None
        room = window - (prompt or prompt_characters // 4) if window else sent
        if room >= sent:  # the counts are missing or vague
            return sent // 4 if sent // 4 >= MIN_USEFUL_TOKENS else None
        if room < 16:
            return None
        self._window = window
        return room


def _numbers(text: str) -> list[int]:
    return [int(number.replace(",", "")) for number in re.findall(_NUMBER, text)]


def _first(pattern: str, text: str) -> int | None:
    match = re.search(pattern, text, re.I)
    return int(match[match.lastindex or 1].replace(",", "")) if match else None
