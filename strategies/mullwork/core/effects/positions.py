"""Grouping free-form votes by meaning. The engine asks, so that a strategy cannot forge a lead.

The model names each answer's position. Small models do that better than they split a list, and a
later round need send only its new answers.
"""

from collections.abc import Iterable
from functools import partial

from mullwork.core.effects.branch import Branch
from mullwork.core.effects.model_call import ask_for
from mullwork.core.effects.replay import POSITIONS
from mullwork.core.prompts import Prompt
from mullwork.core.text import clip, one_line
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.messages import user
from mullwork.parsing import find_json

_POSITIONS = Prompt(__file__, "positions.j2")
_MAX_ANSWER_CHARS = 1_500
_NO_NAMES = "A model could not group some answers by meaning, so they count by their words alone."


async def group_by_meaning(parent: Branch, attempts: Iterable[Attempt], model: str | None) -> None:
    log = parent.config.log
    wordings = (log.wording(each) for each in log.samples_among(attempts) if not each.error)
    new = [wording for wording in dict.fromkeys(wordings) if wording not in log.positions]
    if not new:
        return
    known = {name.casefold(): name for name in log.positions.values()}
    question = _POSITIONS.render(
        task=parent.config.task,
        answers=[clip(wording, _MAX_ANSWER_CHARS) for wording in new],
        known=list(known.values()),
    )
    numbers = [str(number) for number in range(1, len(new) + 1)]
    schema = {
        "type": "object",
        "properties": {number: {"type": "string"} for number in numbers},
        "required": numbers,
        "additionalProperties": False,
    }
    with parent.open("group by meaning") as judge:
        read = partial(_read_names, numbers=numbers)
        names = await ask_for(
            judge, [user(question)], read, model=model, schema=schema, label=POSITIONS
        )
        judge.mark(judge.id, summary=one_line("; ".join(names or ["no readable reply"]), 200))
        if names is None:
            judge.record("note", _NO_NAMES)
    for wording, name in zip(new, names or (), strict=False):
        log.positions[wording] = known.setdefault(name.casefold(), name)


def _read_names(text: str, numbers: list[str]) -> list[str]:
    found = find_json(text, lambda value: isinstance(value, dict), repair=True)
    given = [found.value.get(number) for number in numbers] if found else [None]
    names = [one_line(name).strip(" .…") if isinstance(name, str) else "" for name in given]
    if not all(names):
        raise ValueError(f"Reply with one JSON object, with a name for each of 1 to {numbers[-1]}.")
    return names
