"""The config's commands and its sandbox."""

import re
import shutil
from importlib.util import find_spec
from pathlib import PureWindowsPath
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from mullwork.core.types import Record
from mullwork.core.types.errors import Refused
from mullwork.sandbox.bubblewrap import bubblewrap_fault


class Command(Record):
    """[workspaces."…".commands.NAME]"""

    run: tuple[str, ...] = Field(min_length=1)
    """The program and its arguments. No shell reads them."""
    allow_args: str | None = None
    """A pattern that each of a caller's `args` must match in full. Without it, none is taken."""
    timeout: float = Field(default=120, gt=0)
    memory_mb: int = Field(default=4096, ge=16)
    disk_mb: int = Field(default=8192, ge=1)
    """How much one run may add to its scratch folder: the copy, its home and its /tmp."""
    env: dict[str, str] = Field(default_factory=dict)
    readable: tuple[str, ...] = ()
    """More paths that the command may read: absolute, under ~, or relative to the workspace."""
    writable: tuple[str, ...] = ()
    """Folders of the workspace to copy although they would be shared read-only or left out."""
    repeats: int = Field(default=5, ge=2, le=100)
    """How many runs make one measurement."""
    report: str | None = None
    """A JUnit XML file that the command writes, or a glob of them, relative to the workspace."""
    regressions: bool = True
    """Whether to run the command without `args` too, to see that no other test breaks."""

    @field_validator("report")
    @classmethod
    def _is_in_the_workspace(cls, report: str | None) -> str | None:
        path = PureWindowsPath(report or "")  # It takes both kinds of slash.
        if report is not None and (path.anchor or ".." in path.parts or not path.parts):
            raise ValueError('give a path within the workspace, such as "build/junit.xml"')
        return report and path.as_posix()

    @field_validator("run", mode="before")
    @classmethod
    def _is_a_list(cls, run: object) -> object:
        if isinstance(run, str):
            raise ValueError('give a list, such as ["pytest", "-q"], since no shell reads it')
        return run

    @field_validator("allow_args")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class Sandbox(Record):
    """[sandbox]"""

    kind: Literal["auto", "bubblewrap", "nono", "wrapper", "none"] = "auto"
    wrapper: tuple[str, ...] = ()
    """What goes before the command. {copy} is the scratch copy and {name} a unique name."""
    stop: tuple[str, ...] = ()
    """Ends what the wrapper started elsewhere, such as the container {name}."""
    parallel: int | None = Field(default=None, ge=1)
    """How many commands may run at once. By default one for each core, up to 8."""
    shell: bool = False
    """With the kind "none", whether a model may have a shell. In a sandbox it always may."""
    cache_mb: int = Field(default=2048, ge=0)
    """How much of what Go and Gradle build is kept between runs, for all workspaces together."""

    @model_validator(mode="after")
    def _wrapper_goes_with_its_kind(self) -> Self:
        if (self.kind == "wrapper") != bool(self.wrapper) or (self.stop and not self.wrapper):
            raise ValueError('kind = "wrapper" and a `wrapper` list go together: give both')
        return self

    @property
    def used(self) -> str:
        """The kind, with "auto" decided: bubblewrap where it works, since it guards more."""
        if self.kind != "auto":
            return self.kind
        return "nono" if bubblewrap_fault() and find_spec("nono_py") else "bubblewrap"

    def require_installed(self) -> None:
        fault = bubblewrap_fault() if self.used == "bubblewrap" else ""
        if self.used == "nono" and not find_spec("nono_py"):
            fault = "nono-py is not installed."
        if fault:
            raise Refused(
                f"Commands need a sandbox, and {fault}\n"
                'Or under [sandbox] in the config set kind = "wrapper" (for Docker) or, to run '
                'model-written code with your own rights, kind = "none".'
            )
        if self.kind == "wrapper" and not shutil.which(self.wrapper[0]):
            raise Refused(f"The sandbox's wrapper, {self.wrapper[0]}, is not installed.")
