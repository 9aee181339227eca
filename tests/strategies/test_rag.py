import pytest

from mullwork.core.types.task import File
from mullwork.testing import FakeModel
from mullwork.workspace.retrieval import retrieve
from scripted import solve


@pytest.fixture
def asking(tmp_path):
    filler = "Other matters are discussed at length here.\n\n" * 60
    (tmp_path / "a.md").write_text(f"{filler}Refunds take nine days.\n\n{filler}")
    (tmp_path / "b.md").write_text(f"{filler}退款需要九天时间。\n", encoding="utf-8")

    async def ask(model, task):
        return await solve("rag", model, task, files=["*.md"], workspace=tmp_path, passages=1)

    return ask


@pytest.mark.parametrize(
    ("task", "path", "fact"),
    [('How long is a "refund" (NEAR* -x)?', "a.md", "nine days"), ("退款要多久", "b.md", "九天")],
)
async def test_it_reads_only_the_best_passage_and_cites_its_lines(asking, task, path, fact):
    model = FakeModel("Nine days [1], unlike `items[7]`.")
    (citation,) = (await asking(model, task)).data["citations"]
    first, last = citation["lines"]
    assert (citation["path"], first <= 121 <= last) == (path, True)
    assert fact in model.requests[0].text
    assert len(model.requests[0].text) < 1_500


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("แมว", "ฉันมีแมวสองตัว"),
        ("ກະທະ", "ຂ້ອຍມີກະທະສອງ"),
        ("ပထမ", "သူကပထမရတယ်"),
        ("ផលកម", "នផលកមធ"),
        ("환불", "환불은 아홉 날"),
        ("𠮷𠮟", "𠀋𠮷𠮟𠀋"),
    ],
)
async def test_a_word_is_found_inside_a_run_of_any_script_without_spaces(word, sentence):
    files = [File(path="a", text="Other matters."), File(path="b", text=sentence)]
    assert [passage.path for passage in await retrieve(files, word, 1)] == ["b"]


async def test_an_invented_citation_is_asked_about_and_never_listed(asking):
    fixed = await asking(
        FakeModel(lambda r: "So [1]." if len(r.messages) > 1 else "So [4]."), "refund"
    )
    assert (fixed.answer, fixed.notes) == ("So [1].", [])
    stubborn = await asking(FakeModel("So [4]."), "refund")
    assert stubborn.data["citations"] == []
    assert "do not exist" in stubborn.notes[0]
