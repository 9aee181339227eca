"""The two APIs through which a model may be asked, and the choice between them."""

import re
from collections.abc import Mapping
from typing import Any

from mullwork.models.chat_completions import stream
from mullwork.models.chat_completions.dialect import Dialect
from mullwork.models.chat_completions.history import OUTPUT_ITEMS, HistoryStyle, short_id
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Cause, Failure
from mullwork.models.profile import Profile
from mullwork.models.responses import request, response

_NEEDS_RESPONSES = (
    r"/responses\b|responses (api|endpoint)|not a chat model|unsupported_api_for_model"
    r"|chatCompletion operation does not work"
)


class ChatCompletions:
    """Sends a body as it is."""

    def __init__(self, profile: Profile, endpoint: Endpoint) -> None:
        self._endpoint, self._timeout = endpoint, profile.timeout
        self.dialect = self._new_dialect(profile, f"{endpoint.address} {profile.model}")

    def _new_dialect(self, profile: Profile, model: str) -> Dialect:
        return Dialect(profile, HistoryStyle(short_id(model), breakpoints=profile.marks_cache))

    async def send(self, body: dict[str, Any]) -> tuple[dict[str, Any], Mapping[str, str]]:
        """The chat completion and the headers. Raises Failure."""
        return await self._endpoint.ask("chat/completions", body, self._timeout, stream.join_stream)


class Responses(ChatCompletions):
    """Translates the body, the reply and the names in an error, so that one dialect serves."""

    def _new_dialect(self, profile: Profile, model: str) -> Dialect:
        style = HistoryStyle(short_id(f"{model} responses"), echoes=(OUTPUT_ITEMS,))
        return Dialect(profile, style, request.OPTIONS)

    async def send(self, body: dict[str, Any]) -> tuple[dict[str, Any], Mapping[str, str]]:
        sent = request.write_request(body)
        try:
            reply, headers = await self._endpoint.ask(
                "responses", sent, self._timeout, response.join_stream
            )
        except Failure as failure:
            failure.param = " ".join(_blamed(failure, body)) or failure.param
            raise
        return response.as_completion(reply, sent.get("max_output_tokens")), headers


def _blamed(failure: Failure, body: dict[str, Any]) -> list[str]:
    """What an error names, in the words of the body before its translation."""
    names = [name for path, name in request.RENAMED.items() if failure.says(re.escape(path))]
    if "max_tokens" in names and "max_tokens" not in body:
        names.append("max_completion_tokens")
    if failure.param == "include":
        return []
    if failure.says(r"encrypted[ _]content|\brs_\w|type \W?reasoning\b|reasoning item"):
        names.append(OUTPUT_ITEMS)
    return names


class ApiChoice:
    """The profile's API; else Chat Completions, until a refusal asks for the Responses API."""

    def __init__(self, profile: Profile, endpoint: Endpoint) -> None:
        self._chat = ChatCompletions(profile, endpoint)
        self._responses = Responses(profile, endpoint)
        self._is_fixed = profile.api is not None
        self.current = self._responses if profile.api == "responses" else self._chat

    def learn(self, failure: Failure, used: ChatCompletions) -> None:
        if self._is_fixed:
            return
        is_missing = failure.cause in (Cause.PATH, Cause.MODEL) or failure.status == 501
        if used is self._chat and failure.says(_NEEDS_RESPONSES):
            self.current = self._responses
        elif used is self._responses and is_missing:
            # A gateway passed the provider's advice on, but does not offer that API itself.
            self.current, self._is_fixed = self._chat, True
