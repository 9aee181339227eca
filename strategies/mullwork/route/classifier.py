"""Asking a model which route fits, and why."""

from collections.abc import Sequence

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.task import Task
from mullwork.parsing import find_json
from mullwork.route.keywords import fold
from mullwork.route.specialist import Specialist

NONE = "none"
_CLASSIFY = Prompt(__file__, "classify.j2")
_MAX_REASON_CHARS = 300
_MAX_REQUEST_CHARS = 8_000


async def classify(
    ctx: Context, routes: Sequence[Specialist], earlier: str | None
) -> tuple[str | None, str]:
    """The route or NONE, and the model's reason. None if its reply cannot be read."""
    names = {NONE: NONE}
    names |= {fold(route.name): route.name for route in routes}
    offered = list(dict.fromkeys([*(route.name for route in routes), NONE]))

    def read(text: str) -> tuple[str, str]:
        found = find_json(text, lambda v: isinstance(v, dict) and "route" in v, repair=True)
        reply = found.value if found else {"route": text}
        said = fold(str(reply["route"]))
        bare = said.removeprefix("route:").strip(" .\"'`*")
        if said not in names and bare not in names:
            raise ValueError(f"That is not a route. Choose one of: {', '.join(offered)}.")
        reason = one_line(str(reply.get("reason") or ""), _MAX_REASON_CHARS)
        return names.get(said) or names[bare], reason

    schema = {
        "type": "object",
        "properties": {"route": {"type": "string", "enum": offered}, "reason": {"type": "string"}},
        "required": ["route", "reason"],
        "additionalProperties": False,
    }
    task, request = _split(ctx.task)
    question = _CLASSIFY.render(routes=routes, request=request, earlier=earlier)
    task = task.about(question).but(system=None)
    return await ctx.ask_for(task, read, schema=schema) or (None, "")


def _split(task: Task) -> tuple[Task, str]:
    """In a batch the request is the item, and the instructions that all share are left out."""
    if (item := task.item) is None:
        return task, task.text
    if item.images:
        return task, f"The file {item.path}."
    others = tuple(file for file in task.files if file.path != item.path)
    return task.but(files=others), clip(item.text, _MAX_REQUEST_CHARS)
