"""Runs jobs in Monty. The worker loads this file by its path, so it imports nothing of Mullwork."""

from pathlib import Path, PurePosixPath
from typing import Any


class MontyEngine:
    """Has the methods of the worker's `Eryx`."""

    START = """
harness, platform = {}, {}
exec(harness_source, harness)
exec(platform_source, platform)
harness["Harness"](job, platform).run()
"""
    # Monty calls all that is exec'd "<string>", so the harness is told apart by its line numbers.
    OFFSET = 20_000

    def __init__(self, harness: str, max_memory: int) -> None:
        import pydantic_monty

        self._monty: Any = pydantic_monty
        self._pool = self._monty.Monty(max_processes=1).__enter__()
        self._max_memory = max_memory
        self._sources = {"harness_source": harness, "platform_source": _guest("platform")}

    def prepare(self, job: dict[str, Any]) -> None:
        if job["runner"]:
            job["runner"] = "\n" * self.OFFSET * job["raising"] + _guest("pytest")

    def run(self, job: dict[str, Any], output: Any) -> dict[str, Any] | None:
        limits = {"max_memory": self._max_memory, "max_feed_duration_secs": job["seconds"]}
        sources = self._sources
        if job.get("raising"):
            sources = {name: "\n" * self.OFFSET + text for name, text in sources.items()}
        code, inputs, read = self.START, {"job": job, **sources}, output.read
        if "script" in job:
            code, inputs, read = job["script"], {}, output.show
        try:
            with self._pool.checkout(limits=limits, assert_message_annotations=False) as session:
                session.feed_run(
                    code,
                    inputs=inputs,
                    print_callback=lambda _, text: read(text.encode(errors="replace")),
                    os=self._files(job.get("files", {})),
                )
        except self._monty.MontyRuntimeError as error:
            return self._ending(error)
        except self._monty.MontyError as error:
            timed_out = getattr(error, "timed_out", False)
            stopped = {"kind": "stopped", "error": "SandboxError", "message": str(error)[:200]}
            return {"kind": "timed_out"} if timed_out else stopped
        return None

    def _files(self, files: dict[str, str]) -> Any:
        """Monty imports from the root alone, so each module is put there too."""
        spellings = {
            spelling: text
            for spell in (lambda p: p.rpartition("/")[2], lambda p: p.removeprefix("src/"), str)
            for path, text in files.items()
            for spelling in [spell(path) if path.endswith(".py") else path]
        }
        # Monty has no namespace packages.
        folders = {folder for path in spellings for folder in PurePosixPath(path).parents[:-1]}
        empty = [f"{folder}/__init__.py" for folder in folders if f"{folder}.py" not in spellings]
        spellings = dict.fromkeys([*empty, "_mw_helpers.py"], "") | spellings
        held = [self._monty.MemoryFile(f"/{path}", text) for path, text in spellings.items()]
        access = self._monty.OSAccess(held)

        def read_only(**call: Any) -> Any:
            """What was written would be held by this process, outside the limit on memory."""
            reads = ("Path.read", "Path.is_", "Path.exists", "Path.stat", "os.getenv", "os.environ")
            return access(**call) if call["name"].startswith(reads) else self._monty.NOT_HANDLED

        return read_only

    def _ending(self, error: Any) -> dict[str, Any]:
        kind, _, message = error.display("type-msg").partition(": ")
        if kind == "TimeoutError":
            return {"kind": "timed_out"}
        frames = [
            (f.filename.replace("<string>", "<answer>").lstrip("/"), f.line, f.function_name or "")
            for f in error.traceback()
            if f.line < self.OFFSET
        ]
        return {"kind": "stopped", "error": kind, "message": message[:300], "frames": frames[-12:]}


def _guest(name: str) -> str:
    return Path(__file__).with_name(f"guest_{name}.py").read_text(encoding="utf-8")
