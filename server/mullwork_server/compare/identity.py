"""What a stored result depends on, so that it is used again only for the very same work."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, NamedTuple

from pydantic import BaseModel

from mullwork.core.runner.run import limits_of
from mullwork.core.strategy import Strategy
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job, Setup
from mullwork.core.types.model import Model
from mullwork_server.config.environment import read_env
from mullwork_server.services import Services

_CHANGE_NO_ANSWER = {"api_key_env", "headers", "concurrency", "timeout"}
"""A key can be mended without losing what was paid for."""


class Part(NamedTuple):
    """A strategy that a job runs, directly or inside another, with its recipes filled in."""

    strategy: Strategy
    setup: Setup
    model: Model | None
    """None if there is none, which only a strategy that needs none gets away with."""


def parts_of(services: Services, job: Job) -> list[Part]:
    """The job's own strategy comes first. The job must have been vetted."""

    def under(setup: Setup, name: str | None) -> Iterator[Part]:
        strategy, setup = services.runtime.strategies.resolve(setup)
        name = setup.model or name
        try:
            yield Part(strategy, setup, services.models.get(name))
        except Refused:
            yield Part(strategy, setup, None)
        for part in strategy.parts():
            yield from under(part, name)

    return list(under(job.setup, None))


class Identities:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._version = version("mullwork")

    def of(self, job: Job, parts: list[Part]) -> str:
        """The job holds the text of its files."""
        checks = [check for part in parts for check in (*part.setup.checks, *part.setup.holdouts)]
        facts = [
            self._version,
            job.model_dump(mode="json", exclude={"notes", "budget"}),
            limits_of(job, self._services.runtime),
            [self._part(part) for part in parts],
            self._surroundings(parts, checks),
        ]
        return hashlib.sha256(
            json.dumps(facts, sort_keys=True, default=_plain).encode()
        ).hexdigest()

    def _part(self, part: Part) -> list[Any]:
        kind, setup = type(part.strategy), part.setup
        model = part.model and self._model(part.model.name)
        name = f"{kind.__module__}.{kind.__qualname__}"
        return [name, setup.options, setup.system, setup.tools, setup.checks, setup.holdouts, model]

    def _model(self, name: str) -> list[Any]:
        """The model's settings, and those of its fallbacks."""
        profiles, chain = self._services.config.models, dict[str, Any]()
        at: str | None = name
        while at and at not in chain:
            profile = profiles.get(at)
            if profile is None:
                chain[at] = [read_env("OPENAI_BASE_URL"), read_env("MULLWORK_MAX_OUTPUT_TOKENS")]
                break
            url = profile.base_url or (not profile.is_local and read_env("OPENAI_BASE_URL"))
            chain[at] = [url, profile.model_dump(mode="json", exclude=_CHANGE_NO_ANSWER)]
            at = profile.fallback
        return list(chain.items())

    def _surroundings(self, parts: list[Part], checks: list[Check]) -> dict[str, Any]:
        """The commands, tools and embedding model, each only for a job that may use them."""
        config, workspace = self._services.config, self._services.workspace
        facts: dict[str, Any] = {}
        if any(part.setup.tools for part in parts):
            facts["tools"] = [self._services.tool_names, workspace and workspace.root]
        if any(check.command for check in checks):
            facts["commands"] = [config.workspaces, workspace and workspace.root]
        if any(part.strategy.name == "route" for part in parts):
            facts["embeddings"] = read_env("MULLWORK_EMBEDDING_MODEL")
        return facts


def _plain(value: object) -> Any:
    return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)
