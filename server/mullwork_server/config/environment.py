"""Environment variables, and the paths of the config, the stored runs and the workspace."""

import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from mullwork.core.text import expand_user, unpasted


def read_env(name: str) -> str:
    return unpasted(os.environ.get(name, ""))


def config_path() -> Path:
    if given := read_env("MULLWORK_CONFIG"):
        return expand_user(given).absolute()
    folder = platformdirs.user_config_path("mullwork", appauthor=False)
    # A relative XDG_CONFIG_HOME must not let the current folder supply the config.
    return (folder if folder.is_absolute() else Path.home() / ".config/mullwork") / "config.toml"


def home_path() -> Path:
    if given := read_env("MULLWORK_HOME"):
        return expand_user(given).absolute()
    return platformdirs.user_data_path("mullwork", appauthor=False)


def workspace_key(folder: Path, configured: Iterable[str]) -> str | None:
    """The key of `[workspaces]` that names this folder, through links and in any spelling."""
    for key in configured:
        try:
            if expand_user(key).is_absolute() and expand_user(key).samefile(folder):
                return key
        except (OSError, ValueError):
            continue
    return None
