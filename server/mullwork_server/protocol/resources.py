"""The resources: strategies, runs, the track record, and the page that draws a run."""

import json
import re
from typing import Any

from mcp import types
from mcp.server.apps import APP_MIME_TYPE

from mullwork.core.registry import normalize_name
from mullwork.core.text import fix_surrogates
from mullwork.core.types.errors import Refused, unknown_name
from mullwork_server.calls.limits import as_json
from mullwork_server.calls.schemas import options_schema
from mullwork_server.protocol.listing import APP_URI, description_of
from mullwork_server.protocol.request import RequestScope
from mullwork_server.recipes import presets_of

STRATEGIES = "mullwork://strategies"
RUNS = "mullwork://runs"
STATS = "mullwork://stats"
_JSON = "application/json"
_STRATEGY = re.compile(rf"{STRATEGIES}/([\w-]+)")
_RUN = re.compile(rf"{RUNS}/([\w-]+)(/trace)?")
_APP_META = {"ui": {"prefersBorder": True}}
_MAX_COMPLETIONS = 100
_MAX_TRACED_ROWS = 100
"""A host's viewer reads the trace again and again while the run goes on."""

_TEMPLATES = {
    f"{STRATEGIES}/{{name}}": ("strategy", "When to use a strategy, its options, cost and example"),
    f"{RUNS}/{{id}}": ("run", "A run's result, whole"),
    f"{RUNS}/{{id}}/trace": ("trace", "Every step of a run, with prompts and replies"),
}


def templates() -> list[types.ResourceTemplate]:
    return [
        types.ResourceTemplate(uri_template=uri, name=name, description=text, mime_type=_JSON)
        for uri, (name, text) in _TEMPLATES.items()
    ]


def resources_for(scope: RequestScope) -> list[types.Resource]:
    described = {
        STRATEGIES: "The strategies and recipes on offer",
        **{f"{STRATEGIES}/{name}": f"When and how to use {name}" for name in scope.usable},
        RUNS: "Your recent runs",
        STATS: "Your attempts, passes and cost for a pass, by model and kind of job",
    }
    app = types.Resource(
        uri=APP_URI,
        name="trace viewer",
        description="Draws a run, in hosts that show MCP Apps",
        mime_type=APP_MIME_TYPE,
        _meta=_APP_META,
    )
    return [
        *(
            types.Resource(uri=uri, name=uri.partition("//")[2], description=text, mime_type=_JSON)
            for uri, text in described.items()
        ),
        app,
    ]


async def read(scope: RequestScope, uri: str) -> types.TextResourceContents:
    if uri == APP_URI:
        from mullwork_server.viewer import page

        return types.TextResourceContents(
            uri=uri, mime_type=APP_MIME_TYPE, text=page(), _meta=_APP_META
        )
    with scope.protocol_errors({"uri": uri}):
        text = fix_surrogates(json.dumps(await _value(scope, uri), ensure_ascii=False, default=str))
    return types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)


async def _value(scope: RequestScope, uri: str) -> Any:
    if uri == STRATEGIES:
        return {"strategies": [_strategy_summary(scope, name) for name in scope.usable]}
    if uri == RUNS:
        return {"runs": await scope.recent()}
    if uri == STATS:
        return {"stats": await scope.runs.stats(scope.caller)}
    if named := _STRATEGY.fullmatch(uri):
        return _strategy_details(scope, named[1])
    if run := _RUN.fullmatch(uri):
        if run[2]:
            return await scope.runs.trace(run[1], scope.caller, _MAX_TRACED_ROWS)
        result = await scope.runs.wait(run[1], scope.caller, 0)
        await scope.runs.mark_shown(result)
        return as_json(result)
    raise Refused(unknown_name("resource", uri, [STRATEGIES, RUNS, STATS, *_TEMPLATES]))


def _strategy_summary(scope: RequestScope, name: str) -> dict[str, Any]:
    strategy = scope.services.runtime.strategies.behind(name)
    return {
        "name": name,
        "when_to_use": description_of(scope.services, name),
        "category": strategy.category,
        "cost": strategy.cost,
        "is_tool": name in scope.listed,
        "uri": f"{STRATEGIES}/{name}",
    }


def _strategy_details(scope: RequestScope, given: str) -> dict[str, Any]:
    name = next(
        (each for each in scope.usable if normalize_name(each) == normalize_name(given)), None
    )
    if name is None:
        raise Refused(unknown_name("strategy", given, scope.usable))
    strategy = scope.services.runtime.strategies.behind(name)
    about = _strategy_summary(scope, name) | {"options": options_schema(strategy)}
    recipe = scope.services.config.recipes.get(name)
    if recipe is None:
        return about | {"example": dict(strategy.example) or {"task": "…"}}
    # Only the names, since a holdout must stay hidden.
    presets = sorted(presets_of(scope.services, name))
    return about | {"uses": recipe.use, "presets": presets, "example": {"task": "…"}}


async def complete(scope: RequestScope, params: types.CompleteRequestParams) -> types.Completion:
    template = getattr(params.ref, "uri", "")
    argument, begun = params.argument.name, normalize_name(params.argument.value.lower())
    choices: list[str] = []
    if template.startswith(STRATEGIES) and argument == "name":
        choices = scope.usable
    elif template.startswith(RUNS) and argument == "id":
        with scope.protocol_errors():
            choices = [run.run_id for run in await scope.runs.recent(scope.caller, 500)]
    elif argument == "command":
        choices = scope.services.command_names
    found = [choice for choice in choices if normalize_name(choice.lower()).startswith(begun)]
    return types.Completion(
        values=found[:_MAX_COMPLETIONS], total=len(found), has_more=len(found) > _MAX_COMPLETIONS
    )
