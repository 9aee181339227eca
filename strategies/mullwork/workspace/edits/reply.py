"""Applying the blocks of a reply, in whatever form each is, to the files' text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from mullwork.core.task import File
from mullwork.workspace.edits.blocks import SEARCH, Block, split_blocks, starts_diff
from mullwork.workspace.edits.hunks import Hunk, diff_hunks, replace_hunks
from mullwork.workspace.edits.naming import Names
from mullwork.workspace.edits.omissions import completed, definitions
from mullwork.workspace.edits.placing import apply_hunk
from mullwork.workspace.edits.problem import EditProblem

MAX_BLOCKS = 500
_ASIDES = {"bash", "sh", "shell", "console", "output", "text", "txt", "plaintext", "powershell"}
_PROSE = {".md", ".mdx", ".markdown", ".rst", ".txt"}


def edited_texts(reply: str, files: Sequence[File]) -> dict[str, str]:
    """The new text of each editable file that the reply speaks of. Raises EditProblem."""
    draft = _Draft(files)
    blocks = split_blocks(reply) or draft.bare_code(reply)
    _limit(len(blocks))
    for block in blocks:
        draft.take(block)
    return draft.finish()


def _limit(count: int) -> None:
    if count > MAX_BLOCKS:
        raise EditProblem(f"That is over {MAX_BLOCKS} separate changes. Send whole files instead.")


class _Draft:
    def __init__(self, files: Sequence[File]) -> None:
        self._files = {file.path: file for file in files}
        self._editable = [file for file in files if file.editable]
        self._names = Names(list(self._files))
        self._hunks: list[Hunk] = []
        self._labelled: dict[str, list[str]] = defaultdict(list)
        self._unlabelled: list[tuple[Block, str]] = []

    def bare_code(self, reply: str) -> list[Block]:
        """A reply with no fence is a file only if it begins and ends as code, not as prose."""
        lines = reply.strip("\n").split("\n")
        label = self._names.label(lines[0])
        body = lines[1:] if label else lines
        first = next(filter(str.strip, body), "")
        known = any(first in file.text.split("\n") for file in self._editable)
        code = definitions(first) or re.match(r"import \w|from [\w.]+ import ", first)
        return [Block([], lines)] if first and (known or code) else []

    def take(self, block: Block) -> None:
        lines, path = block.lines, self._names.of(block)
        if any(SEARCH.fullmatch(line) for line in lines):
            self._add(replace_hunks(lines, self._names, path), block)
        elif self._is_diff(block, path):
            self._add(diff_hunks(lines, self._names, path), block)
        elif not block.closed:
            raise EditProblem("The code block is cut off: it has no closing fence. Send all of it.")
        else:
            self._add_whole(block, path)

    def finish(self) -> dict[str, str]:
        wholes = self._labelled
        if not self._hunks:
            wholes = self._attributed() | wholes
        texts = {path: self._whole(path, versions) for path, versions in wholes.items()}
        patched = self._patched()
        for path in texts.keys() & patched.keys():
            if texts[path].split() not in (patched[path].split(), self._files[path].text.split()):
                raise EditProblem(f"The reply has two different versions of {path}. Send one.")
        return texts | patched

    def _is_diff(self, block: Block, path: str | None) -> bool:
        if path and path.endswith((".diff", ".patch")):
            return False
        filled = [at for at, line in enumerate(block.lines) if line.strip()]
        tagged = block.info.lower().split(" ")[0] in ("diff", "patch", "udiff")
        return tagged or any(starts_diff(block.lines, at) for at in filled[:2])

    def _add(self, hunks: list[Hunk], block: Block) -> None:
        previous = self._hunks[-1].path if self._hunks else None
        mentioned = self._names.mentioned(block)
        hinted = mentioned if mentioned and self._files[mentioned].editable else previous
        for hunk in hunks:
            hunk.path = hunk.path or self._home(hunk, hinted)
        self._hunks += hunks
        _limit(len(self._hunks))

    def _home(self, hunk: Hunk, hinted: str | None) -> str:
        """The file for a hunk that names none."""
        old = "".join("".join(hunk.old).split())
        holders = [file.path for file in self._editable if old in "".join(file.text.split())]
        if hinted in holders or (hinted and not holders):
            return hinted
        if len(self._editable) == 1 or len(holders) == 1:
            return holders[0] if holders else self._editable[0].path
        raise self._which_file()

    def _add_whole(self, block: Block, path: str | None) -> None:
        lines = block.lines
        inner = self._names.label(lines[0]) if lines else None
        commented = bool(inner) and lines[0].lstrip().startswith(("#", "//", "/*", "<!--", "--"))
        if inner in self._files or (commented and not path):
            path = path or inner
            own = self._files[inner].text.split("\n")[0] if inner in self._files else ""
            if inner == path and lines[0] != own:
                lines = lines[2:] if lines[1:2] == [""] else lines[1:]
        text = "".join(f"{line}\n" for line in lines)
        if not path:
            self._unlabelled.append((block, text))
        elif path not in self._files or text.split() != self._files[path].text.split():
            self._labelled[self._allowed(path).path].append(text)
        elif self._files[path].editable:
            self._labelled[path].append(text)

    def _attributed(self) -> dict[str, list[str]]:
        """The blocks with no path that are meant as files, not as examples, echoes or output."""
        found: dict[str, list[str]] = defaultdict(list)
        for block, text in self._unlabelled:
            if any(text.split() == f.text.split() for f in self._files.values() if not f.editable):
                continue
            file = self._owner(block, text)
            if file and PurePosixPath(file.path).suffix in _PROSE and self._is_split(file):
                raise EditProblem(f"Put all of {file.path} in one fence of four backticks.")
            if file:
                found[file.path].append(text)
        if not found and not self._labelled and self._unlabelled and len(self._editable) > 1:
            raise self._which_file()
        return found

    def _is_split(self, file: File) -> bool:
        """Whether a bare fence inside a document may have been taken for the end of it."""
        blocks = len(self._unlabelled) + len(self._labelled.get(file.path, []))
        return blocks > 1 and any(not block.info for block, _ in self._unlabelled)

    def _owner(self, block: Block, text: str) -> File | None:
        likeness = {file.path: _likeness(file, text) for file in self._files.values()}
        closest = self._files[max(likeness, key=likeness.__getitem__)]
        named = self._files.get(self._names.mentioned(block) or "")
        aside = block.info.lower() in _ASIDES
        if named and named.editable and (likeness[named.path] or not (aside or named.text)):
            return named
        if len(self._editable) == 1:
            only = self._editable[0]
            if likeness[closest.path] >= 1 > likeness[only.path]:
                return None
            script = PurePosixPath(only.path).suffix in (".sh", ".txt", ".ps1", "")
            return only if not aside or script or likeness[only.path] else None
        return closest if closest.editable and likeness[closest.path] >= 0.5 else None

    def _whole(self, path: str, versions: list[str]) -> str:
        file = self._files[path]
        distinct = [text for text in dict.fromkeys(versions) if text.strip() != file.text.strip()]
        if not distinct:
            # An empty new file cannot be written as a plain diff, so it gets one blank line.
            return file.text if file.digest or file.text else "\n"
        # What is quoted from the file is the "before" of an explanation.
        distinct = [text for text in distinct if text.strip() not in file.text] or distinct
        alike = [text for text in distinct if _likeness(file, text) >= 0.5] or distinct
        if len(alike) > 1:
            raise EditProblem(f"The reply has {len(alike)} versions of {path}. Send only one.")
        text = completed(file, alike[0])
        return text.removesuffix("\n") if file.text and file.text[-1] != "\n" else text

    def _patched(self) -> dict[str, str]:
        texts: dict[str, str] = {}
        for hunk in self._hunks:
            file = self._allowed(hunk.path or "")
            text = texts.get(file.path, file.text)
            shift = text.count("\n") - file.text.count("\n")
            texts[file.path] = apply_hunk(text, hunk, file.path, shift)
        return texts

    def _allowed(self, path: str) -> File:
        file = self._files.get(path)
        if file is None or not file.editable:
            raise EditProblem(f"{path} may not be changed. Change only: {self._offer()}.")
        return file

    def _which_file(self) -> EditProblem:
        return EditProblem(f"Put the file's path on the line before each block: {self._offer()}.")

    def _offer(self) -> str:
        return ", ".join(file.path for file in self._editable[:20])


def _likeness(file: File, text: str) -> float:
    """1 or more if the text defines what the file does; else the share of its lines it has."""
    old, new = ({line.strip() for line in t.split("\n")} - {""} for t in (file.text, text))
    shared = len(old & new) / (len(old) + 1)
    return shared + bool(definitions(file.text) & definitions(text))
