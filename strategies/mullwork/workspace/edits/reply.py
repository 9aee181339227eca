"""Applying the blocks of a reply, in whatever form each is, to the files' text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mullwork.core.types.task import File
from mullwork.workspace.edits.blocks import (
    HUNK,
    SEARCH,
    V4A_END,
    Block,
    EditProblem,
    PathResolver,
    split_blocks,
    starts_diff,
)
from mullwork.workspace.edits.hunks import Hunk, diff_hunks, refuse_stray_marker, replace_hunks
from mullwork.workspace.edits.indentation import with_file_indentation
from mullwork.workspace.edits.matching import apply_hunks
from mullwork.workspace.edits.partial_files import completed
from mullwork.workspace.edits.syntax import in_strings, is_code
from mullwork.workspace.edits.unlabelled import (
    BlockAssigner,
    definitions,
    is_aside,
    refuse_command,
    refuse_shell,
    refuse_write,
    which_file,
)

MAX_BLOCKS = 500


class ParsedReply(NamedTuple):
    """What a reply would make of the files."""

    texts: dict[str, str]
    """The new text of each editable file that the reply speaks of."""
    explicit: bool
    """Whether the reply spells out every line that it removes, as a diff does."""


def read_reply(reply: str, files: Sequence[File]) -> ParsedReply:
    """Raises EditProblem."""
    editable = [file for file in files if file.editable]
    if not editable:
        raise EditProblem("No file may be changed: `edit` names none.")
    builder = _EditBuilder(files)
    blocks, tail = split_blocks(reply)
    prose = [line for block in blocks for line in block.lead] + tail
    if not blocks and (blocks := builder.bare_code(reply)):
        prose = []
    _limit(len(blocks))
    for line in prose:
        refuse_stray_marker(line)
    refuse_write("\n".join(prose), editable)
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        builder.take(block, following)
    return builder.finish(sole=len(blocks) == 1 and not "".join(prose).strip())


def _limit(count: int) -> None:
    if count > MAX_BLOCKS:
        raise EditProblem(f"That is over {MAX_BLOCKS} separate changes. Send whole files instead.")


class _EditBuilder:
    def __init__(self, files: Sequence[File]) -> None:
        self._files = {file.path: file for file in files}
        self._editable = [file for file in files if file.editable]
        self._names = PathResolver(list(self._files))
        self._hunks: list[Hunk] = []
        self._labelled: dict[str, list[str]] = defaultdict(list)
        self._unlabelled: list[tuple[Block, str]] = []
        self._unsure_ends: dict[str, tuple[str, list[str]]] = {}
        """Each text whose closing fence may open an inner block, that fence, and that block."""

    def bare_code(self, reply: str) -> list[Block]:
        """A reply with no fence is a file only if it begins and ends as code, not as prose."""
        lines = reply.strip("\n").split("\n")
        label = self._names.label(lines[0])
        body = lines[1:] if label else lines
        first = next(filter(str.strip, body), "")
        known = any(first in file.text.split("\n") for file in self._editable)
        code = definitions(first) or re.match(r"import \w|from [\w.]+ import ", first)
        return [Block([], lines)] if first and (known or code) else []

    def take(self, block: Block, following: Block | None) -> None:
        lines, path = block.lines, self._names.of(block)
        # If a bare fence comes next, it may be the end of an inner block, not the start of one.
        unsure = following is not None and self._is_bare(following, block.fence, path)
        form = self._form(block, path)
        if form == "replace":
            self._add(replace_hunks(lines, self._names, path, self._holders), block)
        elif not block.closed and not any(line.startswith(V4A_END) for line in lines):
            raise EditProblem(
                "A block is cut off: it is never closed. Send all of it, in a fence of four "
                "backticks if it holds three."
            )
        elif form == "diff":
            after = [*following.lead, *following.lines] if following and unsure else []
            if any(re.match(r"\+|-[^ -]", line) for line in after):
                raise EditProblem("Put all of the diff in one fence of four backticks.")
            self._add(diff_hunks(lines, self._names, path), block)
        else:
            text = self._add_whole(block, path)
            if following and unsure:
                self._unsure_ends[text] = block.fence, following.lead

    def finish(self, sole: bool) -> ParsedReply:
        """`sole`: the reply is one block and no prose."""
        hunks: dict[str, list[Hunk]] = defaultdict(list)
        for hunk in self._hunks:
            file = self._allowed(hunk.path or "")
            if not hunk.creates:
                hunks[file.path].append(hunk)
            elif "".join(hunk.old).strip():
                raise EditProblem(f"Begin every line of the new {file.path} with +.")
            else:
                self._labelled[file.path].append("".join(f"{line}\n" for line in hunk.new))
        patched = {path: apply_hunks(self._files[path].text, hunks[path], path) for path in hunks}
        assigner = BlockAssigner(self._files, self._names)
        found = assigner.assign(self._unlabelled, self._labelled, patched)
        texts = dict(patched)
        for path in dict.fromkeys([*self._labelled, *found]):
            file = self._files[path]
            claimed = path in self._labelled or (sole and not is_aside(self._unlabelled[0][0]))
            versions = [*self._labelled.get(path, []), *found.get(path, [])]
            texts[path] = self._whole(file, versions, patched.get(path), claimed)
        indented = {path: with_file_indentation(self._files[path], texts[path]) for path in texts}
        return ParsedReply(indented, explicit=texts == patched)

    def _form(self, block: Block, path: str | None) -> str:
        """Whether the block is a "file", a "diff" or "replace" blocks."""
        lines = [line for line in block.lines if line.strip()]
        search = next((at for at, line in enumerate(lines) if SEARCH.fullmatch(line)), None)
        diff = next((at for at in range(len(lines)) if starts_diff(lines, at)), None)
        if search is not None and lines[search][0] == " " and any(map(HUNK.match, lines[:search])):
            search = None
        start = min((at for at in (search, diff) if at is not None), default=None)
        tagged = block.info.lower().split(" ")[0] in ("diff", "patch", "udiff")
        if search is None and path and path.endswith((".diff", ".patch")):
            return "file"
        if not tagged and (start is None or self._begins_file(lines[:start], path)):
            return "file"
        return "diff" if search is None else "replace"

    def _begins_file(self, lines: list[str], path: str | None) -> bool:
        """Whether what comes before a block's first marker is a file's text, which quotes it."""
        lines = [x for x in lines if not self._names.label(x) and not x.startswith("```")]
        if not lines or re.match(r"(apply_?patch|git apply|patch|cd) ", lines[0]):
            return False
        file = self._files.get(path or "") or self._editable[0]
        return len(lines) > 1 or not file.text.strip() or file.text.startswith(f"{lines[0]}\n")

    def _is_bare(self, block: Block, fence: str, before: str | None) -> bool:
        """Whether nothing marks the block as the start of an edit to another file."""
        if not fence or not block.fence.startswith(fence) or block.info:
            return False
        first = "".join(block.lines[:1])
        named = self._names.of(block) or self._names.label(first)
        other = named in self._files and named != before and len(self._files) > 1
        return not other and not SEARCH.fullmatch(first)

    def _holders(self, lines: list[str]) -> list[str]:
        """The editable files that have these lines, whatever their whitespace."""
        wanted = "".join("".join(lines).split())
        return [file.path for file in self._editable if wanted in "".join(file.text.split())]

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
        if len(self._editable) == 1:
            return self._editable[0].path
        holders = self._holders(hunk.old)
        if hinted in holders or (hinted and not holders):
            return hinted
        if len(holders) == 1:
            return holders[0]
        raise which_file(self._editable)

    def _add_whole(self, block: Block, path: str | None) -> str:
        lines = block.lines
        inner = self._names.label(lines[0]) if lines else None
        commented = bool(inner) and lines[0].lstrip().startswith(("#", "//", "/*", "<!--", "--"))
        if inner in self._files or (commented and not path):
            path = path or inner
            own = self._files[inner].text.split("\n")[0] if inner in self._files else ""
            if inner == path and lines[0] != own:
                lines = lines[2:] if lines[1:2] == [""] else lines[1:]
        text = "".join(f"{line}\n" for line in lines)
        if inner == path and is_code(path or "") and (nested := split_blocks(text))[0]:
            [first, *others], tail = nested
            if first.fence and first.closed and not (others or tail or first.lead):
                text = "".join(f"{line}\n" for line in first.lines)
        if not path:
            self._unlabelled.append((block, text))
        elif path not in self._files or text.split() != self._files[path].text.split():
            refuse_shell(self._allowed(path), block)
            self._labelled[path].append(text)
        elif self._files[path].editable:
            self._labelled[path].append(text)
        return text

    def _whole(self, file: File, versions: list[str], patched: str | None, claimed: bool) -> str:
        for text in versions:
            self._refuse_early_end(file, text)
        distinct = [text for text in dict.fromkeys(versions) if text.strip() != file.text.strip()]
        # An explanation quotes the file as it was, or a part of the change.
        if patched is not None:
            if not all(_quotes(text, file.text) or _quotes(text, patched) for text in distinct):
                raise EditProblem(f"The reply has two different versions of {file.path}. Send one.")
            return patched
        if not distinct:
            # An empty new file cannot be written as a plain diff, so it gets one blank line.
            return file.text if file.digest or file.text else "\n"
        text = max([x for x in distinct if not _quotes(x, file.text)] or distinct, key=len)
        others = [x for x in distinct if x != text and not _quotes(x, text)]
        if others := [x for x in others if _quotes(text, file.text) or not _quotes(x, file.text)]:
            raise EditProblem(
                f"The reply has {len(others) + 1} versions or parts of {file.path}. Send one "
                "complete file, and no other code."
            )
        refuse_command(file, text)
        text = completed(file, text, claimed)
        return text.removesuffix("\n") if file.text and file.text[-1] != "\n" else text

    def _refuse_early_end(self, file: File, text: str) -> None:
        fence, between = self._unsure_ends.get(text, ("", []))
        if not fence or (len(fence) > 3 and fence not in file.text):
            return
        # In code, a fence can only stand inside a string or a comment.
        lines = text.removesuffix("\n").split("\n")
        unclosed = text.count('"') % 2 or sum(map(text.count, "([{")) > sum(map(text.count, ")]}"))
        # Prose between two blocks is set off by a blank line, or leads up to the second.
        prose = not between or not between[0].strip() or "".join(between).rstrip("* ")[-1:] in ":："
        if not (is_code(file.path) and prose) or unclosed or in_strings(lines, file.path)[-1]:
            raise EditProblem(
                f"It is not clear where {file.path} ends. Put all of it in one fence of four "
                "backticks (more, if it holds four), and send no other block."
            )

    def _allowed(self, path: str) -> File:
        file = self._files.get(path)
        if file is None or not file.editable:
            offer = ", ".join(file.path for file in self._editable[:20])
            raise EditProblem(f"{path} may not be changed. Change only: {offer}.")
        return file


def _quotes(part: str, text: str) -> bool:
    return " ".join(part.split()) in " ".join(text.split())
