"""The hash that keys a trial's stored run, so that a result is reused only for the same work."""

import hashlib
import json
from importlib.metadata import version
from typing import Any, NamedTuple

from pydantic import BaseModel

from mullwork.catalog import BUILT_IN
from mullwork.core.runner.run import limits_of
from mullwork.core.strategy import Strategy
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job, Setup
from mullwork.core.types.messages import Message, ToolCall
from mullwork.core.types.model import Model
from mullwork.core.types.task import File, Task
from mullwork.models.profile import Prices, Profile
from mullwork.sandbox import Command
from mullwork.tree_search.strategy import TreeSearch
from mullwork_server.config.environment import read_env
from mullwork_server.config.file import WorkspaceConfig
from mullwork_server.services import Services

_V1_FIELDS: dict[type[BaseModel], str] = {
    Job: "strategy task options check holdout top_ups model tools each",
    Task: "text system messages files requirements follow_ups",
    Message: "role content tool_calls tool_call_id echo",
    ToolCall: "name arguments id error echo",
    File: "path text editable encoding newline digest",
    Check: "json_schema required_fields grounded format regex min_length max_length python "
    "command args rubric",
    Budget: "calls tokens usd seconds",
    Profile: "model base_url extra_body temperature max_output_tokens context_tokens prices "
    "fallback embedding_model repairs_code",
    Prices: "input output cached",
    WorkspaceConfig: "commands",
    Command: "run allow_args timeout memory_mb env readable writable repeats",
}
"""Always hashed; never add to these. A later field is hashed only if it is not at its default."""
_V1_MODULES = {
    "Plan": "mullwork.plan.strategy",
    "Rag": "mullwork.rag",
    "ReAct": "mullwork.react.strategy",
    "Retry": "mullwork.retry",
    "Route": "mullwork.route.strategy",
    "SelfCorrect": "mullwork.self_correct",
    "TreeSearch": "mullwork.tree_search.strategy",
    "Vote": "mullwork.vote",
}
"""The module that is hashed for each built-in strategy, wherever its class is defined now."""
_UNHASHED_PROFILE_FIELDS = {"api_key_env", "headers", "concurrency", "timeout"}
"""These change no answer, so a wrong API key can be fixed without losing paid results."""


class ResolvedStrategy(NamedTuple):
    """A strategy that a job runs, directly or inside another, with its recipes filled in."""

    strategy: Strategy
    setup: Setup
    model: Model | None
    """None only for a strategy that needs no model."""


def strategies_in(services: Services, job: Job) -> list[ResolvedStrategy]:
    """The job's own strategy comes first. The job must have been validated."""
    parts = []
    for strategy, setup in services.runtime.strategies.resolve_all(job.setup):
        try:
            parts.append(ResolvedStrategy(strategy, setup, services.models.get(setup.model)))
        except Refused:
            parts.append(ResolvedStrategy(strategy, setup, None))
        if isinstance(strategy, TreeSearch) and not (setup.model or strategy.options.models):
            defaults = map(services.models.get, services.runtime.default_models)
            parts += [ResolvedStrategy(strategy, setup, model) for model in defaults]
    return parts


def trial_hash(services: Services, job: Job) -> str:
    """Covers all that the result depends on, including the text of the job's files."""
    parts = strategies_in(services, job)
    facts = [
        version("mullwork"),
        _dump(job, exclude={"notes", "budget", "isolated"}),
        limits_of(job, services.runtime),
        [_strategy_facts(services, part) for part in parts],
        _environment_facts(services, parts),
    ]
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=_dump).encode()).hexdigest()


def _strategy_facts(services: Services, part: ResolvedStrategy) -> list[Any]:
    kind, setup = type(part.strategy), part.setup
    module = (kind in BUILT_IN and _V1_MODULES.get(kind.__qualname__)) or kind.__module__
    name = f"{module}.{kind.__qualname__}"
    model = part.model and _model_facts(services, part.model.name)
    return [name, setup.options, setup.system, setup.tools, setup.checks, setup.holdouts, model]


def _model_facts(services: Services, name: str | None) -> list[Any]:
    """The model's settings, and those of its fallbacks."""
    chain = dict[str, Any]()
    while name and name not in chain:
        profile = services.config.models.get(name)
        if profile is None:
            chain[name] = [read_env("OPENAI_BASE_URL"), read_env("MULLWORK_MAX_OUTPUT_TOKENS")]
            break
        url = profile.base_url or (not profile.is_local and read_env("OPENAI_BASE_URL"))
        chain[name] = [url, _dump(profile, exclude=_UNHASHED_PROFILE_FIELDS)]
        name = profile.fallback
    return list(chain.items())


def _environment_facts(services: Services, parts: list[ResolvedStrategy]) -> dict[str, Any]:
    """The commands, tools and embedding model, each only for a job that may use them."""
    root = services.workspace and services.workspace.root
    facts: dict[str, Any] = {}
    if any(part.setup.tools for part in parts):
        facts["tools"] = [services.tool_names, root]
    if any(check.command for part in parts for check in (*part.setup.checks, *part.setup.holdouts)):
        facts["commands"] = [services.config.workspaces, root]
    if any(part.strategy.name == "route" for part in parts):
        facts["embeddings"] = read_env("MULLWORK_EMBEDDING_MODEL")
    return facts


def _dump(value: object, exclude: set[str] | None = None) -> Any:
    if not isinstance(value, BaseModel):
        return str(value)
    return _without_new_defaults(value, value.model_dump(mode="json", exclude=exclude))


def _without_new_defaults(value: Any, dumped: Any) -> Any:
    """`dumped` is the JSON form of `value`. Drops, at any depth, later fields that are unused."""
    if isinstance(value, list | tuple):
        return list(map(_without_new_defaults, value, dumped))
    if isinstance(value, dict):
        return dict(
            zip(dumped, map(_without_new_defaults, value.values(), dumped.values()), strict=True)
        )
    for kind, names in _V1_FIELDS.items():
        if isinstance(value, kind):
            kept = {*names.split(), *value.model_dump(exclude_defaults=True)}
            return {
                key: _without_new_defaults(getattr(value, key), item)
                for key, item in dumped.items()
                if key in kept
            }
    return dumped
