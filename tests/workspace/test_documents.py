import base64
import io
from datetime import date

import pytest
from docx.oxml.parser import parse_xml
from PIL import Image

import sample_documents as make
from mullwork import Refused
from mullwork.tools.builtin import FileTools
from mullwork.workspace import Workspace
from mullwork.workspace.documents import process

NAME = "Müller & Söhne"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return Workspace(tmp_path).read([name])[0]

    return read


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.PDF", make.pdf("One", NAME), f"[page 1]\nOne\n[page 2]\n{NAME}\n"),
        ("a.docx", make.word("One", NAME), f"One\n{NAME}\n"),
        ("a.pptx", make.slides(NAME), f"[slide 1]\n{NAME}\nNotes: About {NAME}\n"),
        (
            "a.xlsx",
            make.workbook(Q1=[["a", None, "c"]], hidden=[["no"]], Q2=[[NAME]]),
            f"[sheet 1: Q1]\na |  | c\n[sheet 2: Q2]\n{NAME}\n",
        ),
        (
            "a.html",
            b"<style>p{}</style><p>M<b>&uuml;</b>ller &amp;\n S&#246;hne<p hidden>no</p>"
            b"<script>no</script><div style='display: none'>no</div><!-- no -->"
            b"<table><tr><td>a<td><td>c</table><pre>x\n  y</pre><a href='/pay'>Pay</a>",
            f"{NAME}\na |  | c\nx\n  y\nPay\n[links]\nPay: /pay\n",
        ),
        (
            "a.eml",
            make.mail(NAME, {"bill.pdf": make.pdf("Total 12")}),
            f"From: Zoë <zoe@example.com>\nSubject: Rechnung für März\n\n{NAME}\n\n"
            "[attachment bill.pdf]\n[attachment bill.pdf, page 1]\nTotal 12\n",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_a_document_is_read_as_a_person_sees_it(read, name, data, text):
    assert read(name, data).text == text


def test_labels_that_a_pdf_stores_apart_from_their_values_are_put_beside_them(read):
    rows = [("Invoice number", "A-1001"), ("Due date", "2026-05-01"), ("Total", "12.50")]
    labels = [(72, 700 - 20 * at, label) for at, (label, _) in enumerate(rows)]
    values = [(300, 700 - 20 * at, value) for at, (_, value) in enumerate(rows)]
    lines = read("a.pdf", make.pdf([*values, *labels[::-1]])).text.splitlines()[1:]
    assert lines == ["  ".join(row) for row in rows]


def test_a_forms_ticks_are_read(read):
    box = "<</Subtype/Widget/FT/Btn/T({0})/V/{1}/AS/{1}/Rect[0 0 9 9]/AP<</N<</Yes 4 0 R>>>>>>"
    boxes = [box.format("smoker", "Yes"), box.format("diabetic", "Off")]
    objects = "".join(f"{number} 0 obj{each}endobj\n" for number, each in enumerate(boxes, 8))
    data = make.pdf("Health").replace(b"trailer", f"{objects}trailer".encode())
    data = data.replace(b"/Catalog", b"/Catalog/AcroForm<</Fields[8 0 R 9 0 R]>>")
    text = read("a.pdf", data.replace(b"/MediaBox", b"/Annots[8 0 R 9 0 R]/MediaBox")).text
    assert "[x] smoker: Yes" in text and "diabetic" not in text


def test_two_columns_of_prose_are_read_one_after_the_other(read):
    lines = [f"This is line {n} of the article, and it runs on and on" for n in range(6)]
    placed = [(20 + 300 * (at // 3), 700 - 14 * (at % 3), line) for at, line in enumerate(lines)]
    assert read("a.pdf", make.pdf(placed)).text.splitlines()[1:] == lines


def test_digits_in_another_style_are_not_joined_to_a_number(read):
    def change(document):
        paragraph = document.add_paragraph("$19")
        paragraph.add_run("99").font.superscript = True
        paragraph.add_run(" now ")
        paragraph.add_run("80").font.strike = True
        paragraph.add_run("60")

    page = b"$19<sup>99</sup> now <del>80</del>60"
    assert read("a.html", page).text == "$19^99 now ~~80~~60\n"
    assert read("a.docx", make.word(change=change)).text == "$19^99 now ~~80~~60\n"
    assert read("b.html", b"<i>19</i><i class=cents>99</i> 1<sup>st</sup>").text == "19 99 1st\n"
    assert "$19^99" in read("a.pdf", make.pdf("$19) Tj /F 7 Tf 4 Ts (99")).text


def test_html_keeps_its_rows_numbers_and_choices(read):
    page = (
        b"<table><tr><td><p>Assets</p><td><td><div>40</div></table><ol start=3><li>Pay</ol>"
        b"<input type=checkbox checked>Smoker<input type=checkbox>Diabetic"
        b"<select><option>Germany<option selected>France</select>"
    )
    assert read("a.html", page).text == "Assets |  | 40\n3. Pay\n[x] Smoker [ ] Diabetic France\n"


@pytest.mark.parametrize(("words", "seen"), [(100, 1), (1_000, 0)])
def test_a_picture_in_a_word_file_is_shown_or_named(read, words, seen):
    def change(document):
        document.add_picture(io.BytesIO(make.image()))

    file = read("a.docx", make.word("word " * words, change=change))
    assert (len(file.images), len(file.unread)) == (seen, 1 - seen)


def test_word_gives_headers_tables_numbers_and_accepted_changes(read):
    def change(document):
        document.sections[0].header.paragraphs[0].text = "Head"
        for text in ("first", "second"):
            document.add_paragraph(text, style="List Number")
        for cell, text in zip(document.add_table(1, 2).rows[0].cells, "ab", strict=True):
            cell.text = text
        runs = (
            "<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>14</w:t></w:r>"
            "</w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
            "<w:sdt><w:sdtContent><w:r><w:t> days</w:t></w:r></w:sdtContent></w:sdt>"
            "<w:r><w:ruby><w:rt><w:r><w:t>とう</w:t></w:r></w:rt>"
            "<w:rubyBase><w:r><w:t>東</w:t></w:r></w:rubyBase></w:ruby></w:r>"
        )
        document.element.body.append(parse_xml(f"<w:p {W}>{runs}</w:p>"))

    text = read("a.docx", make.word(change=change)).text
    assert text == "Head\n1. first\n2. second\na | b\n14 days東\n"


def test_cells_are_read_as_they_are_displayed(read):
    row = [7, 0.12512, 1234.565, date(2026, 3, 1), 0.1 + 0.2, True, "=A1*2"]
    formats = {"A1": "0000", "B1": "0.0%", "C1": "#,##0.00 [$€-407]"}
    file = read("a.xlsx", make.workbook(formats, S=[row]))
    assert "0007 | 12.5% | 1234.57 € | 2026-03-01 | 0.3 | TRUE | #UNCALCULATED" in file.text
    assert "never calculated" in file.unread[0]


def test_an_attachment_that_cannot_be_read_is_named_and_the_rest_is_read(read):
    file = read("a.eml", make.mail("Hi", {"x.pdf": make.encrypted_pdf(), "y.txt": b"Why"}))
    assert file.unread == ("the attachment x.pdf of a.eml",)
    assert file.text.endswith("Hi\n\n[attachment y.txt]\nWhy\n")


def test_a_photograph_is_turned_upright_and_made_small(read):
    exif = Image.Exif()
    exif[0x0112] = 6
    (image,) = read("a.jpg", make.image((4_000, 2_000), "JPEG", exif=exif)).images
    assert Image.open(io.BytesIO(base64.b64decode(image.data))).size == (784, 1_568)


def test_a_scan_needs_eyes_and_a_cover_among_text_does_not(read):
    (scan,) = read("a.pdf", make.scanned_pdf()).images
    (cover,) = read("b.pdf", make.pdf(None, "Text", "More")).images
    assert (scan.name, scan.optional) == ("a.pdf, page 1", False)
    assert (cover.name, cover.optional) == ("b.pdf, page 1", True)


ENCRYPTED = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
BAD = {
    "locked.pdf": (make.encrypted_pdf, "is encrypted"),
    "locked.xlsx": (lambda: ENCRYPTED, "is encrypted"),
    "old.docx": (lambda: b"\xd0\xcf\x11\xe0", "Office 2003"),
    "cut.pdf": (lambda: make.pdf("text")[:60], "damaged"),
    "cut.docx": (lambda: make.word("text")[:900], "damaged"),
    "slides.docx": (lambda: make.slides("a"), "no Word document"),
    "cut.png": (lambda: make.image()[:200], "damaged"),
    "long.pdf": (lambda: make.pdf(*["a"] * 2_001), "2,001 pages, and the limit is 2,000"),
    "scans.pdf": (lambda: make.scanned_pdf(51), "51 scanned pages or images"),
    "bomb.docx": (make.zip_bomb, "unpacks to 201,000,000 bytes"),
    "blank.docx": (make.word, "has no text"),
    "app.html": (lambda: b"<script>draw()</script>", "app.html#source"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_document_is_refused_by_name_with_its_cause(read, name):
    data, cause = BAD[name]
    with pytest.raises(Refused, match=f"^{name} .*{cause}"):
        read(name, data())


def test_a_reader_that_takes_too_long_is_ended_and_the_next_file_is_read(read, monkeypatch):
    with monkeypatch.context() as hasty, pytest.raises(Refused, match=r"slow\.html could not be"):
        hasty.setattr(process, "MAX_SECONDS", 0.01)
        read("slow.html", b"<p>a</p>" * 1_000_000)
    assert read("next.html", b"<p>b</p>").text == "b\n"


def test_html_is_read_as_it_is_to_edit_it_or_on_request(tmp_path):
    (tmp_path / "a.html").write_text("<p>&amp;</p>")
    (tmp_path / "a.docx").write_bytes(make.word("a"))
    workspace = Workspace(tmp_path)
    for files, edit in ([], ["a.html"]), (["a.html#source"], []), (["*.html#source"], []):
        assert [file.text for file in workspace.read(files, edit)] == ["<p>&amp;</p>"]
    with pytest.raises(Refused, match="cannot be edited"):
        workspace.read([], ["a.docx"])


def test_a_folders_images_are_read_only_if_their_suffix_is_named(tmp_path):
    (tmp_path / "icon.png").write_bytes(make.image())
    (tmp_path / "a.pdf").write_bytes(make.pdf("Text"))
    selection = Workspace(tmp_path).select(["."])
    assert [file.path for file in selection.files] == ["a.pdf"]
    assert "icon.png is an image" in selection.notes[0]
    assert Workspace(tmp_path).read(["*.png"])[0].images


def test_the_file_tools_read_and_search_documents(tmp_path):
    (tmp_path / "a.pdf").write_bytes(make.pdf("One", NAME, None))
    (tmp_path / "b.html").write_text("<p class=buyer>M&uuml;ller</p>")
    tools = FileTools(Workspace(tmp_path))
    assert tools.search_files("müller") == f"a.pdf:4: [page 2] {NAME}\nb.html:1: Müller"
    assert tools.search_files("buyer").startswith("b.html#source:1: <p")
    assert tools.read_file("b.html#source").startswith("<p")
    assert [image.section for image in tools.read_file("a.pdf").images] == ["page 3"]


def test_a_tool_reads_a_long_scan_a_few_pages_at_a_time(tmp_path):
    (tmp_path / "a.pdf").write_bytes(make.scanned_pdf(6))
    tools = FileTools(Workspace(tmp_path))
    first = tools.read_file("a.pdf")
    rest = tools.read_file("a.pdf", int(first.rpartition("=")[2].rstrip(".]")))
    assert [[image.section[-1] for image in part.images] for part in (first, rest)] == [
        list("1234"),
        list("56"),
    ]
