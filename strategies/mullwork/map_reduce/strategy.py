"""Map-reduce: the task on each part of the files, and one answer from all of theirs."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from anyio import to_thread
from pydantic import Field

from mullwork.core.context import Context
from mullwork.core.json_schema import compile_schema
from mullwork.core.prompts import Prompt
from mullwork.core.strategy import Answer, Strategy
from mullwork.core.text import clip, one_line
from mullwork.core.types import Record
from mullwork.core.types.errors import ContextOverflow, CutOff, ModelError, Refused
from mullwork.core.types.messages import assistant, user
from mullwork.core.types.model import estimate_tokens
from mullwork.map_reduce.joining import are_lists, for_a_part, joined, misfits, without_lists
from mullwork.map_reduce.parts import Part, as_files, parts_of
from mullwork.parsing import find_json

_PART = Prompt(__file__, "part.j2")
_MERGE = Prompt(__file__, "merge.j2")
_NOTHING = "NONE"
_PARTS_AT_ONCE = 8
_SHORT_TOKENS = 1_000
"""A model can be trusted to merge lists of this length without losing items."""


class MapReduce(Strategy):
    """Use when the answer needs all of long `files`, as in "list every…": does the task on each
    part, and merges the answers."""

    name = "map_reduce"
    cost = "One call a part, and usually one to merge."
    example = {"task": "List every obligation of the supplier.", "files": ["contract.pdf"]}

    gives_way = True
    """A plug-in or recipe of this name, which may be older than this strategy, takes its place."""

    class Options(Record):
        part_tokens: int = Field(4_000, ge=300, le=1_000_000, description="How much a call reads.")
        merge: Literal["auto", "join", "model"] = Field(
            "auto", description="auto joins long lists, and has the model merge the rest."
        )

    options: Options
    _parts = 0
    _answers: dict[int, list[str]] = {}
    _errors: dict[int, str] = {}

    def keeps_back(self, ctx: Context) -> bool:
        return False

    async def run(self, ctx: Context) -> Answer:
        if ctx.task.is_editing:
            raise Refused("`map_reduce` only reads. Leave out `edit`, or use another strategy.")
        size = min(self.options.part_tokens, ctx.context_tokens // 3)
        parts = await to_thread.run_sync(parts_of, ctx.task.files, size)
        if not parts:
            raise Refused("`map_reduce` works through `files`, and none with any text were given.")
        self._parts, self._answers, self._errors = len(parts), {}, {}
        ctx.data["parts"] = len(parts)
        if len(parts) == 1:
            return (await ctx.ask(schema=ctx.answer_schema)).text
        await ctx.map(self._read, enumerate(parts), at_once=_PARTS_AT_ONCE)
        if ctx.wants_json:
            values = {at: list(map(json.loads, own)) for at, own in self._answers.items()}
            for index in misfits(values):
                del self._answers[index]
                self._errors[index] = "Its answer had another shape than the others."
        if self._errors:
            first = min(self._errors)
            why = f"Part {first + 1} ({parts[first][0].path}): {self._errors[first]}"
            if not self._answers:
                raise ModelError(why)
            return await self._incomplete(ctx, why)
        with ctx.branch("merge") as merging:
            return await self._merge(merging, size)

    async def on_limited(self, ctx: Context) -> Answer:
        return (
            await self._incomplete(ctx, "The answers were not merged.") if self._answers else None
        )

    async def _incomplete(self, ctx: Context, why: str) -> Answer:
        """What has been paid for, joined at no cost. It must not pass for the whole."""
        read = f"it covers {len(self._answers):,} of {self._parts:,} parts. {why.rstrip('.')}"
        return ctx.reject(await ctx.submit(self._joined(ctx)), read)

    async def _read(self, ctx: Context, numbered: tuple[int, Part]) -> None:
        index, part = numbered
        with ctx.branch(f"part {index + 1} of {self._parts}") as own:
            try:
                self._answers[index] = await self._answers_for(own, part)
            except ModelError as error:
                self._errors[index] = str(error)
            said = self._errors.get(index) or " ".join(self._answers[index]) or "nothing"
            own.mark(own.id, summary=f"{part[0].path}: {one_line(said)}")

    async def _answers_for(self, ctx: Context, part: Part) -> list[str]:
        """A part that is too long to read, or whose answer is too long to write, is halved."""
        try:
            return await _ask_about(ctx, part)
        except (ContextOverflow, CutOff):
            if len(part) == 1:
                raise
        halves = part[: len(part) // 2], part[len(part) // 2 :]
        return [answer for half in halves for answer in await self._answers_for(ctx, half)]

    @property
    def _found(self) -> list[str]:
        return [answer for index in sorted(self._answers) for answer in self._answers[index]]

    def _joined(self, ctx: Context, decided: Any = None) -> str:
        if not ctx.wants_json:
            return "\n\n".join(self._found) or "Nothing was found."
        whole = joined(list(map(json.loads, self._found)), ctx.answer_schema, decided)
        return json.dumps(whole, ensure_ascii=False)

    async def _merge(self, ctx: Context, size: int) -> str:
        found, how = self._found, self.options.merge
        if how == "auto" and ctx.wants_json:
            return self._joined(ctx, await _single_values(ctx, found, size))
        is_long_list = are_lists(found) and sum(map(estimate_tokens, found)) > _SHORT_TOKENS
        if how == "join" or not found or (how == "auto" and is_long_list):
            return self._joined(ctx)
        return await _merged(ctx, found, size, fields_only=False)


async def _ask_about(ctx: Context, part: Part) -> list[str]:
    """Its answer, unless it has none. The whole of an earlier answer is too long to show."""
    task, is_json = ctx.task, ctx.wants_json
    feedback = clip(task.follow_ups[-1].content, 1_500) if task.follow_ups else ""
    text = _PART.render(task=task, is_json=is_json, nothing=_NOTHING, feedback=feedback)
    needs = task.requirements if is_json else ""
    turns = task.about(text).but(files=as_files(part), requirements=needs).conversation()
    schema = for_a_part(ctx.answer_schema)
    problems_of = compile_schema(schema or {})
    for _ in range(2):
        reply = (await ctx.ask(turns, schema=schema)).text.strip()
        if reply.strip("*. ").upper() == _NOTHING:
            return []
        if not is_json:
            return [reply]
        found = find_json(reply)
        problems = problems_of(found.value) if found else ["it is not JSON"]
        if found and not problems:
            return [json.dumps(found.value, ensure_ascii=False)]
        fault = f"The answer does not have the form asked for: {'; '.join(problems[:3])}."
        turns += [assistant(reply), user(f"{fault} Reply with one JSON value alone.")]
    raise ModelError(fault)


async def _single_values(ctx: Context, found: Sequence[str], size: int) -> Any:
    """What is not a list may be a total or a name, and only a model can tell which."""
    rests = [rest for each in found if (rest := without_lists(json.loads(each))) is not None]
    if len(rests) < 2:
        return None
    texts = [json.dumps(rest, ensure_ascii=False) for rest in rests]
    if merged := find_json(await _merged(ctx, texts, size, fields_only=True)):
        return merged.value
    raise ModelError("The merged answer was not JSON.")


async def _merged(ctx: Context, answers: Sequence[str], size: int, fields_only: bool) -> str:
    """Answers that do not fit in one request are merged in halves first."""
    if len(answers) > 2 and sum(map(estimate_tokens, answers)) > 2 * size:
        halves = answers[: len(answers) // 2], answers[len(answers) // 2 :]
        answers = [
            await _merged(ctx, half, size, fields_only) if len(half) > 1 else half[0]
            for half in halves
        ]
    question = _MERGE.render(
        task=ctx.task.but(follow_ups=()), answers=answers, fields_only=fields_only
    )
    return (await ctx.ask(question, schema=None if fields_only else ctx.answer_schema)).text
