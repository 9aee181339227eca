"""Half of a surrogate pair, wherever it enters, leaves a result that UTF-8 can hold."""

import pytest

import mullwork
from mullwork.testing import FakeModel

HALF, ESCAPED = "\ud83d", r"\ud83d"


@pytest.mark.parametrize("half", [HALF, ESCAPED], ids=["raw", "escaped"])
@pytest.mark.parametrize(
    ("reply", "check"),
    [
        ('Sure: {"a": "%s"}', {"required_fields": ["a"], "regex": "b"}),
        ("{'a': '%s',}", {"required_fields": ["a"], "regex": "b"}),
        ('{"a": "no %s"}', {"grounded": ["a"]}),
        ('{"a": "%s"}', {"json_schema": {"properties": {"a": {"enum": ["b"]}}}}),
        ("```python\ndef f(): return '%s'\n```", {"python": f"assert f() == 'b'  # {HALF}"}),
        ("```python\ndef f(): raise ValueError('%s')\n```", {"python": "assert f()"}),
    ],
)
async def test_in_the_task_the_check_and_the_reply(reply, check, half):
    model = FakeModel(lambda request: reply % half)
    result = await mullwork.run(
        "self_correct", f"Say {HALF}.", model=model, check=check, budget={"calls": 2}
    )
    assert result.verdict == "rejected"
    assert HALF not in result.model_dump_json()
    assert "Say \ufffd." in model.requests[0].text
