from dataclasses import dataclass
from pathlib import Path

import pytest

from mullwork_server.runs.redacting import redacted
from mullwork_server.store.database import decode, encode


@dataclass
class Found:
    text: str


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        ({"KEY"}, ["-"]),
        (frozenset({"KEY"}), ["-"]),
        (Found("a KEY"), {"text": "a -"}),
        (Path("a/KEY"), "a/-"),
        (b"KEY", "-"),
        (7, 7),
    ],
)
def test_a_key_is_taken_out_of_whatever_can_be_stored(value, stored):
    clean = redacted({"value": value, "other": "KEY"}, lambda text: text.replace("KEY", "-"))
    assert decode(encode(clean)) == {"value": stored, "other": "-"}
