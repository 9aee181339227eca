import json
import re

import pytest

import sample_documents as make
from mullwork import Budget, Engine, Reply
from mullwork.testing import FakeModel
from scripted import asked, kind_of, resumed, scripted, solve

CLAUSES = [f"Clause {n}: the supplier shall deliver lot {n}." for n in range(1, 1_001)]
LIST = {"type": "object", "properties": {"duties": {"type": "array"}}, "required": ["duties"]}
SCHEMA = {
    "type": "object",
    "properties": {"duties": {"type": "array", "minItems": 1}, "count": {"type": "integer"}},
    "required": ["duties", "count"],
}


@pytest.fixture
def contract(tmp_path):
    (tmp_path / "c.txt").write_text("\n".join(CLAUSES))
    return {"files": ["c.txt"], "workspace": tmp_path}


def clauses_in(request):
    return re.findall(r"Clause \d+: .*", request.text)


def as_list(request):
    return "\n".join(f"- {clause}" for clause in clauses_in(request))


@pytest.mark.parametrize("strategy", ["react", "self_correct", "vote", "plan", "rag"])
async def test_detail_says_how_much_was_read_when_only_passages_were(contract, strategy):
    model = scripted(answer="ok [1]", settings={"context_tokens": 4_000})
    result = await solve(strategy, model, check={"regex": "ok"}, **contract)
    assert re.search(r"read \d of 48 passages \(1\d% of the text\).*map_reduce", result.detail)


async def test_a_long_list_is_joined_whole_and_in_order(contract):
    model = scripted(answer=as_list)
    result = await solve("map_reduce", model, **contract)
    assert re.findall(r"Clause.*", result.answer) == CLAUSES
    assert (result.data["parts"], asked(model, "merge")) == (5, [])
    assert "read" not in result.detail


async def test_json_lists_are_joined_and_the_model_merges_only_the_rest(contract):
    def part(request):
        return json.dumps({"duties": clauses_in(request), "count": len(clauses_in(request))})

    def total(request):
        assert not clauses_in(request)
        return json.dumps({"count": sum(map(int, re.findall(r'"count": (\d+)', request.text)))})

    model = scripted(answer=part, merge=total)
    check = {"json_schema": SCHEMA, "grounded": ["duties"]}
    result = await solve("self_correct", model, strategy="map_reduce", check=check, **contract)
    assert (json.loads(result.answer), result.verdict) == (
        {"duties": CLAUSES, "count": 1_000},
        "verified",
    )
    assert "minItems" not in model.requests[0].json_schema["properties"]["duties"]["anyOf"][0]


@pytest.mark.parametrize("check", [{"json_schema": LIST}, {"required_fields": ["duties"]}])
@pytest.mark.parametrize("odd", ['{"duties": "a, b"}', '{"error": "cannot"}', '["a"]', "Sorry."])
async def test_an_answer_that_lacks_a_part_is_never_verified(contract, check, odd):
    def part(request):
        return odd if "lot 500." in request.text else json.dumps({"duties": clauses_in(request)})

    result = await solve("map_reduce", FakeModel(part), check=check, **contract)
    assert result.verdict == "rejected" and "covers 4 of 5 parts. Part 3" in result.detail
    assert len(json.loads(result.answer)["duties"]) > 700


async def test_prose_is_merged_by_the_model_without_the_parts_that_found_nothing(contract):
    model = scripted(answer=lambda r: "Lot 7 is due." if "lot 7." in r.text else "NONE.")
    assert (await solve("map_reduce", model, **contract)).answer == "merged"
    assert re.findall(r"Answer \d", asked(model, "merge")[0].text) == ["Answer 1"]


async def test_a_part_whose_answer_is_cut_off_is_halved(contract):
    def respond(request):
        return Reply(text=as_list(request), cut_off=len(clauses_in(request)) > 150)

    result = await solve("map_reduce", FakeModel(respond), **contract)
    assert re.findall(r"Clause.*", result.answer) == CLAUSES


async def test_a_stopped_run_says_how_far_it_got_and_goes_on_from_there(contract):
    model = FakeModel(as_list)
    async with Engine(workspace=contract["workspace"]) as engine:
        how = {"files": "c.txt", "model": model, "budget": {"calls": 3}}
        run = await engine.prepare("map_reduce", "t", **how)
        stopped = await run.execute()
        result = await resumed(run, run.journal.entries, top_ups=(Budget(calls=2),)).execute()
    assert (stopped.status, stopped.verdict) == ("stopped", "rejected")
    assert "covers 3 of 5 parts" in stopped.detail and "Clause 1:" in stopped.answer
    assert (result.answer.count("Clause"), len(model.requests)) == (1_000, 5)
    assert "parts" not in result.detail


async def test_a_long_scan_is_read_page_by_page(tmp_path):
    (tmp_path / "s.pdf").write_bytes(make.scanned_pdf(3))
    model = scripted()
    await solve("map_reduce", model, files=["s.pdf"], workspace=tmp_path)
    seen = [[i.section for i in r.images] for r in model.requests if kind_of(r) == "answer"]
    assert sorted(seen) == [["page 1"], ["page 2"], ["page 3"]]
