"""Routing: the methods of choosing, and the hand-over to a specialist."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from mullwork.core.context import Context
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Setup
from mullwork.route import keywords, semantic
from mullwork.route.classifier import NONE, classify
from mullwork.route.specialist import Specialist

_Finding = tuple[str | None, str]
"""The route that a method chose and why, or None and what it lacked."""
_MAX_QUOTED_CHARS = 300
NO_EMBEDDER = (
    "`semantic` needs embeddings. Set MULLWORK_EMBEDDING_MODEL to a model at your endpoint, "
    "or install the `local` extra."
)


class _Choice(NamedTuple):
    route: str | None
    method: str
    why: str


class Route(Strategy):
    """Use to classify a task or pick a specialist for it. Keywords and examples cost no call.
    `cascade` tries the routes in order until the check passes."""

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
        fallback: str | None = Field(None, description="A route's name.")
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
            return name or NONE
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
            why = "; ".join(f"{name}: {one_line(each.summary)}" for name, each in tried.items())
            ctx.data.update(route=best, method="cascade", why=why)
            if not attempt.error and attempt.verdict != "rejected":
                break
        return tried[best]

    async def _route(self, ctx: Context) -> str | None:
        with ctx.branch("route") as chooser:
            name, method, why = await self._choose(chooser)
            chooser.mark(chooser.id, summary=f"{name or 'no route'}, by {method}", why=why)
        ctx.data.update(route=name, method=method, why=why)
        ctx.state["route"] = name
        return name

    async def _choose(self, ctx: Context) -> _Choice:
        """The cheapest of the allowed methods that is sure. A follow-up otherwise stays put."""
        options = self.options
        earlier = next((r.name for r in options.routes if r.name == ctx.state.get("route")), None)
        methods = {
            "heuristic": self._by_keywords,
            "semantic": self._by_examples,
            "llm": self._by_model,
        }
        why = ""
        for method, choose in methods.items():
            if options.method in ("auto", method):
                name, why = await choose(ctx, earlier)
                if name:
                    return _Choice(name, method, why)
        if earlier:
            return _Choice(earlier, "follow_up", f"it stays with the earlier route, as {why}")
        return _Choice(options.fallback, "fallback", why)

    async def _by_keywords(self, ctx: Context, earlier: str | None) -> _Finding:
        found = keywords.matches(
            ctx.task.subject, {r.name: r.keywords for r in self.options.routes}
        )
        best = max((match.strength for match in found.values()), default=None)
        leaders = [name for name, match in found.items() if match.strength == best]
        if not leaders or (len(leaders) > 1 and self.options.method == "auto"):
            return None, "no keyword picks a route"
        name = earlier if earlier in leaders else leaders[0]
        matched = found[name].keywords
        quoted = ", ".join(f'"{keyword}"' for keyword in matched)
        return name, one_line(f"keyword{'s' * (len(matched) > 1)} {quoted}", _MAX_QUOTED_CHARS)

    async def _by_examples(self, ctx: Context, earlier: str | None) -> _Finding:
        options = self.options
        examples = {route.name: route.examples for route in options.routes if route.examples}
        left_out = {route.name for route in options.routes} - {*examples, options.fallback}
        if not examples or (left_out and options.method == "auto"):
            return None, "a route with no examples might be the right one"
        work = partial(semantic.match, ctx.task.subject, examples)
        match = await ctx.with_embeddings("compare with the examples", work)
        if match is None and options.method == "semantic":
            raise Refused(NO_EMBEDDER)
        if match is None:
            return None, "there are no embeddings"
        if options.method == "auto":
            taken = match["sure"] and match["clear"]  # A near tie goes on to the model.
        else:
            # With nowhere else to go, only a text unlike every example is left unrouted.
            taken = match["sure" if options.fallback or earlier else "plausible"]
        if not taken:
            return None, "no example is near enough"
        if "nearest" not in match:  # A resumed run of an older release.
            return match["route"], "its examples are the nearest"
        example = examples[match["route"]][match["nearest"]]
        return match["route"], f'nearest example "{one_line(example, _MAX_QUOTED_CHARS)}"'

    async def _by_model(self, ctx: Context, earlier: str | None) -> _Finding:
        if self.options.dispatch and (await ctx.remaining()).calls == 1:
            ctx.note(
                "The budget had one call left, which went to the answer and not to the choice."
            )
            return None, "the budget had no call for the choice"
        name, reason = await classify(ctx, self.options.routes, earlier)
        if any(route.name == name for route in self.options.routes):
            return name, reason or "the model gave no reason"
        if name and earlier and self.options.fallback:  # It was told that it might stay.
            return self.options.fallback, "no route fits" + (f": {reason}" if reason else "")
        return None, "the model named no route" + (f": {reason}" if reason else "")
