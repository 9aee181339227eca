"""A reply's code blocks, and the paths that label them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from mullwork.parsing.markdown import Fence, parse_fence


class EditProblem(Exception):
    """Its message goes to the model, so it says what to send instead."""


SEARCH = re.compile(r"\s*+((?i:<{3,9} ?(SEARCH|ORIGINAL))\b.*|-{3,9} SEARCH>?\s*)")
DIVIDER = re.compile(r"\s*+={3,9}\s*")
REPLACE = re.compile(r"\s*+(>{3,9} ?(?i:REPLACE|UPDATED)>?|>{7}|\+{3,9} REPLACE>?)\s*")
HUNK = re.compile(r"@@($|[ \t@-])")
V4A_START = ("*** Begin Patch", "*** Update File:", "*** Add File:", "*** Delete File:")
V4A_END = "*** End Patch"
_FILE_TAG = re.compile(r"""<file\s++(?:path|name)=["']([^"']+)["'][^>]*>\s*""")
_LABEL = re.compile(
    r"""(?:\d+\.|[\s#*>`"'=-]|//|/\*|<!--|<file\ (?:path|name)=)*+
        (?:(?:new\ |updated?\ |modified\ )?(?:file(?:\ ?name|\ ?path)?|path)[\s*]*+:[\s*`"']*+)?
        (?P<path>.+?)
        (?:[\s*`"':=>-]|\*/|\((?:new|updated|modified|fixed|unchanged)[\w ]{0,20}\))*""",
    re.X | re.I,
)
_PATH_LIKE = re.compile(r"[\w./\\@\[\]-]*[\w\]]\.[A-Za-z]\w{0,9}")
_MAX_LABEL = 300


@dataclass(frozen=True)
class Block:
    """A fenced block, or an edit that needs no fence."""

    lead: list[str]
    """The lines between the block before and this one."""
    lines: list[str]
    info: str = ""
    """What follows the opening fence: a language, a path or both."""
    closed: bool = True
    fence: str = ""


def split_blocks(reply: str) -> tuple[list[Block], list[str]]:
    """The blocks, and the lines after the last."""
    lines = reply.removesuffix("\n").split("\n")
    blocks: list[Block] = []
    done = at = 0
    while at < len(lines):
        if found := _block_at(lines, done, at):
            blocks.append(found[0])
            done = at = found[1]
        else:
            at += 1
    return blocks, lines[done:]


def starts_diff(lines: list[str], at: int) -> bool:
    is_header = is_old_header(lines, at) or lines[at].startswith(("diff --git ", *V4A_START))
    return is_header or bool(HUNK.match(lines[at]))


def is_old_header(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ ")


def _block_at(lines: list[str], done: int, at: int) -> tuple[Block, int] | None:
    """The block that opens at this line, if one does, and the line after it."""
    if fence := _fence_at(lines, at):
        end = _fence_end(lines, at + 1, fence)
        body = lines[at + 1 : end]
        if all(line.startswith(fence.prefix) for line in body if line.strip()):
            body = [line[len(fence.prefix) :] for line in body]
        closed = end < len(lines)
        return Block(lines[done:at], body, fence.info.strip(), closed, fence.marker), end + 1
    if SEARCH.fullmatch(lines[at]):
        end = _replace_end(lines, at) + 1
    elif lines[at].startswith(V4A_START[0]):
        end = next((i for i in range(at, len(lines)) if lines[i].startswith(V4A_END)), len(lines))
        return Block(lines[done:at], lines[at : end + 1], closed=end < len(lines)), end + 1
    elif starts_diff(lines, at):
        end = _diff_end(lines, at)
    elif (tag := _FILE_TAG.fullmatch(lines[at])) and not _fence_at(lines, at + 1):
        end = next((i for i in range(at, len(lines)) if lines[i] == "</file>"), len(lines))
        return Block(
            [*lines[done:at], tag[1]], lines[at + 1 : end], closed=end < len(lines)
        ), end + 1
    else:
        return None
    return Block(lines[done:at], lines[at:end]), end


def _fence_at(lines: list[str], at: int) -> Fence | None:
    """Only a fence on its own line counts: one after other text may be part of a file."""
    fence = parse_fence(lines[at]) if at < len(lines) else None
    return fence if fence and not fence.prefix.strip(" ") else None


def _fence_end(lines: list[str], at: int, opener: Fence) -> int:
    """Find the closing fence. Models nest fences of one length, so inner pairs are counted."""
    depth, diff = 0, False
    while at < len(lines):
        fence = _fence_at(lines, at)
        diff = diff or bool(HUNK.match(lines[at]))
        if SEARCH.fullmatch(lines[at]) and not diff:
            at = _replace_end(lines, at)
        elif fence and len(fence.prefix) <= len(opener.prefix) and opener.marker in fence.marker:
            depth += 1 if fence.info.strip() else -1
            if depth < 0:
                return at
        at += 1
    return len(lines)


def _replace_end(lines: list[str], at: int) -> int:
    end = next((i for i in range(at, len(lines)) if REPLACE.fullmatch(lines[i])), len(lines))
    return end + any(map(REPLACE.fullmatch, lines[end + 1 : end + 2]))


def _diff_end(lines: list[str], at: int) -> int:
    """Where a diff with no fence gives way to prose."""
    parts = (" ", "\t", "+", "-", "@@", "\\", "diff ", "index ", "new file", "deleted ", "*** ")
    for end in range(at + 1, len(lines)):
        if not lines[end] or lines[end].startswith(parts):
            continue
        # A line in the middle may have lost its leading space; more changes then follow at once.
        ahead = takewhile(bool, lines[end : end + 8])
        if not lines[end - 1] or _fence_at(lines, end) or not any(x[0] in "+-" for x in ahead):
            return end
    return len(lines)


class PathResolver:
    """The paths of a task's files, and the ways in which models spell them."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths

    def resolve(self, spelling: str) -> str:
        """The known path that is meant, or else the spelling itself."""
        name = spelling.replace("\\", "/").removeprefix("./")
        bare = re.sub(r"^[ab]/", "", name)
        for exact in (spelling, name, bare):
            if exact in self._paths:
                return exact
        near = [path for path in self._paths if path.endswith(f"/{bare}")]
        if name.startswith(("/", "path/to/")):
            near = sorted((path for path in self._paths if name.endswith(f"/{path}")), key=len)[-1:]
        if len(near) > 1:
            raise EditProblem(f"{spelling} could be {' or '.join(near[:5])}. Give the whole path.")
        return near[0] if near else bare

    def label(self, line: str) -> str | None:
        """The path, if the line is no more than a path and its decoration."""
        if line.strip() in self._paths:
            return line.strip()
        found = _LABEL.fullmatch(line) if len(line) <= _MAX_LABEL else None
        if not found:
            return None
        path = self.resolve(found["path"])
        return path if path in self._paths or _PATH_LIKE.fullmatch(path) else None

    def of(self, block: Block) -> str | None:
        """The path that stands on the block's fence, or alone on the line above it."""
        words = re.split(r"""[\s:="']+""", block.info[:_MAX_LABEL])
        above = [line for line in block.lead if line.strip()][-1:]
        return next(filter(None, map(self.label, [block.info, *words, *above])), None)

    def mentioned(self, block: Block) -> str | None:
        """The one file that the sentence before the block speaks of."""
        sentence = "".join([line for line in block.lead if line.strip()][-1:])[-_MAX_LABEL:]
        words = {word.rstrip(".") for word in re.findall(r"[\w./\\@\[\]-]+", sentence)}
        found = [p for p in self._paths if p in words or p.rpartition("/")[2] in words]
        found = [path for path in found if path in words] or found
        return found[0] if len(found) == 1 else None
