"""An answer that is a diff, as a file that `git apply` takes."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mullwork.core.result import Result, as_json_lines
from mullwork.core.runner.batch import task_for
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File, Task
from mullwork.workspace import Workspace, git
from mullwork.workspace.edits import edits_in, is_git_patch, patch_in
from mullwork.workspace.edits.diff import changes_of
from mullwork_server.store.private import write_private
from mullwork_server.store.rows import StoredCall

STALE = "Changed since the run read them"
_MAX_NAMED_FILES = 5
_NOT_AS_TEXT = (
    "An edited file is not UTF-8, so the text of `answer` does not apply as a patch. "
    "Use the file at patch_path."
)


def with_patches(result: Result, call: StoredCall, folder: Path) -> Result:
    """Save the patches on this machine, and say if the files have changed since. It blocks."""
    job, saver = call.job, _PatchSaver(folder / result.run_id)
    changes: dict[str, Any] = {}
    if not job.each:
        changes["data"] = saver.saved(result.data, result.answer, job.task)
    elif "items" in result.data:
        tasks = {item.path: task_for(job.task, item) for item in job.each}
        rows = [row | saver.row(row["answer"], tasks[row["file"]]) for row in result.data["items"]]
        changes["data"] = result.data | {"items": rows}
        changes["answer"] = as_json_lines(rows)
        if "patch" in (merged := result.data.get("merged", {})):
            kept = {name: merged[name] for name in ("verdict", "detail", "tests")}
            saver.rests_on(merged["based_on"])
            changes["data"] |= {"merged": kept, "changed_files": merged["changed_files"]}
            changes["data"] |= saver.save(merged["patch"].encode())
    notes = [*sorted(saver.problems), *_staleness(call.workspace, list(saver.based_on.values()))]
    return result.model_copy(update=changes | {"notes": [*result.notes, *notes]})


def contents(result: Result, call: StoredCall, folder: Path) -> dict[str, dict[str, str | None]]:
    """Each patch that `with_patches` saved, as bytes and as text that applies. It blocks."""
    job, found = call.job, {}
    sources = [(result.data, result.answer, job.task)]
    if job.each:
        tasks = {item.path: task_for(job.task, item) for item in job.each}
        sources += [(r, r["answer"], tasks[r["file"]]) for r in result.data.get("items", ())]
    for data, answer, task in sources:
        path = Path(str(data.get("patch_path")))
        if path.parent != folder / result.run_id:  # A plug-in may put any path in its data.
            continue
        with suppress(OSError):
            patch = path.read_bytes()
            differs = data.get("answer_differs")
            text = _as_git_patch(answer, task, call) if differs else patch.decode(errors="replace")
            found[str(path)] = {"base64": base64.b64encode(patch).decode(), "text": text}
    return found


def _as_git_patch(answer: str, task: Task, call: StoredCall) -> str | None:
    """git's binary form is ASCII, and so survives a clipboard."""
    changes = changes_of(edits_in(answer, task.files), task.files)
    with suppress(Refused):  # git is not installed.
        return git.patch_of(changes, Path(call.workspace or "."))
    return None


class _PatchSaver:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.based_on: dict[str, File] = {}
        self.problems: set[str] = set()

    def saved(self, data: dict[str, Any], answer: str, task: Task) -> dict[str, Any]:
        """`data`, with the patch's path and the files that it changes."""
        if "based_on" in data and task.scope:
            self.rests_on(data["based_on"])
            rest = {name: value for name, value in data.items() if name != "based_on"}
            return rest | self.save(answer.encode())
        if (patch := patch_in(answer, task.files)) is None:
            return data
        self.based_on |= {file.path: file for file in task.files}
        if not answer.encode().startswith(patch):
            self.problems.add(_NOT_AS_TEXT)
            data = data | {"answer_differs": True}
        return data | {"changed_files": sorted(edits_in(answer, task.files))} | self.save(patch)

    def rests_on(self, digests: dict[str, str]) -> None:
        self.based_on |= {p: File(path=p, text="", digest=digest) for p, digest in digests.items()}

    def row(self, answer: str, task: Task) -> dict[str, Any]:
        if task.scope:
            return self.save(answer.encode()) if is_git_patch(answer) else {}
        return {k: v for k, v in self.saved({}, answer, task).items() if k != "changed_files"}

    def save(self, patch: bytes) -> dict[str, str]:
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
        f"{STALE}: {', '.join(changed[:_MAX_NAMED_FILES])}{more}. "
        "The patch and its verdict are for the files as they were, so it may not apply."
    ]
