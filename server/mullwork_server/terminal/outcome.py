"""A result in words: its verdict, its cost and its answer."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text

from mullwork_server.terminal.sanitize import sanitize, sanitize_line

Json = Mapping[str, Any]

_TONES = {
    "verified": "green",
    "judged": "magenta",
    "agreed": "magenta",
    "rejected": "red",
    "failed": "red",
    "running": "blue",
    "stopped": "yellow",
    "interrupted": "yellow",
    "cancelled": "yellow",
}
_PATCH_TONES = {"+": "green", "-": "red", "@": "cyan"}


def toned(word: str) -> Text:
    """A status or a verdict, in its colour."""
    return Text(sanitize_line(word), style=f"bold {_TONES.get(word, '')}")


def verdict_line(result: Json) -> Text:
    words = [] if result["status"] == "completed" else [result["status"]]
    if result["answer"] or not words:
        words.append(result["verdict"])
    detail = sanitize_line(result["detail"])
    return Text.assemble(Text(", ").join(map(toned, words)), detail and f": {detail}")


def note_lines(result: Json) -> list[Text]:
    return [Text.assemble(("note: ", "yellow"), sanitize_line(note)) for note in result["notes"]]


def cost_line(usage: Json) -> str:
    calls = f"{usage['calls']:,} call{'' if usage['calls'] == 1 else 's'}"
    about = "about " if usage.get("estimated") else ""
    price = "" if usage["usd"] is None else about + dollars(usage["usd"])
    tokens = f"{about}{tokens_of(usage):,} tokens"
    return ", ".join(filter(None, [calls, tokens, price, f"{usage['seconds']:.1f} s"]))


def tokens_of(spend: Json) -> int:
    return int(spend["input_tokens"] + spend["output_tokens"])


def dollars(usd: float) -> str:
    if usd >= 0.1 or not usd:
        return f"${usd:,.2f}"
    return f"${usd:.4f}" if usd >= 0.0001 else "<$0.0001"


def answer_text(answer: str) -> Text:
    lines = sanitize(answer).replace("\r\n", "\n").removesuffix("\n").split("\n")
    tones = _PATCH_TONES if answer.startswith("--- ") else {}
    return Text("\n").join(Text(line, style=tones.get(line[:1], "")) for line in lines)
