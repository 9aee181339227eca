import json

from hypothesis import given, settings
from hypothesis import strategies as st

from mullwork.core.result import Result
from mullwork.core.text import fix_surrogates, map_strings
from mullwork_server.calls.limits import as_json
from mullwork_server.protocol.replies import Cursor, answer_page, refusal, reply, result_page

texts = st.builds(
    lambda piece, times: piece * times,
    st.text('a"\\\n\0語🙂\ud83d', max_size=3),
    st.sampled_from([1, 40, 700, 4_000]),
)
values = st.recursive(
    texts | st.floats() | st.none(),
    lambda inner: st.dictionaries(texts, inner, max_size=3) | st.builds(lambda v: [v] * 4, inner),
    max_leaves=4,
)
results = st.builds(
    lambda **fields: as_json(Result.model_construct(run_id="0" * 24, **fields)),
    status=st.sampled_from(["running", "completed", "stopped"]),
    answer=texts,
    detail=texts,
    notes=st.builds(lambda note: [note] * 5, texts),
    trace=st.builds(lambda line: [line[:160]] * 25, texts),
    data=st.dictionaries(texts, values, max_size=3),
)


def assert_short(answer):
    wire = answer.model_dump(by_alias=True, exclude_none=True)
    for form in ("content", "structuredContent"):
        assert len(json.dumps(wire.get(form), allow_nan=False)) < 8_000
    answer.model_dump_json()


@settings(max_examples=40)
@given(results)
def test_any_result_fits_and_no_part_of_its_answer_is_lost(result):
    page, joined = result_page(result), ""
    assert page["truncated"] or all(page[name] == result[name] for name in result)
    while True:
        assert_short(reply(page))
        joined += page["answer"]
        if "next_cursor" not in page:
            break
        page = answer_page(result, Cursor.read(page["next_cursor"]))
    assert joined == result["answer"]


def test_a_long_refusal_fits():
    assert_short(refusal("語" * 50_000))


@settings(max_examples=20)
@given(results, st.lists(texts, min_size=1, max_size=4))
def test_every_row_of_each_is_on_one_page_that_fits(result, answers):
    rows = [{"file": str(n), "answer": text, "detail": text} for n, text in enumerate(answers * 2)]
    data = map_strings({"counts": {"verified": len(rows)}, "items": rows}, fix_surrogates)
    result, files, cursor = result | {"data": data}, [], None
    while cursor or not files:
        page = result_page(result, cursor and Cursor.read(cursor))
        assert_short(reply(page))
        files += [row["file"] for row in page["data"]["items"]]
        cursor = page.get("next_cursor")
    assert files == [row["file"] for row in rows]
