"""Routing: the methods of choosing, and the hand-over to a specialist."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, WithJsonSchema, model_validator

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy, StrategyName
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Setup
from mullwork.parsing import find_json
from mullwork.route import keywords, semantic

_CLASSIFY = Prompt(__file__, "classify.j2")
_NONE = "none"
_LIKE_CHECK = WithJsonSchema({"type": "object", "description": "As `check`; adds to it."})
NO_EMBEDDER = (
    "`semantic` needs embeddings. Set MULLWORK_EMBEDDING_MODEL to a model at your endpoint, "
    "or install the `local` extra."
)


class Specialist(Record):
    """A route."""

    name: str = Field(min_length=1, max_length=200)
    description: str = ""
    keywords: list[str] = Field(default_factory=list, max_length=1_000)
    examples: list[str] = Field(default_factory=list, max_length=1_000)
    system: str | None = None
    model: str | None = None
    tools: list[str] | None = None
    check: Annotated[Check | None, _LIKE_CHECK] = None
    strategy: StrategyName = None
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def setup(self) -> Setup:
        checks = [self.check] if self.check else []
        return Setup(self.strategy, self.options, self.model, self.system, self.tools, checks)


class Route(Strategy):
    """Pick the specialist for a task and let it answer with its own system message, model, check
    and strategy. Keywords and examples choose at no model cost. `cascade` tries the routes in
    order, cheap to strong, until the check passes."""

    name = "route"
    cost = "The specialist's calls, plus 1 or 2 if a model has to choose."
    example = {
        "task": "I was charged twice.",
        "routes": [
            {"name": "billing", "keywords": ["charged", "refund"], "system": "You handle bills."},
            {"name": "technical", "description": "Errors and outages"},
        ],
    }

    class Options(Record):
        routes: list[Specialist] = Field(min_length=1, max_length=1_000)
        fallback: str | None = Field(None, description="A route's name; else the default model.")
        method: Literal["auto", "heuristic", "llm", "semantic", "cascade"] = "auto"
        dispatch: bool = Field(True, description="false only names the route.")

        @model_validator(mode="after")
        def _is_consistent(self) -> Self:
            names = [route.name for route in self.routes]
            if len(set(map(keywords.fold, names))) < len(names):
                raise ValueError("Two routes have the same name.")
            if self.fallback is not None and self.fallback not in names:
                raise ValueError(unknown_name("fallback route", self.fallback, names))
            if self.method == "cascade" and not self.dispatch:
                raise ValueError("`cascade` chooses by answering, so it needs dispatch: true.")
            if self.method == "semantic" and not any(route.examples for route in self.routes):
                raise ValueError("`semantic` learns from the routes' `examples`, and none has any.")
            return self

    options: Options

    def parts(self) -> Iterable[Setup]:
        return [route.setup for route in self.options.routes if self.options.dispatch]

    def needs_model(self) -> bool:
        return self.options.method == "llm"

    async def run(self, ctx: Context) -> Answer:
        if self.options.method == "cascade":
            return await self._cascade(ctx)
        name = await self._route(ctx)
        if not self.options.dispatch:
            return name or _NONE
        setup = next((route.setup for route in self.options.routes if route.name == name), None)
        return await ctx.attempt(setup, label=name or "the default model")

    async def _cascade(self, ctx: Context) -> Answer:
        routes = self.options.routes
        if len(routes) > 1 and not (ctx.has_check or routes[0].check or routes[0].strategy):
            ctx.note("`cascade` moves on only when a check fails, and there is no check.")
        tried: dict[str, Attempt] = {}
        for route in routes:
            attempt = tried[route.name] = await ctx.attempt(route.setup, label=route.name)
            # With equal evidence, the later route is the stronger one.
            best = max(reversed(tried), key=lambda at: (tried[at].standing, tried[at].score or 0))
            ctx.data.update(route=best, method="cascade")
            if not attempt.error and attempt.verdict != "rejected":
                break
        return tried[best]

    async def _route(self, ctx: Context) -> str | None:
        with ctx.branch("route") as chooser:
            name, method = await self._choose(chooser)
            chooser.mark(chooser.id, summary=f"{name or 'no route'}, by {method}")
        ctx.data.update(route=name, method=method)
        return name

    async def _choose(self, ctx: Context) -> tuple[str | None, str]:
        """The cheapest of the allowed methods that is sure."""
        method = self.options.method
        if method in ("auto", "heuristic"):
            leaders = self._by_keywords(ctx.task.text)
            if len(leaders) == 1 or (leaders and method == "heuristic"):
                return leaders[0], "heuristic"
        if method in ("auto", "semantic") and (name := await self._by_examples(ctx)):
            return name, "semantic"
        if method in ("auto", "llm") and (name := await self._by_model(ctx)):
            return name, "llm"
        return self.options.fallback, "fallback"

    def _by_keywords(self, task: str) -> list[str]:
        text = keywords.fold(task)
        strengths = {r.name: keywords.strength(text, r.keywords) for r in self.options.routes}
        best = max(strengths.values())
        return [name for name, strength in strengths.items() if best and strength == best]

    async def _by_examples(self, ctx: Context) -> str | None:
        options = self.options
        examples = {route.name: route.examples for route in options.routes if route.examples}
        left_out = {route.name for route in options.routes} - {*examples, options.fallback}
        if not examples or (left_out and options.method == "auto"):
            return None  # A route with no examples might be the right one.
        work = partial(semantic.match, ctx.task.text, examples)
        match = await ctx.with_embeddings("compare with the examples", work)
        if match is None and options.method == "semantic":
            raise Refused(NO_EMBEDDER)
        if match is None:
            return None
        if options.method == "auto":
            taken = match["sure"] and match["clear"]  # A near tie goes on to the model.
        else:
            # With no fallback route, only a text unlike every example is left unrouted.
            taken = match["sure" if options.fallback else "plausible"]
        return match["route"] if taken else None

    async def _by_model(self, ctx: Context) -> str | None:
        if self.options.dispatch and (await ctx.remaining()).calls == 1:
            ctx.note(
                "The budget had one call left, which went to the answer and not to the choice."
            )
            return None
        routes = self.options.routes
        names = {_NONE: ""} | {keywords.fold(route.name): route.name for route in routes}
        offered = list(dict.fromkeys([*(route.name for route in routes), _NONE]))

        def read(text: str) -> str:
            found = find_json(text, lambda v: isinstance(v, dict) and "route" in v, repair=True)
            said = keywords.fold(str(found.value["route"]) if found else text)
            bare = said.removeprefix("route:").strip(" .\"'`*")
            if said not in names and bare not in names:
                raise ValueError(f"That is not a route. Choose one of: {', '.join(offered)}.")
            return names.get(said) or names.get(bare, "")

        schema = {
            "type": "object",
            "properties": {"route": {"type": "string", "enum": offered}},
            "required": ["route"],
            "additionalProperties": False,
        }
        question = _CLASSIFY.render(routes=routes, task=ctx.task)
        return await ctx.ask_for(ctx.task.about(question).but(system=None), read, schema=schema)
