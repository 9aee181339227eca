"""A trace as a tree of text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.text import Text

from mullwork.core.text import one_line
from mullwork_server.terminal.console import open_console
from mullwork_server.terminal.result import (
    Json,
    answer_text,
    cost_line,
    model_lines,
    note_lines,
    total_tokens,
    verdict_line,
    waiting_lines,
)
from mullwork_server.terminal.sanitize import sanitize, sanitize_line

_OWN_LINE = ("branch", "planned", "approval", "tool", "message")
_OUTPUT_LINES = 12
_ICONS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "inconclusive": ("?", "yellow")}
_AS_ASCII = str.maketrans("├└│─✓✗•←…", "|`|-+x*<~")


def print_trace(trace: Mapping[str, Any]) -> None:
    """Print the JSON of `mullwork://runs/{id}/trace` to stdout, with its text sanitized."""
    console, result = open_console(), trace["result"]
    title = f"{trace['strategy']}: {one_line(trace['task'], 200)}"
    lines = [
        Text(sanitize_line(title), style="bold"),
        *_StepTree(trace["steps"], running=result["status"] == "running").lines(),
        verdict_line(result),
        *waiting_lines(result),
        Text(sanitize_line(f"{cost_line(result['usage'])}; run {trace['run_id']}"), "dim"),
        *model_lines(result["usage"]),
        *note_lines(result),
        *([Text(), answer_text(result["answer"])] if result["answer"] else []),
    ]
    for line in lines:
        if console.options.ascii_only:
            line.plain = line.plain.translate(_AS_ASCII)
        console.print(line)


class _StepTree:
    def __init__(self, steps: Sequence[Json], *, running: bool) -> None:
        self._unfinished = {"started": "under way" if running else "cut short"}
        self._unfinished["dropped"] = "cut short"
        self._children: dict[str | None, list[Json]] = defaultdict(list)
        self._tokens = Counter[str]()
        line_of: dict[str, str] = {}
        for step in steps:
            # Model calls and checks get no line: their tokens count towards their branch's.
            own = step["parent"] is None or step["kind"] in _OWN_LINE
            line_of[step["id"]] = step["id"] if own else line_of[step["parent"]]
            if own:
                self._children[line_of.get(step["parent"])].append(step)
            if step["spend"] and not (running and step["state"] == "started"):
                self._tokens[line_of[step["id"]]] += total_tokens(step["spend"])

    def lines(self, parent: str | None = None, indent: str = "") -> Iterator[Text]:
        steps = self._children[parent]
        for step in steps:
            elbow, child_indent = ("└─ ", "   ") if step is steps[-1] else ("├─ ", "│  ")
            yield Text.assemble((indent + elbow, "dim"), self._line(step))
            for text in _output_of(step):
                yield Text(f"{indent}{child_indent}  {sanitize(text)}", "dim")
            yield from self.lines(step["id"], indent + child_indent)

    def _line(self, step: Json) -> Text:
        status = "failed" if step["state"] == "failed" else step["outcome"]
        icon, colour = _ICONS.get(status, ("•", "dim"))
        summary = one_line(step["summary"]) or self._unfinished.get(step["state"], "")
        if step["kind"] == "tool" and (subject := _subject_of(step)):
            summary = subject
        if step.get("error"):
            summary += f": {step['error']}"
        remarks = [
            "" if step["score"] is None else f"score {step['score']:.2f}",
            step["fate"],
            self._tokens[step["id"]] and f"{self._tokens[step['id']]:,} tokens",
            step.get("why"),
        ]
        aside = sanitize_line(", ".join(str(remark) for remark in remarks if remark))
        chosen = step["won"] and not any(each["won"] for each in self._children[step["id"]])
        return Text.assemble(
            (f"{icon} ", colour),
            (sanitize_line(step["label"] or step["kind"]), "bold blue" if step["won"] else "bold"),
            summary and f": {sanitize_line(summary)}",
            (aside and f" ({aside})", "dim"),
            (" ← chosen" if chosen else "", "bold blue"),
        )


def _subject_of(step: Json) -> str:
    """A shell's command, or the file that was edited."""
    name = {"shell": "command", "edit_file": "path"}.get(step["label"])
    return one_line(str((step.get("arguments") or {}).get(name, "")), 200)


def _output_of(step: Json) -> list[str]:
    """The ends of a command's output. --json and --html have all of it."""
    if step["kind"] != "tool" or not _subject_of(step):
        return []
    lines, half = [line[:200] for line in step["reply"].splitlines()], _OUTPUT_LINES // 2
    if len(lines) <= _OUTPUT_LINES + 1:
        return lines
    return [*lines[:half], f"… {len(lines) - 2 * half} more lines …", *lines[-half:]]
