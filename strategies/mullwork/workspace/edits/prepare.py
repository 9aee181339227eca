"""What the engine needs of edits: the instructions, the candidate and the patch to save."""

from collections.abc import Sequence

from mullwork.core.check import Candidate, CheckResult
from mullwork.core.errors import Refused
from mullwork.core.prompts import Prompt
from mullwork.core.task import File
from mullwork.workspace.decoding import codec, with_newlines
from mullwork.workspace.edits.omissions import refuse_elision
from mullwork.workspace.edits.patch import byte_patch, file_bytes, read_patch, text_patch
from mullwork.workspace.edits.problem import EditProblem
from mullwork.workspace.edits.reply import edited_texts

_REQUIREMENTS = Prompt(__file__, "requirements.j2")
_SMALL_FILE = 4_000
"""Up to this many characters, writing a file out is cheap and is what models get right."""


def edit_requirements(files: Sequence[File]) -> str:
    """How the model should write its edits. Empty if no file is editable."""
    editable = [file for file in files if file.editable]
    small = all(len(file.text) <= _SMALL_FILE for file in editable)
    return _REQUIREMENTS.render(files=editable, small=small) if editable else ""


def prepare_edits(reply: str, files: Sequence[File]) -> Candidate:
    """The reply as a diff, or as it is with a failure that says what to send instead."""
    try:
        edits = _edits(reply, files)
    except EditProblem as problem:
        failure = CheckResult(
            outcome="failed",
            score=0,
            summary=f"no usable edit: {str(problem).splitlines()[0][:120]}",
            feedback=str(problem),
            error_type="edit",
        )
        return Candidate(reply, failure=failure)
    return Candidate(text_patch(edits, files), edits)


def patch_bytes(answer: str, files: Sequence[File]) -> bytes:
    """The patch file for an answer. Raises Refused if the answer is not an edit of `files`."""
    try:
        return byte_patch(_edits(answer, files), files)
    except EditProblem as problem:
        raise Refused(f"The answer is not a patch. {problem}") from None


def _edits(reply: str, files: Sequence[File]) -> dict[str, str]:
    editable = {file.path: file for file in files if file.editable}
    if not editable:
        raise EditProblem("No file may be changed: `edit` names none.")
    texts = read_patch(reply, files) or edited_texts(_plain(reply), files)
    if not texts:
        raise EditProblem(f"The reply holds no edit. {edit_requirements(files)}")
    for path in (path for path in texts if editable[path].newline == "\r"):
        texts[path] = texts[path].replace("\r", "\n")
    edits = {path: text for path, text in texts.items() if text != editable[path].text}
    if not edits:
        raise EditProblem("The reply changes nothing: it is the same as the file. Make the change.")
    for path, text in edits.items():
        refuse_elision(editable[path], text)
        _refuse_unstorable(editable[path], text)
    return edits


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
