"""An answer that is a diff, as a file that `git apply` takes."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mullwork.core.result import Result
from mullwork.core.runner.batch import task_for
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace import Workspace
from mullwork.workspace.edits import patch_in
from mullwork_server.store import rows
from mullwork_server.store.database import Transaction
from mullwork_server.store.private import write_private
from mullwork_server.store.rows import StoredCall

_MAX_NAMED_FILES = 5


def with_patches(result: Result, call: StoredCall, folder: Path) -> Result:
    """Save the patches on this machine, and say if the files have changed since. It blocks."""
    job, saver = call.job, _PatchSaver(folder / result.run_id)
    changes: dict[str, Any] = {}
    if not job.each:
        changes["data"] = result.data | saver.save(result.answer, job.task.files)
    elif "items" in result.data:
        files = {item.path: task_for(job.task, item).files for item in job.each}
        rows = [row | saver.save(row["answer"], files[row["file"]]) for row in result.data["items"]]
        changes["data"] = result.data | {"items": rows}
        changes["answer"] = "\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    notes = [*saver.problems, *_staleness(call.workspace, list(saver.based_on.values()))]
    return result.model_copy(update=changes | {"notes": [*result.notes, *notes]})


def delete_expired(tx: Transaction, folder: Path) -> None:
    """Delete the patches of runs that are no longer stored."""
    saved = list(folder.iterdir()) if folder.is_dir() else []
    stored = rows.runs_with_edits(tx) if saved else set()
    for path in saved:
        if path.name not in stored:
            shutil.rmtree(path, ignore_errors=True)


class _PatchSaver:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.based_on: dict[str, File] = {}
        self.problems: set[str] = set()

    def save(self, answer: str, files: Sequence[File]) -> dict[str, str]:
        if (patch := patch_in(answer, files)) is None:
            return {}
        self.based_on |= {file.path: file for file in files}
        # Named by its content, so that a path given out earlier still holds what it did then.
        path = self._folder / f"{hashlib.sha256(patch).hexdigest()[:12]}.patch"
        try:
            if not path.exists():
                write_private(path, patch)
        except OSError as error:
            self.problems.add(f"The patch could not be saved in {self._folder} ({error.strerror}).")
            return {}
        return {"patch_path": str(path)}


def _staleness(workspace: str | None, files: Sequence[File]) -> list[str]:
    if not (workspace and files):
        return []
    try:
        changed = Workspace(Path(workspace)).changed(files)
    except Refused:
        return [f"The workspace {workspace} is not here, so its files may have changed unseen."]
    if not changed:
        return []
    more = f" and {len(changed) - _MAX_NAMED_FILES} more" if len(changed) > _MAX_NAMED_FILES else ""
    return [
        f"Changed since the run read them: {', '.join(changed[:_MAX_NAMED_FILES])}{more}. "
        "The patch and its verdict are for the files as they were, so it may not apply."
    ]
