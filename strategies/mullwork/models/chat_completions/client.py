"""A chat model behind an OpenAI-compatible endpoint."""

from typing import Any

from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Meter, Reply, Request, current_meter
from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.dialect import Dialect
from mullwork.models.chat_completions.history import short_id
from mullwork.models.chat_completions.sse import join_stream
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Cause, Failure
from mullwork.models.http.retries import FEW_TRIES, MAX_TRIES, Retries
from mullwork.models.lenient_json import as_dict
from mullwork.models.pricing import Pricing, read_tokens, reports_usage
from mullwork.models.profile import ConfiguredModel, Profile

MAX_ADJUSTMENTS = 12


class Client(ConfiguredModel):
    """Sends a request until it is answered: adjusted if it was refused, else retried."""

    def __init__(self, name: str, profile: Profile, endpoint: Endpoint) -> None:
        super().__init__(name, profile)
        self.endpoint = endpoint
        self.is_remote = not endpoint.address.is_loopback
        self._dialect = Dialect(profile, origin=short_id(f"{endpoint.address} {profile.model}"))
        self._pricing = Pricing(profile.model, endpoint.address, profile.prices)
        self._tool_support_known = False

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._pricing.max_cost(input_tokens, output_tokens)

    async def chat(self, request: Request) -> Reply:
        tries = FEW_TRIES if self.profile.fallback else MAX_TRIES
        retries = Retries(self.endpoint, self.profile.model, tries)
        body = _RequestBody(self._dialect, request, self.max_output_tokens)
        meter = current_meter()
        while True:
            body.limit(await meter.reserve())
            try:
                reply = await self._send(request, body.json)
            except Failure as failure:
                self._charge(meter, request, failure)
                if failure.cause is Cause.RATE_LIMIT or not body.adjust(failure):
                    await retries.wait(failure)
            else:
                return reply.model_copy(update={"notes": (*body.notes(), *reply.notes)})

    async def detect_ignored_tools(self) -> None:
        """llama.cpp silently leaves tools out if the chat template does not support them."""
        if not self._tool_support_known:
            abilities = as_dict((await self.endpoint.properties()).get("chat_template_caps"))
            self._tool_support_known = True
            if abilities.get("supports_tools") is False:
                self._dialect.refuse_tools("its chat template has no place for them")

    def _charge(self, meter: Meter, request: Request, failure: Failure) -> None:
        meter.in_flight = False
        error = f"HTTP {failure.status}" if failure.status > 200 else failure.text[:200].rstrip(".")
        why = f"A request to {self.name} failed: {error}."
        if reports_usage(failure.usage) or failure.generated:
            spend = read_tokens(failure.usage, request, failure.generated)
            meter.charge(self._pricing.priced(spend, failure.usage, {}), why)
        elif failure.may_be_billed:
            meter.charge(None, why)

    async def _send(self, request: Request, body: dict[str, Any]) -> Reply:
        timeout = self.profile.timeout
        completion, headers = await self.endpoint.ask(
            "chat/completions", body, timeout, join_stream
        )
        usage = as_dict(completion.get("usage"))
        try:
            reply = read_reply(completion, request, self.name, self._dialect.style.origin)
        except Failure as failure:
            failure.usage = usage
            raise self.endpoint.redacted(failure) from None
        spend = self._pricing.priced(reply.spend, usage, headers)
        is_llama_cpp = "timings" in completion
        if request.tools and not reply.tool_calls and is_llama_cpp:
            await self.detect_ignored_tools()
            try:
                self._dialect.require_tools()
            except ToolsUnsupported as refusal:
                refusal.spend = spend
                raise
        return reply.model_copy(update={"spend": spend})


class _RequestBody:
    """The body of one request, which is adjusted each time that the endpoint refuses it."""

    def __init__(self, dialect: Dialect, request: Request, max_tokens: int) -> None:
        self._dialect = dialect
        self._original = self._request = request
        self._length = len(request.text)
        self._wanted = min(request.max_tokens or max_tokens, max_tokens)
        self._cap = dialect.cap.fit(self._wanted, self._length)
        self._adjustments = 0
        self.json = dialect.body(request, self._cap)

    def limit(self, cap: int | None) -> None:
        """Lower the output cap to what the budget has left, which can shrink between tries."""
        if cap is not None and cap < self._wanted:
            self._wanted, self._cap = cap, min(cap, self._cap)
            self.json = self._dialect.body(self._request, self._cap)

    def adjust(self, failure: Failure) -> bool:
        """Change the body to avoid the failure. False if no change can help."""
        if self._adjustments == MAX_ADJUSTMENTS:
            return False
        about_size = failure.cause in (Cause.REFUSED, Cause.OVERFLOW, Cause.OVER_MINUTE_LIMIT)
        if about_size and (cap := self._dialect.cap.learn_size(failure, self._cap, self._length)):
            self._cap = cap
        else:
            self._dialect.learn(failure, self._request, self.json)
        body = self._dialect.body(self._request, self._cap)
        unexplained = body == self.json and failure.cause is Cause.REFUSED
        if unexplained and failure.status in (400, 422) and "response_format" in body:
            # response_format is the likeliest cause. That is a guess, so it is not remembered.
            self._request = self._request.model_copy(update={"json_schema": None})
            body = self._dialect.body(self._request, self._cap)
        sent, self.json = self.json, body
        self._adjustments += body != sent
        return body != sent

    def notes(self) -> list[str]:
        notes = list(self._dialect.notes(self._original, self.json))
        if self._cap < self._wanted:
            notes.append(f"The output cap was lowered to fit the limits of {self.json['model']}.")
        return notes
