"""What a strategy is asked to do."""

from typing import Self

from mullwork.core.prompts import Prompt
from mullwork.core.types import Record
from mullwork.core.types.messages import Message, assistant, system, user

_TASK = Prompt(__file__, "task.j2")
_VARY = Prompt(__file__, "vary.j2")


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

    def conversation(self) -> list[Message]:
        """The task as turns, stable text first so that providers' prompt caches hit."""
        opening = [system(self.system)] if self.system else []
        return [*opening, *self.messages, user(_TASK.render(task=self)), *self.follow_ups]

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    def about(self, question: str) -> Self:
        """Another question on the same files and earlier turns, without the check."""
        return self.but(text=question, requirements="", follow_ups=())

    @property
    def stated(self) -> str:
        """The task with any feedback that followed it, for quoting in another prompt."""
        labels = {"assistant": "An earlier answer:\n"}
        later = (labels.get(turn.role, "") + turn.content for turn in self.follow_ups)
        return "\n\n".join([self.text, *later])

    def followed_by(self, answer: str, feedback: str) -> Self:
        """The same task, after an answer and the feedback on it."""
        return self.but(follow_ups=(*self.follow_ups, assistant(answer), user(feedback)))

    def adding(self, text: str) -> Self:
        """The same task with `text` at the end of its last turn."""
        if not self.follow_ups:
            return self.but(text=f"{self.text}\n\n{text}")
        *earlier, last = self.follow_ups
        return self.but(follow_ups=(*earlier, user(f"{last.content}\n\n{text}")))

    def varied(self, sample: int) -> Self:
        """The task for sample 0, 1, 2…, worded so that samples differ even at temperature 0."""
        return self.adding(_VARY.render(sample=sample)) if sample else self
