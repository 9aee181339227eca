"""The end of `mullwork run`: the answer on stdout, and all else on stderr."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click
from rich.console import Console
from rich.text import Text

from mullwork.core.result import Result
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace.edits import patch_bytes
from mullwork_server.terminal import outcome
from mullwork_server.terminal.console import open_console
from mullwork_server.terminal.sanitize import sanitize, sanitize_line
from mullwork_server.terminal.table import SHORT_ID

_SPELLED_OUT = "Control characters in the answer were spelled out. --json gives it exactly."


def print_result(result: Result, files: Sequence[File], errors: Console) -> None:
    facts = result.model_dump(mode="json")
    if errors.is_interactive:  # The live view has gone, and plain progress lines would have stayed.
        for line in result.trace:
            errors.print(sanitize(line), style="dim")
    patch = None if sys.stdout.isatty() else _patch_in(result.answer, files)
    if patch is not None:
        click.echo(patch, nl=False)
    elif result.answer:
        _print_answer(result.answer)
        facts["notes"] += [_SPELLED_OUT] if sanitize(result.answer) != result.answer else []
    cost = outcome.cost_line(facts["usage"])
    errors.print(outcome.verdict_line(facts))
    for remark in [*map(Text, _data_lines(result)), *outcome.note_lines(facts)]:
        errors.print(remark)
    errors.print(f"{cost}. For the steps: mullwork trace {result.run_id[:SHORT_ID]}", style="dim")


def _patch_in(answer: str, files: Sequence[File]) -> bytes | None:
    """The bytes that `git apply` needs, if the answer is an edit of these files."""
    if answer.startswith("--- ") and any(file.editable for file in files):
        with suppress(Refused):
            return patch_bytes(answer, files)
    return None


def _print_answer(answer: str) -> None:
    if sys.stdout.isatty():
        open_console().print(Text("\n").join([Text(), outcome.answer_text(answer), Text()]))
    else:
        click.echo(sanitize(answer).encode(), nl=not answer.endswith("\n"))


def _data_lines(result: Result) -> list[str]:
    """What a strategy found beside its answer, where a person would want it."""
    data, lines = result.data, []
    if isinstance(data.get("tally"), dict) and len(data["tally"]) > 1:
        lines.append("votes: " + ", ".join(f"{n} for {one}" for one, n in data["tally"].items()))
    if isinstance(data.get("measured"), dict) and "summary" in data["measured"]:
        lines.append(f"measured: {data['measured']['summary']}")
    if "patch_path" in data:
        lines.append(f"patch: {data['patch_path']}")
    return [sanitize_line(line) for line in lines]
