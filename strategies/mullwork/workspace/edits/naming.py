"""Working out which file a block is meant for."""

import re
from collections.abc import Sequence

from mullwork.workspace.edits.blocks import Block
from mullwork.workspace.edits.problem import EditProblem

_LABEL = re.compile(
    r"""(?:\d+\.|[\s#*>`"'=-]|//|/\*|<!--|<file\ (?:path|name)=)*+
        (?:(?:new\ |updated?\ |modified\ )?(?:file(?:\ ?name|\ ?path)?|path)[\s*]*+:[\s*`"']*+)?
        (?P<path>.+?)
        (?:[\s*`"':=>-]|\*/|\((?:new|updated|modified|fixed|unchanged)[\w ]{0,20}\))*""",
    re.X | re.I,
)
_PATH_LIKE = re.compile(r"[\w./\\@\[\]-]*[\w\]]\.[A-Za-z]\w{0,9}")
_MAX_LABEL = 300


class Names:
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
