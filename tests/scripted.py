"""A fake model that knows the built-in prompts by their words, and a way to resume a run."""

import json
import re

from mullwork import Engine
from mullwork.core.journal import Journal
from mullwork.core.run import Run
from mullwork.testing import FakeModel

KINDS = {
    "Split it into as few steps": "plan",
    "Do only this step now": "step",
    "Decide what happens next": "reflect",
    "You are grading unfinished work": "rate_step",
    "You are grading an answer": "rate",
    "You are reviewing an answer": "review",
    "This try did not succeed": "lesson",
    "one step at a time": "propose",
    "Choose the route": "classify",
}


def kind_of(request):
    return next((kind for words, kind in KINDS.items() if words in request.text), "answer")


def try_number(request):
    """1 for a first sample, and then the number that a varied prompt carries."""
    found = re.findall(r"\(Try (\d+)\.", request.messages[-1].content)
    return int(found[-1]) if found else 1


def plan_of(*steps):
    rows = [{"id": at, "do": do, "depends_on": needs} for at, (do, needs) in enumerate(steps, 1)]
    return json.dumps({"steps": rows})


def scripted(*, settings=None, **replies):
    """Each keyword is a kind of prompt, with a text or a function of the request."""
    defaults = {
        "plan": plan_of(("first", []), ("second", []), ("third", [1, 2])),
        "step": "a result",
        "reflect": '{"decision": "continue"}',
        "rate_step": "Score: 5",
        "rate": "Score: 5",
        "review": "Verdict: FAIL",
        "lesson": "Be careful.",
        "propose": lambda request: f"thought {try_number(request)}",
        "classify": '{"route": "none"}',
        "answer": "an answer",
    }

    def respond(request):
        reply = (defaults | replies)[kind_of(request)]
        return reply(request) if callable(reply) else reply

    return FakeModel(respond, **(settings or {}))


def asked(model, kind):
    return [request for request in model.requests if kind_of(request) == kind]


async def solve(using, model, task="the task", *, models=None, strategies=(), **arguments):
    workspace = arguments.pop("workspace", ".")
    async with Engine(models=models or {}, strategies=strategies, workspace=workspace) as engine:
        return await engine.run(using, task, model=model, **arguments)


def resumed(run, entries, **changes):
    """The run as another process would take it up, from these stored entries."""
    stored = [type(entry).model_validate_json(entry.model_dump_json()) for entry in entries]
    return Run(run.job.model_copy(update=changes), run._shared.runtime, run.id, Journal(stored))


EVERY_STRATEGY = {
    "plan": ("plan", {}),
    "plan_act_reflect": ("plan", {"mode": "plan_act_reflect"}),
    "tot": ("tree_search", {"algorithm": "tot"}),
    "best_first": ("tree_search", {"algorithm": "tot", "order": "best_first"}),
    "lats": ("tree_search", {"algorithm": "lats"}),
    "adaptive": ("tree_search", {"algorithm": "adaptive"}),
    "self_correct": ("self_correct", {}),
    "route": ("route", {"routes": [{"name": "a", "strategy": "plan"}], "fallback": "a"}),
    "cascade": ("route", {"routes": [{"name": "a"}, {"name": "b"}], "method": "cascade"}),
    "react": ("react", {}),
    "vote": ("vote", {}),
    "retry": ("retry", {}),
    "nested": ("self_correct", {"strategy": "plan", "options": {"strategy": "retry"}}),
}
