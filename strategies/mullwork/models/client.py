"""A chat model behind an OpenAI-compatible endpoint."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Meter, Reply, Request, Spend, current_meter
from mullwork.models.apis import ApiChoice, ChatCompletions, Responses
from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.request_body import RequestBody
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Cause, Failure
from mullwork.models.http.retries import FEW_TRIES, MAX_TRIES, Retries
from mullwork.models.lenient_json import as_dict
from mullwork.models.pricing import Pricing, read_tokens, reports_usage
from mullwork.models.profile import ConfiguredModel, Profile
from mullwork.models.vision import Vision
from mullwork.models.window import Window


class Client(ConfiguredModel):
    """Sends a request until it is answered: adjusted if it was refused, else retried."""

    def __init__(self, name: str, profile: Profile, endpoint: Endpoint) -> None:
        super().__init__(name, profile)
        self.endpoint = endpoint
        self.is_remote = not endpoint.address.is_loopback
        self.window = Window(profile, endpoint)
        self._vision = Vision(name, profile, endpoint)
        self._apis = ApiChoice(profile, endpoint)
        self._pricing = Pricing(
            profile.model, endpoint.address, profile.prices, writes_cache=profile.marks_cache
        )
        self._tool_support_known = False

    @property
    def context_tokens(self) -> int:
        return self.window.tokens

    async def find_window(self) -> None:
        await self.window.refresh()

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._pricing.max_cost(input_tokens, output_tokens)

    async def chat(self, request: Request) -> Reply:
        tries = FEW_TRIES if self.profile.fallback else MAX_TRIES
        retries = Retries(self.endpoint, self.profile.model, tries)
        meter = current_meter()
        meter.in_flight = False
        await self.find_window()
        request, unseen = await self._vision.fitted(request)
        self.window.require_fit(request)
        api = self._apis.current
        body = RequestBody(api.dialect, request, self.max_output_tokens)
        while True:
            body.limit(await meter.reserve())
            try:
                reply = await self._send(api, request, body.json)
            except Failure as failure:
                self._charge(meter, request, failure)
                if is_blind := self._vision.learn(failure, request):
                    request, unseen = await self._vision.fitted(request)
                else:
                    self._apis.learn(failure, api)
                if is_blind or api is not self._apis.current:
                    api = self._apis.current
                    body = RequestBody(api.dialect, request, self.max_output_tokens)
                elif failure.cause is Cause.RATE_LIMIT or not body.adjust(failure):
                    await retries.wait(failure)
            else:
                body.accepted()
                notes = (*body.notes(), *reply.notes)
                return reply.model_copy(update={"notes": notes, "unseen": unseen})

    async def detect_ignored_tools(self) -> None:
        """llama.cpp silently leaves tools out if the chat template does not support them."""
        if not self._tool_support_known:
            abilities = {}
            with suppress(Failure, TimeoutError):
                abilities = as_dict(
                    (await self.endpoint.look_up("props")).get("chat_template_caps")
                )
            self._tool_support_known = True
            if abilities.get("supports_tools") is False:
                self._apis.current.dialect.refuse_tools("its chat template has no place for them")

    def _charge(self, meter: Meter, request: Request, failure: Failure) -> None:
        meter.in_flight = False
        error = f"HTTP {failure.status}" if failure.status > 200 else failure.text[:200].rstrip(".")
        why = f"A request to {self.name} failed: {error}."
        if reports_usage(failure.usage) or failure.generated:
            spend = read_tokens(failure.usage, request, failure.generated)
            meter.charge(self._pricing.priced(spend, failure.usage, {}), why)
        elif failure.may_be_billed:
            meter.charge(None, why)

    async def _send(self, api: ChatCompletions, request: Request, body: dict[str, Any]) -> Reply:
        completion, headers = await api.send(body)
        usage = as_dict(completion.get("usage"))
        try:
            reply = read_reply(completion, request, self.name, api.dialect.style)
        except Failure as failure:
            failure.usage = usage
            raise self.endpoint.redacted(failure) from None
        # A stream's headers leave before its cost is known.
        is_stream = "event-stream" in headers.get("content-type", "")
        spend = self._pricing.priced(reply.spend, usage, {} if is_stream else headers)
        if is_stream and _hides_cost(spend, headers):
            api.dialect.streaming.stop()
        is_local_response = isinstance(api, Responses) and self.endpoint.address.is_private
        may_be_llama_cpp = "timings" in completion or is_local_response
        if request.tools and not reply.tool_calls and may_be_llama_cpp:
            await self.detect_ignored_tools()
            try:
                api.dialect.require_tools()
            except ToolsUnsupported as refusal:
                refusal.spend = spend
                raise
        return reply.model_copy(update={"spend": spend})


def _hides_cost(spend: Spend, headers: Mapping[str, str]) -> bool:
    """Whether a stream lacked figures that a whole reply may have. LiteLLM's cost is a header."""
    return spend.estimated or (spend.usd is None and "x-litellm-call-id" in headers)
