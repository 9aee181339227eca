"""Which workspace a process has: the one that is pinned, or the one that its session is in."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from mullwork.core.text import expand_user, replace_folder
from mullwork.sandbox import Command
from mullwork.sandbox.python_sources import editable_sources, site_folders, with_imports
from mullwork.sandbox.readable import locate
from mullwork_server.config.environment import read_env, workspace_key
from mullwork_server.config.file import Config


@dataclass(frozen=True)
class Placement:
    """The workspace's folder and commands. With no folder, files and commands are refused."""

    folder: Path | None = None
    commands: Mapping[str, Command] = field(default_factory=dict)
    project: Path | None = None
    """The session's own project, if that is not the workspace."""


def place(config: Config, session: Path | None) -> Placement:
    """`session` is the folder in which the user works, if there is one."""
    folders = (session, *session.parents) if session else ()
    own = next(filter(None, (_configured(config, folder) for folder in folders)), None)
    project = session and _project_of(session)
    if not (given := read_env("MULLWORK_WORKSPACE")):
        return own or Placement(project=project)
    pin = Path(os.path.realpath(expand_user(given)))
    commands = (_configured(config, pin) or Placement()).commands
    return Placement(expand_user(given), commands, None if _covers(pin, project) else project)


def _covers(pin: Path, project: Path | None) -> bool:
    """A pin may be a part of the session's checkout, or hold it, unless that is its worktree."""
    if project is None or project == _project_of(pin):
        return True
    repository = _repository_of(project)[1]
    return pin in project.parents and (not repository or repository != _repository_of(pin)[1])


def current_folder() -> Path | None:
    with suppress(OSError):
        return Path.cwd()
    return None


def _configured(config: Config, folder: Path) -> Placement | None:
    """If the folder is in the config, or is the same place in another worktree of one that is."""
    if key := workspace_key(folder, config.workspaces):
        return Placement(folder, config.workspaces[key].commands)
    top, repository = _repository_of(folder)
    if top is None or repository is None:
        return None
    for key, table in config.workspaces.items():
        other = Path(os.path.realpath(expand_user(key)))
        other_top, other_repository = _repository_of(other)
        is_same_place = other_top and other_top / folder.relative_to(top) == other
        if is_same_place and other_repository == repository:
            moved = {name: _in_worktree(c, other, folder) for name, c in table.commands.items()}
            return Placement(folder, moved)
    return None


def _project_of(folder: Path) -> Path | None:
    """The checkout that a folder is in, unless that is a home folder full of dotfiles."""
    top = next(_checkouts(folder), None)
    return None if top is None or Path.home().resolve().is_relative_to(top) else top


def _checkouts(folder: Path) -> Iterator[Path]:
    return (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git"))


def _repository_of(folder: Path) -> tuple[Path | None, Path | None]:
    """The top of the folder's checkout, and the git folder that all its worktrees share."""
    top = next(_checkouts(folder), None)
    if top is None or (top / ".git").is_symlink():
        return top, None
    if (top / ".git").is_dir():
        return top, top / ".git"
    with suppress(OSError, ValueError):
        own = _pointed_at(top / ".git")
        # Any folder can claim to be a worktree. Only the repository can confirm it.
        if own.parent.name == "worktrees" and _pointed_at(own / "gitdir") == top / ".git":
            return top, own.parent.parent
    return top, None


def _pointed_at(file: Path) -> Path:
    path = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return (file.parent / path).resolve()


def _in_worktree(command: Command, configured: Path, worktree: Path) -> Command:
    """Paths lead to the worktree. If it has no virtual environment, it borrows the other's."""

    def moved(text: str) -> str:
        return replace_folder(text, configured, worktree)

    program, *rest = map(moved, command.run)
    env = {name: moved(value) for name, value in command.env.items()}
    path = command.env.get("PATH") or os.environ.get("PATH", os.defpath)
    lent = locate(os.path.expanduser(command.run[0]), path, configured)  # noqa: PTH111
    own = locate(program, moved(path), worktree)
    has_own = own and own.is_relative_to(worktree) and own.exists()
    if lent and not has_own and (lent.parent.parent / "pyvenv.cfg").is_file():
        sources = editable_sources(site_folders([lent.parent.parent / "lib"]), configured)
        program = str(lent)
        env = with_imports(env, [*(moved(str(each)) for each in sources), worktree])
    return command.model_copy(update={"run": (program, *rest), "env": env})
