"""What the benchmarks share: reading data, running a search on its own, and reporting."""

import argparse
import json
import os
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import anyio

from mullwork import Model, Reply, Request
from mullwork.core.context import Context
from mullwork.core.journal import digest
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


class CachedModel:
    """One run's view of the model. A cancelled request is finished, and counted in full."""

    def __init__(self, model: Model, replies: FileCache) -> None:
        self.name, self.price = model.name, model.price
        self.max_output_tokens, self.context_tokens = model.max_output_tokens, model.context_tokens
        self.calls = self.tokens = self.unanswered = 0
        self._model, self._replies = model, replies
        self._asked = Counter[str]()

    async def chat(self, request: Request) -> Reply:
        asked = digest(request.model_dump(mode="json"))
        self._asked[asked] += 1
        key = f"{asked}:{self._asked[asked]}"
        if key not in self._replies:
            self.unanswered += 1
            with anyio.CancelScope(shield=True):
                self._replies.add(key, (await self._model.chat(request)).model_dump(mode="json"))
            self.unanswered -= 1
        reply = Reply.model_validate(self._replies[key])
        self.calls += 1
        self.tokens += reply.spend.input_tokens + reply.spend.output_tokens
        return reply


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
