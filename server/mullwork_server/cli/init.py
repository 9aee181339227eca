"""`mullwork init`."""

from pathlib import Path

import click

from mullwork_server.setup.hosts import HOSTS


@click.command()
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that callers may read. By default, the repository that you are in.",
)
@click.option("--model", metavar="NAME", help="The model's name at its endpoint.")
@click.option("--base-url", metavar="URL", help="Its OpenAI-compatible endpoint.")
@click.option("--api-key-env", metavar="VARIABLE", help="The variable that holds its key.")
@click.option("--test", metavar="COMMAND", help="The command that runs the tests, or none.")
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
    test: str | None,
    hosts: tuple[str, ...],
    yes: bool,
) -> None:
    """Add this repository and a model to your config.

    Then print what to give your assistant. What the config has already is kept, and nothing is
    written in the repository.
    """
    from mullwork_server.setup.choosing import Choice
    from mullwork_server.setup.first_run import initialise
    from mullwork_server.setup.questions import Questions

    initialise(Questions(yes), workspace, Choice(model, base_url, api_key_env), test, hosts)
