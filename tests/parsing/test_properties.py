import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.core.prompts import fenced
from mullwork.parsing import (
    answer_key,
    code_blocks,
    final_answer,
    find_json,
    read_score,
    read_verdict,
    unfence,
)
from mullwork.parsing.equality import same_answer

PIECES = [
    *"{}[]\"'\\:,.`*$/-\n 0179",
    *("```", "```json\n", '"a"', "NaN", "1e999", "\\boxed{", "\\u", "\ud800", "٣", "İ", "/10"),
    *("Score: ", "Answer: ", "Verdict: ", "PASS", "FAIL", "not ", " or ", "yes", "no"),
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)
# In JSON these may be escapes or LaTeX. Random text would never draw them.
ESCAPES = ["\\", "\\\\", "\\nmid", "\\times", "\\sigma", "\\u00e9", "\\up", "\nmid", "\times", " "]
escaped = st.lists(st.sampled_from(ESCAPES), max_size=4).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.text() | escaped
scalars |= st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)
documents = st.dictionaries(st.text(), values, min_size=1, max_size=3)


@given(replies | escaped.map('So: {{"a": "{}"}}'.format), st.booleans())
def test_found_json_is_strict_and_unless_repaired_was_written(reply, repair):
    if found := find_json(reply, repair=repair):
        assert json.loads(found.text, parse_constant=pytest.fail) == found.value
        # The one change allowed is to double a backslash that begins no JSON escape.
        pieces = re.split(r'\\\\(?!["\\/bfnrt]|u[0-9a-fA-F]{4})', found.text)
        assert repair or re.search(r"\\\\?".join(map(re.escape, pieces)), reply)


@given(documents, st.sampled_from(["{}", "Here:\n```json\n{}\n```\nDone.", "So {{x}} is {}, see."]))
def test_a_document_comes_back_unchanged(document, wrapping):
    assert find_json(wrapping.format(json.dumps(document, indent=1))).value == document


@given(documents, st.data())
def test_no_part_of_a_cut_off_document_is_taken(document, data):
    text = json.dumps(document)
    cut = text[: data.draw(st.integers(0, len(text) - 1))]
    assert find_json(f"Here it is: {cut}", repair=True) is None


@given(replies)
def test_no_score_verdict_or_answer_is_invented(reply):
    if (score := read_score(reply)) is not None:
        assert 0 <= score <= 1 and re.search(r"\d", reply)
    if read_verdict(reply) is not None:
        assert re.search("pass|fail|yes|no|correct|wrong", re.sub('[*`"]', "", reply.lower()))
    assert all(line in reply for line in (final_answer(reply) or "").split("\n"))
    assert final_answer(reply, ["yes", "no"]) in ("yes", "no", None)
    assert answer_key(reply) == answer_key(f" {reply}\n")


@given(replies.filter(lambda text: text.strip()))
def test_fenced_text_comes_back_as_one_block(text):
    text = text.replace("\r", "").strip("\n")
    assert [block.text for block in code_blocks(fenced(text))] == [text]
    assert unfence(fenced(text)) == text


@given(st.integers(), st.integers())
def test_numbers_are_the_same_only_if_they_are_equal(one, other):
    assert same_answer(f"${one:,}.00", str(other)) == (one == other)
    assert same_answer(f"${one:,}.00", str(one))
    assert not same_answer(f"${one}", f"€{one}")


@given(documents | st.fixed_dictionaries({"a": escaped}), st.booleans())
def test_valid_json_keeps_every_character(document, ascii_only):
    text = json.dumps(document, ensure_ascii=ascii_only)
    assert find_json(text, repair=True).text == text


@pytest.mark.parametrize("piece", ["{", "[", '{"a":', '"', "\\", "`", " ", "1,", "_", "\\boxed{"])
def test_a_long_run_of_one_piece_is_read_and_holds_nothing(piece):
    """At this size a quadratic reader would not finish."""
    reply = f"Well\n{piece * 200_000}x"
    assert find_json(reply, repair=True) is read_score(reply) is read_verdict(reply) is None
    assert final_answer(reply) is None
    assert answer_key(reply)
