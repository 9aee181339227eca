"""A chat model behind an OpenAI-compatible endpoint."""

from typing import Any

from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Meter, Reply, Request, current_meter
from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.dialect import Dialect
from mullwork.models.chat_completions.history import mint_id
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import Failure, Kind
from mullwork.models.http.retries import FEW_TRIES, TRIES, Retries
from mullwork.models.lenient_json import as_dict
from mullwork.models.pricing import Pricing, read_tokens, reports_use
from mullwork.models.profile import Profile

MAX_REWORDINGS = 12


class Client:
    def __init__(self, name: str, profile: Profile, endpoint: Endpoint) -> None:
        self.name = name
        self.max_output_tokens = profile.output_cap
        self.context_tokens = profile.window
        self.repairs_code = profile.good_at_repairs
        self._profile = profile
        self._endpoint = endpoint
        self._dialect = Dialect(profile, origin=mint_id(f"{endpoint.address} {profile.model}"))
        self._pricing = Pricing(profile.model, endpoint.address, profile.prices)
        self._asked_of_tools = False

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._pricing.most(input_tokens, output_tokens)

    async def chat(self, request: Request) -> Reply:
        tries = FEW_TRIES if self._profile.fallback else TRIES
        retries = Retries(self._endpoint, self._profile.model, tries)
        draft = _Draft(self._dialect, request, self.max_output_tokens)
        meter = current_meter()
        while True:
            draft.limit(await meter.reserve())
            try:
                reply = await self._send(request, draft.body)
            except Failure as failure:
                self._charge(meter, request, failure)
                if failure.kind is Kind.RATE or not draft.reword(failure):
                    await retries.wait(failure)
            else:
                return reply.model_copy(update={"notes": (*draft.notes(), *reply.notes)})

    async def ask_if_tools_are_ignored(self) -> None:
        """llama.cpp leaves tools out of the prompt, unannounced, if the template has no place."""
        if not self._asked_of_tools:
            abilities = as_dict((await self._endpoint.properties()).get("chat_template_caps"))
            self._asked_of_tools = True
            if abilities.get("supports_tools") is False:
                self._dialect.refuse_tools("its chat template has no place for them")

    def _charge(self, meter: Meter, request: Request, failure: Failure) -> None:
        meter.in_flight = False
        cause = f"HTTP {failure.status}" if failure.status > 200 else failure.text[:200].rstrip(".")
        why = f"A request to {self.name} failed: {cause}."
        if reports_use(failure.usage) or failure.written:
            spend = read_tokens(failure.usage, request, failure.written)
            meter.charge(self._pricing.priced(spend, failure.usage, {}), why)
        elif failure.may_be_billed:
            meter.charge(None, why)

    async def _send(self, request: Request, body: dict[str, Any]) -> Reply:
        answer = await self._endpoint.ask("chat/completions", body, self._profile.timeout)
        usage = as_dict(answer.body.get("usage"))
        try:
            reply = read_reply(answer.body, request, self.name, self._dialect.style.origin)
        except Failure as failure:
            failure.usage = usage
            raise self._endpoint.redacted(failure) from None
        spend = self._pricing.priced(reply.spend, usage, answer.headers)
        if request.tools and not reply.tool_calls and "timings" in answer.body:  # llama.cpp's mark
            await self.ask_if_tools_are_ignored()
            try:
                self._dialect.require_tools()
            except ToolsUnsupported as refusal:
                refusal.spend = spend
                raise
        return reply.model_copy(update={"spend": spend})


class _Draft:
    """One request, as it is reworded to suit the endpoint."""

    def __init__(self, dialect: Dialect, request: Request, most: int) -> None:
        self._dialect = dialect
        self._asked = self._request = request
        self._size = len(request.text)
        self._wanted = min(request.max_tokens or most, most)
        self._cap = dialect.cap.fit(self._wanted, self._size)
        self._rewordings = 0
        self.body = dialect.body(request, self._cap)

    def limit(self, cap: int | None) -> None:
        """What the budget has left may be less than when the first request was sent."""
        if cap is not None and cap < self._wanted:
            self._wanted, self._cap = cap, min(cap, self._cap)
            self.body = self._dialect.body(self._request, self._cap)

    def reword(self, failure: Failure) -> bool:
        """Change the body to meet the failure. False if no change can help."""
        if self._rewordings == MAX_REWORDINGS:
            return False
        sized = failure.kind in (Kind.REFUSED, Kind.OVERFLOW, Kind.ALLOWANCE)
        if sized and (cap := self._dialect.cap.learn_size(failure, self._cap, self._size)):
            self._cap = cap
        else:
            self._dialect.learn(failure, self._request, self.body)
        body = self._dialect.body(self._request, self._cap)
        unexplained = body == self.body and failure.kind is Kind.REFUSED
        if unexplained and failure.status in (400, 422) and "response_format" in body:
            # The likeliest cause, but only a guess, so it is not remembered.
            self._request = self._request.model_copy(update={"json_schema": None})
            body = self._dialect.body(self._request, self._cap)
        sent, self.body = self.body, body
        self._rewordings += body != sent
        return body != sent

    def notes(self) -> list[str]:
        notes = list(self._dialect.notes(self._asked, self.body))
        if self._cap < self._wanted:
            notes.append(f"The output cap was lowered to fit the limits of {self.body['model']}.")
        return notes
