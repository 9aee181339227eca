"""The parent process of a command: it enforces the limits, and kills the whole process tree.

It reads one line of JSON and runs the command with both output streams on its own stdout. Its
report goes to stderr. The end of its stdin means that Mullwork cancelled or died, so it cleans up
even after kill -9. It runs as a script, and so imports only the standard library.
"""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

MAX_PROCESSES = 1_024
MAX_WRITTEN_BYTES = 2**31
OVER_DISK_LIMIT = "wrote over the disk limit"
_POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36
_BLOCK_BYTES = 4_096


def remove(folder: Path) -> None:
    """Delete a scratch folder, whatever modes or depth a command left in it."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    if sys.platform == "win32":
        _quietly(["cmd", "/c", "rmdir", "/s", "/q", str(folder)])
    else:
        _quietly(["chmod", "-R", "u+rwX", str(folder)])
        _quietly(["rm", "-rf", str(folder)])


def _quietly(argv: list[str], env: dict[str, str] | None = None) -> bytes:
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
        return done.stdout
    return b""


def _processes() -> list[tuple[int, int, int]]:
    """The id, parent and resident bytes of each living process."""
    if sys.platform == "win32":
        return []
    if sys.platform != "linux":
        rows = map(bytes.split, _quietly(["ps", "-axo", "pid=,ppid=,rss="]).splitlines())
        return [(int(pid), int(parent), int(size) * 1024) for pid, parent, size in rows]
    found, page = [], os.sysconf("SC_PAGE_SIZE")
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError, IndexError):
            fields = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()
            if fields[0] != b"Z" or int(fields[17]) > 1:
                found.append((int(name), int(fields[1]), int(fields[21]) * page))
    return found


def _descendants(root: int) -> dict[int, int]:
    children: dict[int, list[tuple[int, int]]] = {}
    for pid, parent, size in _processes():
        children.setdefault(parent, []).append((pid, size))
    found, pending = {}, [root]
    while pending:
        for pid, size in children.pop(pending.pop(), []):
            found[pid] = size
            pending.append(pid)
    return found


def _files_in(folder: str) -> Iterator[os.stat_result]:
    pending = [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)


def _deleted_files() -> Iterator[os.stat_result]:
    """Those that the command holds open, as it does a temporary file. They still take room."""
    for pid in _descendants(os.getpid()) if sys.platform == "linux" else ():
        with suppress(OSError):
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    status = descriptor.stat()
                    if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                        yield status


def disk_use(folder: str, also: Iterable[os.stat_result] = ()) -> int:
    """A file counts once however many names it has, and an empty one counts as a block."""
    sizes = {}
    for count, status in enumerate(chain(_files_in(folder), also)):
        # Windows gives neither blocks nor, in a listing, an inode.
        size = status.st_blocks * 512 if hasattr(status, "st_blocks") else status.st_size
        sizes[status.st_dev, status.st_ino or -count] = max(size, _BLOCK_BYTES)
    return sum(sizes.values())


def _await_disk_use(folder: str, allowed: int) -> None:
    """Return once it is exceeded. Measuring a large copy takes at most a tenth of the time."""
    took = 0.0
    while True:
        time.sleep(max(_POLL_SECONDS, 9 * took))
        began = time.thread_time()
        if disk_use(folder, _deleted_files()) > allowed:
            return
        took = time.thread_time() - began


def _kill_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        _quietly(["taskkill", "/T", "/F", "/PID", str(child.pid)])
        return
    # Only Linux makes orphans our children. Elsewhere start at the child, or `ps` lists itself.
    root = os.getpid() if sys.platform == "linux" else child.pid
    tree = _descendants(root)
    with suppress(OSError):
        os.killpg(child.pid, signal.SIGKILL)
    deadline = time.monotonic() + 10
    while tree and time.monotonic() < deadline:
        for pid in tree:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
        tree = _descendants(root)


def _set_limits() -> None:
    if sys.platform == "win32":
        return
    import resource

    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, MAX_WRITTEN_BYTES)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, so a daemon cannot slip out of the tree.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _watch(
    child: subprocess.Popen[bytes], job: dict[str, Any], gone: threading.Event, disk: int
) -> str:
    """Wait for the command to end. Return the limit that it broke first, if any."""
    ended = threading.Thread(target=child.wait, daemon=True)
    ended.start()
    has_room = threading.Thread(target=_await_disk_use, args=(job["folder"], disk), daemon=True)
    has_room.start()
    deadline = time.monotonic() + job["timeout"]
    while True:
        ended.join(_POLL_SECONDS)
        if not ended.is_alive():
            return ""
        if gone.is_set():
            return "was stopped"
        if time.monotonic() > deadline:
            return f"ran past the time limit of {job['timeout']:g} s"
        if not has_room.is_alive():
            return f"{OVER_DISK_LIMIT} of {job['disk_mb']} MB"
        tree = _descendants(os.getpid())
        if sum(tree.values()) > job["memory_mb"] * 2**20:
            return f"went over the memory limit of {job['memory_mb']} MB"
        if len(tree) > MAX_PROCESSES:
            return f"started over {MAX_PROCESSES} processes"


def _await_end_of_input(gone: threading.Event) -> None:
    while os.read(0, 1):
        pass
    gone.set()


def _main() -> None:
    job = json.loads(sys.stdin.buffer.readline())
    gone = threading.Event()
    threading.Thread(target=_await_end_of_input, args=(gone,), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: gone.set())
    _set_limits()
    allowed_bytes = (job["disk_at_first"] or disk_use(job["folder"])) + job["disk_mb"] * 2**20
    try:
        child = subprocess.Popen(
            job["argv"],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        sys.stderr.write(json.dumps({"error": f"{job['argv'][0]} did not start: {error}"}))
        return
    limit = _watch(child, job, gone, allowed_bytes)
    _kill_tree(child)
    if limit and job["stop"]:
        _quietly(job["stop"], job["env"])
    if gone.is_set():
        remove(Path(job["folder"]))
    sys.stderr.write(json.dumps({"code": child.returncode, "limit": limit}))


if __name__ == "__main__":
    _main()
