"""Asking the user, or taking the suggested answer in a script."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import click

from mullwork.core.types.errors import Refused
from mullwork_server.terminal.sanitize import sanitize


def say(text: str = "") -> None:
    """Print sanitized text, since it may hold names from repositories and servers."""
    click.echo(sanitize(text))


def on_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@dataclass(frozen=True)
class Questions:
    """Prompts on the terminal. With `assume_yes`, each takes its suggested answer instead."""

    assume_yes: bool

    def ask(self, question: str, suggested: str, flag: str, choices: Sequence[str] = ()) -> str:
        if self.assume_yes:
            return suggested
        kind = click.Choice(choices, case_sensitive=False) if choices else None
        try:
            answer: str = click.prompt(
                question, suggested, type=kind, show_default=bool(suggested), show_choices=False
            )
        except click.Abort:
            if sys.stdin.isatty():
                raise
            say()
            raise Refused(
                f"Nothing was changed: there is no terminal to ask on. Pass {flag}, or --yes to "
                "take what is suggested."
            ) from None
        return answer.strip()

    def confirm(self, question: str, suggested: bool) -> bool:
        """For an optional step, so that a script which gives no answer still runs."""
        if self.assume_yes or not on_a_terminal():
            return suggested
        return click.confirm(sanitize(question), suggested)

    def pick(self, title: str, options: Sequence[str], flag: str) -> int:
        """The index of an option. The first is suggested."""
        if not self.assume_yes:
            say(title)
            for number, option in enumerate(options, 1):
                say(f"  {number}. {option}")
        numbers = [str(number) for number in range(1, len(options) + 1)]
        return int(self.ask("Number", "1", flag, numbers)) - 1
