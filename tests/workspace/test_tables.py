import csv
import io
import json

import openpyxl
import pytest

import sample_documents as make
from mullwork import Refused
from mullwork.workspace.tables import read_table
from mullwork.workspace.tables.writing import as_csv, as_jsonl, as_xlsx, records_of

ROWS = [
    ["id", "name", "sum", "text"],
    ["0007", "Müller & Söhne", "1,5", 'Größe "zwölf"; falsch, bitte\nändern'],
    ["0008", "Zoë", "2,5", ""],
]
WANTED = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def written(rows, **how):
    stream = io.StringIO()
    csv.writer(stream, **how).writerows(rows)
    return stream.getvalue()


TITLED = [["Tickets, March", "", "", ""], ["Exported:", "2026-03-01"], [], *ROWS]
SAVED = {
    "plain.csv": written(ROWS).encode(),
    "semicolons.csv": written(ROWS, delimiter=";").encode("cp1252"),
    "unicode.txt": written(ROWS, delimiter="\t").encode("utf-16"),
    "hint.csv": ("sep=;\r\n" + written(ROWS, delimiter=";")).encode("utf-8-sig"),
    "title.csv": written(TITLED).encode(),
    "gaps.csv": written([ROWS[0], [""] * 4, ROWS[1], [], ROWS[0], ROWS[2]]).encode(),
    "total.csv": written([ROWS[0], ["", "", "kg"], *ROWS[1:], ["Total", "", "4"]]).encode(),
    "guarded.csv": written(ROWS).replace("0007", '"=""0007"""').encode(),
    "chat.csv": f"```csv\n{written(ROWS)}```\n".encode(),
    "lines.jsonl": "\n".join(map(json.dumps, WANTED)).encode(),
    "book.xlsx": make.workbook(Cover=[["Read me"]], Data=[["", *row] for row in TITLED]),
    "code.xlsx": make.workbook({"A2": "0000"}, S=[ROWS[0], [7, *ROWS[1][1:]], ROWS[2]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_is_read_alike_however_it_was_saved(name):
    table = read_table(SAVED[name], name)
    assert ([row.cells for row in table.rows], table.errors) == (WANTED, {})


def test_what_is_passed_over_is_named():
    notes = [*read_table(SAVED["title.csv"], "t").notes, *read_table(SAVED["total.csv"], "t").notes]
    assert [note.split('"')[1] for note in notes] == [
        "Tickets, March Exported: 2026-03-01",
        "kg",
        "Total 4",
    ]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("text\nHello, world\nYes; no, maybe\n", [["Hello, world"], ["Yes; no, maybe"]]),
        ("March report\n\ntext\nHello\nBye now\n", [["Hello"], ["Bye now"]]),
        ("text\nHello\n\nI am not a header\nBye\n", [["Hello"], ["I am not a header"], ["Bye"]]),
        (",text\n0,Hello\n1,Bye\n", [["0", "Hello"], ["1", "Bye"]]),
        ("name,2025,2026\na,1,2\n", [["a", "1", "2"]]),
        ("a,a,b\n1,2\n", [["1", "2", ""]]),
        ("Name:,Comment:\nAl,Hi\nBo,Bye\n", [["Al", "Hi"], ["Bo", "Bye"]]),
        ("#,text\n1,a\n2,b\n", [["1", "a"], ["2", "b"]]),
        ("a,b,,\nx,y,,\nx,z,p,q\nx,w,p,q\n", [["x", "y", "", ""], [*"xzpq"], [*"xwpq"]]),
        ("name\nSmith,John\nDoe,Jane\n", [["Smith,John"], ["Doe,Jane"]]),
        ("Preis\n1,50\n2,75\n", [["1,50"], ["2,75"]]),
        ("a,n\nx,1\n\ny,n/a\nz,2\n", [["x", "1"], ["y", "n/a"], ["z", "2"]]),
        (
            "Account,A\nBalance,6.5\n\nLog\na,b,c,d\nw,x,y,\nw,x,,z\n",
            [[*"wxy", ""], [*"wx", "", "z"]],
        ),
        ("# Exported today\n# By Al\ntext\nHi\n", [["Hi"]]),
        ("word\nword\nother\n", [["word"], ["other"]]),
        ("Report,Open\nBy,Jane\n\nid,text\n1,a\n2,b\n", [["1", "a"], ["2", "b"]]),
        ("firm,staff\nEni,90\nBP,70\nTotal,200\n", [["Eni", "90"], ["BP", "70"], ["Total", "200"]]),
        ('id\ttext\n1\t"I hate it\n2\t15"\n', [["1", '"I hate it'], ["2", '15"']]),
        ('id,code\n1,"  a\n  b"\n', [["1", "  a\n  b"]]),
    ],
)
def test_odd_headers_and_single_columns_lose_nothing(text, cells):
    assert [list(row.cells.values()) for row in read_table(text.encode(), "t.csv").rows] == cells


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.csv", b"0007,Hello\n0008,Bye\n", "no header: line 1"),
        ("t.csv", b'a,b\n1,2\n3,"open\n4,5\n', "line 3: a cell begins with a quotation mark"),
        ("t.csv", b"a,b\n" + b"1,x\n" * 20_001, "limit of 20,000 rows"),
        ("t.xlsx", make.workbook(A=ROWS, B=ROWS), "several sheets: A, B. Name one, as in t.xlsx#A"),
        ("t.xls", b"", "Save it as CSV"),
    ],
    ids=["headless", "quote", "long", "sheets", "old"],
)
def test_what_is_no_table_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(Refused, match=cause):
        read_table(data, name)


def test_bad_rows_are_named():
    ragged = read_table(b"a,b\n1,x\n2,y,z\n3,x\n", "t.csv")
    unsaved = read_table(make.workbook(S=[["a", "b"], ["x", "=1+1"]]), "t.xlsx")
    assert [str(where) for where in (*ragged.errors, *unsaved.errors)] == ["line 3", "row 2"]


def item(answer, index=0, **row):
    return {"file": "row", "index": index, "row": row, "answer": answer} | {
        "verdict": "verified",
        "detail": "fine",
    }


def test_the_table_has_the_inputs_order_and_no_column_hides_another():
    items = [
        item("words", 1, id="2", verdict="b"),
        item('{"id": 5, "a": [1]}', id="1", verdict="a"),
    ]
    assert as_csv(records_of(items)).decode().splitlines() == [
        "id,input.verdict,answer.id,a,answer,verdict,detail",
        "1,a,5,[1],,verified,fine",
        "2,b,,,words,verified,fine",
    ]


def test_no_cell_can_run_as_a_formula():
    cells = ["=1+1", "+49 30 1", "@SUM(A1)", "-2+3", " =1", "-5", "0007", "a\x01b"]
    records = records_of([item('{"=f": 12.5}', **{f"c{n}": c for n, c in enumerate(cells)})])
    header, row = csv.reader(io.StringIO(as_csv(records).decode()))
    assert (header[8], row[:7]) == ("'=f", [f"'{cell}" for cell in cells[:5]] + cells[5:7])
    header, row = openpyxl.load_workbook(io.BytesIO(as_xlsx(records))).active
    assert {cell.data_type for cell in (*header, *row[:8])} == {"s"}
    assert [cell.value for cell in (*row[:7], row[8])] == [*cells[:7], 12.5]
    assert list(json.loads(as_jsonl(records)).values())[:9] == [*cells, 12.5]


def test_no_formula_begins_where_a_spreadsheet_splits_at_semicolons():
    written = as_csv(records_of([item("x;=3+3;@SUM(A1); -5\n- a (b)", id="1")])).decode()
    assert "x;'=3+3;'@SUM(A1); -5\n- a (b)" in written


def test_a_header_that_could_be_data_is_named():
    assert read_table(b"Al,Hello\nBo,Bye\n", "t").notes == [
        't, line 1: "Al, Hello" was taken for the header.'
    ]


def test_a_text_too_long_for_xlsx_is_not_cut():
    with pytest.raises(Refused, match="40,000 characters under 'answer'"):
        as_xlsx(records_of([item("a" * 40_000, id="1")]))
