import contextlib
import random
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace import decode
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
        ("cp1252", "price = '£5'\n"),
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


@given(st.binary() | st.text("ab \r\né\ufeff").map(str.encode))
def test_whatever_is_decoded_encodes_to_the_same_bytes(data):
    with contextlib.suppress(Refused):
        file = File(path="a", **decode(data, "a")._asdict())
        assert file_bytes(file, file.text) == data
