"""The config file: its schema, and reading it. No error quotes a value, since any may be a key."""

import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from mullwork.bridge.settings import McpServer
from mullwork.core.text import expand_user
from mullwork.core.types import Record
from mullwork.core.types.budget import DEFAULT_CEILING, Budget
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.validation import validate
from mullwork.models import Profile
from mullwork.sandbox import Command, Sandbox
from mullwork.workspace import decode
from mullwork_server.config.environment import config_path, read_env
from mullwork_server.http.settings import HttpConfig
from mullwork_server.runs.settings import RunsConfig

MAX_CONFIG_BYTES = 10_000_000
_TOP_LEVEL_KEYS = ("default_model", "default_models", "show", "hide", "mcp_servers_file")
_HINTS = {
    r"^\s*```": "Remove the lines with ``` that came with the example.",
    r"[“”‘’]": "Use straight quotes.",
    r'"[^"]*\\': "Put text with backslashes, such as a Windows path, in 'single quotes'.",
    r"[\xa0\u200b\ufeff]": "The line has an invisible character. Type it again.",
    r"^\s*[\w.-]+\s*=\s*(True|False)\s*$": "Write true and false in lower case.",
    r"""^\s*[\w.-]+\s*=\s*(?!true|false)[A-Za-z~/.]""": 'Put text in "quotes".',
    r"""^\s*(\{|"?[\w-]+"?:)""": "The file is TOML, not JSON or YAML: write key = value.",
}


class Recipe(Record):
    """`[recipes.NAME]`: a strategy or another recipe, with preset arguments."""

    use: str
    description: str = ""
    arguments: dict[str, Any] = {}
    """The table's other keys: arguments of the tool that it uses."""


class WorkspaceConfig(Record):
    """`[workspaces."PATH"]`: a folder that callers may read, and its named commands."""

    commands: dict[str, Command] = {}


class Config(Record):
    """The whole config file."""

    path: Path = Field(default_factory=config_path, exclude=True)
    """The file, whether or not it exists. Relative paths in it start from its folder."""
    default_model: str | None = None
    default_models: tuple[str, ...] = Field((), max_length=20)
    show: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    mcp_servers_file: str | None = None
    models: dict[str, Profile] = {}
    budget: Budget = Field(default_factory=Budget)
    """The operator's default limits, which override the built-in ones."""
    ceiling: Budget = Field(default_factory=Budget)
    mcp_servers: dict[str, McpServer] = {}
    workspaces: dict[str, WorkspaceConfig] = {}
    sandbox: Sandbox = Field(default_factory=Sandbox)
    strategies: dict[str, str] = {}
    recipes: dict[str, Recipe] = {}
    runs: RunsConfig = Field(default_factory=RunsConfig)
    http: HttpConfig = Field(default_factory=HttpConfig)

    @property
    def single_default(self) -> str | None:
        """For the work that takes one model."""
        return self.default_model or next(iter(self.default_models), None)

    def locate(self, path: str) -> Path:
        return self.path.parent / expand_user(path)

    @field_validator("recipes", mode="before")
    @classmethod
    def _gather_arguments(cls, recipes: object) -> object:
        if not isinstance(recipes, dict):
            return recipes
        return {name: _nest_arguments(table) for name, table in recipes.items()}

    @field_validator("default_models", "show", "hide", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("workspaces")
    @classmethod
    def _are_absolute(cls, workspaces: dict[str, WorkspaceConfig]) -> dict[str, WorkspaceConfig]:
        for key in workspaces:
            # Accept POSIX and Windows paths, since one config may serve several machines.
            absolute = PurePosixPath(key).is_absolute() or PureWindowsPath(key).is_absolute()
            if not (absolute or key.startswith("~")):
                raise ValueError(f"{key!r} must be an absolute path, or begin with ~")
        return workspaces

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        for part, limit in self.budget.above(self.ceiling.over(DEFAULT_CEILING)).items():
            raise ValueError(
                f"budget.{part} is above the ceiling of {limit:,g}. Lower it, or raise "
                f"{part} under [ceiling]"
            )
        if self.default_model and self.default_model not in self.models:
            problem = unknown_name("profile", self.default_model, self.models)
            raise ValueError(f"default_model: {problem}")
        for name in (name for name in self.default_models if name not in self.models):
            raise ValueError(f"default_models: {unknown_name('profile', name, self.models)}")
        for name, profile in self.models.items():
            if profile.fallback and profile.fallback not in self.models:
                problem = unknown_name("profile", profile.fallback, self.models)
                raise ValueError(f"models.{name}.fallback: {problem}")
        for name, server in self.mcp_servers.items():
            if not (server.is_complete or self.mcp_servers_file):
                raise ValueError(f"mcp_servers.{name} needs a `command` or a `url`")
        return self


def _nest_arguments(table: object) -> object:
    if not isinstance(table, dict):
        return table
    own = {"use", "description"}
    if "use" not in table:
        own.update(get_close_matches("use", table, n=1))  # so that the error names the typo
    arguments = {key: value for key, value in table.items() if key not in own}
    return {key: table[key] for key in own & table.keys()} | {"arguments": arguments}


def load_config() -> Config:
    """The file that MULLWORK_CONFIG names, or else the user's own if there is one."""
    path = config_path()
    try:
        text = read_text(path, MAX_CONFIG_BYTES)
    except FileNotFoundError:
        if read_env("MULLWORK_CONFIG"):
            raise Refused(
                f"MULLWORK_CONFIG names {path}, which does not exist. Correct the variable, or "
                "run `mullwork init` to create the file."
            ) from None
        text = ""
    return parse_config(text, path)


def parse_config(text: str, path: Path) -> Config:
    """Raises Refused, naming the file and the key or line."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None
    except RecursionError:
        raise Refused(f"{path} nests too deeply to be read.") from None
    if "path" in values:
        keys = Config.model_fields.keys() - {"path"}
        raise Refused(f"{path}: {unknown_name('key', 'path', keys)}")
    try:
        return validate(Config, {**values, "path": path}, str(path), "key")
    except Refused as refusal:
        raise Refused(f"{refusal}{_misplaced_key_hint(values, str(refusal))}") from None


def read_text(path: Path, max_bytes: int) -> str:
    """A settings file in any usual encoding. Raises FileNotFoundError, or else Refused."""
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except FileNotFoundError:
        raise
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > max_bytes:
        raise Refused(f"{path} is over {max_bytes:,} bytes, which is too big for settings.")
    # Some DOS and Windows tools end a file with Ctrl-Z.
    return decode(data, str(path)).text.removesuffix("\x1a")


def _hint(text: str, error: str) -> str:
    at = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(at[1]) - 1 if at else -1][:1_000]
    return next((f" {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")


def _misplaced_key_hint(values: Mapping[str, Any], refusal: str) -> str:
    """In TOML a key belongs to the table above it, however many blank lines come between."""
    for key in _TOP_LEVEL_KEYS:
        if key not in values and f"Unknown key {key!r}" in refusal:
            return f" Move `{key}` to the top of the file, above the first [table]."
    return ""
