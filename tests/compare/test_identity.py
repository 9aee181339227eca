"""Stored results are found by these hashes, so moving code or adding a field must change none."""

import pytest

from configuring import services_from
from mullwork.core.types.job import Job
from mullwork.models import Profile
from mullwork_server.compare.identity import trial_hash

CONFIG = """
default_model = "main"
[models.main]
model = "big"
base_url = "https://models.example/v1"
prices = { input = 1, output = 2 }
fallback = "spare"
[models.spare]
model = "small"
base_url = "https://models.example/v1"
[workspaces."/project".commands.test]
run = ["pytest"]
[recipes.every]
use = "route"
routes = [
    { name = "a", description = "a", strategy = "plan" },
    { name = "b", description = "b", strategy = "rag" },
    { name = "c", description = "c", strategy = "retry" },
    { name = "d", description = "d", strategy = "self_correct" },
    { name = "e", description = "e", strategy = "tree_search" },
    { name = "f", description = "f", strategy = "vote" },
]
"""
JOB = {
    "strategy": "every",
    "task": {
        "text": "Fix it.",
        "messages": [{"role": "assistant", "tool_calls": [{"name": "f", "arguments": {"a": [1]}}]}],
        "files": [{"path": "a.py", "text": "a = 1\n"}],
    },
    "check": {"command": "test"},
    "budget": {"calls": 3},
}
RELEASED = "2f4baa571afd9c0a26b2cd9d701da1357ebe825299ce9e20d507a8cd2162c4ba"


@pytest.fixture
async def services(monkeypatch):
    monkeypatch.setattr("mullwork_server.compare.identity.version", lambda _: "0.1.0")
    async with services_from(CONFIG) as services:
        yield services


async def test_the_hash_is_the_released_one(services):
    assert trial_hash(services, Job(**JOB)) == RELEASED


async def test_a_new_field_changes_the_hash_only_once_it_is_set(services):
    class NewerJob(Job):
        attachments: tuple[str, ...] = ()

    class NewerProfile(Profile):
        api: str = "chat"

    profiles = services.config.models
    profiles["main"] = NewerProfile(**profiles["main"].model_dump(exclude_unset=True))
    assert trial_hash(services, NewerJob(**JOB)) == RELEASED
    assert trial_hash(services, NewerJob(**JOB, attachments=("a.png",))) != RELEASED
    profiles["main"] = profiles["main"].model_copy(update={"api": "responses"})
    assert trial_hash(services, Job(**JOB)) != RELEASED
