"""Reading a plan from a model or from the caller. Each ValueError is shown to its author."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ConfigDict, Field

from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.parsing import find_json

_TEXT_KEYS = ("do", "description", "task", "instruction", "action", "step")
_NEEDS_KEYS = ("depends_on", "needs", "dependencies")
DECISIONS = ("continue", "revise", "finish")
_MAX_ID_CHARS = 40


def _object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_ID = {"type": "integer"}
_STEP = _object(id=_ID, do={"type": "string"}, depends_on={"type": "array", "items": _ID})
_STEPS = {"type": "array", "items": _STEP}
_DECISION = {"type": "string", "enum": list(DECISIONS)}
PLAN_SCHEMA = _object(steps=_STEPS)
REFLECTION_SCHEMA = _object(decision=_DECISION, steps=_STEPS)


@dataclass(frozen=True)
class PlanStep:
    """One step, and the ids of those whose results it needs."""

    id: str
    do: str
    depends_on: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"step {self.id} ({one_line(self.do, 60)})"

    def as_row(self) -> dict[str, Any]:
        return {"id": self.id, "do": self.do, "depends_on": list(self.depends_on)}


class GivenStep(Record):
    """One item of the caller's `steps`, in the form of a row of `data.steps`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = Field(None, min_length=1, max_length=_MAX_ID_CHARS)
    do: str
    depends_on: list[str] | None = None
    result: Any = None
    """Ignored: every step is run."""


def given_plan(given: Sequence[GivenStep]) -> list[PlanStep]:
    if not given:
        raise ValueError("List at least one step, or leave `steps` out to have the model plan.")
    return _validated([step.model_dump(exclude_none=True) for step in given], {}, len(given))


def as_json(steps: Sequence[PlanStep]) -> str:
    """A value for `steps`, with a step on each line."""
    lines = (f"  {json.dumps(step.as_row(), ensure_ascii=False)}" for step in steps)
    return "[\n" + ",\n".join(lines) + "\n]"


def read_plan(text: str, max_steps: int) -> list[PlanStep]:
    found = find_json(text, lambda value: isinstance(_listed(value), list), repair=True)
    if found is None or not _listed(found.value):
        raise ValueError('Reply with JSON alone: an object whose "steps" lists at least one step.')
    return _validated(_listed(found.value), {}, max_steps)


def read_reflection(
    text: str, begun: Mapping[str, PlanStep], max_steps: int
) -> list[PlanStep] | None:
    """The steps that replace those not begun, or None to keep them."""
    found = find_json(text, lambda v: isinstance(v, dict) and "decision" in v, repair=True)
    decision = str(found.value["decision"] if found else text).strip(' ."*\n').casefold()
    if decision not in DECISIONS:
        raise ValueError(
            f'Reply with JSON alone, whose "decision" is one of {", ".join(DECISIONS)}.'
        )
    if decision != "revise":
        return None if decision == "continue" else []
    steps = found and found.value.get("steps")
    if not isinstance(steps, list):
        raise ValueError('To revise, list the steps that are still to do under "steps".')
    return _validated(steps, begun, max_steps)


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return value.get("steps")
    return (
        value if isinstance(value, list) and all(isinstance(v, dict | str) for v in value) else None
    )


def _validated(
    listed: Sequence[Any], begun: Mapping[str, PlanStep], max_steps: int
) -> list[PlanStep]:
    steps: list[PlanStep] = []
    for entry in listed[: 2 * max_steps + 1]:
        earlier = [*begun, *(step.id for step in steps)]
        step = _step(entry, earlier)
        if step.id in begun and step.do == begun[step.id].do:
            continue  # Models tend to list the finished steps again.
        if step.id in earlier:
            raise ValueError(f"The id {step.id} is taken. Give each new step an id of its own.")
        steps.append(step)
    if len(begun) + len(steps) > max_steps:
        raise ValueError(f"That is too many steps. List at most {max_steps - len(begun)}.")
    graph = {step.id: step.depends_on for step in steps}
    for step in steps:
        if unknown := [need for need in step.depends_on if need not in graph and need not in begun]:
            raise ValueError(
                f"Step {step.id} depends on step {unknown[0]}, which does not exist. Send the plan "
                "again. A step that needs no other has an empty depends_on."
            )
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        raise ValueError(
            f"These steps wait for one another in a circle: {' -> '.join(cycle.args[1])}. "
            "Send the plan again. A step may depend only on earlier steps."
        ) from None
    return steps


def _step(entry: Any, earlier: Sequence[str]) -> PlanStep:
    fields = entry if isinstance(entry, dict) else {"do": entry}
    do = next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), "").strip()
    if not do:
        raise ValueError('Each step needs a "do": one sentence that says what to work out.')
    # A step that does not say what it needs is safest run after all the earlier ones.
    needs = next((fields[key] or [] for key in _NEEDS_KEYS if key in fields), list(earlier))
    depends_on = dict.fromkeys(map(str, needs if isinstance(needs, list) else [needs]))
    return PlanStep(str(fields.get("id", len(earlier) + 1))[:_MAX_ID_CHARS], do, tuple(depends_on))
