"""A small program that runs a tool server, and ends its process group when Mullwork is gone.

A server should exit when its stdin closes, but not all do. This works even after kill -9.
It runs as a script, as the leader of its own group, and so imports only the standard library.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_POLL_SECONDS = 0.2
_GRACE_SECONDS = 1.0


def _main(parent: int, argv: list[str]) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    try:
        child = subprocess.Popen(argv)
    except OSError as error:
        sys.exit(f"{argv[0]} cannot be run: {error.strerror}.")
    # The pipes must close when the server does, so they are left to it alone.
    os.close(0)
    os.close(1)
    ended = threading.Thread(target=child.wait, daemon=True)
    ended.start()
    while ended.is_alive() and os.getppid() == parent and not stopping.is_set():
        ended.join(_POLL_SECONDS)
    if child.returncode:
        with suppress(OSError):
            os.write(2, f"\n(It exited with {child.returncode}.)".encode())
    os.killpg(os.getpid(), signal.SIGTERM)
    ended.join(_GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _main(int(sys.argv[1]), sys.argv[2:])
