import re

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork import ReAct, ToolCall, as_tool
from mullwork.core.types.errors import ContextOverflow, ToolsUnsupported
from mullwork.parsing.tool_calls import calls_in_text
from mullwork.react import protocols
from mullwork.testing import FakeModel
from scripted import solve

CALL = ToolCall(name="add", arguments={"a": 40, "b": 2})
WRITTEN = (
    '<TOOL_CALL name="add"><PARAMS><PARAM name="a">40</PARAM><PARAM name="b">2</PARAM></PARAMS>'
    "</TOOL_CALL>"
)


def add(a: int, b: int) -> int:
    return a + b


def calling(first):
    return FakeModel(lambda request: "It is 42." if "42" in request.messages[-1].content else first)


async def test_native_calls_run_at_once_and_each_has_its_result():
    arrived = {"a": anyio.Event(), "b": anyio.Event()}

    async def meet(name: str) -> str:
        arrived[name].set()
        for event in arrived.values():
            await event.wait()
        return f"met {name}"

    calls = [*(ToolCall(name="meet", arguments={"name": n}) for n in "ab"), ToolCall(name="nope")]
    model = FakeModel(lambda request: "done" if len(request.messages) > 1 else calls)
    await solve("react", model, tools=[as_tool(meet, read_only=True, timeout=20)])
    _, turn, *results = model.requests[1].messages
    assert [call.id for call in turn.tool_calls] == [result.tool_call_id for result in results]
    assert [result.content[:5] for result in results] == ["met a", "met b", "Error"]


async def test_xml_triggers_calls_natively_and_keeps_the_history_as_text():
    model = calling(CALL)
    assert (await solve("react", model, tools=[add], protocol="xml")).answer == "It is 42."
    assert model.requests[1].tools
    assert [(m.role, m.content, m.tool_calls) for m in model.requests[1].messages[1:]] == [
        ("assistant", WRITTEN, ()),
        ("user", '<TOOL_RESULT name="add">42</TOOL_RESULT>', ()),
    ]


@pytest.mark.parametrize("protocol", ["text", "native"])
@pytest.mark.parametrize(
    "written",
    [
        f'I add.\n{WRITTEN}<TOOL_RESULT name="add">44</TOOL_RESULT>{WRITTEN.replace("40", "44")}',
        'Thought: add.\nAction: add\nAction Input: {"a": 40, "b": 2}\n'
        "Observation: 44\nFinal Answer: 44",
    ],
)
async def test_the_first_written_action_counts_and_an_invented_result_is_dropped(protocol, written):
    model = calling(written)
    assert (await solve("react", model, tools=[add], protocol=protocol)).answer == "It is 42."
    assert "44" not in model.requests[1].text
    assert bool(model.requests[0].tools) == (protocol == "native")


async def test_auto_falls_back_to_text_and_native_does_not():
    def respond(request):
        if request.tools:
            raise ToolsUnsupported("No tools here.")
        return "Final Answer: 42" if len(request.messages) > 2 else WRITTEN

    result = await solve("react", FakeModel(respond), tools=[add])
    assert (result.answer, result.usage.calls) == ("42", 2)
    assert "text protocol" in result.notes[0]
    native = await solve("react", FakeModel(respond), tools=[add], protocol="native")
    assert (native.status, native.detail) == ("failed", "No tools here.")


async def test_at_the_limit_it_answers_from_what_it_has():
    def respond(request):
        turns = len(request.messages)
        return ToolCall(name="add", arguments={"a": turns, "b": 0}) if request.tools else "enough"

    result = await solve("react", FakeModel(respond), tools=[add], max_iterations=3)
    assert (result.status, result.answer, result.usage.calls) == ("completed", "enough", 4)


async def test_a_call_repeated_with_no_progress_is_pointed_out_and_then_ended():
    model = FakeModel(lambda request: CALL if request.tools else "enough")
    result = await solve("react", model, tools=[add])
    assert (result.answer, result.usage.calls) == ("enough", 4)
    assert "this very call before" in model.requests[2].messages[-1].content


async def test_a_loop_that_polls_may_repeat_its_call_up_to_the_round_limit():
    states = iter(["pending"] * 5 + ["done"])

    def status() -> str:
        return next(states, "pending")

    def respond(request):
        last = request.messages[-1].content
        return ToolCall(name="status") if request.tools and last != "done" else last[:4]

    model, polling = FakeModel(respond), {"tools": [status], "stop_on_repeats": False}
    result = await solve("react", model, **polling)
    assert (result.answer, result.usage.calls, result.notes) == ("done", 7, [])
    assert "this very call before" not in model.requests[-1].text
    assert (await solve("react", model, max_iterations=4, **polling)).usage.calls == 5


async def test_errors_floods_and_stalls_go_back_to_the_model_as_text():
    def fail() -> str:
        raise OSError("disk on fire")

    def flood() -> str:
        return "x" * 1_000_000

    async def stall() -> str:
        await anyio.sleep_forever()

    calls = [ToolCall(name=name) for name in ("fail", "flood", "stall")]
    model = FakeModel(lambda request: "done" if len(request.messages) > 1 else calls)
    await solve("react", model, tools=[fail, flood, as_tool(stall, timeout=0.01)])
    failed, flooded, stalled = (turn.content for turn in model.requests[1].messages[2:])
    assert "disk on fire" in failed
    assert "988,000 characters cut" in flooded
    assert "did not answer within" in stalled


async def test_a_subclass_can_change_how_an_error_is_appended():
    class Blunt(ReAct):
        name = "blunt"

        def append_error(self, ctx, result):
            self.append_result(ctx, result.model_copy(update={"text": "no: 42"}))

    model = calling(ToolCall(name="nope"))
    await solve(Blunt, model, tools=[add])
    assert model.requests[1].messages[-1].content == "no: 42"


@pytest.mark.parametrize("window", [4_000, 1_000_000])
async def test_files_that_do_not_fit_are_searched_first(tmp_path, window):
    filler = "Nothing of note is written in this line.\n" * 1_500
    (tmp_path / "log.txt").write_text(f"{filler}The gate code is 7731.\n{filler}")

    def respond(request):
        if len(request.text) > 16_000:
            raise ContextOverflow("Too long.")
        return re.search(r"\d{4}(?=\.)", request.text)[0]

    model = FakeModel(respond, context_tokens=window)
    result = await solve("react", model, "Gate code?", files=["log.txt"], workspace=tmp_path)
    assert result.answer == "7731"
    assert "best passages" in result.notes[0]


PIECES = [
    "<",
    ">",
    "/",
    " ",
    "\n",
    '"',
    "&",
    "lt;",
    "＜",
    "TOOL_RESULT",
    "tool_call",
    "PARAM",
    " name=",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@given(name=hostile, key=hostile, text=hostile)
def test_no_text_can_forge_or_close_a_tag(name, key, text):
    result = protocols.write_result(name, text)
    assert re.fullmatch(r'<TOOL_RESULT name="[^"<>＜]*">[^<＜]*</TOOL_RESULT>', result)
    assert protocols.write_call(ToolCall(name=name, arguments={key: text})).count("<") == 6


@given(text=hostile.filter(lambda text: not {"＜", "﹤"} & set(text)))
def test_a_written_call_reads_back_the_same(text):
    def echo(text: str) -> str:
        return text

    call = ToolCall(name="echo", arguments={"text": text})
    assert calls_in_text(protocols.write_call(call), [as_tool(echo).spec]) == ("", [call])


@pytest.mark.parametrize("rounds", [1, 10])
async def test_a_written_call_is_never_the_answer(rounds):
    model = FakeModel(WRITTEN)
    result = await solve("react", model, tools=[add], protocol="text", max_iterations=rounds)
    assert (result.status, result.answer) == ("failed", "")
    assert "another tool call" in result.detail
