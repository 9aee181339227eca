"""Printing a run's result: its answer, its verdict and its cost."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from mullwork.core.approval import WaitingCall, as_shown
from mullwork.core.result import Result
from mullwork.core.types.task import File
from mullwork.follow_up import rows_of
from mullwork.workspace.edits import is_git_patch, patch_in
from mullwork_server.runs.redacting import CALL_HOLDS_A_KEY
from mullwork_server.terminal.console import open_console
from mullwork_server.terminal.sanitize import sanitize, sanitize_line

Json = Mapping[str, Any]

SHORT_ID_LENGTH = 8
_MAX_ITEMS_SHOWN = 20
_COLOURS = {
    "verified": "green",
    "judged": "magenta",
    "agreed": "magenta",
    "rejected": "red",
    "failed": "red",
    "running": "blue",
    "waiting": "yellow",
    "stopped": "yellow",
    "interrupted": "yellow",
    "cancelled": "yellow",
}
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan"}

_ESCAPED_NOTE = "Control characters in the answer were escaped. --json gives it exactly."


def coloured(word: str) -> Text:
    """A status or a verdict, in its colour."""
    return Text(sanitize_line(word), style=f"bold {_COLOURS.get(word, '')}")


def verdict_line(result: Json) -> Text:
    words = [] if result["status"] == "completed" else [result["status"]]
    if result["answer"] or not words:
        words.append(result["verdict"])
    detail = sanitize_line(result["detail"])
    return Text.assemble(Text(", ").join(map(coloured, words)), detail and f": {detail}")


def call_text(call: WaitingCall) -> Text:
    """A call that waits for approval, whole."""
    about = f" for {as_shown(call['file'])}" if "file" in call else ""
    warning = f"\n{CALL_HOLDS_A_KEY}" if call.get("redacted") else ""
    arguments = as_shown(call["arguments"], indent=2)
    return Text.assemble((sanitize_line(call["tool"]), "bold"), f"{about} {arguments}{warning}")


def waiting_lines(result: Json) -> list[Text]:
    """Each call that waits, and the command that answers it."""
    lines, resume = [], f"mullwork resume {result['run_id'][:SHORT_ID_LENGTH]}"
    for call in result["data"]["waiting"] if result["status"] == "waiting" else ():
        how = f"To allow it: {resume} --approve {call['id']} (or --refuse)"
        lines += [call_text(call), Text(sanitize_line(how))]
    return lines


def note_lines(result: Json) -> list[Text]:
    return [Text.assemble(("note: ", "yellow"), sanitize_line(note)) for note in result["notes"]]


def cost_line(usage: Json) -> str:
    calls = f"{usage['calls']:,} call{'' if usage['calls'] == 1 else 's'}"
    about = "about " if usage.get("estimated") else ""
    price = "" if usage["usd"] is None else about + dollars(usage["usd"])
    tokens = f"{about}{total_tokens(usage):,} tokens"
    seconds = f"{usage['seconds']:.1f} s" if "seconds" in usage else ""
    return ", ".join(filter(None, [calls, tokens, price, seconds]))


def model_lines(usage: Json) -> list[Text]:
    """What each model cost, if there were several."""
    shares = usage.get("by_model", {}).items()
    return [Text(sanitize_line(f"{model}: {cost_line(own)}"), "dim") for model, own in shares]


def total_tokens(spend: Json) -> int:
    return int(spend["input_tokens"] + spend["output_tokens"])


def dollars(usd: float) -> str:
    if usd >= 0.1 or not usd:
        return f"${usd:,.2f}"
    return f"${usd:.4f}" if usd >= 0.0001 else "<$0.0001"


def answer_text(answer: str) -> Text:
    lines = sanitize(answer).replace("\r\n", "\n").removesuffix("\n").split("\n")
    colours = _PATCH_COLOURS if answer.startswith("--- ") or is_git_patch(answer) else {}
    return Text("\n").join(Text(line, style=colours.get(line[:1], "")) for line in lines)


def print_result(result: Result, files: Sequence[File], stderr: Console) -> None:
    """The answer goes to stdout, and everything else to stderr."""
    fields = result.model_dump(mode="json")
    if stderr.is_interactive:  # The live progress view was erased, so show the steps again.
        for line in result.trace:
            stderr.print(sanitize(line), style="dim")
    is_diff = "patch_path" in result.data and is_git_patch(result.answer)
    patch = result.answer.encode() if is_diff else patch_in(result.answer, files)
    if patch is not None and not sys.stdout.isatty():
        click.echo(patch, nl=False)
    elif sys.stdout.isatty() and len(items := rows_of(result.data)) > _MAX_ITEMS_SHOWN:
        first = result.data.get("problems", items)[:_MAX_ITEMS_SHOWN]
        lines = (f"{item['file']}: {item['verdict']}: {item['detail']}" for item in first)
        _print_answer("\n".join([*lines, f"… and {len(items) - len(first):,} more, in the table"]))
    elif result.answer:
        _print_answer(result.answer)
        fields["notes"] += [_ESCAPED_NOTE] if sanitize(result.answer) != result.answer else []
    cost = cost_line(fields["usage"])
    stderr.print(verdict_line(fields))
    for remark in [
        *waiting_lines(fields),
        *map(Text, _data_lines(result)),
        *note_lines(fields),
        *model_lines(fields["usage"]),
    ]:
        stderr.print(remark)
    stderr.print(
        f"{cost}. For the steps: mullwork trace {result.run_id[:SHORT_ID_LENGTH]}", style="dim"
    )


def _print_answer(answer: str) -> None:
    if sys.stdout.isatty():
        open_console().print(Text("\n").join([Text(), answer_text(answer), Text()]))
    else:
        click.echo(sanitize(answer).encode(), nl=not answer.endswith("\n"))


def _data_lines(result: Result) -> list[str]:
    """The parts of the result's `data` that are worth showing to a person."""
    data, lines = result.data, [f"workspace: {result.workspace}"] * bool(result.workspace)
    if isinstance(data.get("tally"), dict) and len(data["tally"]) > 1:
        lines.append("votes: " + ", ".join(f"{n} for {one}" for one, n in data["tally"].items()))
    if isinstance(data.get("measured"), dict) and "summary" in data["measured"]:
        lines.append(f"measured: {data['measured']['summary']}")
    if "changed_files" in data and "report" in data:
        lines.append(f"The model says: {data['report']}")
    if "table_path" in data:
        lines.append(f"table: {data['table_path']}")
        lines.append(f"To save it: mullwork export {result.run_id[:SHORT_ID_LENGTH]} FILE.xlsx")
    if "patch_path" in data:
        lines.append(f"patch: {data['patch_path']}")
        lines.append(f"To apply it: mullwork apply {result.run_id[:SHORT_ID_LENGTH]}")
    return [sanitize_line(line) for line in lines]
