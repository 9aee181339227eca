"""Ten public invoices in seven formats, extracted to one CSV by the configured model.

    python benchmarks/invoices.py --data FOLDER --out FOLDER

The data is `tests/compare` of invoice-x/invoice2data: invoices, and their fields as its authors
recorded them. Four stay PDFs, one is its PNG, one is attached to an e-mail, and the text of four is
saved again as docx, xlsx, pptx and HTML. The PNG needs a model, or a fallback, that can see.
It is a stored run, so `mullwork resume last` goes on with one that was stopped.
"""

import csv
import html
import json
import os
import shutil
import subprocess
import sys
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx
from harness import data_parser, print_table

from mullwork.workspace import Workspace

INVOICES = (
    *("QualityHosting.pdf", "coolblue1.pdf", "free_fiber.pdf", "saeco.pdf"),
    *("AmazonWebServices.png", "FlipkartInvoice.eml", "AzureInterior.docx", "coolblue2.xlsx"),
    *("oyo.pptx", "NetpresseInvoice.html"),
)
TASK = "Give this invoice's seller, its invoice number, and the total amount with tax."
FIELDS = {"seller": {"type": "string"}, "number": {"type": "string"}, "total": {"type": "number"}}
CHECK = {
    "json_schema": {"type": "object", "properties": FIELDS, "required": list(FIELDS)},
    "grounded": list(FIELDS),
}


def save_as(target: Path, data: Path) -> None:
    source = data / f"{target.stem}.pdf"
    lines = Workspace(data).read([source.name])[0].own_text.splitlines()
    if target.suffix == ".docx":
        document = docx.Document()
        for line in lines:
            document.add_paragraph(line)
        document.save(target)
    elif target.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line.split("  "))
        book.save(target)
    elif target.suffix == ".pptx":
        deck = pptx.Presentation()
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "\n".join(lines)
        deck.save(target)
    elif target.suffix == ".html":
        page = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        target.write_bytes(page.encode("ascii", "xmlcharrefreplace"))
    elif target.suffix == ".eml":
        message = EmailMessage()
        message["Subject"] = "Your invoice"
        message.set_content("It is attached.")
        message.add_attachment(source.read_bytes(), "application", "pdf", filename="invoice.pdf")
        target.write_bytes(message.as_bytes())
    else:
        shutil.copy(data / target.name, target)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    (folder := options.out / "invoices").mkdir(parents=True, exist_ok=True)
    for name in INVOICES:
        save_as(folder / name, options.data)
    command = [sys.executable, "-m", "mullwork_server", "run", "self_correct", TASK, "--json"]
    command += ["--each", "invoices/*", "--check", json.dumps(CHECK), "-o", "max_corrections=1"]
    env = os.environ | {"MULLWORK_WORKSPACE": str(options.out)}
    result = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE).stdout)
    rows = []
    with Path(result["data"]["table_path"]).open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            path = Path(row["file"])
            known = json.loads((options.data / f"{path.stem}.json").read_text("utf-8"))[0]
            number = row["number"].strip("# ") == known["invoice_number"].strip("# ")
            total = float(row["total"] or "nan") == known["amount"]
            rows.append((path.name, row["verdict"], row["number"], number, row["total"], total))
    print_table(["file", "verdict", "number", "right", "total", "right"], rows)
    print(f"\n{result['detail']}. {result['usage']}\n{result['data']['table_path']}")


if __name__ == "__main__":
    main()
