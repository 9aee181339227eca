"""Making a task's files fit the model's window, by retrieving from those that are only read."""

from mullwork.core.types.model import estimate_tokens
from mullwork.core.types.task import File, Task
from mullwork.workspace.retrieval import PASSAGE_LENGTH, retrieve

_MOST_PASSAGES = 24


def file_tokens(task: Task) -> int:
    return sum(estimate_tokens(file.text) for file in task.files if not file.editable)


async def with_passages(task: Task, tokens: int) -> Task:
    """The task with about `tokens` of passages in place of the files that it may not edit."""
    most = max(1, min(_MOST_PASSAGES, tokens * 3 // PASSAGE_LENGTH))
    passages = await retrieve([f for f in task.files if not f.editable], task.text, most)
    excerpts = (File(path=passage.place, text=passage.text) for passage in passages)
    return task.but(files=(*excerpts, *(file for file in task.files if file.editable)))
