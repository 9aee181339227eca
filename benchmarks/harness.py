"""What the benchmarks share: reading data, running a search on its own, and reporting."""

import argparse
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from mullwork.core.context import Context
from mullwork.core.strategy import Answer, Strategy
from mullwork.library import Engine

T = TypeVar("T")


def data_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data files")
    return parser


def read_rows(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise SystemExit(f"{path} is missing. docs/benchmarks.md gives its source and format.")
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


class FileCache(dict[str, Any]):
    """A dict backed by an append-only file."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        super().__init__(json.loads(line) for line in path.read_text().splitlines())
        self._path = path

    def add(self, key: str, value: Any) -> None:
        self[key] = value
        with self._path.open("a") as file:
            file.write(json.dumps([key, value]) + "\n")


async def in_a_run(engine: Engine, work: Callable[[Context], Awaitable[T]], seed: str = "0") -> T:
    """Give `work` the context of a real run, with its random numbers seeded by `seed`."""
    returned: list[T] = []

    class Bare(Strategy):
        name = "bare"

        def needs_model(self) -> bool:
            return False

        async def run(self, ctx: Context) -> Answer:
            ctx.random.seed(seed)
            returned.append(await work(ctx))
            return "done"

    result = await engine.run(Bare, "search")
    if result.status != "completed":
        raise RuntimeError(result.detail)
    return returned[0]


def isolated_env(home: Path, config: str) -> dict[str, str]:
    """The environment for a server with this home and config, and none of the user's settings."""
    (path := home / "config.toml").write_text(config)
    env = {k: v for k, v in os.environ.items() if not k.startswith(("MULLWORK_", "OPENAI_"))}
    return env | {"MULLWORK_HOME": str(home), "MULLWORK_CONFIG": str(path)}


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, for docs/benchmarks.md."""
    print()
    for row in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def exit_code(targets: dict[str, bool]) -> int:
    print()
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1
