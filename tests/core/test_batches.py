"""`rows` and `each`: their tables, their budgets, and going on with one."""

import json
import re

import pytest

import sample_documents as make
from mullwork import Budget, Engine, Refused, Strategy, export
from mullwork.testing import FakeModel
from scripted import asked, resumed, scripted, solve

OK = {"regex": "^ok$"}


def write_rows(folder, texts):
    lines = (f"{number:04},{text}" for number, text in enumerate(texts, 1))
    (folder / "t.csv").write_text("\n".join(["id,refund note", *lines]), "utf-8")
    return {"rows": "t.csv", "workspace": folder}


def picky(request):
    return f"no {len(request.text)}" if "bad" in request.messages[0].content else "ok"


async def test_each_row_gets_a_run_and_the_rejected_come_first(tmp_path):
    def respond(request):
        note = re.search(r"refund note: (.*)", request.text)[1]
        return json.dumps({"who": "Nobody" if note == "Bo" else note})

    rows = write_rows(tmp_path, ["Al", "Bo", "Cy"])
    result = await solve("react", FakeModel(respond), check={"grounded": ["who"]}, **rows)
    assert result.detail == "3 rows: 2 verified, 1 rejected"
    assert [item["row"]["id"] for item in result.data["items"]] == ["0002", "0001", "0003"]
    assert export(result, tmp_path / "out.csv").read_text().splitlines()[:3] == [
        "id,refund note,who,verdict,detail",
        "0001,Al,Al,verified,grounded in the source",
        "0002,Bo,Nobody,rejected,not in the source: who",
    ]


async def test_a_file_that_cannot_be_read_does_not_stop_the_others(tmp_path):
    for name, data in {"a.pdf": make.pdf("A"), "b.pdf": make.encrypted_pdf()}.items():
        (tmp_path / name).write_bytes(data)
    result = await solve("react", FakeModel("ok"), each="*", check=OK, workspace=tmp_path)
    assert [item["verdict"] for item in result.data["items"]] == ["verified", "unchecked"]
    assert [each["detail"][:18] for each in result.data["problems"]] == ["b.pdf is encrypted"]


async def test_the_default_budget_grows_with_the_items_and_a_given_one_does_not(tmp_path):
    rows = write_rows(tmp_path, ["good"] * 150)
    result = await solve("react", FakeModel("ok"), check=OK, **rows)
    assert (result.status, result.data["counts"]) == ("completed", {"verified": 150})
    result = await solve("react", FakeModel("ok"), check=OK, budget={"calls": 20}, **rows)
    assert (result.status, result.data["counts"]["verified"]) == ("stopped", 20)
    assert "There are 150 items, and the budget has 20 calls" in result.notes[0]


@pytest.mark.parametrize("budget", [{"calls": 50}, {"tokens": 12_000}])
async def test_items_that_never_pass_cannot_use_up_the_others_budget(tmp_path, budget):
    rows = write_rows(tmp_path, ["bad"] * 9 + ["good"] * 31)
    model = FakeModel(picky, max_output_tokens=40)
    result = await solve(
        "self_correct", model, check=OK, max_corrections=100, budget=budget, **rows
    )
    assert (result.status, result.data["counts"]) == ("stopped", {"verified": 31, "rejected": 9})


async def test_many_failing_rows_are_not_tried_again_before_all_have_had_a_try(tmp_path):
    rows = write_rows(tmp_path, ["bad"] * 150 + ["good"] * 250)
    result = await solve("self_correct", FakeModel(picky), check=OK, budget={"calls": 420}, **rows)
    assert result.data["counts"] == {"verified": 250, "rejected": 150}


async def test_one_huge_item_waits_for_the_small_ones(tmp_path):
    rows = write_rows(tmp_path, ["word " * 5_000, *["good"] * 30])
    model = FakeModel("ok", max_output_tokens=40)
    await solve("react", model, check=OK, budget={"tokens": 9_000}, **rows)
    assert ["word" in request.text for request in model.requests[:30]] == [False] * 30


class ThreeCalls(Strategy):
    name = "three_calls"

    async def run(self, ctx):
        return [(await ctx.ask(f"{ctx.id} {n}")).text for n in range(3)][-1]


async def test_a_budget_too_small_for_all_is_not_spread_over_all(tmp_path):
    rows = write_rows(tmp_path, ["good"] * 600)
    result = await solve(ThreeCalls, FakeModel("ok"), check=OK, budget={"calls": 600}, **rows)
    assert result.data["counts"]["verified"] > 150


async def test_a_resumed_batch_does_only_what_is_left(tmp_path):
    model, _ = FakeModel("ok"), write_rows(tmp_path, ["good"] * 30)
    async with Engine(workspace=tmp_path) as engine:
        how = {"rows": "t.csv", "check": OK, "model": model, "budget": {"calls": 12}}
        run = await engine.prepare("self_correct", "t", **how)
        assert (await run.execute()).status == "stopped"
        result = await resumed(run, run.journal.entries, top_ups=(Budget(calls=18),)).execute()
    assert (result.status, result.data["counts"]) == ("completed", {"verified": 30})
    assert len({request.text for request in model.requests}) == len(model.requests) == 30


ROUTES = [{"name": "billing", "keywords": ["refund"]}, {"name": "tech", "keywords": ["crash"]}]


@pytest.mark.parametrize("source", ["rows", "each"])
async def test_route_chooses_by_the_item_and_not_by_the_shared_task(tmp_path, source):
    texts = ["It may crash", "I want a refund", "Hello"]
    write_rows(tmp_path, texts)
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.txt").write_text(text)
    model = scripted(classify='{"route": "tech"}')
    how = {source: {"rows": "t.csv", "each": "*.txt"}[source], "workspace": tmp_path}
    result = await solve("route", model, "Never promise a refund.", routes=ROUTES, **how)
    assert [item["route"] for item in result.data["items"]] == ["tech", "billing", "tech"]
    (question,) = asked(model, "classify")
    assert "Hello" in question.text and "promise" not in question.text
    assert "route,verdict" in export(result, tmp_path / "out.csv").read_text()


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("a,b\n1,x\n2,y,z\n3,x\n", {}, "line 3: It has more cells"),
        ("a,b\n", {}, "has no rows"),
        ("a,b\n1,x\n", {"each": "*"}, "cannot go with `each`"),
    ],
)
async def test_a_bad_table_is_refused_before_any_call(tmp_path, text, more, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(Refused, match=cause):
        await solve("react", FakeModel("ok"), rows="t.csv", workspace=tmp_path, **more)
