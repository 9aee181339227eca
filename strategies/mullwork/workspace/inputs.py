"""Reading the files and rows that a call names into its job."""

from collections.abc import Sequence
from typing import NamedTuple

import anyio.to_thread

from mullwork.core.text import as_cell
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Item, Job
from mullwork.core.types.task import File
from mullwork.workspace.exclusions import holds_private_key
from mullwork.workspace.loading import Reading
from mullwork.workspace.reading import Selection, Workspace
from mullwork.workspace.tables import listed


class Inputs(NamedTuple):
    """The arguments that name something in the workspace."""

    files: Sequence[str] = ()
    edit: Sequence[str] = ()
    each: str | None = None
    rows: str | None = None


async def with_inputs(job: Job, workspace: Workspace, inputs: Inputs) -> Job:
    return await anyio.to_thread.run_sync(_read, job, workspace, inputs)


def _read(job: Job, workspace: Workspace, inputs: Inputs) -> Job:
    reading = Reading.AS_CODE if inputs.edit or job.task.scope else Reading.AS_SEEN
    selection = workspace.select(inputs.files, inputs.edit, reading)
    editable = {file.path: file for file in selection.files if file.editable}
    items = _files(workspace, inputs.each, reading, editable) if inputs.each else []
    # A file that has its own turn is edited in that turn alone.
    own_turn = editable.keys() & {item.path for item in items}
    shared = tuple(file for file in selection.files if file.path not in own_turn)
    every_file = (*shared, *(item.file for item in items if item.file))
    notes = [*job.notes, *Selection(every_file, selection.skipped).notes]
    if inputs.rows:
        items, about_rows = _rows(workspace, inputs.rows)
        notes += about_rows
    return job.model_copy(
        update={"task": job.task.but(files=shared), "each": tuple(items), "notes": tuple(notes)}
    )


def _files(
    workspace: Workspace, pattern: str, reading: Reading, editable: dict[str, File]
) -> list[Item]:
    matches = workspace.each(pattern, reading)
    if not any(isinstance(match, File) for match in matches):
        reasons = " ".join(getattr(match, "reason", "") for match in matches[:3])
        raise Refused(f"No match of `each` can be read. {reasons}")
    return [
        Item(path=match.path, file=editable.get(match.path, match))
        if isinstance(match, File)
        else Item(path=match.path, error=match.reason)
        for match in matches
    ]


def _rows(workspace: Workspace, name: str) -> tuple[list[Item], list[str]]:
    """Rows are counted from the first under the header, as in the table that is saved."""
    table = workspace.table(name)
    items = [Item(path=f"row {at}", row=row.cells) for at, row in enumerate(table.rows, 1)]
    for row in table.rows:
        if holds_private_key(as_cell(row.cells)):
            table.errors[row.location] = "It holds a private key, so it is never read."
    if table.errors:
        raise Refused(f"{name} has bad rows, and nothing was run.\n{listed(table.errors)}")
    if not items:
        raise Refused(f"{name} has no rows. It needs a header, and a row for each item.")
    return items, table.notes
