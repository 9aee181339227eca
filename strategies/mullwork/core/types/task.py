"""What a strategy is asked to do."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from pydantic import Field

from mullwork.core.prompts import Prompt
from mullwork.core.text import clip
from mullwork.core.types import Record
from mullwork.core.types.messages import Image, Message, ToolCall, assistant, system, user
from mullwork.core.types.snapshot import Checkpoint, Snapshot

FILE_PLACEHOLDER = "{file}"
LINKS = "links"
"""The label of a last section, which lists where a page's links lead."""
_TASK = Prompt(__file__, "task.j2")
_VARY = Prompt(__file__, "vary.j2")


def _is_empty(value: object) -> bool:
    return not value


class Section(Record):
    """A page, slide, sheet or attachment."""

    label: str
    line: int
    """The line of the text that announces it, counted from 1. The document has no such line."""


class File(Record):
    """A workspace file as it was when the run began."""

    path: str
    """Relative to the workspace, with forward slashes."""
    text: str
    """Decoded, with every line ending as a newline."""
    editable: bool = False
    by_glob: bool = False
    """Whether it is editable only through a folder or a glob, which leaves tests protected."""
    encoding: str = "utf-8"
    """It ends in "-sig" if the file has a byte order mark."""
    newline: str = "\n"
    """If the endings are mixed, each line's, with spaces between."""
    digest: str = ""
    """The SHA-256 of its bytes; empty for a file that does not exist yet."""
    kind: str = Field("", exclude_if=_is_empty)
    """Such as "pdf" or "row", if the text is what a person sees and not the file's own bytes."""
    sections: tuple[Section, ...] = Field((), exclude_if=_is_empty)
    images: tuple[Image, ...] = Field((), exclude_if=_is_empty)
    unread: tuple[str, ...] = Field((), exclude_if=_is_empty)
    """What it holds that is in neither its text nor its images, such as an attachment."""
    cells: tuple[str, ...] = Field((), exclude_if=_is_empty)

    @property
    def subject(self) -> str:
        """What it says. For a row, that is without the names of its columns."""
        return "\n".join(self.cells) if self.kind == "row" else self.own_text

    def section_at(self, line: int) -> str:
        """The label of the section that this line is in, if any."""
        at = bisect_right(self.sections, line, key=lambda section: section.line)
        return self.sections[at - 1].label if at else ""

    @property
    def own_text(self) -> str:
        return self.own_lines() if self.sections else self.text

    def own_lines(self, first: int = 1, last: int | None = None) -> str:
        """What a person sees of these lines: no labels of sections, and no list of links."""
        added = {section.line for section in self.sections}
        lines = enumerate(self.text.split("\n")[first - 1 : last], first)
        kept = (line for at, line in lines if at not in added and self.section_at(at) != LINKS)
        return "\n".join(kept)

    @property
    def links(self) -> list[str]:
        if not self.sections or self.sections[-1].label != LINKS:
            return []
        return [
            line.rpartition(": ")[2] for line in self.text.split("\n")[self.sections[-1].line :]
        ]


class Scope(Record):
    """Says that the model works in a copy of the workspace, and what it may change there."""

    patterns: tuple[str, ...] = ()
    """The files, folders and globs of `edit`. With none, it is the whole workspace."""
    named: tuple[str, ...] = ()
    """Those that are one file. Tests in any other file are protected."""
    commands: tuple[str, ...] = ()
    """The commands that the model is told of. The shell has the environment of the first."""
    args: tuple[str, ...] = ()
    """For the first command."""


class Share(Record):
    """The files of `each` that a task is about, for which `{file}` stands in a command's args."""

    files: tuple[str, ...]
    is_whole: bool = False
    """Whether no file is left to another task."""

    def expand(self, args: Sequence[str]) -> list[str]:
        return [
            arg.replace(FILE_PLACEHOLDER, path)
            for arg in args
            for path in (self.files if FILE_PLACEHOLDER in arg else ("",))
        ]


class ToolUse(NamedTuple):
    """A tool call that has been made, and what it returned."""

    call: ToolCall
    text: str


class Task(Record):
    """The caller's text, with the files and turns around it."""

    text: str
    system: str | None = None
    messages: tuple[Message, ...] = ()
    """Turns that came before the task."""
    files: tuple[File, ...] = ()
    requirements: str = ""
    """What the model is told of the check. The context fills it in."""
    follow_ups: tuple[Message, ...] = ()
    """Turns that come after the task, such as a failed answer and its feedback."""
    scope: Scope | None = None
    share: Share | None = Field(None, exclude=True)
    item: File | None = Field(None, exclude_if=_is_empty)
    """In a batch, the file or row that it is about. It is among `files` too, unless it is large."""
    briefing: str = Field("", exclude=True)
    """What the model is told of its working copy. The context fills it in."""
    tool_results: tuple[ToolUse, ...] = Field((), exclude=True)
    """What earlier attempts' tool calls returned, which the model is shown."""
    start: Snapshot | None = Field(None, exclude=True)
    """The files that an attempt at it begins with, if not those of its parent."""

    @property
    def is_editing(self) -> bool:
        return self.scope is not None or any(file.editable for file in self.files)

    @property
    def subject(self) -> str:
        """What sets it apart: its text, or in a batch, where all share that, its file or row."""
        return self.text if self.item is None else self.item.subject

    @property
    def images(self) -> tuple[Image, ...]:
        return tuple(image for file in self.files for image in file.images)

    def conversation(self) -> list[Message]:
        """The task as turns, stable text first so that providers' prompt caches hit."""
        opening = [system(self.system)] if self.system else []
        asked = user(_TASK.render(task=self), self.images)
        return [*opening, *self.messages, asked, *self.follow_ups]

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def knowing(self, results: Iterable[ToolUse], *, briefly: bool = False) -> Self:
        """The task with these results of tool calls too. Equal ones are shown once.

        `briefly` adds only the last ten, each cut to 1,000 characters.
        """
        if briefly:
            last = [each for each in results if each not in self.tool_results][-10:]
            results = (each._replace(text=clip(each.text, 1_000)) for each in last)
        distinct = {
            (each.call.name, repr(each.call.arguments), each.text): each
            for each in (*self.tool_results, *results)
        }
        return self.but(tool_results=tuple(distinct.values()))

    def about(self, question: str) -> Self:
        """Another question on the same files and earlier turns, without the check."""
        return self.but(text=question, requirements="", follow_ups=(), start=None)

    @property
    def stated(self) -> str:
        """The task with any feedback that followed it, for quoting in another prompt."""
        labels = {"assistant": "An earlier answer:\n"}
        said = (turn for turn in self.follow_ups if turn.role != "tool" and not turn.tool_calls)
        later = (labels.get(turn.role, "") + turn.content for turn in said)
        return "\n\n".join([self.text, *later])

    def followed_by(self, answer: str, feedback: str) -> Self:
        """The same task, after an answer and the feedback on it."""
        return self.but(follow_ups=(*self.follow_ups, assistant(answer), user(feedback)))

    def resumed(self, point: Checkpoint, message: str = "") -> Self:
        """The task as an attempt had it at this point, with its files and conversation."""
        turns = (*point.turns, user(message)) if message else point.turns
        return self.but(text=point.task_text, follow_ups=turns, start=point.snapshot)

    def adding(self, text: str) -> Self:
        """The same task with `text` at the end of its last turn."""
        if not self.follow_ups:
            return self.but(text=f"{self.text}\n\n{text}")
        *earlier, last = self.follow_ups
        content = f"{last.content}\n\n{text}"
        last = (
            last.model_copy(update={"content": content}) if last.role == "tool" else user(content)
        )
        return self.but(follow_ups=(*earlier, last))

    def varied(self, sample: int) -> Self:
        """The task for sample 0, 1, 2…, worded so that samples differ even at temperature 0."""
        return self.adding(_VARY.render(sample=sample)) if sample else self
