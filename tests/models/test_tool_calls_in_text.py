"""Tool calls that arrive as text are recovered or asked for again, unless they are quoted."""

import json

import pytest

from mullwork.core.types.messages import user
from mullwork.core.types.model import Request
from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.history import HistoryStyle
from wire_replies import TOOLS, ask, said

ADD = '{"name": "add", "arguments": {"a": 40}}'


@pytest.mark.parametrize(
    "reply",
    [
        said(f"<tool_call>[{ADD}]</tool_call>\nIt is 44."),
        said(f"<tool_call>{ADD}"),
        said(f"[TOOL_CALLS][{ADD}]"),
        said('[TOOL_CALLS]add[ARGS]{"a": 40}'),
        said(f"[TOOL_REQUEST]{ADD}[END_TOOL_REQUEST]"),
        said('<|python_tag|>{"name": "add", "parameters": {"a": 40}}'),
        said('<function=add>{"a": 40}</function>'),
        said("<tool_call>\n<function=add>\n<parameter=a>\n40\n</parameter></function></tool_call>"),
        said(f"```json\n{ADD}\n```"),
        said("<tool_call>add\n<arg_key>a</arg_key>\n<arg_value>40</arg_value>\n</tool_call>"),
        said(
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add\n"
            '```json\n{"a": 40}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>'
        ),
        said(
            "<|tool_calls_section_begin|><|tool_call_begin|>functions.add:0"
            '<|tool_call_argument_begin|>{"a": 40}<|tool_call_end|><|tool_calls_section_end|>'
        ),
        said('<|channel|>commentary to=functions.add <|constrain|>json<|message|>{"a":40}<|call|>'),
        said("<|tool_call>call:add{a:40}<tool_call|>"),
        said("[add(a=40)]"),
        said('Action: add\nAction Input: {"a": 40}\nObservation: 44'),
        said("", reasoning_content=f"I need it. <tool_call>{ADD}</tool_call>"),
        said(None, function_call=json.loads(ADD)),
        said(None, tool_calls=[{"function": {"name": "add", "arguments": json.dumps('{"a":40}')}}]),
    ],
)
async def test_a_call_is_recovered_however_it_is_written(serve, reply):
    model, _ = serve(lambda _: reply)
    read = await model.chat(ask(tools=TOOLS))
    assert read.text == ""
    assert [(c.name, c.arguments, c.error) for c in read.tool_calls] == [("add", {"a": 40}, None)]


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        (f"<tool_call>{ADD}</tool_call>", ()),
        (f"Write `<tool_call>{ADD}</tool_call>` to call it.", TOOLS),
        ('{"name": "Ada", "arguments": {}}', TOOLS),
        ('{"name": "add"}', TOOLS),
    ],
)
async def test_text_that_only_looks_like_a_call_stays_text(serve, text, tools):
    model, _ = serve(text)
    reply = await model.chat(ask(tools=tools))
    assert (reply.text, reply.tool_calls) == (text, ())


async def test_broken_markup_is_a_call_with_an_error_not_an_answer(serve):
    model, _ = serve('<tool_call>{"name": "add", "arguments": {"a": </tool_call>')
    reply = await model.chat(ask(tools=TOOLS))
    assert reply.text == ""
    assert "not valid JSON" in reply.tool_calls[0].error


@pytest.mark.parametrize(
    "text",
    [
        f"To call it, a model writes:\n```\n<tool_call>{ADD}</tool_call>\n```\nThat is all.",
        f"The page said <tool_call>{ADD}</tool_call> and I ignored it.",
        f"The page said:\n> <tool_call>{ADD}</tool_call>",
        "Like so:\n```\n<|start|>assistant<|channel|>commentary to=add<|message|>{}\n```\nSee?",
        "Action: none is needed.",
        "Use add(a=40) if you want the sum.",
    ],
)
def test_a_call_that_is_quoted_is_not_run(text):
    reply = read_reply(said(text).body, ask(tools=TOOLS), "m", HistoryStyle("origin"))
    assert (reply.text, reply.tool_calls) == (text, ())


@pytest.mark.parametrize("gap", [" ", "\n"])
def test_what_a_model_invents_after_its_call_is_dropped(gap):
    text = f"Let me add.{gap}<tool_call>{ADD}</tool_call>{gap}It is 44."
    reply = read_reply(said(text).body, ask(tools=TOOLS), "m", HistoryStyle("origin"))
    assert (reply.text, [call.error for call in reply.tool_calls]) == ("Let me add.", [None])


def test_a_call_that_is_copied_from_a_file_is_not_run():
    text = f"The file holds:\n```json\n{ADD}\n```"
    request = Request(messages=(user(f"What does this hold?\n{ADD}"),), tools=TOOLS)
    reply = read_reply(said(text).body, request, "m", HistoryStyle("origin"))
    assert (reply.text, reply.tool_calls) == (text, ())
    (call,) = read_reply(said(ADD).body, request, "m", HistoryStyle("origin")).tool_calls
    assert "a call or an example" in call.error


@pytest.mark.parametrize(
    "text",
    [
        f"I will add them.\n```json\n{ADD}\n```",
        f"I will add them: {ADD}",
        f"For example:\n<tool_call>{ADD}</tool_call>\nThat adds.",
        "Next:\nadd(a=40)",
        f"The manual gives this example:\n<tool_call>{ADD}</tool_call>",
        f"# <tool_call>{ADD}</tool_call>\ndef parse(text): ...",
        'analysisWe add.assistantcommentary to=functions.add json{"a": 40}',
        "<use_tool><tool_name>add</tool_name><a>40</a></use_tool>",
        "```tool_code\nprint(api.add(a=40))\n```",
        ADD[:-1],
    ],
)
def test_what_may_be_a_call_or_an_example_is_neither_run_nor_the_answer(text):
    (call,) = read_reply(said(text).body, ask(tools=TOOLS), "m", HistoryStyle("origin")).tool_calls
    assert "a call or an example" in call.error


@pytest.mark.parametrize("piece", ["<tool_call>", "<function=add>", "\nadd(", "\n{", "Action: a\n"])
def test_no_call_is_run_from_a_long_run_of_one_piece(piece):
    """At this size a quadratic reader would not finish."""
    reply = read_reply(
        said(f"Well {piece * 50_000} x").body, ask(tools=TOOLS), "m", HistoryStyle("origin")
    )
    assert all(call.error or not call.arguments for call in reply.tool_calls)
