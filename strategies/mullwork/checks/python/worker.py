"""The child process that holds a sandbox. It is run as a script, and imports nothing of Mullwork.

Each line of its input is a job. It answers "ready", the job's events and "ended", a line each.
Every job gets a new sandbox.
"""

import ast
import base64
import json
import os
import queue
import runpy
import secrets
import signal
import sys
import threading
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

MAX_MEMORY_BYTES = 256 << 20
MAX_OUTPUT_BYTES = 10 << 20
MAX_SHOWN_BYTES = 100_000
PYTEST_PACKAGES = ("pytest", "pluggy", "iniconfig", "packaging", "pygments")


def guest(name: str) -> str:
    """Source that runs inside the sandbox. The host never imports it."""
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
    """End at once, even in the middle of a job, and kill any process that the engine started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


class Output:
    """Passes on the lines that carry the job's secret, and only counts the rest."""

    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)
        self._pending = b""
        self._size = 0

    def count(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_OUTPUT_BYTES:
            send({"kind": "flooded"})
            die()

    def show(self, data: bytes) -> None:
        """For a script, whose output is all wanted."""
        if self._size < MAX_SHOWN_BYTES:
            send({"kind": "printed", "message": data[:MAX_SHOWN_BYTES].decode(errors="replace")})
        self.count(data)

    def read(self, data: bytes) -> None:
        self.count(data)
        *lines, rest = (self._pending + data).split(b"\n")
        secret = self.secret.encode()
        self._pending = rest if secret in rest else rest[-len(secret) :]
        for line in lines:
            if secret in line:
                send(ast.literal_eval(line.partition(secret)[2].decode(errors="replace")))


class Eryx:
    """Runs jobs in pyeryx."""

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

    def prepare(self, job: dict[str, Any]) -> None:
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
        script = (
            f"{guest('cpython')}\n{guest('pytest_plugin')}\n"
            f"enter_workspace({{}}); result = compile_pytest({[v[1] for v in volumes]!r})"
        )
        return str(self._sandbox(60, volumes=volumes).execute(script).result)

    def _sandbox(self, seconds: float, **options: Any) -> Any:
        limits = self._eryx.ResourceLimits(
            execution_timeout_ms=int(seconds * 1000), max_memory_bytes=MAX_MEMORY_BYTES
        )
        return self._eryx.Sandbox(resource_limits=limits, **options)

    def run(self, job: dict[str, Any], output: Output) -> dict[str, Any] | None:
        """Returns an event if the job ended in a way that the harness could not report."""
        is_script = "script" in job
        stdout, stderr = (output.show, output.show) if is_script else (output.read, output.count)
        box = self._sandbox(job["seconds"], on_stdout=stdout, on_stderr=stderr)
        try:
            if is_script:
                box.execute(job["script"])
            else:
                pytest = self._pytest if job["runner"] else ""
                box.execute(self.START.format(job=job, pytest=pytest, **self._compiled))
        except self._eryx.TimeoutError:
            return {"kind": "timed_out"}
        except self._eryx.EryxError as error:
            exited = "Exited with" in str(error)
            if is_script and not exited:
                kind, _, message = str(error).strip().rpartition("\n")[2].partition(": ")
                return {"kind": "stopped", "error": kind[:100], "message": message[:300]}
            kind = "SystemExit" if exited else "SandboxError"
            return {"kind": "stopped", "error": kind, "message": "" if exited else str(error)[:200]}
        return None


def load_engine(path: str) -> Any:
    if path:
        return runpy.run_path(path)["MontyEngine"](guest("harness"), MAX_MEMORY_BYTES)
    return Eryx()


def read_jobs(jobs: "queue.Queue[dict[str, Any]]") -> None:
    for line in sys.stdin.buffer:
        jobs.put(json.loads(line))
    die()  # The pipe closes however the parent ends, even by kill -9.


def main() -> None:
    engine_path, *search_path = sys.argv[1:]
    sys.path[:] = search_path
    take_pipes()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    jobs: queue.Queue[dict[str, Any]] = queue.Queue()
    threading.Thread(target=read_jobs, args=(jobs,), daemon=True).start()
    engine = None
    while True:
        job, output = jobs.get(), Output()
        try:
            engine = engine or load_engine(engine_path)
            if "script" not in job:
                engine.prepare(job)
        except Exception as error:
            send({"kind": "unavailable", "message": f"{type(error).__name__}: {error}"[-300:]})
            die()
        send({"kind": "ready"})
        if ending := engine.run({**job, "secret": output.secret}, output):
            send(ending)
        send({"kind": "ended"})


if __name__ == "__main__":
    main()
