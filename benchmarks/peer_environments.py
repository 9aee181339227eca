"""A peer in an environment of its own, made from PyPI outside the repository."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REQUIREMENTS = {
    "sagewai": "sagewai==1.0.1",
    "dspy": "dspy==3.5.1",
    "its-hub": "its-hub[lm]==1.2.0",
    "treequest": "treequest==0.3.3",
}
_NO_TELEMETRY = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def installed(name: str, folder: Path, python: str) -> Path:
    """The environment's Python. The environment is created once, with uv if available."""
    home = folder / name
    own = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    requirement, stamp = REQUIREMENTS[name], home / "requirement.txt"
    if stamp.exists() and stamp.read_text() == requirement:
        return own
    print(f"Installing {requirement} in {home}", file=sys.stderr)
    uv = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
    subprocess.run([python, "-m", "venv", *(["--without-pip"] if uv else []), home], check=True)
    install = [uv, "pip", "install", "-p", own] if uv else [own, "-m", "pip", "install"]
    subprocess.run([*install, "-q", requirement], check=True)
    stamp.write_text(requirement)
    return own


@dataclass(frozen=True)
class Peer:
    name: str
    _process: "subprocess.Popen[str]"

    async def batch(self, method: str, tasks: list[Any], at_once: int) -> list[tuple[Any, float]]:
        """It blocks, so that nothing of ours runs while the peer is timed."""
        assert self._process.stdin and self._process.stdout
        request = {"method": method, "tasks": tasks, "at_once": at_once}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} failed: its error is above.")
        done: list[tuple[Any, float]] = json.loads(line)
        return done


@contextmanager
def peer(name: str, python: Path, variables: Mapping[str, str]) -> Iterator[Peer]:
    """Start a peer with none of the user's keys or settings, and its environment as its home."""
    script = Path(__file__).resolve().parent / "peer_scripts" / f"with_{name.replace('-', '_')}.py"
    home = str(python.parent.parent)
    env = {key: os.environ[key] for key in ("PATH", "SYSTEMROOT") if key in os.environ}
    env |= {"HOME": home, "USERPROFILE": home, **_NO_TELEMETRY, **variables}
    with subprocess.Popen(
        [python, "-B", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=env,
        cwd=home,
    ) as process:
        yield Peer(name, process)
