"""What a model is shown of documents, images and tools, and what `grounded` makes of it."""

import json

import pytest

import sample_documents as make
from mullwork import Engine, Profile, ToolCall
from mullwork.testing import FakeEndpoint, FakeModel, HttpReply
from scripted import resumed, solve

NAME = "Müller & Söhne"
GROUNDED = {"grounded": ["v"]}
DOCUMENTS = {
    "a.html": b"<p>M&uuml;ller &amp; S&ouml;hne</p><!-- Acme --><a href=/p/48213>Pay</a>",
    "a.eml": make.mail(NAME),
    "a.pdf": make.pdf("From Müller &", "Söhne"),
    "scan.pdf": make.scanned_pdf(),
    "report.pdf": make.pdf(None, NAME, "More"),
    "photo.png": make.image(),
}


@pytest.fixture
def folder(tmp_path):
    for name, data in DOCUMENTS.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def says(value):
    return json.dumps({"v": value})


@pytest.mark.parametrize(
    ("file", "value", "verdict"),
    [
        ("a.html", NAME, "verified"),
        ("a.html", "Acme", "rejected"),
        ("a.html", "M&uuml;ller", "rejected"),
        ("a.html", 48213, "rejected"),
        ("a.html", "/p/48213", "verified"),
        ("a.eml", NAME, "verified"),
        ("a.eml", "M=C3=BCller", "rejected"),
        ("a.pdf", NAME, "verified"),
        ("a.pdf", 2, "rejected"),
        ("report.pdf", NAME, "verified"),
        ("report.pdf", "Acme", "unchecked"),
        ("photo.png", "", "rejected"),
    ],
)
async def test_grounded_matches_the_text_that_a_person_sees(folder, file, value, verdict):
    model = FakeModel(says(value))
    result = await solve("react", model, files=[file], check=GROUNDED, workspace=folder)
    assert result.verdict == verdict


@pytest.mark.parametrize("strategy", ["self_correct", "retry", "tree_search"])
async def test_a_value_from_an_image_is_not_grounded_and_is_not_paid_for_twice(folder, strategy):
    model = FakeModel(says(NAME))
    result = await solve(strategy, model, files=["scan.pdf"], check=GROUNDED, workspace=folder)
    assert (result.verdict, len(model.requests)) == ("unchecked", 1)
    assert "read from an image cannot be grounded" in result.detail


@pytest.mark.parametrize(
    ("asked", "value", "verdict"),
    [("7", NAME, "verified"), ("7", "Acme", "rejected"), ("Acme", "Acme", "rejected")],
)
async def test_what_a_tool_returned_grounds_unless_the_model_gave_it(asked, value, verdict):
    def customer(key: str) -> str:
        """Look a customer up."""
        return json.dumps({"asked": key, "name": NAME})

    def respond(request):
        is_first = len(request.messages) == 1
        return ToolCall(name="customer", arguments={"key": asked}) if is_first else says(value)

    result = await solve("react", FakeModel(respond), tools=[customer], check=GROUNDED)
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("value", "verdict"),
    [("Söhne", "verified"), ("a.pdf", "verified"), (4, "rejected"), ("page 2", "rejected")],
)
async def test_the_file_tools_ground_what_they_quote_and_not_their_own_marks(
    folder, value, verdict
):
    calls = [
        ToolCall(name="search_files", arguments={"pattern": "Söhne", "path": "a.pdf"}),
        ToolCall(name="read_file", arguments={"path": "a.pdf"}),
    ]
    model = FakeModel(lambda request: calls if len(request.messages) == 1 else says(value))
    result = await solve("react", model, tools=["files"], check=GROUNDED, workspace=folder)
    assert result.verdict == verdict


async def test_an_image_is_sent_each_time_budgeted_and_stored_once(folder):
    model = FakeModel("no")
    how = {"files": ["photo.png"], "check": {"regex": "yes"}, "model": model}
    async with Engine(workspace=folder) as engine:
        run = await engine.prepare("self_correct", "t", **how)
        await run.execute()
        await resumed(run, run.journal.entries).execute()
        poor = await engine.run("react", "t", budget={"tokens": 1_000}, **how)
    (image,) = run.job.task.images
    assert [request.images for request in model.requests] == [[image]] * 4
    stored = [run.job.model_dump_json(), *(e.model_dump_json() for e in run.journal.entries)]
    assert "".join(stored).count(image.data) == 1
    assert (poor.status, poor.usage.calls) == ("stopped", 0)


def profile(endpoint, **settings):
    return Profile(model="m", base_url=endpoint.url, **settings)


def looks_at(path):
    def respond(request):
        is_first = len(request.messages) == 1
        calls = [ToolCall(name="read_file", arguments={"path": each}) for each in (path, "a.pdf")]
        return calls if is_first else "seen"

    return respond


async def test_a_tools_image_follows_the_last_result_as_a_users_turn(folder):
    with FakeEndpoint(looks_at("photo.png")) as endpoint:
        await solve("react", profile(endpoint), tools=["files"], workspace=folder)
    *_, first, second, shown = endpoint.bodies[-1]["messages"]
    assert [turn["role"] for turn in (first, second, shown)] == ["tool", "tool", "user"]
    assert shown["content"][1]["image_url"]["url"].startswith("data:image/jpeg;base64,/9j/")


BLIND = [
    (400, "Invalid content type. image_url is only supported by certain models."),
    (404, "No endpoints found that support image input"),
    (400, "this model does not support image input"),
    (500, "image input is not supported - hint: if this is unexpected, provide the mmproj"),
]


def blind(status, message, otherwise):
    refusal = HttpReply(status, body={"error": {"message": message}})
    return lambda request: refusal if request.images else otherwise(request)


@pytest.mark.parametrize(("status", "message"), BLIND)
async def test_a_model_that_cannot_see_is_asked_once_and_the_batch_goes_on(folder, status, message):
    with FakeEndpoint(blind(status, message, lambda _: "ok")) as endpoint:
        model = profile(endpoint)
        alone = await solve("self_correct", model, files=["scan.pdf"], workspace=folder)
        assert len(endpoint.requests) == 1
        batch = await solve("react", model, each="*.pdf", check={"regex": "ok"}, workspace=folder)
    assert alone.status == "failed"
    assert "scan.pdf, page 1 is an image, and m cannot see" in alone.detail
    text, report, scan = batch.data["items"]
    assert [each["verdict"] for each in (text, report, scan)] == ["verified"] * 2 + ["unchecked"]
    assert batch.detail.endswith("1 only partly read")
    assert "cannot see, so it did not read report.pdf, page 1" in report["detail"]


async def test_a_model_that_cannot_see_still_uses_a_tool_that_gives_images(folder):
    with FakeEndpoint(looks_at("photo.png")) as endpoint:
        model = profile(endpoint, vision=False)
        result = await solve("react", model, tools=["files"], workspace=folder)
    assert (result.answer, endpoint.requests[-1].images) == ("seen", [])
    assert "did not read photo.png" in result.detail


async def test_an_image_that_is_refused_for_its_size_does_not_blind_the_model(folder):
    with FakeEndpoint(blind(400, "Unsupported image: too large", lambda _: "ok")) as endpoint:
        result = await solve("react", profile(endpoint), files=["report.pdf"], workspace=folder)
    assert result.status == "failed" and "too large" in result.detail


async def test_a_citation_names_its_page(folder):
    model = FakeModel("It is so [1].")
    how = {"files": ["report.pdf"], "passages": 1, "workspace": folder}
    result = await solve("rag", model, "Müller?", **how)
    assert result.data["citations"][0]["section"] == "page 2"
    assert "[1] report.pdf, page 2" in model.requests[0].text
