"""Reading and adding to the track record. Both are journaled, so a resumed run decides alike."""

from collections.abc import Sequence

import anyio

from mullwork.core.effects.branch import Branch
from mullwork.core.ledger import MIN_REPLY_TOKENS, REPLY_TOKENS
from mullwork.core.types import ids
from mullwork.core.types.errors import Refused
from mullwork.core.types.model import Request, estimate_input, repairs_code
from mullwork.core.types.track_record import ModelSet, Observation, Quote


async def model_set(branch: Branch, names: Sequence[str]) -> ModelSet | None:
    journal, entry_id = branch.run.journal, f"{branch.id}.{ids.RECORD}"
    if earlier := journal.find(entry_id):
        return ModelSet.model_validate(earlier.response)
    if journal.find(f"{branch.id}.0.0"):
        return None
    kind, quotes = _kind_of_job(branch), _quotes(branch, names)
    record = (await branch.run.records.read(kind)).only(quote.key for quote in quotes)
    models = ModelSet(kind=kind, quotes=quotes, record=record, at_once=branch.run.at_once)
    journal.record(entry_id, "record", models.model_dump(mode="json"))
    return models


async def add_to_record(branch: Branch, kind: str, seen: Observation) -> Observation:
    # With a top-up, a turn that was cut short goes on, and is counted when it ends.
    place = ids.CUT_SHORT if seen.tally.cut_short else ids.RECORD
    journal, entry_id = branch.run.journal, f"{branch.id}.{place}"
    if earlier := journal.find(entry_id):
        return Observation.model_validate(earlier.response)
    with anyio.CancelScope(shield=True):
        # In this order a crash may lose one count, and never doubles it.
        journal.record(entry_id, "record", seen.model_dump(mode="json"))
        await journal.save()
        await branch.run.records.add(kind, seen)
    return seen


def _kind_of_job(branch: Branch) -> str:
    """Its last check, which is the most demanding, and whether the model has a shell."""
    suite = branch.config.suite
    check = suite.checkers[-1].name if suite.checkers else "rubric" if suite else "critique"
    return f"{check}, shell" if branch.config.copy else check


def _quotes(branch: Branch, names: Sequence[str]) -> tuple[Quote, ...]:
    if not (names or branch.config.model):
        names = _usable_defaults(branch)
    prompt = estimate_input(Request(messages=tuple(branch.config.task.conversation())))
    quotes = [_quote(branch, name, prompt) for name in names] or [_quote(branch, None, prompt)]
    dearest = max((quote.nominal_usd for quote in quotes if quote.usd is not None), default=None)
    return tuple({quote.key: _priced(branch, quote, dearest) for quote in quotes}.values())


def _priced(branch: Branch, quote: Quote, dearest: float | None) -> Quote:
    """Beside priced models, one with no price counts as free only if it is on this machine."""
    if quote.usd is not None or dearest is None:
        return quote
    is_remote = getattr(branch.run.model(quote.name), "is_remote", False)
    return quote.model_copy(update={"usd": 2 * dearest * is_remote, "is_guess": True})


def _usable_defaults(branch: Branch) -> list[str]:
    """The caller did not name these, so one that this run cannot use is no reason to refuse it."""
    usable = []
    for place, name in enumerate(branch.run.default_models):
        try:
            branch.run.model(name)
            usable.append(name)
        except Refused as refusal:
            note = f"{name} was passed over. {refusal}"
            branch.run.journal.record(f"{branch.id}.{ids.PASSED_OVER}{place}", "note", note)
    return usable


def _quote(branch: Branch, name: str | None, prompt: int) -> Quote:
    model, suite = branch.run.model(name or branch.config.model), branch.config.suite
    called = (name or branch.config.model or model.name).strip()
    # A profile that is pointed at another model begins a new record.
    served = getattr(model, "served_as", called)
    return Quote(
        name=name,
        key=called if served == called else f"{called} ({served})",
        calls=1 + (len(suite.rubrics) if suite else 1),
        tokens=prompt + REPLY_TOKENS,
        usd=model.price(prompt, REPLY_TOKENS),
        min_usd=model.price(prompt, MIN_REPLY_TOKENS) or 0,
        repairs=repairs_code(model) if suite.runs_code else None,
    )
