"""Reading the `files`, `edit` and `each` of a call into its job."""

from collections.abc import Sequence

import anyio.to_thread

from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Item, Job
from mullwork.core.types.task import File
from mullwork.workspace import Workspace


async def with_files(
    job: Job, workspace: Workspace, files: Sequence[str], edit: Sequence[str], each: str | None
) -> Job:
    return await anyio.to_thread.run_sync(_read, job, workspace, files, edit, each)


def _read(
    job: Job, workspace: Workspace, files: Sequence[str], edit: Sequence[str], each: str | None
) -> Job:
    selection = workspace.select(files, edit)
    matches = workspace.each(each) if each else []
    if matches and not any(isinstance(match, File) for match in matches):
        reasons = " ".join(getattr(match, "reason", "") for match in matches[:3])
        raise Refused(f"No match of `each` can be read. {reasons}")
    editable = {file.path: file for file in selection.files if file.editable}
    items = [
        Item(path=match.path, file=editable.get(match.path, match))
        if isinstance(match, File)
        else Item(path=match.path, error=match.reason)
        for match in matches
    ]
    # A file that has its own turn is edited in that turn alone.
    own_turn = editable.keys() & {item.path for item in items}
    shared = tuple(file for file in selection.files if file.path not in own_turn)
    return job.model_copy(
        update={
            "task": job.task.but(files=shared),
            "each": tuple(items),
            "notes": (*job.notes, *selection.notes),
        }
    )
