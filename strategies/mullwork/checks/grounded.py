"""`grounded`: catching JSON values that the model made up."""

import html
import json
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from mullwork.checks.format import JsonFormat
from mullwork.checks.json import MISSING, values_at
from mullwork.checks.results import failed, inconclusive, passed, truncate
from mullwork.checks.sources import Sought, Sources, as_sought
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.core.types.messages import ToolResult
from mullwork.core.types.task import Task


class Grounded(JsonFormat):
    """The values of these fields occur in the task, in its files or in what tools returned."""

    name = "grounded"
    _tool_results: Sequence[ToolResult] = ()

    def __init__(self, fields: Sequence[str], task: Task) -> None:
        self._fields = fields
        self._images = task.images
        # Not the model's own earlier turns: it could ground a value by having made it up before.
        turns = [turn.content for turn in task.messages if turn.role == "user"]
        texts = [task.text, *turns, *(file.own_text for file in task.files)]
        self._given = Sources(form for text in texts for form in _forms(text))
        # Nobody sees a link's address, so only the whole of one counts.
        self._links = [link for file in task.files for link in file.links]

    async def run(self, candidate: Candidate) -> CheckResult:
        own = copy(self)  # Parallel attempts share this checker.
        own._tool_results = candidate.tool_results  # noqa: SLF001
        return await JsonFormat.run(own, candidate)

    def check_value(self, value: Any) -> CheckResult:
        leaves = {
            (field, repr(leaf)): leaf
            for field in self._fields
            for held in values_at(value, field)
            for leaf in _leaves(held)
        }
        sought = {key: as_sought(leaf) for key, leaf in leaves.items() if not _is_empty(leaf)}
        found = self._given.find(set(sought.values())) | set(map(as_sought, self._links))
        found |= self._returned_by_tools(set(sought.values()) - found)
        faults = [(key[0], leaf) for key, leaf in leaves.items() if sought.get(key) not in found]
        if not faults:
            return passed("grounded in the source")
        fields = ", ".join(dict.fromkeys(field for field, _ in faults))
        lines = [_explain(field, leaf) for field, leaf in faults[:10]]
        feedback = "\n".join([*lines, "Copy each value exactly as the source gives it."])
        score = 1 - len(faults) / len(leaves)
        images = [*self._images, *(image for each in self._tool_results for image in each.images)]
        if not images or len(sought) < len(leaves):
            return failed("grounded", f"not in the source: {fields}", feedback, score)
        why = f"what is read from an image cannot be grounded: {fields}"
        is_final = not all(image.optional for image in images)
        result = inconclusive("grounded", why, feedback, score)
        return result.model_copy(update={"is_final": is_final})

    def _returned_by_tools(self, sought: set[Sought]) -> set[Sought]:
        """A value that the model gave to a tool first does not count when it comes back."""
        found: set[Sought] = set()
        unsaid = set(sought)
        for result in self._tool_results if sought else ():
            unsaid -= Sources(_texts_in(result.call.arguments)).find(unsaid)
            if result.quoted is not None:  # The workspace is only read, so it echoes nothing.
                found |= Sources([result.quoted]).find(sought)
            elif not result.failed:
                found |= Sources(_texts_of(result.text)).find(unsaid)
        return found


def _forms(text: str) -> set[str]:
    """HTML in a task, a cell or a tool's result is also taken with its entities decoded."""
    return {text, html.unescape(text)}


def _texts_of(result: str) -> list[str]:
    texts = [result]
    with suppress(ValueError, RecursionError):
        texts += _texts_in(json.loads(result))
    return [form for text in texts for form in _forms(text)]


def _texts_in(value: Any) -> list[str]:
    return [str(leaf) for leaf in _leaves(value)]


def _leaves(value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        item = pending.pop()
        if item and isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        else:
            yield item


def _is_empty(leaf: Any) -> bool:
    if isinstance(leaf, str):
        return not any(unicodedata.category(character)[0] in "LNS" for character in leaf)
    return not isinstance(leaf, int | float)


def _explain(field: str, leaf: Any) -> str:
    if leaf is MISSING:
        return f"{field} is missing."
    shown = truncate(json.dumps(leaf, ensure_ascii=False), 120)
    if _is_empty(leaf):
        return f"{field} holds an empty value: {shown}."
    return f"{field}: {shown} does not occur in the task or files."
