"""Thinking and control tokens are never part of an answer, and their names cut nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.models.chat_completions.completion import read_reply
from mullwork.models.chat_completions.history import HistoryStyle
from wire_replies import ask, said

THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "No"}]}


@pytest.mark.parametrize(
    ("content", "text", "cut_off"),
    [
        ("<think>41?</think>\n\n42", "42", False),
        ("\n<THINKING>a</THINKING><think>b</think>42", "42", False),
        ("[THINK]41?[/THINK]42", "42", False),
        ('It is "41"</think>42', "42", False),
        ("<think>It is 41", "", True),
        ([THOUGHT, {"type": "text", "text": "4"}, {"type": "text", "text": "2"}], "42", False),
        ('text.split("</think>")', 'text.split("</think>")', False),
        ("Use <think>this</think> tag", "Use <think>this</think> tag", False),
        ("    indented\n", "    indented\n", False),
        ("half \ud83d", "half \ufffd", False),
    ],
)
async def test_thinking_is_never_the_answer_and_answers_stay_whole(serve, content, text, cut_off):
    model, _ = serve(lambda _: said(content))
    reply = await model.chat(ask("a lone \ud83d"))
    assert (reply.text, reply.cut_off) == (text, cut_off)


def read(content, prompt="A question.", **fields):
    return read_reply(said(content, **fields).body, ask(prompt), "m", HistoryStyle("origin"))


@pytest.mark.parametrize(
    "content",
    [
        "<seed:think>41?</seed:think>42",
        "◁think▷41?◁/think▷42",
        "<|channel>thought\n41?<channel|>42",
        "<think>41?</think><answer>42</answer>",
        "<think>I end with `</think>`, so 41?</think>\n42",
        "Is it 41?\n</think>\n\n42",
        "<|channel|>analysis<|message|>41?<|end|><|start|>assistant<|channel|>final<|message|>42",
        "analysisIs it 41?assistantfinal42",
        "Is it 41? Here is my reply:\n</think>\n\n42",
        "Is it 41? Here is my reply:</think>42",
        "It is not 41 </think> 42",
        "<think>Hm.</think>\nOr 41?\n</think>\n\n42",
        "42<|im_end|>",
        "42<|eot_id|><|start_header_id|>user<|end_header_id|>And 41?",
        "<|im_start|>assistant\n42<|im_end|>\n<|im_start|>user\n41",
        "42<｜end▁of▁sentence｜>",
        "42\n<end_of_turn>",
        "42</s>",
        "<|begin_of_box|>42<|end_of_box|>",
    ],
)
def test_each_templates_thinking_and_tokens_are_removed(content):
    assert read(content).text == "42"


@pytest.mark.parametrize(
    "content",
    [
        "Some models end their thinking with </think> and then answer.",
        "Strip everything up to </think>, then parse.",
        "END = '''\n</think>\n'''",
        "def strip(text):\n    return text.rpartition('</think>')[2]",
        "The tags are:\n```\n<think>\nthoughts\n</think>\n```",
        '{"stop": ["<|im_end|>", "</think>"]}',
        "A turn ends with <|im_end|> in this template.",
        "Old <s>price</s>",
        "It ends with **</think>** and then answers.",
        "直到</think>标签为止。",
        "model: a\neos_token: <|im_end|>\nseed: 1",
        "Stop at:\n- <|im_end|>\n- <|eot_id|>\n\nAdd both.",
        "That adds <|im_start|>assistant to the prompt.",
        "{{ .Content }}<|end|>\n{{ end }}<|assistant|>",
        "<entry>\nToday\n<thought>Buy milk</thought>\n</entry>",
        "text := `\nHm.\n</think>\n\n42`",
        "Like so:\n```\n<|start|>assistant<|channel|>final<|message|>42<|return|>\n```",
    ],
)
def test_a_tag_that_is_only_mentioned_cuts_nothing(content):
    assert read(content).text == content
    assert read(f"<think>Hm.</think>\n{content}").text == content


def test_a_fence_that_the_thinking_left_open_hides_nothing():
    assert read("Draft:\n```\n41\n</think>\n\n```py\n42\n```").text == "```py\n42\n```"


def test_a_tag_stays_if_the_thinking_has_its_own_field_or_the_task_names_it():
    assert read("a</think>b", reasoning_content="Hm.").text == "a</think>b"
    assert read("hi<|im_end|>", "End it with <|im_end|>.").text == "hi<|im_end|>"


PIECES = ["<think>", "</think>", "<|im_end|>", "<tool_call>", "\n", " ", "a", ".", '"', "{"]


@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_a_code_block_comes_back_whole_whatever_it_holds(code):
    content = f"Here:\n```\n{code}\n```\nDone."
    assert read(content).text == content


@pytest.mark.parametrize(
    "piece", ["<", "</think> a ", "<|", '"', "'", "`", "<tool_call>", "[", " "]
)
def test_a_long_run_of_one_piece_is_read(piece):
    """At this size a quadratic reader would not finish."""
    assert read(f"Well {piece * 100_000}").text.startswith("Well")
