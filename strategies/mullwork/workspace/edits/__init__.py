"""What the engine needs of edits: the instructions, the candidate and the patch to save."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from mullwork.core.prompts import Prompt, fenced
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.core.types.errors import Refused
from mullwork.core.types.snapshot import Changes
from mullwork.core.types.task import File
from mullwork.workspace.decoding import codec, with_newlines
from mullwork.workspace.edits.blocks import EditProblem
from mullwork.workspace.edits.diff import byte_patch, changes_of, file_bytes, read_patch, text_patch
from mullwork.workspace.edits.reply import ParsedReply, read_reply
from mullwork.workspace.edits.suspect_lines import find_marker, find_placeholder
from mullwork.workspace.edits.syntax import is_prose

__all__ = [
    "changes_in",
    "edit_requirements",
    "edits_in",
    "file_bytes",
    "is_git_patch",
    "patch_bytes",
    "patch_in",
    "prepare_edits",
]

_REQUIREMENTS = Prompt(__file__, "requirements.j2")
_SENTENCE_END = re.compile(r"\.?\n|(?<!\.)\.(?: (?=[A-Z])|\Z)")
_SMALL_FILE = 4_000
"""Up to this many characters, writing a file out is cheap and is what models get right."""
_LITERAL = "APPLY AS WRITTEN"
"""As a reply's last line, it says that what looks like a placeholder or a marker is content."""


def edit_requirements(files: Sequence[File]) -> str:
    """How the model should write its edits. Empty if no file is editable."""
    editable = [file for file in files if file.editable]
    small = all(len(file.text) <= _SMALL_FILE for file in editable)
    fences = any("```" in file.text or is_prose(file.path) for file in editable)
    return _REQUIREMENTS.render(files=editable, small=small, fences=fences) if editable else ""


def prepare_edits(reply: str, files: Sequence[File]) -> Candidate:
    """The reply as a diff, or as it is with a failure that says what to send instead."""
    body, literal = _without_literal(reply)
    exact = read_patch(body, files)
    try:
        reading = ParsedReply(exact, explicit=True) if exact else read_reply(_plain(body), files)
        edits = _edits(reading.texts, files)
        doubt = _suspect_line_message(edits, files, reading.explicit)
        if doubt and not literal:
            raise EditProblem(doubt)
    except EditProblem as problem:
        failure = CheckResult(
            outcome="failed",
            score=0,
            summary=f"no usable edit: {_SENTENCE_END.split(str(problem))[0][:120]}",
            feedback=str(problem),
            error_type="edit",
        )
        # Left bare, a refused diff that is exact would pass for an answer, and be saved as a patch.
        return Candidate(fenced(reply, "diff") if exact else reply, failure=failure)
    # The answer is read again later, so it carries the confirmation. git ignores that line.
    confirmed = literal and _suspect_line_message(edits, files, explicit=True)
    return Candidate(text_patch(edits, files) + (f"{_LITERAL}\n" if confirmed else ""), edits)


def changes_in(candidate: Candidate, files: Sequence[File]) -> Changes:
    """Those of a working copy, or of a reply that edits `files`."""
    return candidate.changes or changes_of(candidate.edits, files)


def patch_bytes(answer: str, files: Sequence[File]) -> bytes:
    """The patch file for an answer. Raises Refused if the answer is not an edit of `files`."""
    # A stored diff is not judged again: it may have been accepted under other rules.
    if edits := read_patch(_without_literal(answer)[0], files):
        return byte_patch(edits, files)
    candidate = prepare_edits(answer, files)
    if candidate.failure:
        raise Refused(f"The answer is not a patch. {candidate.failure.feedback}")
    return byte_patch(candidate.edits, files)


def edits_in(answer: str, files: Sequence[File]) -> Mapping[str, str]:
    """The new text of each file, for an answer that `patch_in` takes."""
    return read_patch(_without_literal(answer)[0], files) or prepare_edits(answer, files).edits


def is_git_patch(answer: str) -> bool:
    """A working copy's diff is. It is exact as it stands."""
    return answer.startswith("diff --git ")


def patch_in(answer: str, files: Sequence[File]) -> bytes | None:
    """The bytes that `git apply` needs, if the answer is a diff of these files."""
    with suppress(Refused):
        return patch_bytes(answer, files) if answer.startswith("--- ") else None
    return None


def _without_literal(reply: str) -> tuple[str, bool]:
    body, newline, last = reply.rstrip().rpartition("\n")
    literal = last[:1] != " " and last.strip("*`.") == _LITERAL
    return (body + newline if literal else reply), literal


def _edits(texts: dict[str, str], files: Sequence[File]) -> dict[str, str]:
    editable = {file.path: file for file in files if file.editable}
    if not texts:
        raise EditProblem(f"The reply holds no edit. {edit_requirements(files)}")
    for path in (path for path in texts if editable[path].newline == "\r"):
        texts[path] = texts[path].replace("\r", "\n")
    edits = {path: text for path, text in texts.items() if text != editable[path].text}
    if not edits:
        raise EditProblem("The reply changes nothing: it is the same as the file. Make the change.")
    for path, text in edits.items():
        _refuse_unstorable(editable[path], text)
    return edits


def _suspect_line_message(
    edits: dict[str, str], files: Sequence[File], explicit: bool
) -> str | None:
    """What to tell the model if a new line may not be meant as content."""
    for file in (file for file in files if file.path in edits):
        if line := find_marker(file, edits[file.path]):
            return (
                f"The edit marker {line[:200]!r} would be written into {file.path}. Send the "
                "complete file with no markers, or complete SEARCH/REPLACE blocks. Only if the "
                f"file itself should hold that line, end your reply with the line {_LITERAL}."
            )
        if line := find_placeholder(
            file, edits[file.path], deliberate=explicit and len(edits) == 1
        ):
            return (
                f"The line {line!r} seems to stand for text that is left out of {file.path}. "
                "Write out every line that should stay. Only if you mean to delete the old lines "
                f"and leave that one in their place, end your reply with the line {_LITERAL}."
            )
    return None


def _plain(reply: str) -> str:
    """Drop what the patch puts back by itself: carriage returns and a line's byte order mark."""
    text = with_newlines(reply).removeprefix("\ufeff")
    for start in ("\n", "\n ", "\n+", "\n-"):
        text = text.replace(f"{start}\ufeff", start)
    return text


def _refuse_unstorable(file: File, text: str) -> None:
    try:
        file_bytes(file, text)
    except UnicodeEncodeError as error:
        raise EditProblem(
            f"{file.path} is saved as {codec(file.encoding)}, which has no "
            f"{error.object[error.start]!a}. Use an escape or another character."
        ) from None
