"""What a profile tells the engine about its model."""

import pytest

from mullwork.core.types.model import repairs_code
from mullwork.models import Models, Profile

URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("settings", "repairs"),
    [
        ({"model": "tiny-1b"}, None),
        ({"model": "tiny-1b", "repairs_code": True}, True),
        ({"model": "large-70b", "repairs_code": False, "fallback": "other"}, False),
    ],
)
def test_only_the_profile_overrides_the_record_on_repairs(settings, repairs):
    profiles = {"1b": Profile(base_url=URL, **settings), "other": Profile(model="x", base_url=URL)}
    assert repairs_code(Models(profiles, environ={}).get("1b")) is repairs


def test_a_model_says_whether_it_is_on_another_machine():
    profiles = {
        "near": Profile(model="x", base_url=URL),
        "far": Profile(model="x", base_url="https://api.example.com/v1", fallback="near"),
    }
    models = Models(profiles, environ={})
    assert [models.get(name).is_remote for name in profiles] == [False, True]
