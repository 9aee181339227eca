"""What the trace is told of a plan and its revisions."""

from collections.abc import Mapping, Sequence
from typing import Any

from mullwork.plan.steps import PlanStep


def plan_marks(steps: Sequence[PlanStep], *, usable: bool, given: bool) -> dict[str, Any]:
    size = f"{len(steps)} step{'s' * (len(steps) > 1)}{', as given' * given}"
    return {"summary": size if usable else "no usable plan", "planned": _planned(steps, steps)}


def revision_marks(
    before: Sequence[PlanStep],
    after: Sequence[PlanStep],
    begun: Mapping[str, PlanStep],
    cause: PlanStep,
) -> dict[str, Any]:
    """`before` and `after` are the steps still to do. `cause` is the one that had just ended."""
    dropped = [step for step in before if step not in after]
    added = [step for step in after if step not in before]
    if not (dropped or added):
        return {"summary": "kept the plan"}
    changes = [
        f"{verb} step{'s' * (len(steps) > 1)} {', '.join(step.id for step in steps)}"
        for verb, steps in (("dropped", dropped), ("added", added))
        if steps
    ]
    return {
        "summary": f"after step {cause.id}, {' and '.join(changes)}",
        "dropped": [step.label for step in dropped],
        "planned": _planned(added, [*begun.values(), *after]),
    }


def _planned(steps: Sequence[PlanStep], every: Sequence[PlanStep]) -> list[dict[str, Any]]:
    labels = {step.id: step.label for step in every}
    return [
        {"label": step.label, "instruction": step.do, "after": [labels[n] for n in step.depends_on]}
        for step in steps
    ]
