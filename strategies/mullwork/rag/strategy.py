"""Retrieval-augmented generation, with each citation checked to exist."""

import re
from contextlib import suppress

from anyio import to_thread
from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.text import one_line
from mullwork.core.types import Record
from mullwork.core.types.attempt import UNREAD
from mullwork.core.types.errors import BudgetExhausted, ModelError, Refused
from mullwork.core.types.messages import assistant, user
from mullwork.workspace.retrieval import Passage, retrieve, share_read

_ASK = Prompt(__file__, "ask.j2")
_CITE = Prompt(__file__, "cite.j2")
# Code is matched first and skipped, so that `items[3]` is no citation.
_CITATION = re.compile(r"`[^`]*`|\[(\d{1,3}(?:, ?\d{1,3})*)\]")


class Rag(Strategy):
    """Use to ask about `files` that are too long to read: retrieves the best passages and cites
    them. Each citation is checked to exist. One or two calls."""

    name = "rag"
    category = "rag"
    cost = "1 call, or 2 if the citations need fixing."
    example = {"task": "How long are runs kept?", "files": ["docs/*.md"]}

    class Options(Record):
        passages: int = Field(6, ge=1, le=100, description="How many passages the model reads.")

    options: Options

    async def run(self, ctx: Context) -> Answer:
        passages = await retrieve(ctx.task.files, ctx.task.text, self.options.passages)
        if not passages:
            advice = " For scans and images, use `map_reduce`." if ctx.task.images else ""
            raise Refused(f"`rag` answers from `files`, and none with any text were given.{advice}")
        if unread := await to_thread.run_sync(share_read, ctx.task.files, passages):
            ctx.data[UNREAD] = unread
        # In JSON, a list of numbers looks just like a citation.
        prose = ctx.answer_schema is None
        ctx.messages[-1] = user(_ASK.render(task=ctx.task, passages=passages, prose=prose))
        answer = (await ctx.ask(schema=ctx.answer_schema)).text
        cited = _cited(answer) if prose else []
        if prose and not (cited and all(1 <= number <= len(passages) for number in cited)):
            ctx.messages += [assistant(answer), user(_CITE.render(last=len(passages)))]
            with suppress(BudgetExhausted, ModelError):  # The first answer then stands.
                answer = (await ctx.ask(label="mend citations")).text
            cited = _cited(answer)
        _report(ctx, passages, cited)
        return answer


def _cited(text: str) -> list[int]:
    groups = filter(None, _CITATION.findall(text))
    return list(dict.fromkeys(int(number) for group in groups for number in group.split(",")))


def _report(ctx: Context, passages: list[Passage], cited: list[int]) -> None:
    ctx.data["citations"] = [
        {
            "number": number,
            "path": passage.path,
            "lines": [passage.first_line, passage.last_line],
            "quote": one_line(passage.text, 200),
        }
        | ({"section": passage.section} if passage.section else {})
        for number, passage in enumerate(passages, 1)
        if number in cited
    ]
    if invented := [number for number in cited if not 1 <= number <= len(passages)]:
        ctx.note(f"The answer cites passages that do not exist: {invented}.")
    elif not cited:
        ctx.note("The answer cites no passage.")
