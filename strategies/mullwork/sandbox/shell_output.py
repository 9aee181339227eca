"""What the model is shown of a shell command. It is paid for again in every later request."""

import re

from mullwork.sandbox.process import CommandResult
from mullwork.workspace.exclusions import holds_private_key

MAX_OUTPUT_CHARS = 8_000
_MAX_WARNINGS = 2
_WARNING = re.compile(r"(^warning: .*\n *--> .*\n(?:.+\n)*\n)", re.M)
"""rustc repeats every old warning, a paragraph each, whenever it is run."""


def shown(ended: CommandResult) -> str:
    output = ended.output.strip("\n")
    if holds_private_key(output):
        output = "The output holds a private key, so it is not shown."
    if len(output) > MAX_OUTPUT_CHARS // 2:
        output = _with_few_warnings(output)
    if len(output) > MAX_OUTPUT_CHARS:
        output = _head_and_tail(output)
    if not output:
        return f"[No output. It {ended.ending}.]"
    return output if ended.succeeded else f"{output}\n[It {ended.ending}.]"


def _with_few_warnings(output: str) -> str:
    parts, first_cut = _WARNING.split(output), 2 * _MAX_WARNINGS + 1
    if cut := len(parts[first_cut::2]):
        parts[first_cut::2] = [f"[{cut:,} more warnings are cut.]\n", *[""] * (cut - 1)]
    return "".join(parts)


def _head_and_tail(output: str) -> str:
    half = MAX_OUTPUT_CHARS // 2
    head = output[:half].rpartition("\n")[0] or output[:half]
    tail = output[-half:].partition("\n")[2] or output[-half:]
    first, last = head.count("\n") + 2, output.count("\n") - tail.count("\n")
    what = f"Lines {first} to {last} are cut" if first < last else "Some is cut"
    return f"{head}\n[… {what}. Ask for less, as with grep or sed -n. …]\n{tail}"
