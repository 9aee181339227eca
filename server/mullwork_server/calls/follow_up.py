"""`from_run`: what carries over from an earlier run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

from mullwork.core.result import Result
from mullwork.core.types.errors import Refused
from mullwork.core.types.messages import Message, assistant, user
from mullwork_server.calls.coercion import fields_of, strategy_behind
from mullwork_server.calls.common import Common
from mullwork_server.calls.recipes import CHECKS, Arguments, joined, layers_of, merged
from mullwork_server.runs.settings import Caller

if TYPE_CHECKING:
    from mullwork_server.runs.service import Runs
    from mullwork_server.services import Services

MOST_FOLLOW_UPS = 100
MOST_CARRIED_CHARACTERS = 4_000_000
_NO_ANSWER = "(No answer was given.)"


@dataclass(frozen=True)
class Earlier:
    tool: str
    arguments: Arguments
    result: Result

    @cached_property
    def _by_file(self) -> dict[str, str]:
        return {row["file"]: row["answer"] for row in rows_of(self.result.data)}

    def turns(self, path: str | None) -> list[Message]:
        """Its task and answer, for one file or for all. A verdict could give the holdout away."""
        answer = self.result.answer
        if self._by_file and path is None:
            answer = "\n\n".join(f"{file}:\n{own}" for file, own in self._by_file.items() if own)
        elif self._by_file and path is not None:
            answer = self._by_file.get(path, "")
        return [user(self.arguments["task"]), assistant(answer or _NO_ANSWER)]


def rows_of(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of an `each` run, or none. A plug-in's own `items` are not taken for them."""
    rows = data.get("items")
    if "counts" not in data or not isinstance(rows, list):
        return []
    are_files = all(isinstance(row, dict) and {"file", "answer"} <= row.keys() for row in rows)
    return rows if are_files else []


async def history(runs: "Runs", caller: Caller, run_id: str) -> list[Earlier]:
    """The run and those that it followed up, oldest first. Any that has expired ends the list."""
    chain = [await _earlier(runs, caller, run_id)]
    if chain[0].result.status == "running":
        raise Refused(f"Run {run_id} is still running. Wait for it with get_run, then follow up.")
    size = 0
    while True:
        size += len(chain[-1].arguments["task"]) + len(chain[-1].result.answer)
        if len(chain) > MOST_FOLLOW_UPS or size > MOST_CARRIED_CHARACTERS:
            raise Refused(
                f"`from_run` would carry over more than {MOST_FOLLOW_UPS} runs or "
                f"{MOST_CARRIED_CHARACTERS:,} characters. Start afresh, without it."
            )
        try:
            chain.append(await _earlier(runs, caller, chain[-1].arguments["from_run"]))
        except (KeyError, Refused):
            return chain[::-1]


async def _earlier(runs: "Runs", caller: Caller, run_id: str) -> Earlier:
    tool, arguments = await runs.call_of(run_id, caller)
    return Earlier(tool, arguments, await runs.wait(run_id, caller, 0))


def carried_over(services: "Services", earlier: Earlier, tool: str, given: Arguments) -> Arguments:
    """The earlier call's arguments under the new ones. Options stay with their own strategy."""
    registry = services.runtime.strategies
    kept = earlier.arguments
    if earlier.tool != tool:
        if tool not in registry.recipes:
            kept = _flattened([*layers_of(services, earlier.tool), kept], given)
        was = strategy_behind(registry, earlier.tool) if earlier.tool in registry.names else None
        if was is not strategy_behind(registry, tool):
            kept = {name: value for name, value in kept.items() if name in fields_of(Common)}
    stale = {"wait", "from_run"}
    if "strategy" in given and given["strategy"] != kept.get("strategy"):
        stale.add("options")
    return merged({name: value for name, value in kept.items() if name not in stale}, given)


def _flattened(layers: list[Arguments], given: Arguments) -> Arguments:
    """A call of a recipe, as the arguments that another tool would need."""
    whole = reduce(merged, layers)
    carried = (name for name in CHECKS if name in whole and name not in given)
    return whole | {name: joined(layers, name) for name in carried}
