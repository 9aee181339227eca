"""A working copy as a value: how its files differ from the start."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from mullwork.core.types import Record
from mullwork.core.types.messages import Message


class Content(Record):
    """A file's exact bytes, kept as text so that a stored key can be found and redacted."""

    text: str
    encoding: str = "utf-8"
    kind: Literal["file", "executable", "link"] | None = "file"
    """A link's text is its target. None leaves the file's mode as it is."""

    @classmethod
    def of(cls, data: bytes, kind: Literal["file", "executable", "link"] = "file") -> Self:
        try:
            return cls(text=data.decode(), kind=kind)
        except UnicodeDecodeError:  # Latin-1 maps bytes to characters one for one.
            return cls(text=data.decode("latin-1"), encoding="latin-1", kind=kind)

    @property
    def data(self) -> bytes:
        return self.text.encode(self.encoding)


class FileChange(Record):
    """None stands for a file that is not there."""

    before: Content | None = None
    after: Content | None = None

    @property
    def old_text(self) -> str:
        return self.before.text if self.before else ""

    @property
    def new_text(self) -> str:
        return self.after.text if self.after else ""


Changes = Mapping[str, FileChange]
"""By path in the workspace."""


def digests_of(changes: Changes) -> dict[str, str]:
    """Of the regular files before they were changed, as in `File.digest`."""
    files = {path: c.before for path, c in changes.items() if c.before and c.before.kind != "link"}
    return {path: hashlib.sha256(content.data).hexdigest() for path, content in files.items()}


class Snapshot(Record):
    """The state of a copy after some step, or what one step changed."""

    step: str = ""
    """The step that led to it. Empty at the start."""
    files: dict[str, FileChange] = {}
    """The project's own files."""
    others: dict[str, Content | None] = {}
    """What no diff holds, such as ignored files and /tmp, by path in the scratch folder."""

    @property
    def changes(self) -> Changes:
        return {path: each for path, each in self.files.items() if each.before != each.after}

    def then(self, step: "Snapshot") -> "Snapshot":
        """Only a file's first change says what it was before."""
        files = dict(self.files)
        for path, change in step.files.items():
            files[path] = FileChange(before=files.get(path, change).before, after=change.after)
        return Snapshot(step=step.step, files=files, others=self.others | step.others)


@dataclass(frozen=True)
class Checkpoint:
    """A point in an attempt from which another can go on."""

    task_text: str
    turns: tuple[Message, ...] = field(repr=False)
    """The conversation after the task."""
    snapshot: Snapshot = field(repr=False)

    def __deepcopy__(self, memo: object) -> Self:
        return self
