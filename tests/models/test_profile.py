"""What a model's name says of its size, and what follows from that."""

import pytest

from mullwork.core.types.model import repairs_code
from mullwork.models import Models, Profile
from mullwork.models.profile import billions_of_parameters

URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("name", "billions"),
    [
        ("local:HuggingFaceTB/SmolLM2-360M-Instruct", 0.36),
        ("qwen2.5-coder:1.5b", 1.5),
        ("llama3.2:1b-instruct-q8_0", 1),
        ("/models/Llama-3.2-1B-Instruct.Q4_K_M.gguf", 1),
        ("stablelm-2-1_6b", 1.6),
        ("OLMoE-1B-7B", 7),
        ("Qwen3-30B-A3B", 30),
        ("granite-3.1-3b-a800m", 3),
        ("Qwen2.5-14B-Instruct-1M", 14),
        ("Falcon3-10B-1.58bit", 10),
        ("qwen-turbo-1m", None),
        ("mixtral-8x7b", None),
        ("gemma-3n-e2b", None),
        ("gpt-4o-mini", None),
        ("ft:gpt-4o:shop::9a2b", None),
    ],
)
def test_a_size_is_read_only_where_the_name_states_one(name, billions):
    assert billions_of_parameters(name) == billions


@pytest.mark.parametrize(
    ("settings", "repairs"),
    [
        ({"model": "tiny-2b"}, False),
        ({"model": "tiny-2b", "fallback": "other"}, False),
        ({"model": "tiny-2b", "repairs_code": True}, True),
        ({"model": "small-3b"}, True),
        ({"model": "unknown"}, True),
        ({"model": "unknown", "repairs_code": False}, False),
    ],
)
def test_the_profile_decides_on_repairs_and_else_the_size_of_its_model(settings, repairs):
    profiles = {"1b": Profile(base_url=URL, **settings), "other": Profile(model="x", base_url=URL)}
    assert repairs_code(Models(profiles, environ={}).get("1b")) is repairs
