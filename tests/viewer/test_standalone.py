"""The page as a file, in Chromium."""

import os
import sys
from pathlib import Path

import anyio
import pytest

import sample_traces
from mullwork.testing import FakeEndpoint
from mullwork_server.viewer import page
from sample_traces import MARKUP, SAMPLES

pytestmark = pytest.mark.outside
SELECTED = "[data-step][aria-selected=true]"
CUT_OFF = """selector => [...document.querySelectorAll(selector)].filter((node) =>
    node.clientWidth && (node.scrollWidth > node.clientWidth + 1
        || node.scrollHeight > node.clientHeight + 1
        || node.getBoundingClientRect().right > innerWidth)).map((node) => node.textContent)"""


@pytest.fixture
def show(tab, tmp_path):
    async def open_sample(name, change=lambda trace: None):
        trace = await getattr(sample_traces, name)()
        change(trace)
        (tmp_path / "trace.html").write_text(page(trace), encoding="utf-8")
        await tab.goto((tmp_path / "trace.html").as_uri())
        return trace

    return open_sample


async def texts(tab, selector):
    return await tab.locator(selector).all_text_contents()


async def text(tab, selector):
    return await tab.locator(selector).text_content()


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"large"}))
async def test_every_view_of_every_strategy_fits_a_narrow_panel(tab, show, name):
    await tab.set_viewport_size({"width": 320, "height": 600})
    result = (await show(name))["result"]
    assert result["detail"] in await text(tab, "h1")
    for view in await tab.get_by_role("tab").all():
        await view.click()
        await tab.locator("[data-step]").last.click()
        assert await tab.locator(SELECTED).count() == 1
        assert await tab.evaluate("document.documentElement.scrollWidth") == 320


async def test_the_tree_shows_the_winning_path_and_why_others_lost(tab, show):
    await show("tot")
    winners = ["option 2", "option 2.1", "option 2.1.1", "answer from option 2.1.1"]
    assert await texts(tab, ".won .name") == winners
    loser = await tab.get_by_role("treeitem").filter(has_text="13 / 13 = 1").text_content()
    assert "outside the beam" in loser
    assert "0.20" in loser


async def test_a_click_shows_the_prompt_the_reply_and_the_feedback(tab, show):
    await show("corrections")
    await tab.get_by_role("treeitem").first.click()
    shown = await tab.locator("#detail").inner_text()
    for part in ("Write median(xs).", "return xs[middle]", "assert median([3, 1, 2]) == 2"):
        assert part in shown


async def test_a_correction_is_a_diff_under_the_check_that_failed(tab, show):
    await show("corrections")
    await tab.get_by_role("tab", name="Corrections").click()
    assert await texts(tab, "#view del") == ["    return xs[middle]"]
    added = ["    xs = sorted(xs)", "    return (xs[middle] + xs[~middle]) / 2"]
    assert await texts(tab, "#view ins") == added
    assert "median([1, 2, 3, 4])" in (await texts(tab, "#view .failure"))[1]


async def test_two_patches_are_compared_by_what_they_make_of_the_file(tab, show):
    await show("edit")
    assert await texts(tab, "#detail del") == ["    return xs[middle]"]
    assert await texts(tab, "#detail ins") == ["    return (xs[middle] + xs[~middle]) / 2"]


@pytest.mark.parametrize(("name", "cause"), [("held_out", "holdout"), ("each", "b.txt")])
async def test_a_rejected_run_opens_on_what_failed(tab, show, name, cause):
    await show(name)
    assert cause in await text(tab, "#detail .title")


async def test_a_plans_steps_stand_below_those_that_they_need(tab, show):
    await show("plan")
    boxes = [await card.bounding_box() for card in await tab.locator(".card").all()]
    train, flight, transfers, compare, answer = (box["y"] for box in boxes)
    assert train == flight < transfers < compare < answer
    # Four needs, of which one crosses a layer. Those of the answer that are implied are left out.
    assert await tab.locator(".edges path").count() == 5


async def test_the_timeline_adds_up_to_the_bill(tab, show):
    usage = (await show("vote"))["result"]["usage"]
    await tab.get_by_role("tab", name="Timeline").click()
    tokens = await texts(tab, "[data-step] .figure[title]")
    assert sum(map(int, tokens)) == usage["input_tokens"] + usage["output_tokens"]
    assert all(cost.startswith("$0.0") for cost in await texts(tab, "[data-step] > :last-child"))


async def test_votes_and_files_get_a_row_each(tab, show):
    await show("vote")
    assert await texts(tab, ".tally th, .tally .score") == [
        "yes lead",
        "4 of 5",
        "no strongest dissent",
        "1 of 5",
    ]
    assert (await texts(tab, ".opinion"))[1].startswith("fake: It drops a column")
    await show("each")
    assert await texts(tab, ".files .verdict") == ["rejected", "verified", "verified"]


async def test_markup_stays_text_in_every_field_and_view(tab, show):
    def everywhere(trace):
        trace["strategy"] = MARKUP
        data = {"tally": {MARKUP: 1, "constructor": 1}, "opinions": {MARKUP: MARKUP}}
        trace["result"] |= {"detail": MARKUP, "notes": [MARKUP], "data": data}
        for step in trace["steps"]:
            step |= dict.fromkeys(("label", "summary", "fate", "model", "feedback"), MARKUP)

    await show("hostile", everywhere)
    assert MARKUP in await text(tab, "#answer pre")
    for view in await tab.get_by_role("tab").all():
        await view.click()
        await tab.locator("[data-step]").last.click()
        assert await tab.locator("main :is(img, script)").count() == 0
        assert "\u202e" not in await text(tab, "main")
    assert await tab.evaluate("window.ran") is None


async def test_the_keyboard_reaches_everything(tab, show):
    await show("tot")

    async def after(*keys):
        for key in keys:
            await tab.keyboard.press(key)
        return await tab.evaluate("document.activeElement.textContent")

    for _ in range(6):
        if await after("Tab") == "Tree":
            break
    assert (await after("Tab")).startswith("answer from option 2.1.1")
    assert (await after("ArrowLeft")).startswith("option 2.1.1")
    assert "13 / 13" in await after("Home", *["ArrowDown"] * 5)
    assert await text(tab, "#detail h2 .name") == "option 1.1"
    assert "13 - 9" in await after("ArrowLeft", "ArrowLeft", "ArrowDown")
    assert "13 / 13" in await after("ArrowUp", "ArrowRight", "ArrowRight", *["ArrowDown"] * 2)
    assert "Prompt" in await after("ArrowUp", "Enter")
    assert "Prompt" not in await after("Escape")
    assert await after("Shift+Tab", "ArrowRight") == "Timeline"
    assert (await after("Tab")).startswith("ratings")


async def test_the_page_follows_the_systems_theme(tab, show):
    await show("react")
    grounds = []
    for scheme in ("light", "dark"):
        await tab.emulate_media(color_scheme=scheme)
        grounds.append(await tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert grounds == ["rgb(255, 255, 255)", "rgb(20, 22, 27)"]


async def test_the_last_of_two_thousand_steps_can_be_reached(tab, show):
    assert len((await show("large"))["steps"]) > 2_000
    for view in ("Tree", "Timeline"):
        await tab.get_by_role("tab", name=view).click()
        await tab.locator("[data-step]").first.click()
        await tab.keyboard.press("End")
        assert "attempt 520" in await text(tab, "#detail .title")
        assert 0 < (await tab.locator(SELECTED).bounding_box())["y"] < 700


async def test_a_revision_is_drawn_between_its_cause_and_what_it_added(tab, show):
    await show("revised_plan")
    cards = [tab.locator(".card", has_text=words) for words in ("sold out", "reflect", "the bus")]
    cause, revision, added = [(await card.bounding_box())["y"] for card in cards]
    assert cause < revision < added
    await tab.locator(".card.struck").first.click()
    shown = await text(tab, "#detail")
    assert "Dropped after step 2" in shown and "The flight is sold out." in shown


async def test_a_stopped_plan_has_a_card_for_each_step_that_never_ran(tab, show):
    await show("stopped_plan")
    assert await texts(tab, ".card.planned .said") == ["not run", "not run"]


async def test_the_calls_that_wait_for_approval_are_shown_whole(tab, show):
    calls = [
        {"tool": "send", "arguments": {"body": "word " * 2_000 + "the end"}},
        {"tool": "<b>pay</b>", "arguments": {"to": "a\u200bb"}},
    ]

    await show("waiting", lambda trace: trace["result"]["data"].update(waiting=calls))
    assert "09:04 to Lyon" in await text(tab, "#detail")
    assert await text(tab, "h1 .status") == "waiting"
    long, odd = await texts(tab, "pre.call")
    assert calls[0]["arguments"]["body"] in long
    assert odd == '<b>pay</b>\n{\n  "to": "a\\u200bb"\n}'
    assert await tab.evaluate(CUT_OFF, "pre.call") == []


@pytest.mark.parametrize("name", ["revised_plan", "tot", "corrections", "failing_command"])
async def test_on_a_phone_no_row_is_cut_off_and_a_tap_shows_its_detail(tab, show, name):
    await tab.set_viewport_size({"width": 380, "height": 500})
    await show(name)
    for view in await tab.get_by_role("tab").all():
        await view.click()
        assert await tab.evaluate(CUT_OFF, "#view :is(.name, .tag, .error, .gist, .graph)") == []
        await tab.evaluate("scrollTo(0, 0)")
        await tab.locator("[data-step]").first.click(position={"x": 60, "y": 15})
        title = await tab.locator("#detail .title").bounding_box()
        assert 0 <= title["y"] <= 500 - title["height"]


async def test_a_long_box_scrolls_by_keyboard_and_a_short_one_is_no_tab_stop(tab, show):
    def long(trace):
        trace["result"]["answer"] = "line\n" * 200
        for step in trace["steps"]:
            step["feedback"] = "fault\n" * 200

    await show("corrections", long)
    await tab.get_by_role("tab", name="Corrections").click()
    for region in ("#answer", "#view", "#detail"):
        box = tab.locator(f"{region} pre[tabindex='0']").first
        await box.press("ArrowDown")
        await tab.wait_for_function("box => box.scrollTop > 0", arg=await box.element_handle())
    assert await tab.locator("#view pre.diff[tabindex]").count() == 0


@pytest.mark.parametrize("named", [["--edit", "a.py"], ["--edit", "*.py", "--each", "*.py"]])
async def test_a_patch_that_is_downloaded_or_copied_applies(tab, shop, paste, tmp_path, named):
    with FakeEndpoint(shop.REPLY) as endpoint:
        for words in (["run", "react", "Make it 2.", *named], ["trace", "last", "--html"]):
            command = [sys.executable, "-m", "mullwork_server", *words]
            done = await anyio.run_process(command, env=os.environ | endpoint.env, cwd=tmp_path)
    await tab.goto(Path(done.stdout.decode().strip()).as_uri())
    assert await text(tab, ".workspace") == f"in {os.environ['MULLWORK_WORKSPACE']}"
    async with tab.expect_download() as download:
        await tab.get_by_role("button", name="Download").click()
    patch = Path(await (await download.value).path()).read_bytes()
    assert patch == Path(await text(tab, ".patch code")).read_bytes()
    assert shop.is_fixed_by(patch)
    if "--each" not in named:
        await tab.get_by_role("button", name="Copy").click()
        assert shop.is_fixed_by(await paste())


async def test_a_batch_lists_the_rejected_first_filters_and_opens_one(tab, show):
    await show("rows")
    assert (await texts(tab, ".files .opens"))[:3] == ["row 40", "row 80", "row 1"]
    assert "row 40" in await text(tab, "#view") and "row 80" not in await text(tab, "#view")
    await tab.get_by_role("button", name="rejected 2").click()
    assert await texts(tab, ".files .opens") == ["row 40", "row 80"]
    await tab.get_by_role("searchbox").fill("TICKET 80")
    assert await texts(tab, ".files .opens") == ["row 80"]
    await tab.locator(".files .verdict").click()
    assert "row 80" in await text(tab, "#detail .title")
    assert "ticket 80" in await text(tab, "#detail")
