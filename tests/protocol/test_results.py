"""Results, resources and prompts, which do not depend on the transport."""

import json
from pathlib import Path

import pytest
from mcp import MCPError, types

from obedient import KEY
from serving import call, log_of, refusal


async def short(client, tool, /, **arguments):
    reply = await client.call_tool(tool, arguments)
    assert len(json.dumps(reply.structured_content)) < 8_000
    assert len(json.dumps([part.model_dump() for part in reply.content])) < 8_000
    return reply.structured_content


async def pages(client, run_id, **arguments):
    found = [await short(client, "get_run", run_id=run_id, **arguments)]
    while cursor := found[-1].get("next_cursor"):
        found.append(await short(client, "get_run", run_id=run_id, cursor=cursor))
    return found


async def read(client, uri):
    return json.loads((await client.read_resource(uri)).contents[0].text)


@pytest.mark.parametrize("piece", ["plain text.", '"\\\n\t.', "語🙂\x01."])
async def test_the_pages_of_a_long_answer_join_to_the_whole(client, piece):
    first = await short(client, "react", task=f"<say 3000>{piece}</say>")
    run_id, whole = first["run_id"], piece * 3000
    assert first["truncated"] and "get_run" in first["next"]
    by_view = await pages(client, run_id, view="answer")
    assert "".join(page["answer"] for page in by_view) == whole
    assert [page["truncated"] for page in by_view] == [True] * (len(by_view) - 1) + [False]
    rest = await pages(client, run_id, cursor=first["next_cursor"])
    assert "".join(page["answer"] for page in [first, *rest]) == whole
    assert (await read(client, f"mullwork://runs/{run_id}"))["answer"] == whole


async def test_big_data_notes_and_trace_give_way_to_the_answer(client):
    result = await short(client, "noisy", task="<say 4000>x</say>", bulk=60)
    assert (result["answer"], result["truncated"]) == ("x" * 4000, True)
    assert result["data"]["kept"] == "small"
    whole = await read(client, f"mullwork://runs/{result['run_id']}")
    assert len(whole["data"]["rows"]) == 60
    traced = await pages(client, result["run_id"], view="trace")
    lines = [line for page in traced for line in page["trace"]]
    assert [line for line in lines if line.startswith("part")] == [f"part {n}" for n in range(60)]


async def test_each_gives_counts_and_a_pageable_row_for_each_file(client, env):
    folder, names = Path(env["MULLWORK_WORKSPACE"]), [f"{n:02}.txt" for n in range(50)]
    for name in names:
        (folder / name).write_text(f"<say {9000 if name == '07.txt' else 30}>é1</say>", "utf-8")
    (folder / "49.txt").write_text("<say>none</say>")
    first = await short(client, "react", task="t", each="*.txt", check={"regex": "1"})
    assert first["data"]["counts"] == {"verified": 49, "rejected": 1}
    assert [row["file"] for row in first["data"]["problems"]] == ["49.txt"]
    assert Path(first["data"]["table_path"]).read_text("utf-8").count("\n") == 51
    found = await pages(client, first["run_id"])
    assert found[0] == first and not found[-1]["truncated"]
    assert [row["file"] for page in found for row in page["data"]["items"]] == names
    text = "".join(page["answer"] for page in await pages(client, first["run_id"], view="answer"))
    assert json.loads(text.splitlines()[7])["answer"] == "é1" * 9000


async def test_a_long_table_comes_back_in_one_reply_with_the_rejected_first(client, env):
    texts = (f"<say>{'none' if n == 249 else 1}</say>" for n in range(250))
    Path(env["MULLWORK_WORKSPACE"], "t.csv").write_text("\n".join(["text", *texts]))
    result = await short(client, "react", task="t", rows="t.csv", check={"regex": "1"})
    assert result["data"]["counts"] == {"verified": 249, "rejected": 1}
    assert result["data"]["items"][0]["file"] == "row 250" and "table_path" in result["next"]
    assert Path(result["data"]["table_path"]).read_text("utf-8").count("\n") == 251
    trace = json.loads((await client.read_resource(result["trace_uri"])).contents[0].text)
    traced = [step["label"] for step in trace["steps"] if step["parent"] is None]
    assert traced == [*(f"row {n}" for n in range(1, 100)), "row 250"]


async def test_a_cursor_is_refused_for_anything_but_its_own_text(client):
    one, other = [await call(client, "react", task=f"<say 9000>{c}</say>") for c in "ab"]
    own = {"run_id": one["run_id"], "cursor": one["next_cursor"]}
    assert "another run" in await refusal(client, "get_run", **own | {"run_id": other["run_id"]})
    assert "next_cursor" in await refusal(client, "get_run", **own | {"cursor": "7"})
    assert "'answer'" in await refusal(client, "get_run", **own, view="trace")


async def test_only_a_failed_run_is_an_error_and_it_shows_no_key_or_traceback(client, env):
    for tool, arguments, status in [
        ("react", {"task": "<refuse>"}, "failed"),
        ("noisy", {"task": "t", "crash": True}, "failed"),
        ("react", {"task": "t", "check": {"regex": "never"}}, "completed"),
        ("self_correct", {"task": "t", "check": {"regex": "x"}, "budget": {"calls": 1}}, "stopped"),
    ]:
        reply = await client.call_tool(tool, arguments)
        assert (reply.structured_content["status"], reply.is_error) == (status, status == "failed")
        assert KEY not in str(reply) and "Traceback" not in str(reply)
    assert "resume_run" in reply.structured_content["next"]
    assert "KeyError" in log_of(env) and KEY not in log_of(env)


async def test_a_stopped_run_goes_on_with_more_budget(client):
    stopped = await call(
        client, "self_correct", task="u", check={"regex": "x"}, budget={"calls": 1}
    )
    more = await call(client, "resume_run", run_id=stopped["run_id"], budget='{"calls": "1"}')
    assert more["usage"]["calls"] == 2


async def test_refusals_name_what_is_on_offer(client):
    assert "'tree_search'" in await refusal(client, "tree_serch", task="t")
    assert "Unknown tool 'vote'" in await refusal(client, "vote", task="t")
    assert "Unknown tool 'retry'" in await refusal(client, "retry", task="t")
    assert "'run_id'" in await refusal(client, "get_run", runid="x")
    assert "run_id" in await refusal(client, "cancel_run")
    assert "get_run" in await refusal(client, "cancel_run", run_id="\0' or 1")
    assert (await call(client, "tree-search", task="t", check={"regex": "ok"}))["answer"] == "ok"


async def test_plug_ins_and_recipes_are_tools_and_resources(client):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert (tools["noisy"].description, "vote" in tools) == ("Talks a lot.", False)
    assert tools["invoice"].description == "Extract an invoice."
    assert tools["noisy"].input_schema["properties"]["bulk"] == {"type": "integer", "default": 0}
    listed = {
        each["name"]: each for each in (await read(client, "mullwork://strategies"))["strategies"]
    }
    assert (listed["retry"]["is_tool"], listed["noisy"]["is_tool"]) == (False, True)
    search = await read(client, "mullwork://strategies/tree-search")
    assert search["when_to_use"] and search["cost"] and search["example"]["check"]
    assert "algorithm" in search["options"]["properties"]
    invoice = await read(client, listed["invoice"]["uri"])
    assert invoice["uses"] == "self_correct" and "hidden-word" not in str(invoice)


async def test_every_listed_resource_can_be_read(client):
    resources = (await client.list_resources()).resources
    assert {"mullwork://strategies", "mullwork://runs"} < {each.uri for each in resources}
    for resource in resources:
        (contents,) = (await client.read_resource(resource.uri)).contents
        assert contents.text and contents.mime_type == resource.mime_type


async def test_the_strategy_tools_point_at_the_app(client):
    plan = (await client.list_tools()).tools[0]
    (page,) = (await client.read_resource(plan.meta["ui"]["resourceUri"])).contents
    assert (page.uri, page.mime_type) == ("ui://mullwork/trace.html", "text/html;profile=mcp-app")
    assert page.text.lower().startswith("<!doctype html")


async def test_strategy_names_and_run_ids_are_completed(client):
    run_id = (await call(client, "react", task="t"))["run_id"]
    templates = (await client.list_resource_templates()).resource_templates
    strategy, run, trace = (types.ResourceTemplateReference(uri=t.uri_template) for t in templates)
    for reference, name, begun, values in [
        (strategy, "name", "tree-", ["tree_search"]),
        (strategy, "name", "vo", []),
        (run, "id", run_id[:12], [run_id]),
        (trace, "id", run_id[:12], [run_id]),
    ]:
        completed = await client.complete(reference, {"name": name, "value": begun})
        assert completed.completion.values == values


async def test_a_prompt_holds_its_arguments_and_needs_its_tool(client):
    prompts = [prompt.name for prompt in (await client.list_prompts()).prompts]
    assert prompts == ["fix_failing_test", "extract_to_schema"]
    (message,) = (await client.get_prompt("fix_failing_test", {"test": "{{ a }}.py"})).messages
    assert "tree_search" in message.content.text and "{{ a }}.py" in message.content.text
    with pytest.raises(MCPError, match="needs test"):
        await client.get_prompt("fix_failing_test")


async def test_the_instructions_say_what_is_on_offer(client):
    assert "`model`: fake" in client.instructions and "library" in client.instructions
    assert len(client.instructions) < 2_000
