"""`mullwork doctor`."""

import click

from mullwork.models import Finding
from mullwork_server.terminal.exits import Exit
from mullwork_server.terminal.sanitize import sanitize_line


class _Printer:
    def __init__(self) -> None:
        self.failures = 0
        self._topic = ""

    def __call__(self, topic: str, finding: Finding) -> None:
        if topic != self._topic:
            self._topic = topic
            click.secho(sanitize_line(topic), bold=True)
        self.failures += not finding.ok
        fine = ("note", "yellow") if finding.fix else ("ok", "green")
        word, colour = fine if finding.ok else ("FAIL", "red")
        click.echo(f"  {click.style(f'{word:4}', fg=colour)}  {sanitize_line(finding.what)}")
        if finding.fix:
            click.echo(f"        {sanitize_line(finding.fix)}")


@click.command()
def command() -> None:
    """Try everything that is configured, and say how to mend it.

    That is the config, each model (with three short requests), each tool server, the sandboxes
    and the store. Exits with 1 if anything fails.
    """
    import anyio

    from mullwork_server.setup.examination import examine

    printer = _Printer()
    anyio.run(examine, printer)
    click.echo(f"\nTo mend: {printer.failures}." if printer.failures else "\nAll is well.")
    if printer.failures:
        raise click.exceptions.Exit(Exit.ERROR)
