import pytest

from mullwork import Refused
from mullwork.testing import FakeModel
from scripted import asked, scripted, solve

ROUTES = [
    {"name": "greeting", "keywords": ["hi", "good morning"]},
    {"name": "billing", "keywords": ["card", "退款", "Straße", "คืนเงิน", "काम"]},
    {"name": "fraud", "keywords": ["stolen card", "c++", "API"]},
]


@pytest.mark.parametrize(
    ("task", "route"),
    [
        ("Hi!", "greeting"),
        ("this is it", None),
        ("GOOD\n  MORNING", "greeting"),
        ("my card", "billing"),
        ("my stolen card", "fraud"),
        ("discard it", None),
        ("我想申请退款谢谢", "billing"),
        ("这个ＡＰＩ坏了", "fraud"),
        ("ขอคืนเงินหน่อย", "billing"),
        ("STRASSE", "billing"),
        ("कामी", None),
        ("about C++, please", "fraud"),
    ],
)
async def test_keywords_match_whole_words_with_no_model_call(task, route):
    model = scripted()
    result = await solve("route", model, task, routes=ROUTES, method="heuristic", dispatch=False)
    assert (result.data["route"], result.answer, model.requests) == (route, route or "none", [])


async def by_keywords(task, **keywords):
    routes = [{"name": name, "keywords": own} for name, own in keywords.items()]
    return await solve("route", scripted(), task, routes=routes, method="heuristic", dispatch=False)


@pytest.mark.parametrize(
    ("keyword", "found_in", "not_in"),
    [
        ("crash", ["it crashes", "Crashed!", "keeps crashing", "它crashes了"], ["gatecrashed"]),
        ("hi", [], ["this", "his"]),
        ("charged", ["a charge", "charging"], ["charger", "chars"]),
        ("ship", ["shipped", "shipping"], ["shipment"]),
        ("reply", ["replies", "replied"], []),
        ("import", ["imports"], ["important"]),
        ("new", [], ["news"]),
        ("car", ["cars"], ["cared", "caring"]),
        ("reset password", ["resetting passwords"], ["password resets"]),
    ],
)
async def test_a_keyword_takes_ordinary_endings_and_no_other_word(keyword, found_in, not_in):
    texts = [*found_in, *not_in]
    assert [t for t in texts if (await by_keywords(t, a=[keyword])).answer == "a"] == found_in


async def test_a_word_as_written_breaks_a_tie_and_its_forms_count_once():
    assert (await by_keywords("billing", a=["bill"], b=["billing"])).answer == "b"
    forms = ["crash", "crashes", "crashed"]
    assert (await by_keywords("my new card crashed", a=forms, b=["new card"])).answer == "b"


@pytest.mark.parametrize(
    ("task", "reply", "why"),
    [
        ("my stolen cards and the API", "", 'keywords "stolen card", "API"'),
        ("help", '{"route": "fraud", "reason": "It reports\\na theft."}', "It reports a theft."),
        ("help", "fraud", "the model gave no reason"),
        (
            "help",
            '{"route": "none", "reason": "Too vague."}',
            "the model named no route: Too vague.",
        ),
    ],
)
async def test_the_data_and_the_trace_say_why(task, reply, why):
    result = await solve("route", scripted(classify=reply), task, routes=ROUTES)
    assert result.data["why"] == why
    assert result.trace[0].endswith(f", by {result.data['method']} ({why})")


async def test_an_invented_name_is_asked_for_again_and_matched_in_any_case():
    model = scripted(classify=lambda r: '{"route": "Fraud"}' if len(r.messages) > 1 else "geology")
    result = await solve("route", model, routes=ROUTES, method="llm", dispatch=False)
    assert (result.data["route"], len(model.requests)) == ("fraud", 2)


@pytest.mark.parametrize("fallback", [None, "billing"])
async def test_a_name_invented_twice_falls_back(fallback):
    result = await solve("route", scripted(classify="geology"), routes=ROUTES, fallback=fallback)
    assert (result.data["route"], result.answer) == (fallback, "an answer")


@pytest.mark.parametrize(("task", "calls"), [("hi", 0), ("hi, my card", 1), ("help", 1)])
async def test_auto_asks_a_model_only_when_keywords_are_not_sure(task, calls):
    model = scripted(classify="fraud")
    await solve("route", model, task, routes=ROUTES)
    assert len(asked(model, "classify")) == calls


async def test_a_support_desk_routes_to_a_specialist_who_corrects_to_its_own_schema():
    clerk = FakeModel(lambda r: '{"amount": 12}' if len(r.messages) > 2 else '{"sum": 12}')
    billing = {
        "name": "billing",
        "keywords": ["refund"],
        "system": "You are the clerk.",
        "model": "clerk",
        "check": {"required_fields": ["amount"]},
        "strategy": "self-correct",
    }
    arguments = {"routes": [ROUTES[0], billing], "check": {"regex": "12"}}
    result = await solve("route", scripted(), "a refund", models={"clerk": clerk}, **arguments)
    assert (result.verdict, result.answer) == ("verified", '{"amount": 12}')
    assert sorted(result.checked_by) == ["regex", "required_fields"]
    assert clerk.requests[0].messages[0].content == "You are the clerk."
    labels = [line.partition(":")[0] for line in result.trace]
    assert labels == ["route", "billing", "  attempt 1", "  attempt 2"]


async def test_a_routes_check_cannot_replace_the_runs():
    routes = [{"name": "lax", "check": {"min_length": 1}}]
    result = await solve("route", scripted(), routes=routes, fallback="lax", check={"regex": "no"})
    assert result.verdict == "rejected"


async def test_a_cascade_moves_on_only_when_the_check_fails():
    models = {"cheap": FakeModel("wrong"), "fair": FakeModel("right"), "dear": FakeModel("right")}
    routes = [{"name": name, "model": name} for name in models]
    arguments = {"routes": routes, "method": "cascade", "check": {"regex": "right"}}
    result = await solve("route", None, models=models, **arguments)
    assert (result.verdict, result.data["route"]) == ("verified", "fair")
    assert [len(model.requests) for model in models.values()] == [1, 1, 0]
    assert [part.split(":")[0] for part in result.data["why"].split("; ")] == ["cheap", "fair"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"routes": ROUTES, "fallback": "biling"}, "Did you mean 'billing'"),
        ({"routes": [{"name": "a"}, {"name": "A"}]}, "same name"),
        ({"routes": [{"name": "a", "check": {"regx": "a"}}]}, "Did you mean 'regex'"),
        ({"routes": [{"name": "a", "check": {"regex": "("}}]}, "regex"),
        ({"routes": [{"name": "a", "tools": ["calculater"]}]}, "Did you mean 'calculator'"),
    ],
)
async def test_a_mistake_in_any_route_is_refused(options, complaint):
    with pytest.raises(Refused, match=complaint):
        await solve("route", scripted(), **options)
