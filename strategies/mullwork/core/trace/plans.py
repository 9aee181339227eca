"""What became of the steps that were planned: which ran, which were dropped, which never began."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from mullwork.core.trace.step import Planned

Facts = dict[str, Any]


@dataclass
class _Listed:
    """A planned step, and its node of the trace: the branch that ran it, or else a stand-in."""

    planned: Planned
    node: Facts
    needs: Sequence["_Listed"] = ()
    is_placed: bool = False


def with_plans(steps: Sequence[Facts], going_on: set[str | None]) -> list[Facts]:
    """Add a node for each planned step that has no branch. `going_on` are the active parents."""
    siblings = defaultdict[str | None, list[Facts]](list)
    for step in steps:
        siblings[step["parent"]].append(step)
    following: dict[str, list[Facts]] = {}
    for parent, group in siblings.items():
        following |= _Plan(parent in going_on).stand_ins(group)
    return [each for step in steps for each in (step, *following.get(step["id"], ()))]


class _Plan:
    """One plan and its revisions, read from the branches that share a parent."""

    def __init__(self, is_active: bool) -> None:
        self._is_active = is_active
        self._listed: dict[str, _Listed] = {}

    def stand_ins(self, siblings: Sequence[Facts]) -> dict[str, list[Facts]]:
        """The nodes to add, by the id of the sibling that they follow."""
        added: dict[str, list[Facts]] = {}
        last = None
        for step in siblings:
            dropped, planned = step.pop("dropped", ()), step.pop("planned", ())
            if dropped or planned:
                added[step["id"]] = self._drop(step, dropped)
                self._add(step, [Planned.model_validate(each) for each in planned])
            elif (listed := self._listed.get(step["label"])) and not listed.is_placed:
                kept = ("planned_by", "instruction", "fate")
                step.update({key: listed.node[key] for key in kept if not step.get(key)})
                listed.node, listed.is_placed = step, True
            else:
                continue
            last = step["id"]
        if last:
            added.setdefault(last, []).extend(_place(list(self._listed.values())))
        return added

    def _add(self, planner: Facts, planned: Sequence[Planned]) -> None:
        fate = "added" if self._listed else None
        for number, each in enumerate(planned):
            node = {
                "id": f"{planner['id']}.plan{number}",
                "parent": planner["parent"],
                "kind": "planned",
                "label": each.label,
                "state": "pending" if self._is_active else "dropped",
                "summary": "not run yet" if self._is_active else "not run",
                "started": planner["started"],
                "instruction": each.instruction,
                "planned_by": planner["id"],
                "fate": fate,
            }
            self._listed[each.label] = _Listed(each, node)
        for each in planned:
            needs = (self._listed[label] for label in each.after if label in self._listed)
            self._listed[each.label].needs = list(needs)

    def _drop(self, reviser: Facts, labels: Sequence[str]) -> list[Facts]:
        dropped = [self._listed[label] for label in labels if label in self._listed]
        dropped = [each for each in dropped if not each.is_placed]
        facts = {"state": "dropped", "summary": "not run", "fate": "dropped"}
        for each in dropped:
            each.node |= facts | {"dropped_by": reviser["id"]}
        return list(_place(dropped))


def _place(steps: Sequence[_Listed]) -> Iterator[Facts]:
    """The stand-ins of those that have no place yet, each after the ones that it needs."""
    waiting = [step for step in steps if not step.is_placed]
    while waiting:
        ids = {step.node["id"] for step in waiting}
        ready = (s for s in waiting if ids.isdisjoint(need.node["id"] for need in s.needs))
        step = next(ready, waiting[0])
        waiting = [other for other in waiting if other is not step]
        step.node["after"] = [need.node["id"] for need in step.needs if need.is_placed]
        step.is_placed = True
        yield step.node
