"""The body of one request, which is adjusted each time that the endpoint refuses it."""

from typing import Any

from mullwork.core.types.model import Request
from mullwork.models.chat_completions import streaming
from mullwork.models.chat_completions.dialect import Dialect
from mullwork.models.http.failures import Cause, Failure

MAX_ADJUSTMENTS = 12


class RequestBody:
    """`json` is what to send next."""

    def __init__(self, dialect: Dialect, request: Request, max_tokens: int) -> None:
        self._dialect = dialect
        self._original = self._request = request
        self._length = len(request.text)
        self._wanted = min(request.max_tokens or max_tokens, max_tokens)
        self._cap = dialect.cap.fit(self._wanted, self._length)
        self._adjustments = 0
        self._suspects_stream = False
        self.json = self._write()

    def limit(self, cap: int | None) -> None:
        """Lower the output cap to what the budget has left, which can shrink between tries."""
        if cap is not None and cap < self._wanted:
            self._wanted, self._cap = cap, min(cap, self._cap)
            self.json = self._write()

    def adjust(self, failure: Failure) -> bool:
        """Change the body to avoid the failure. False if no change can help."""
        if self._adjustments == MAX_ADJUSTMENTS:
            return False
        about_size = failure.cause in (Cause.REFUSED, Cause.OVERFLOW, Cause.OVER_MINUTE_LIMIT)
        if about_size and (cap := self._dialect.cap.learn_size(failure, self._cap, self._length)):
            self._cap = cap
        else:
            self._dialect.learn(failure, self._request, self.json)
        is_invalid = failure.cause is Cause.REFUSED and failure.status in (400, 422)
        if is_invalid and self._write() == self.json:
            self._guess(failure)
        sent, self.json = self.json, self._write()
        self._adjustments += self.json != sent
        return self.json != sent

    def accepted(self) -> None:
        if self._suspects_stream:
            self._dialect.streaming.stop()
        self._dialect.streaming.has_worked |= "stream" in self.json

    def notes(self) -> list[str]:
        notes = list(self._dialect.notes(self._original, self.json))
        if self._cap < self._wanted:
            notes.append(f"The output cap was lowered to fit the limits of {self.json['model']}.")
        return notes

    def _guess(self, failure: Failure) -> None:
        """Leave out of this request the likeliest cause of a refusal that is unexplained."""
        if "response_format" in self.json:
            self._request = self._request.model_copy(update={"json_schema": None})
        elif "stream" in self.json and not self._dialect.streaming.has_worked:
            self._suspects_stream = self._dialect.is_vague(failure, self.json)

    def _write(self) -> dict[str, Any]:
        body = self._dialect.body(self._request, self._cap)
        unsent = streaming.FIELDS if self._suspects_stream else ()
        return {key: value for key, value in body.items() if key not in unsent}
