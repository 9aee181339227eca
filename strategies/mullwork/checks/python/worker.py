"""The child process that holds a sandbox. It is run as a script, and imports nothing of Mullwork.

Each line of its input is a job. It answers "ready", the job's events and "ended", a line each.
Every job gets a new sandbox.
"""

import ast
import base64
import json
import os
import queue
import secrets
import signal
import sys
import threading
import zlib
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

MAX_MEMORY_BYTES = 256 << 20
MAX_OUTPUT_BYTES = 10 << 20
PYTEST_PACKAGES = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")

Job = dict[str, Any]


def guest(name: str) -> str:
    return (Path(__file__).parent / "guest" / f"{name}.py").read_text(encoding="utf-8")


def take_pipes() -> None:
    """Move the parent's pipes off descriptors 0 and 1, which pyeryx lets its guest use."""
    sys.stdin = os.fdopen(os.dup(0), encoding="utf-8")
    sys.stdout = os.fdopen(os.dup(1), "w", encoding="utf-8")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1):
        os.dup2(nowhere, descriptor)


def send(event: dict[str, Any]) -> None:
    try:
        sys.stdout.write(json.dumps(event) + "\n")
        sys.stdout.flush()
    except OSError:
        die()


def die() -> NoReturn:
    """End at once, even in the middle of a job, and take Monty's own process along."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


class Output:
    """Passes on the lines that bear the job's secret, and only counts the rest."""

    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)
        self._pending = b""
        self._size = 0

    def count(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_OUTPUT_BYTES:
            send({"kind": "flooded"})
            die()

    def read(self, data: bytes) -> None:
        self.count(data)
        *lines, rest = (self._pending + data).split(b"\n")
        secret = self.secret.encode()
        self._pending = rest if secret in rest else rest[-len(secret) :]
        for line in lines:
            if secret in line:
                send(ast.literal_eval(line.partition(secret)[2].decode(errors="replace")))


class Eryx:
    # The guest's globals can be reached from the answer, so the job lives in a function's locals.
    START = """
def start():
    import binascii, builtins, marshal, zlib
    harness, platform = [{{"__builtins__": dict(vars(builtins))}} for _ in range(2)]
    exec(marshal.loads(zlib.decompress(binascii.a2b_base64({harness!r}))), harness)
    exec(marshal.loads(zlib.decompress(binascii.a2b_base64({platform!r}))), platform)
    del globals()["start"]
    platform["PYTEST"] = {pytest!r}
    harness["Harness"]({job!a}, platform).run()
start()
"""

    def __init__(self) -> None:
        import eryx

        self._eryx: Any = eryx
        self._compiled = {"harness": self._compile("harness"), "platform": self._compile("cpython")}
        self._pytest = ""

    def _compile(self, name: str) -> str:
        """Compiling the harness takes longer than most checks, so it is done once."""
        code = f"compile({guest(name)!a}, '<harness>', 'exec', optimize=2)"
        script = f"import marshal; result = marshal.dumps({code}).hex()"
        compiled = bytes.fromhex(self._eryx.Sandbox().execute(script).result)
        return base64.b64encode(zlib.compress(compiled)).decode()

    def prepare(self, job: Job) -> None:
        if job["runner"]:
            job["runner"] = guest("pytest_plugin")
            self._pytest = self._pytest or self._compile_pytest()

    def _compile_pytest(self) -> str:
        """Only this sandbox, which runs no caller's or model's code, sees installed packages."""
        specs = [find_spec(name) for name in PYTEST_PACKAGES]
        folders = sorted(
            {str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin}
        )
        volumes = [(folder, f"/site{number}", True) for number, folder in enumerate(folders)]
        limits = self._eryx.ResourceLimits(
            execution_timeout_ms=60_000, max_memory_bytes=MAX_MEMORY_BYTES
        )
        script = (
            f"{guest('cpython')}\n{guest('pytest_plugin')}\n"
            f"enter_workspace({{}}); result = compile_pytest({[v[1] for v in volumes]!r})"
        )
        return str(
            self._eryx.Sandbox(volumes=volumes, resource_limits=limits).execute(script).result
        )

    def run(self, job: Job, output: Output) -> None:
        limits = self._eryx.ResourceLimits(
            execution_timeout_ms=int(job["seconds"] * 1000), max_memory_bytes=MAX_MEMORY_BYTES
        )
        box = self._eryx.Sandbox(
            resource_limits=limits, on_stdout=output.read, on_stderr=output.count
        )
        try:
            pytest = self._pytest if job["runner"] else ""
            box.execute(self.START.format(job=job, pytest=pytest, **self._compiled))
        except self._eryx.TimeoutError:
            send({"kind": "timed_out"})
        except self._eryx.EryxError as error:
            exited = "Exited with" in str(error)
            kind = "SystemExit" if exited else "SandboxError"
            send({"kind": "stopped", "error": kind, "message": "" if exited else str(error)[:200]})


class Monty:
    START = """
harness, platform = {}, {}
exec(harness_source, harness)
exec(platform_source, platform)
harness["Harness"](job, platform).run()
"""
    # Monty calls all that is exec'd "<string>", so the harness is told apart by its line numbers.
    OFFSET = 20_000

    def __init__(self) -> None:
        import pydantic_monty

        self._monty: Any = pydantic_monty
        self._pool = self._monty.Monty(max_processes=1).__enter__()
        self._sources = {"harness_source": guest("harness"), "platform_source": guest("monty")}

    def prepare(self, job: Job) -> None:
        if job["runner"]:
            job["runner"] = "\n" * self.OFFSET * job["raising"] + guest("monty_pytest")

    def run(self, job: Job, output: Output) -> None:
        limits = {"max_memory": MAX_MEMORY_BYTES, "max_feed_duration_secs": job["seconds"]}
        sources = self._sources
        if job["raising"]:
            sources = {name: "\n" * self.OFFSET + text for name, text in sources.items()}
        try:
            with self._pool.checkout(limits=limits, assert_message_annotations=False) as session:
                session.feed_run(
                    self.START,
                    inputs={"job": job, **sources},
                    print_callback=lambda _, text: output.read(text.encode(errors="replace")),
                    os=self._files(job["files"]),
                )
        except self._monty.MontyRuntimeError as error:
            self._report(error)
        except self._monty.MontyError as error:
            timed_out = getattr(error, "timed_out", False)
            stopped = {"kind": "stopped", "error": "SandboxError", "message": str(error)[:200]}
            send({"kind": "timed_out"} if timed_out else stopped)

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

    def _report(self, error: Any) -> None:
        kind, _, message = error.display("type-msg").partition(": ")
        frames = [
            (f.filename.replace("<string>", "<answer>").lstrip("/"), f.line, f.function_name or "")
            for f in error.traceback()
            if f.line < self.OFFSET
        ]
        stopped = {
            "kind": "stopped",
            "error": kind,
            "message": message[:300],
            "frames": frames[-12:],
        }
        send({"kind": "timed_out"} if kind == "TimeoutError" else stopped)


def read_jobs(jobs: "queue.Queue[Job]") -> None:
    for line in sys.stdin.buffer:
        jobs.put(json.loads(line))
    die()  # The pipe closes however the parent ends, even by kill -9.


def main() -> None:
    engine, *search_path = sys.argv[1:]
    sys.path[:] = search_path
    take_pipes()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    jobs: queue.Queue[Job] = queue.Queue()
    threading.Thread(target=read_jobs, args=(jobs,), daemon=True).start()
    sandbox: Eryx | Monty | None = None
    while True:
        job, output = jobs.get(), Output()
        try:
            sandbox = sandbox or (Eryx() if engine == "eryx" else Monty())
            sandbox.prepare(job)
        except Exception as error:
            send({"kind": "unavailable", "message": f"{type(error).__name__}: {error}"[-300:]})
            die()
        send({"kind": "ready"})
        sandbox.run({**job, "secret": output.secret}, output)
        send({"kind": "ended"})


if __name__ == "__main__":
    main()
