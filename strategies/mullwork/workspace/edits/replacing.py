"""`edit_file`'s edit: one exact replacement, in the file's own encoding and line endings."""

from difflib import get_close_matches

from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace.decoding import codec, decode, with_newlines
from mullwork.workspace.edits.diff import file_bytes
from mullwork.workspace.exclusions import holds_private_key

_MAX_SHOWN_LINES = 20
_MAX_COMPARED_LINES = 20_000


def replace_once(path: str, data: bytes | None, old: str, new: str) -> tuple[bytes, str]:
    """The new bytes, and what to tell the model. Raises Refused with what to send instead."""
    if not old and not data:
        return new.encode(), f"Created {path}."
    if data is None:
        raise Refused(f"{path} does not exist. Give its path from the repository's root.")
    if not old:
        raise Refused(f"{path} exists. Give the text to replace as `old`, or remove it first.")
    text, encoding, newline = decode(data, path)
    file = File(path=path, text=text, encoding=encoding, newline=newline)
    old, new = with_newlines(old), with_newlines(new)
    if (first := text.find(old)) < 0:
        raise Refused(f"`old` is not in {path}. It must match exactly.{_nearest(text, old)}")
    if (second := text.find(old, first + 1)) >= 0:
        count = max(2, text.count(old))
        lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (first, second))
        raise Refused(f"`old` is in {path} {count} times, first at lines {lines}. Give more of it.")
    try:
        if file_bytes(file, text) != data:
            raise Refused(f"{path} would not be saved as it is. Use the shell to change it.")
        changed = file_bytes(file, text.replace(old, new, 1))
    except UnicodeEncodeError as error:
        missing = error.object[error.start]
        raise Refused(f"{path} is saved as {codec(encoding)}, which has no {missing!a}.") from None
    line = text.count("\n", 0, first) + 1
    return changed, f"Edited {path} at line {line}."


def _nearest(text: str, old: str) -> str:
    """The lines that were most likely meant, so that no call is needed to see them."""
    lines, wanted = text.split("\n")[:_MAX_COMPARED_LINES], old.strip("\n").split("\n")
    bare = [line.strip()[:200] for line in lines]
    longest = max(wanted, key=lambda line: len(line.strip()))
    close = get_close_matches(longest.strip()[:200], bare, 1, 0.7)
    if not close or holds_private_key(text):
        return ""
    start = max(0, bare.index(close[0]) - wanted.index(longest))
    shown = (line[:300] for line in lines[start : start + min(len(wanted), _MAX_SHOWN_LINES)])
    return f" The nearest text, from line {start + 1}:\n" + "\n".join(shown)
