import contextlib
import random
import struct
import tempfile
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.core.types.errors import Refused
from mullwork.workspace import Workspace, decode
from mullwork.workspace.edits import file_bytes

WESTERN = "Café Müller\n“Grüße” – 5 €\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_form_gives_the_same_text(codec, mark, newline):
    decoded = decode((mark + WESTERN.replace("\n", newline)).encode(codec), "a.txt")
    assert (decoded.text, decoded.newline) == (WESTERN, newline)


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1252", WESTERN),
        ("cp1252", "café"),
        ("cp1252", "# The price is £5, and we don’t give refunds.\nprice = '£5'\n"),
        ("cp1252", "Name;Straße;Ort\nJürgen Müller;Große Allee 5;Köln\n"),
        ("cp1252", "São João, coração, año, Größe, smørrebrød\n"),
        ("mac-roman", "Café Müller, crème brûlée à Zürich\n"),
        ("cp850", "Café Müller, Größe und Zürich\n"),
        ("cp1250", "Zażółć gęślą jaźń, proszę pana\n"),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy\n"),
        ("cp1254", "Yarın sabah İstanbul'a gideceğiz, teşekkürler\n"),
        ("cp1251", "# Эта функция возвращает сумму всех чисел в списке\nx = 1\n"),
        ("koi8-r", "Эта функция возвращает сумму всех чисел в списке\n"),
        ("cp1253", "Η συνάρτηση επιστρέφει το άθροισμα των αριθμών\n"),
        ("cp932", "// この関数はリストの合計を返します。\nint x;\n"),
        ("gb18030", "这个函数返回列表中所有数字的总和，我们可以使用它。\n"),
        ("cp932", '<meta charset="shift_jis">\n<p>C:\\Users ~ 保存先</p>\n'),
        ("cp949", "이 함수는 목록에 있는 모든 숫자의 합을 반환합니다.\n"),
        ("iso8859-15", "# coding: iso-8859-15\nprice = '€'\n"),
    ],
)
def test_legacy_encodings_are_recognised(codec, text):
    assert decode(text.encode(codec), "a.txt").text == text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"%PDF-1.4\nplain so far",
        b"\0" * 64,
        struct.pack("<100i", *range(100)),
        zlib.compress(random.Random(0).randbytes(500)),
        random.Random(1).randbytes(4000).replace(b"\0", b""),
        b"one two three\nfour five\0\nsix and seven\n",
    ],
    ids=["png", "pdf", "zeros", "integers", "zlib", "noise", "a stray NUL"],
)
def test_binary_is_refused_by_name(data):
    with pytest.raises(Refused, match=r"thing\.dat is a binary file"):
        decode(data, "thing.dat")


def test_damaged_utf8_is_refused_rather_than_garbled():
    with pytest.raises(Refused, match="not valid UTF-8 at byte"):
        decode(WESTERN.encode() + b"\xe2", "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x = 1\n",
        "Page one\n\f\nPage two\n\x1f\n" + "More words follow here.\n" * 9,
        "\x1b[31mFAILED\x1b(B\x1b[m test_cart.py\n" * 9,
        "+/v8/src/api.cc ~{ab~}\n",
    ],
    ids=["empty", "code", "page breaks", "a coloured log", "like UTF-7"],
)
def test_ascii_is_read_as_utf8(text):
    assert decode(text.encode(), "a.txt") == (text, "utf-8", "\n")


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_is_read(codec):
    text = "# coding: cp1252\n" + "x = 1\n" * 50_000 + WESTERN
    assert decode(text.encode(codec), "a.py").text == text


def test_only_guessed_encodings_are_named_in_the_notes(tmp_path):
    for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        (tmp_path / f"{codec}.txt").write_bytes(WESTERN.encode(codec))
    assert Workspace(tmp_path).select(["utf*"]).notes == []
    assert Workspace(tmp_path).select(["*"]).notes == [
        "cp1252.txt was read as cp1252, which is a guess. If that is wrong, save it as UTF-8."
    ]


@pytest.mark.parametrize(
    "data",
    ["price = '£5'\n".encode("cp1252"), WESTERN.encode() + b"caf\xe9\n"],
    ids=["too short to tell", "two encodings in one file"],
)
def test_a_wrong_guess_is_named_and_keeps_the_bytes(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    selection = Workspace(tmp_path).select([], ["a.txt"])
    [file], [note] = selection.files, selection.notes
    assert f"a.txt was read as {file.encoding}," in note
    assert file_bytes(file, f"{file.text}more\n") == data + b"more\n"


def test_a_file_whose_bytes_do_not_round_trip_is_read_but_not_edited(tmp_path):
    # cp932 has two spellings of this sign, and Python writes the other.
    data = "この関数はリストの合計を返します。".encode("cp932") + b"\x87\x90\n"
    (tmp_path / "a.txt").write_bytes(data)
    assert Workspace(tmp_path).read(["a.txt"])[0].text.endswith("返します。≒\n")
    with pytest.raises(Refused, match=r"a\.txt cannot be edited: it was read as cp932"):
        Workspace(tmp_path).read([], ["a.txt"])


@given(st.binary() | st.text("ab \r\né\ufeff").map(str.encode))
def test_whatever_may_be_edited_encodes_to_the_same_bytes(data):
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(Refused):
        Path(folder, "a").write_bytes(data)
        [file] = Workspace(Path(folder)).read([], ["a"])
        assert file_bytes(file, file.text) == data


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (b"# -*- coding: latin-1 -*-\nx = 1\n", "ascii"),
        (b'<?xml version="1.0" encoding="ISO-8859-1"?><a/>', "ascii"),
        (b'<meta charset="iso-8859-1">\n', "ascii"),
        (b"# -*- coding: utf-8 -*-\nx = 1\n", "utf-8"),
        (b"# -*- coding: latin-1 -*-\nx = '\xe9'\n", "iso8859-1"),
    ],
)
def test_an_edit_cannot_write_what_a_declared_encoding_would_misread(data, encoding):
    assert decode(data, "a.py").encoding == encoding
