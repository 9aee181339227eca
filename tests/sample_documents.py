"""Small documents of each kind, as bytes."""

import io
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
from PIL import Image


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def image(size=(600, 800), kind="PNG", colour="white", **how):
    return saved(lambda stream: Image.new("RGB", size, colour).save(stream, kind, **how))


def scanned_pdf(pages=1):
    more = [Image.new("1", (60, 80))] * (pages - 1)
    return image(kind="PDF", save_all=True, append_images=more)


def pdf(*pages, trailer=""):
    """A page is its text, a list of (x, y, text) in the order stored, or None for a scan."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica"]
    objects[2] += "/Encoding/WinAnsiEncoding>>"
    for page in pages:
        if isinstance(page, str):
            page = [(72, 720 - 14 * at, line) for at, line in enumerate(page.split("\n"))]
        drawn = "".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in page or ())
        drawn = drawn or "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects)} 0 R"
            "/Resources<</Font<</F 3 0 R>>>>>>"
        )
    kids = " ".join(f"{number} 0 R" for number in range(5, len(objects) + 1, 2))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode("cp1252")


def encrypted_pdf():
    keys = f"/O<{'11' * 32}>/U<{'22' * 32}>"
    return pdf("secret", trailer=f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>")


def word(*paragraphs, change=lambda document: None):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    change(document)
    return saved(document.save)


def workbook(formats={}, **sheets):  # noqa: B006
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for place, style in formats.items():
            sheet[place].number_format = style
    return saved(book.save)


def slides(*titles):
    deck = pptx.Presentation()
    for title in titles:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        slide.notes_slide.notes_text_frame.text = f"About {title}"
    return saved(deck.save)


def mail(body, attachments={}, subtype="plain"):  # noqa: B006
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.com>", "Rechnung für März"
    message.set_content(body, subtype=subtype, cte="quoted-printable")
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def zip_bomb():
    def write(stream):
        with (
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("word/document.xml", "w") as member,
        ):
            for _ in range(201):
                member.write(bytes(1_000_000))

    return saved(write)
