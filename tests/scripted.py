"""A fake model that knows the built-in prompts by their templates, and a way to resume a run."""

import json
import re
from pathlib import Path

import mullwork
from mullwork import Engine
from mullwork.core.journal import Journal
from mullwork.core.runner.run import Run
from mullwork.testing import FakeModel

PACKAGE = Path(mullwork.__file__).parent
QUESTIONS = {
    "plan/plan.j2": "plan",
    "plan/step.j2": "step",
    "plan/reflect.j2": "reflect",
    "core/effects/rate.j2": "rate",
    "core/effects/judge.j2": "review",
    "tree_search/reflect.j2": "lesson",
    "core/effects/positions.j2": "positions",
    "tree_search/path.j2": None,
    "route/classify.j2": "classify",
    "map_reduce/merge.j2": "merge",
}
"""The templates that ask for something other than an answer to the task."""
AFTER_A_PATH = {
    "tree_search/propose.j2": "propose",
    "tree_search/rate.j2": "rate_step",
    "tree_search/compare.j2": "compare",
}


def fixed_words(template):
    """The longest run of plain words that every rendering of a template has."""
    text = (PACKAGE / template).read_text("utf-8")
    optional = r"{% (if|for) (?:(?!{% (?:if|for) ).)*?{% end\1 %}"
    while re.search(optional, text, re.DOTALL):
        text = re.sub(optional, "\n", text, flags=re.DOTALL)
    return max(re.split(r"{{.*?}}|\n", text), key=len)


def quotes_the_task(template):
    return re.search(r"(task\.\w+|request) \| fenced", template.read_text("utf-8"))


ASKING = {t.relative_to(PACKAGE).as_posix() for t in PACKAGE.rglob("*.j2") if quotes_the_task(t)}
assert QUESTIONS.keys() == ASKING, "A new question needs a kind, or it would count as an answer."
KINDS = {fixed_words(path): kind for path, kind in (QUESTIONS | AFTER_A_PATH).items() if kind}


def kind_of(request):
    return next((kind for words, kind in KINDS.items() if words in request.text), "answer")


def try_number(request):
    """1 for a first sample, and then the number that a varied prompt carries."""
    found = re.findall(r"\(Try (\d+)\.", request.messages[-1].content)
    return int(found[-1]) if found else 1


def plan_of(*steps):
    rows = [{"id": at, "do": do, "depends_on": needs} for at, (do, needs) in enumerate(steps, 1)]
    return json.dumps({"steps": rows})


def options_in(request):
    """The steps that a rating is asked for."""
    return re.findall(r"^Option \d+: (?![<…])(.*)", request.messages[0].content, re.MULTILINE)


def rating(score):
    """Rates each option with a number, or a function of its text."""

    def reply(request):
        scores = (score(text) if callable(score) else score for text in options_in(request))
        return "\n".join(f"Option {at}: So so. Score: {each}" for at, each in enumerate(scores, 1))

    return reply


def proposals(request):
    count, step = re.search(r"Give (\d+) alternatives? for step (\d+)", request.text).groups()
    return "\n".join(f"Step {step}, option {n}: thought {n}" for n in range(1, int(count) + 1))


def scripted(*, settings=None, **replies):
    """Each keyword is a kind of prompt, with a text or a function of the request."""
    defaults = {
        "plan": plan_of(("first", []), ("second", []), ("third", [1, 2])),
        "step": "a result",
        "reflect": '{"decision": "continue"}',
        "rate_step": rating(5),
        "rate": "Score: 5",
        "review": "Verdict: FAIL",
        "lesson": "Be careful.",
        "propose": proposals,
        "compare": "Best: 1",
        "positions": "",
        "classify": '{"route": "none"}',
        "merge": "merged",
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
    return Run(run.job.model_copy(update=changes), run.runtime, run.id, Journal(stored))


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
