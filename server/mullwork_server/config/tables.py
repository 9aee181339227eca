"""The config file's keys and tables."""

from difflib import get_close_matches
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from mullwork.checks.command import Command, Sandbox
from mullwork.core.types import Record
from mullwork.core.types.budget import DEFAULT_CEILING, Budget
from mullwork.core.types.errors import unknown_name
from mullwork.models import Profile
from mullwork_server.config.places import config_path, expand
from mullwork_server.config.servers import McpServer
from mullwork_server.http.settings import HttpConfig
from mullwork_server.runs.settings import RunsConfig


class Recipe(Record):
    """[recipes.NAME]"""

    use: str
    description: str = ""
    arguments: dict[str, Any] = {}
    """The table's other keys: arguments of the tool that it uses."""


class WorkspaceConfig(Record):
    """[workspaces."PATH"]"""

    commands: dict[str, Command] = {}


class Config(Record):
    path: Path = Field(default_factory=config_path, exclude=True)
    """The file, whether or not it exists. Relative paths in it start from its folder."""
    default_model: str | None = None
    show: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    mcp_servers_file: str | None = None
    models: dict[str, Profile] = {}
    budget: Budget = Field(default_factory=Budget)
    """The defaults that the operator set. The runtime has them over the built-in ones."""
    ceiling: Budget = Field(default_factory=Budget)
    mcp_servers: dict[str, McpServer] = {}
    workspaces: dict[str, WorkspaceConfig] = {}
    sandbox: Sandbox = Field(default_factory=Sandbox)
    strategies: dict[str, str] = {}
    recipes: dict[str, Recipe] = {}
    runs: RunsConfig = Field(default_factory=RunsConfig)
    http: HttpConfig = Field(default_factory=HttpConfig)

    def locate(self, path: str) -> Path:
        return self.path.parent / expand(path)

    @field_validator("recipes", mode="before")
    @classmethod
    def _gather_arguments(cls, recipes: object) -> object:
        if not isinstance(recipes, dict):
            return recipes
        return {name: _recipe(table) for name, table in recipes.items()}

    @field_validator("show", "hide", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("workspaces")
    @classmethod
    def _are_absolute(cls, workspaces: dict[str, WorkspaceConfig]) -> dict[str, WorkspaceConfig]:
        for key in workspaces:
            # Both kinds count, since one config may serve several machines.
            absolute = PurePosixPath(key).is_absolute() or PureWindowsPath(key).is_absolute()
            if not (absolute or key.startswith("~")):
                raise ValueError(f"{key!r} must be an absolute path, or begin with ~")
        return workspaces

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        for part, most in self.budget.above(self.ceiling.over(DEFAULT_CEILING)).items():
            raise ValueError(
                f"budget.{part} is above the ceiling of {most:,g}. Lower it, or raise "
                f"{part} under [ceiling]"
            )
        if self.default_model and self.default_model not in self.models:
            problem = unknown_name("profile", self.default_model, self.models)
            raise ValueError(f"default_model: {problem}")
        for name, profile in self.models.items():
            if profile.fallback and profile.fallback not in self.models:
                problem = unknown_name("profile", profile.fallback, self.models)
                raise ValueError(f"models.{name}.fallback: {problem}")
        for name, server in self.mcp_servers.items():
            if not (server.is_complete or self.mcp_servers_file):
                raise ValueError(f"mcp_servers.{name} needs a `command` or a `url`")
        return self


def _recipe(table: object) -> object:
    if not isinstance(table, dict):
        return table
    own = {"use", "description"}
    if "use" not in table:
        own.update(get_close_matches("use", table, n=1))  # so that the slip is named
    arguments = {key: value for key, value in table.items() if key not in own}
    return {key: table[key] for key in own & table.keys()} | {"arguments": arguments}
