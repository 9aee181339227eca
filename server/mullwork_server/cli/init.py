"""`mullwork init`: adds a model and a workspace to the config."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from mullwork.bridge.settings import VARIABLE
from mullwork.core.types.errors import Refused
from mullwork.models import Models
from mullwork.sandbox import Command
from mullwork_server.config import Config, parse_config
from mullwork_server.config.environment import config_path, home_path, read_env, workspace_key
from mullwork_server.config.server_directory import find_servers
from mullwork_server.setup.config_writer import current_text, save, with_additions
from mullwork_server.setup.ecosystems import command_from, detect_tests, repository_of
from mullwork_server.setup.hosts import HOSTS, ServerCommand, mullwork_argv
from mullwork_server.setup.linters import detect_linters
from mullwork_server.setup.model_additions import model_additions
from mullwork_server.setup.model_choice import ModelChoice
from mullwork_server.setup.questions import Questions, say

NO_TEST = "none"


@click.command()
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that callers may read. By default, the repository that you are in.",
)
@click.option("--model", metavar="NAME", help="The model's name at its endpoint.")
@click.option("--base-url", metavar="URL", help="Its OpenAI-compatible endpoint.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds its key.")
@click.option(
    "--strong-model",
    metavar="NAME",
    help="A dearer model, for the tasks that the first one fails. By default at the same endpoint.",
)
@click.option("--strong-base-url", metavar="URL", help="The strong model's endpoint.")
@click.option("--strong-api-key-env", metavar="VARIABLE", help="The variable that holds its key.")
@click.option("--test", metavar="COMMAND", help="The command that runs the tests, or none.")
@click.option(
    "--linters/--no-linters",
    default=None,
    help="Whether to add the repository's lint and type commands. By default they are offered "
    "along with a new test command.",
)
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(list(HOSTS), case_sensitive=False),
    help="The assistant to print a snippet for. May be repeated.",
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take what is suggested.")
def command(
    workspace: Path | None,
    model: str | None,
    base_url: str | None,
    api_key_env: str | None,
    strong_model: str | None,
    strong_base_url: str | None,
    strong_api_key_env: str | None,
    test: str | None,
    linters: bool | None,
    hosts: Sequence[str],
    yes: bool,
) -> None:
    """Add this repository and a model to your config.

    Then print what to give your assistant. What the config has already is kept, and nothing is
    written in the repository.
    """
    # Nothing is saved until all is answered, so a refusal or Ctrl-C leaves the config as it was.
    questions = Questions(yes)
    path = config_path()
    before = current_text(path)
    config = parse_config(before, path)
    root = _workspace_root(workspace, path)
    say(f"Workspace: {root}")
    first = ModelChoice(model or "", base_url, api_key_env)
    strong = ModelChoice(strong_model or "", strong_base_url, strong_api_key_env)
    additions = model_additions(config, first, strong, questions)
    additions |= _workspace_additions(config, root, test, linters, questions)
    hosts = hosts or _ask_for_hosts(questions)
    after = with_additions(before, additions)
    config = parse_config(after, path)
    if any(key in after and key not in before for key in Models(config.models).secrets()):
        raise Refused("One of your answers holds a key, and no key is written to the config.")
    if after != before:
        save(path, after)
    say(f"Wrote {path}" if after != before else f"Nothing to add to {path}")
    server = _server_command(config, root)
    for host in hosts:
        say(f"\n{HOSTS[host].where}\n\n{HOSTS[host].snippet(server)}")
    if server.keys:
        say(f"\nThe assistant must be able to pass on {', '.join(server.keys)}.")
    say("\nNext, run `mullwork doctor` here to try it all.")


def _workspace_root(folder: Path | None, config: Path) -> Path:
    root = folder.resolve() if folder else repository_of(Path.cwd().resolve())
    if not folder and Path.home().resolve().is_relative_to(root):
        raise Refused(
            f"{root} is not a project, and callers could read all of it. Run this in a "
            "repository, or name one with --workspace."
        )
    if config.resolve().is_relative_to(root):
        raise Refused(
            f"The config, {config}, would be inside the workspace, where nothing is written. "
            "Point MULLWORK_CONFIG at a file outside it."
        )
    if not str(root).isprintable():
        raise Refused("The workspace's path has a character that cannot go in the config.")
    return root


def _workspace_additions(
    config: Config, root: Path, test: str | None, linters: bool | None, questions: Questions
) -> dict[str, Any]:
    key = workspace_key(root, config.workspaces)
    known = config.workspaces[key].commands if key else {}
    added: dict[str, Command] = {}
    if "test" in known or (known and test is None):
        say(f"Commands: keeping {', '.join(known)}. To change one, edit the config.")
    elif command := _test_command(root, test, questions):
        say(f"Test command: {shlex.join(command.run)}")
        added["test"] = command
    else:
        say("Test command: none. For `check.command`, run this again with --test.")
    if linters is not False:
        added |= _linters(root, known, wanted=linters or bool(added), questions=questions)
    tables = {name: c.model_dump(mode="json", exclude_defaults=True) for name, c in added.items()}
    if not tables:
        return {} if key else {"workspaces": {str(root): {}}}
    return {"workspaces": {key or str(root): {"commands": tables}}}


def _linters(
    root: Path, known: Mapping[str, Command], wanted: bool, questions: Questions
) -> dict[str, Command]:
    runs = {command.run for command in known.values()}
    found = {n: c for n, c in detect_linters(root).items() if n not in known and c.run not in runs}
    if not wanted:
        if found:
            say(f"To add {', '.join(found)}, run this again with --linters.")
        return {}
    for name, command in found.items():
        say(f"Command {name}: {shlex.join(command.run)}")
    return found if found and questions.confirm(f"Add {', '.join(found)} too?", True) else {}


def _test_command(root: Path, line: str | None, questions: Questions) -> Command | None:
    detected = detect_tests(root)
    if line is None:
        suggested = shlex.join(detected.run) if detected else NO_TEST
        line = questions.ask(f"Command that runs the tests, or {NO_TEST}", suggested, "--test")
        line = suggested if line.lower() in ("y", "yes") else line
    return None if line.lower() in (NO_TEST, "n", "no") else command_from(line, detected)


def _ask_for_hosts(questions: Questions) -> list[str]:
    choices = [*HOSTS, "all"]
    answer = questions.ask(f"Assistant ({', '.join(choices)})", "all", "--host", choices)
    return list(HOSTS) if answer == "all" else [answer]


def _server_command(config: Config, root: Path) -> ServerCommand:
    env = {"MULLWORK_CONFIG": str(config.path)}
    if read_env("MULLWORK_HOME"):
        env["MULLWORK_HOME"] = str(home_path())
    profiles = [profile for profile in config.models.values() if not profile.is_local]
    keys = [profile.api_key_env for profile in profiles if profile.api_key_env]
    inherited = ["MULLWORK_DATABASE_URL"]
    if not all(profile.base_url for profile in profiles):
        inherited += ["OPENAI_BASE_URL", "OPENAI_API_KEY"]
    for listing in find_servers(config)[0].values():
        inherited += [found[2] for found in VARIABLE.finditer(listing.server.model_dump_json())]
    keys += [name for name in inherited if read_env(name) and name not in ("HOME", "PATH")]
    argv = [*mullwork_argv(), "serve"]
    return ServerCommand(argv, env, list(dict.fromkeys(keys)), str(root), config.runs.wait)
