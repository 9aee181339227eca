import json
import os
import re
import sys

import pytest

from approving import REFUSED, Desk, respond, task_to
from configuring import write_config


@pytest.fixture
def desk(model, tmp_path):
    model(respond)
    desk = Desk(tmp_path)
    write_config(desk.config)
    return desk


def advice_in(done):
    (command,) = re.findall(r"To allow it: mullwork (.+) \(or --refuse\)", done.stderr)
    return command.split()


def test_a_waiting_run_prints_its_whole_call_and_the_command_that_answers_it(desk, mullwork):
    long = "[bold]a  b\x1b" * 50
    first = mullwork("run", "react", task_to("write", "one", long), "--tool", "desk")
    assert (first.exit_code, first.stdout, desk.calls) == (5, "", [])
    second = mullwork(*advice_in(first))
    assert second.exit_code == 5 and json.dumps(long) in second.stderr
    assert mullwork(*advice_in(first)).exit_code == 2
    assert json.dumps(long) in mullwork("trace", "last").stdout
    assert mullwork("resume", "last", "--budget", "calls=1").exit_code == 2
    *_, call = advice_in(mullwork("resume", "last"))
    assert mullwork("resume", "last", "--approve", call, "--refuse", call).exit_code == 2
    done = mullwork("resume", "last", "--refuse", call)
    assert (done.exit_code, done.stdout, desk.calls) == (0, f"one | {REFUSED}\n", ["write"])


def test_resume_gives_a_stopped_run_more_budget(model, mullwork):
    model(lambda request: "right" if len(request.messages) > 2 else "wrong")
    check = ("--check", '{"regex": "right"}')
    assert mullwork("run", "self_correct", "Go.", *check, "--budget", "calls=1").exit_code == 3
    assert "more `calls`" in mullwork("resume", "last").stderr
    assert mullwork("resume", "last", "--budget", "calls=1").stdout == "right\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("typed", "code", "answer"), [("y\n\nn\n", 0, f"one | {REFUSED}\n"), ("y\n\x04", 5, "")]
)
def test_on_a_terminal_the_user_is_asked(desk, spawn, typed, code, answer):
    screen, line = os.openpty()
    words = ("run", "react", task_to("write", "one", "two"), "--tool", "desk")
    process = spawn(*words, stdin=line, stderr=line, env={"TERM": "dumb"})
    os.write(screen, typed.encode())
    assert (process.stdout.read().decode(), process.wait(60)) == (answer, code)
    shown = os.read(screen, 100_000).decode()
    for end in (screen, line):
        os.close(end)
    assert '"text": "one"' in shown and "Allow this call?" in shown and desk.calls == ["write"]


def test_compare_leaves_a_waiting_case_out_until_it_is_answered(desk, mullwork, tmp_path):
    case = {"task": task_to("write", "one"), "tools": ["desk"], "expected": "one"}
    (cases := tmp_path / "cases.jsonl").write_text(json.dumps(case))
    compare = ("compare", str(cases), "-s", "react", "--json")
    first = mullwork(*compare)
    waiting = {r["run_id"] for r in json.loads(first.stdout)["runs"] if r["status"] == "waiting"}
    assert first.exit_code == 4 and waiting and not desk.calls
    for run_id in waiting:
        mullwork(*advice_in(mullwork("resume", run_id)))
    assert mullwork(*compare).exit_code == 0 and len(desk.calls) == len(waiting)
