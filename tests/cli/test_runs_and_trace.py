import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from mullwork.testing import HttpReply
from mullwork_server.terminal.tree import print_trace
from sample_traces import CONTROLS, MARKUP, SAMPLES, sample


@pytest.fixture
def run(model, mullwork):
    model(MARKUP + CONTROLS, usd_per_token=1e-5)

    def start(task="Say yes."):
        words = ("run", "self_correct", task, "--check", '{"regex": "^yes$"}', "--json")
        return json.loads(mullwork(*words, "-o", "max_corrections=1").stdout)["run_id"]

    return start


def test_runs_are_listed_newest_first_a_line_each(run, mullwork):
    first, second = run("The first\ntask."), run("The second.")
    _, *lines = mullwork("runs").stdout.splitlines()
    assert [line.split()[0] for line in lines] == [second, first]
    assert re.search(r"self_correct +completed +rejected +2 .* The first task\.$", lines[1])
    listed = json.loads(mullwork("runs", "--json", "--limit", "1").stdout)
    assert [each["run_id"] for each in listed] == [second]


def test_a_cost_that_is_an_estimate_is_marked(run, model, mullwork):
    run("Counted.")
    assert "~" not in mullwork("runs").output
    uncounted = {"choices": [{"message": {"content": "yes"}, "finish_reason": "stop"}]}
    model(lambda request: HttpReply(body=uncounted | {"usage": {"cost": 0.25}}))
    run("Guessed.")
    listed = mullwork("runs")
    assert re.search(r" ~\d+ +~\$0\.25 +Guessed", listed.stdout)
    assert (listed.stdout.count("~"), "estimate" in listed.stderr) == (2, True)


def test_no_runs_is_not_an_error(mullwork):
    assert (mullwork("runs").exit_code, mullwork("runs").stdout) == (0, "")
    assert json.loads(mullwork("runs", "--json").stdout) == []


def test_a_run_is_found_by_its_id_its_start_or_as_the_last(run, mullwork):
    first, second = run("One."), run("Two.")
    for typed, meant in {first: first, first[:9].upper(): first, "last": second}.items():
        assert json.loads(mullwork("trace", typed, "--json").stdout)["run_id"] == meant


@pytest.mark.parametrize("typed", ["f" * 24, "zz", ""])
def test_an_unknown_run_is_refused_with_where_to_look(run, mullwork, typed):
    run()
    refused = mullwork("trace", typed)
    assert (refused.exit_code, "mullwork runs" in refused.stderr) == (2, True)


def test_a_start_that_two_runs_share_is_refused(run, mullwork, monkeypatch):
    ids = iter(["ab" + "0" * 22, "ab" + "1" * 22])
    monkeypatch.setattr("mullwork_server.runs.service.new_run_id", lambda: next(ids))
    run("One."), run("Two.")
    refused = mullwork("trace", "ab")
    assert (refused.exit_code, "2 runs begin with 'ab'" in refused.stderr) == (2, True)


@pytest.mark.parametrize("words", [["runs"], ["trace", "last"]])
def test_text_from_a_model_or_a_task_is_shown_and_not_obeyed(run, mullwork, words):
    run(CONTROLS + "[bold red]x[/] :smile:")
    shown = mullwork(*words).stdout
    assert "[bold red]x[/] :smile:" in shown
    assert "\\u001b[2J" in shown
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\u2028]", shown)


def test_html_writes_a_page_and_prints_its_path(run, mullwork, workspace):
    run_id = run()
    path = Path(mullwork("trace", "last", "--html").stdout.strip())
    assert path == workspace / f"mullwork-{run_id[:8]}.html"
    assert run_id in path.read_text(encoding="utf-8")
    mullwork("trace", "last", "--output", "named.html")
    piped = mullwork("trace", "last", "--output", "-").stdout_bytes
    assert (workspace / "named.html").read_bytes() == piped == path.read_bytes()
    failed = mullwork("trace", "last", "--output", "absent/page.html")
    assert (failed.exit_code, "cannot be written" in failed.stderr) == (1, True)


def test_the_tree_shows_scores_fates_and_the_chosen_branch(capsys):
    print_trace(sample("tot"))
    shown = capsys.readouterr().out
    assert "│  ├─ • option 1.1: 13 / 13 = 1 (score 0.20, outside the beam" in shown
    (chosen,) = [line for line in shown.splitlines() if line.endswith("← chosen")]
    assert "answer from option 2.1.1" in chosen


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"large", "adaptive"}))
def test_the_tokens_on_the_lines_add_up_to_the_bill(name, capsys):
    trace = sample(name)
    print_trace(trace)
    counts = re.findall(r"([\d,]+) tokens\)", capsys.readouterr().out)
    usage = trace["result"]["usage"]
    assert sum(int(n.replace(",", "")) for n in counts) == (
        usage["input_tokens"] + usage["output_tokens"]
    )


def test_a_terminal_that_knows_only_ascii_gets_a_tree_too(run, spawn):
    run("Grüß dich.")
    shown, errors = spawn("trace", "last", env={"PYTHONIOENCODING": "ascii"}).communicate()
    assert (b"|- x attempt 1" in shown, errors) == (True, b"")


def test_the_group_alone_imports_no_command():
    script = (
        "import sys; from mullwork_server.cli import main\n"
        "main(['--version'], standalone_mode=False)\n"
        "print([m for m in sys.modules if m.startswith(('rich', 'mcp', 'mullwork_server.cli.'))])"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown == f"mullwork, version {version('mullwork')}\n[]\n"
