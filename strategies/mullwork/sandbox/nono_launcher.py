"""Confines this process with nono (Landlock, or Seatbelt on macOS), then becomes the command.

It runs as a script. Its first argument is the rules, as JSON, and the rest are the command.
"""

import ctypes
import errno
import json
import os
import platform
import signal
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _PR_CAPBSET_DROP = 22, 2, 24
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
"""Each machine's AUDIT_ARCH, and its number for socket(2)."""
_X32_BIT = 0x40000000


def _confine(rules: dict[str, Any]) -> None:
    import nono_py

    allowed = nono_py.CapabilitySet()
    modes = {"read": nono_py.AccessMode.READ, "write": nono_py.AccessMode.READ_WRITE}
    for key, mode in modes.items():
        for path in rules[key]:
            with suppress(FileNotFoundError, PermissionError):
                (allowed.allow_path if Path(path).is_dir() else allowed.allow_file)(path, mode)
    allowed.block_network()
    if sys.platform == "darwin":
        allowed.platform_rule("(allow ipc-posix-sem*)")
        for path in rules["write"]:  # The server would follow a link put in a folder's place.
            literal = json.dumps(path, ensure_ascii=False)
            allowed.platform_rule(f"(deny file-write-unlink (literal {literal}))")
        nono_py.apply(allowed)
        return
    if not nono_py.detect_abi().has_truncate:
        raise RuntimeError("Landlock lets any file be emptied before Linux 6.2")
    libc = ctypes.CDLL(None, use_errno=True)
    for capability in range(64):  # Only root has any to lose.
        libc.prctl(_PR_CAPBSET_DROP, capability, 0, 0, 0)
    nono_py.apply_seccomp(allowed)
    _deny_unix_sockets(libc)


def _deny_unix_sockets(libc: ctypes.CDLL) -> None:
    """nono leaves them open, and through D-Bus or Docker's socket any program can be started."""
    machine, socket_call = _SOCKET_CALLS[platform.machine()]
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    # A classic BPF program over seccomp_data. A test skips so many lines if true, and if false.
    lines = [
        (load, 0, 0, 4),
        (if_equal, 0, 5, machine),
        (load, 0, 0, 0),
        (if_at_least, 3, 0, _X32_BIT),
        (if_equal, 0, 3, socket_call),
        (load, 0, 0, 16),
        (if_equal, 0, 1, socket.AF_UNIX),
        (give, 0, 0, 0x00050000 | errno.EPERM),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in lines))
    program = struct.pack("HP", len(lines), ctypes.addressof(code))
    if libc.prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program, 0, 0):
        raise OSError(ctypes.get_errno(), "the seccomp filter was refused")


def _main() -> None:
    rules, *argv = sys.argv[1:]
    sys.path[:] = json.loads(rules)["imports"]
    try:
        _confine(json.loads(rules))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(argv[0], argv)
    except Exception as error:
        print(f"nono: {argv[0]} did not start: {error}", file=sys.stderr)
        sys.exit(126)


if __name__ == "__main__":
    _main()
