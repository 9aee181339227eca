import os
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from mullwork.core.types.errors import FatalModelError, ModelError
from mullwork.testing import FakeEndpoint, Stall

CASES = [{"task": f"case {number}", "check": {"regex": "^right$"}} for number in range(4)]
RETRY = ("-s", "retry")


def third_try(request):
    return "right" if "(Try 3" in request.text else "wrong"


def test_finished_runs_are_not_paid_for_again_even_under_new_ids_or_beside_new_strategies(project):
    project.write(*CASES[:2])
    with FakeEndpoint(third_try) as endpoint:
        first, paid = project.report(endpoint, *RETRY), len(endpoint.requests)
        assert project.report(endpoint, *RETRY) == first
        project.write(CASES[1] | {"id": "b"}, CASES[0] | {"id": "a", "expected": "other"})
        assert project.solved(endpoint, "-s", "react") == {"one call": 0, "retry": 1, "react": 0}
        assert len(endpoint.requests) == paid + 2
        project.report(endpoint, *RETRY, "--fresh")
        assert len(endpoint.requests) == 2 * paid + 2


def test_no_result_is_used_again_once_its_case_file_budget_model_or_recipe_has_changed(project):
    def configure(temperature=0, system="Be brief.", timeout=60):
        project.config.write_text(
            f'[models.fake]\nmodel = "fake"\ntemperature = {temperature}\ntimeout = {timeout}\n'
            f'[recipes.inner]\nuse = "react"\nsystem = "{system}"\n'
        )

    def new_runs(*flags):
        spec, workspace = "self_correct strategy=inner", str(project.file.parent)
        report = project.report(endpoint, "-s", spec, *flags, MULLWORK_WORKSPACE=workspace)
        fresh = {run["run_id"] for run in report["runs"]} - seen
        seen.update(fresh)
        return len(fresh)

    seen, notes = set(), project.file.with_name("notes.txt")
    notes.write_text("one")
    configure()
    project.write(CASES[0] | {"files": ["notes.txt"]})
    with FakeEndpoint("right") as endpoint:
        assert new_runs() == 3
        assert new_runs("--budget", "calls=2") == 3
        assert new_runs("--model", "other") == 3
        notes.write_text("two")
        assert new_runs() == 3
        project.write(CASES[1])
        assert new_runs() == 3
        configure(timeout=5)
        assert new_runs() == 0
        configure(system="Be kind.")
        assert new_runs() == 1
        configure(temperature=1)
        assert new_runs() == 3


def test_a_fatal_error_stops_it_and_nothing_counts_as_unsolved(project):
    def respond(request):
        if broke and "case 1" in request.text and "(Try 3" in request.text:
            raise FatalModelError("Incorrect API key")
        answered.append(request.text)
        return third_try(request)

    project.write(*CASES)
    broke, answered = True, []
    with FakeEndpoint(respond) as endpoint:
        stopped = project.compare(endpoint, *RETRY, "--parallel", "1")
        assert (stopped.exit_code, stopped.stdout) == (1, "")
        assert "Incorrect API key" in stopped.stderr
        assert "3 of 8 runs done" in stopped.stderr
        assert not any("case 2" in text for text in answered)
        broke = False
        assert project.solved(endpoint, *RETRY) == {"one call": 0, "retry": 4}
    assert len(answered) == 4 * (1 + 3)


def test_failures_in_a_row_stop_it_but_do_not_block_the_later_cases_next_time(project):
    def respond(request):
        if "case 3" not in request.text:
            raise ModelError("filtered")
        return "right"

    project.write(*CASES)
    flags = (*RETRY, "--parallel", "1", "--budget", "calls=1")
    with FakeEndpoint(respond) as endpoint:
        stopped, again = project.compare(endpoint, *flags), project.compare(endpoint, *flags)
    assert stopped.exit_code == 1
    assert "several cases in a row" in stopped.stderr
    assert again.exit_code == 4
    assert "1/1" in again.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_after_a_stop_only_the_call_in_flight_is_made_again(project, stop):
    def respond(request):
        if "case 1" in request.text and "(Try 3" in request.text and not reached.is_set():
            reached.set()
            return Stall()
        return third_try(request)

    project.write(*CASES[:3])
    reached, flags = threading.Event(), (*RETRY, "--budget", "calls=3")
    command = [sys.executable, "-m", "mullwork_server", "compare", project.file, "--parallel=1"]
    with FakeEndpoint(respond) as endpoint:
        env = os.environ | endpoint.env
        with subprocess.Popen([*command, *flags], env=env, stderr=subprocess.PIPE) as process:
            assert reached.wait(60)
            process.send_signal(getattr(signal, stop))
            said = process.communicate(timeout=60)[1].decode()
        report = project.report(endpoint, *flags)
    # The lost call counts against neither the budget nor the figures of its strategy.
    assert [each["solved"] for each in report["strategies"]] == [0, 3]
    usages = [run["usage"] for run in report["runs"] if run["strategy"] == "retry"]
    assert len({(u["calls"], u["input_tokens"], u["output_tokens"]) for u in usages}) == 1
    if stop == "SIGINT":
        assert process.returncode == 130
        assert "Stopped with 3 of 6 runs done" in said
    third_tries = Counter(r.text[:6] for r in endpoint.requests if "(Try 3" in r.text)
    assert third_tries == {"case 0": 1, "case 1": 2, "case 2": 1}
    assert len(endpoint.requests) == 3 * (1 + 3) + 1
