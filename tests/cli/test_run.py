import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from mullwork.core.types.errors import FatalModelError
from mullwork.testing import Stall
from sample_traces import CONTROLS, MARKUP

YES = '{"regex": "^yes$"}'
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and terminals")


def yes_once_corrected(request):
    return "yes" if "failed the check" in request.text else "no"


def test_the_answer_alone_is_on_stdout_and_progress_on_stderr(model, mullwork):
    model(yes_once_corrected)
    ran = mullwork("run", "self-correct", "Say yes.", "--check", YES)
    assert (ran.exit_code, ran.stdout) == (0, "yes\n")
    assert "attempt 1: does not match the regex" in ran.stderr
    assert "verified: matches the regex on attempt 2" in ran.stderr
    assert "2 calls" in ran.stderr


def test_json_is_the_whole_result_uncut(model, mullwork):
    model("long " * 4_000)
    result = json.loads(mullwork("run", "react", "Go on.", "--json").stdout)
    assert result["answer"].split() == ["long"] * 4_000
    assert (result["status"], result["verdict"]) == ("completed", "unchecked")
    assert result["trace_uri"] == f"mullwork://runs/{result['run_id']}/trace"


def refuse_the_key(request):
    raise FatalModelError("The key is wrong.")


@pytest.mark.parametrize(
    ("respond", "words", "code", "said"),
    [
        ("no", ["react"], 0, "unchecked"),
        ("no", ["react", "--check", YES], 3, "rejected"),
        ("no", ["react", "--holdout", YES], 3, "rejected"),
        ("no", ["retry", "--check", YES, "--budget", "calls=2"], 3, "stopped, rejected"),
        ("no", ["react", "--budget", '{"tokens": 1}'], 4, "stopped"),
        ("hmm", ["react", "--check", '{"rubric": "Is polite."}'], 4, "no readable verdict"),
        (refuse_the_key, ["react"], 1, "The key is wrong."),
        ("no", ["raect"], 2, "Did you mean 'react'?"),
        ("no", ["react", "-o", "max_iteratons=2"], 2, "Did you mean 'max_iterations'?"),
        ("no", ["react", "-o", "max_iterations"], 2, "name=value"),
        ("no", ["react", "--check", "{regex: 1}"], 2, "not JSON"),
        ("no", ["react", "--check", "[]"], 2, "JSON object"),
        ("no", ["react", "--args", "@absent.json"], 2, "absent.json cannot be read"),
        ("no", ["react", "--from-run", "last"], 2, "No stored run"),
    ],
)
def test_the_exit_code_tells_what_happened(model, mullwork, respond, words, code, said):
    endpoint = model(respond)
    ran = mullwork("run", words[0], "Say yes.", *words[1:])
    assert (ran.exit_code, said in ran.stderr) == (code, True), ran.stderr
    assert code != 2 or not (endpoint.requests or ran.stdout)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_task_may_come_from_stdin_in_any_encoding(model, mullwork, encoding):
    endpoint = model("ok")
    mullwork("run", "react", "-", input="Grüß\r\ndich".encode(encoding))
    assert endpoint.requests[0].text == "Grüß\ndich"


def test_a_guessed_encoding_of_the_task_is_named(model, mullwork):
    endpoint, task = model("ok"), "Grüße aus Köln, schön wär’s"
    ran = mullwork("run", "react", "-", input=task.encode("cp1252"))
    assert endpoint.requests[0].text == task
    assert "stdin was read as cp1252, which is a guess." in ran.stderr


def test_flags_win_over_options_and_those_over_args(model, mullwork, workspace):
    endpoint = model("no")
    (workspace / "notes.txt").write_text("the notes")
    given = {"system": "old", "max_corrections": 5, "check": json.loads(YES)}
    (workspace / "args.json").write_text(json.dumps(given))
    flags = ["--system", "new", "--file", "*.txt", "--model", "other"]
    mullwork(
        "run", "self_correct", "Hi.", "--args", "@args.json", "-o", "max-corrections=1", *flags
    )
    first, _ = endpoint.requests
    assert (first.model, first.messages[0].content) == ("other", "new")
    assert "the notes" in first.text


def test_each_prints_a_line_a_file_and_names_files_in_its_progress(model, mullwork, workspace):
    model(lambda request: "yes" if "good" in request.text else "no")
    (workspace / "a.txt").write_text("good")
    (workspace / "b.txt").write_text("bad")
    ran = mullwork("run", "react", "Well?", "--each", "*.txt", "--check", YES)
    rows = [json.loads(line) for line in ran.stdout.splitlines()]
    assert [(r["file"], r["verdict"]) for r in rows] == [
        ("a.txt", "verified"),
        ("b.txt", "rejected"),
    ]
    assert ran.exit_code == 3
    assert "b.txt, answer: does not match" in ran.stderr


def test_a_follow_up_may_name_the_last_run(model, mullwork):
    endpoint = model("Oslo")
    mullwork("run", "react", "Name a city.")
    mullwork("run", "react", "Another.", "--from-run", "last")
    turns = [message.content for message in endpoint.requests[-1].messages]
    assert turns == ["Name a city.", "Oslo", "Another."]


def test_a_piped_diff_applies_to_the_very_bytes(model, mullwork, workspace):
    before = "# café crème, déjà vu\r\n\x0c\r\nsize = 1\r\n".encode("cp1252")
    (workspace / "a.py").write_bytes(before)
    model("a.py\n<<<<<<< SEARCH\nsize = 1\n=======\nsize = 2\n>>>>>>> REPLACE")
    ran = mullwork("run", "react", "Double it.", "--edit", "a.py")
    assert (workspace / "a.py").read_bytes() == before
    subprocess.run(["git", "apply"], input=ran.stdout_bytes, check=True, capture_output=True)
    assert (workspace / "a.py").read_bytes() == before.replace(b"1", b"2")


def test_control_characters_are_escaped_and_json_keeps_them(model, mullwork):
    model(f"--- {MARKUP}{CONTROLS}")
    ran = mullwork("run", "self_correct", "Hi.", "--check", YES)
    assert not re.search("[\x1b\x07\x08\x9b\u202e\r]", ran.stdout + ran.stderr)
    assert "\\u001b[2J" in ran.stdout
    assert "--json gives it exactly" in ran.stderr
    exact = mullwork("run", "react", "Hi.", "--json").stdout
    assert exact.isascii()
    assert CONTROLS in json.loads(exact)["answer"]


@posix_only
def test_ctrl_c_cancels_and_prints_the_best_so_far(model, mullwork, spawn):
    model(lambda request: Stall() if "failed the check" in request.text else "nearly")
    process = spawn("run", "self_correct", "Say yes.", "--check", YES)
    assert any(line.startswith(b"attempt 2") for line in process.stderr)
    process.send_signal(signal.SIGINT)
    answer, rest = process.communicate(timeout=60)
    assert (process.returncode, answer) == (130, b"nearly\n")
    assert b"cancelled, rejected" in rest
    assert json.loads(mullwork("runs", "--json").stdout)[0]["status"] == "cancelled"


@posix_only
def test_a_terminal_gets_colours_but_none_of_the_models_escapes(model, spawn):
    model(MARKUP + CONTROLS, delay=0.3)
    screen, line = os.openpty()
    words = ("run", "vote", "Hi.", "-o", "max_samples=2")
    process = spawn(*words, stdout=line, stderr=line, env={"TERM": "xterm"})
    os.close(line)
    shown = ""
    with suppress(OSError), os.fdopen(screen, errors="replace") as stream:
        for text in stream:
            shown += text
    assert process.wait(60) == 0
    assert "\x1b[2m" in shown
    assert "[bold red]x[/]" in shown
    assert not re.search("\x1b\\[2J|\x1b]0|[\x07\x08\x9b\u202e]", shown)


CRASHING = """
import os
from mullwork import Strategy

class Crashing(Strategy):
    name = "crashing"

    async def run(self, ctx):
        raise RuntimeError(os.environ["OPENAI_API_KEY"] + chr(27))
"""


def test_a_traceback_holds_no_key_and_no_control_character(model, spawn, tmp_path):
    model(yes_once_corrected)
    (tmp_path / "crashing.py").write_text(CRASHING)
    (config := tmp_path / "config.toml").write_text('strategies.crashing = "crashing.py:Crashing"')
    key = "sk-test-0123456789abcdefghij"
    env = {"MULLWORK_CONFIG": str(config), "OPENAI_API_KEY": key}
    said = b"".join(spawn("run", "crashing", "Go.", env=env).communicate()).decode()
    assert "Traceback" in said and "[redacted]" in said
    assert key not in said and "\x1b" not in said
