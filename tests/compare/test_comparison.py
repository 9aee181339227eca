import json
import re

import pytest

from mullwork.core.types.errors import ModelError
from mullwork.core.types.model import Reply
from mullwork.testing import FakeEndpoint

RIGHT = {"regex": "^right$"}


def by_kind(request):
    """An easy case is solved at once, a lucky one by a retry, a hard one only by a repair."""
    is_repair = any(message.role == "assistant" for message in request.messages)
    solves = {"easy": True, "lucky": "(Try" in request.text, "hard": is_repair}
    kind = re.search(r"(easy|lucky|hard) case", request.text)[1]
    return "right" if solves[kind] else "wrong"


def cases(**counts):
    return [
        {"id": f"{kind}-{number}", "task": f"{kind} case {number}", "check": RIGHT}
        for kind, count in counts.items()
        for number in range(count)
    ]


def test_a_strategy_is_set_beside_both_baselines_and_a_real_gain_is_told_from_noise(project):
    project.write(*cases(easy=1, lucky=1, hard=7))
    with FakeEndpoint(by_kind, usd_per_token=1e-6) as endpoint:
        report = project.report(endpoint, "-s", "self-correct", "--budget", "calls=3")
        text = project.compare(endpoint, "-s", "self_correct", "--budget", "calls=3").stdout
    one, retry, corrected = report["strategies"]
    assert [(s["strategy"], s["solved"]) for s in (one, retry, corrected)] == [
        ("one call", 1),
        ("retry", 2),
        ("self_correct", 9),
    ]
    assert (one["calls"], retry["calls"]) == (1, pytest.approx((1 + 2 + 7 * 3) / 9))
    assert sum(run["usage"]["calls"] for run in report["runs"]) == len(endpoint.requests)
    assert retry["usd"] == pytest.approx(retry["tokens"] * 1e-6)
    findings = {(d["strategy"], d["baseline"]): d["finding"] for d in report["differences"]}
    assert findings == {
        ("self_correct", "retry"): "better",
        ("self_correct", "one call"): "better",
        ("retry", "one call"): "within noise",
    }
    assert re.search(r"B retry +2/9 +22% \(6% to 55%\)", text)
    assert "self_correct beat plain retry" in text
    assert re.search(r"^ 100% \| +C$", text, re.MULTILINE)
    assert re.search(r"^  20% \| +: +B$", text, re.MULTILINE)


def test_it_says_first_the_most_that_it_can_spend_and_keeps_to_it(project):
    project.config.write_text('[models.paid]\nmodel = "fake"\nprices = { input = 1, output = 10 }')
    project.write(*cases(hard=2))
    flags = ["-s", "retry", "--model", "paid", "--budget", "calls=3,tokens=10000"]
    with FakeEndpoint(by_kind) as endpoint:
        dry = project.compare(endpoint, *flags, "--dry-run")
        assert not endpoint.requests
        done = project.compare(endpoint, *flags)
    assert "at most 8 model calls, 40,000 tokens and $0.40" in dry.stderr
    assert done.stderr.startswith(dry.stderr)
    assert len(endpoint.requests) == 8
    assert "[4/4] hard-" in done.stderr


def test_options_and_models_tell_two_uses_of_one_strategy_apart(project):
    project.write(*cases(hard=1))
    specs = ["self_correct max_corrections=0", 'self_correct {"max_corrections": 1}']
    with FakeEndpoint(lambda r: "right" if r.model == "big" else by_kind(r)) as endpoint:
        solved = project.solved(endpoint, *(f"--strategy={s}" for s in [*specs, "react model=big"]))
    assert solved == {
        "one call": 0,
        "retry": 0,
        "self_correct max_corrections=0": 0,
        "self_correct max_corrections=1": 1,
        "react model=big": 1,
    }


def test_the_baselines_get_a_recipes_instructions_and_check_and_it_gets_their_budget(project):
    project.config.write_text(
        '[recipes.mine]\nuse = "retry"\nsystem = "A lucky case."\n'
        'check = { regex = "^right$" }\nbudget = { calls = 1 }'
    )
    project.write({"task": "Go."})
    with FakeEndpoint(by_kind) as endpoint:
        report = project.report(endpoint, "-s", "mine")
    assert [each["solved"] for each in report["strategies"]] == [0, 1, 1]
    assert report["notes"] == []


def test_the_baselines_are_held_to_both_a_recipes_check_and_a_cases(project):
    project.config.write_text('[recipes.mine]\nuse = "retry"\ncheck = { required_fields = ["a"] }')
    project.write({"task": "Go.", "check": {"required_fields": ["b"]}})
    with FakeEndpoint('{"b": 1}') as endpoint:
        solved = project.solved(endpoint, "-s", "mine", "--budget", "calls=2")
    assert solved == {"one call": 0, "retry": 0, "mine": 0}


def test_passing_the_check_is_not_enough_against_a_holdout_or_an_expected_answer(project):
    short = {"task": "6 x 7?", "check": {"max_length": 9}}
    project.write(
        short | {"expected": 41},
        short | {"expected": "41.0", "holdout": {"regex": "42"}},
        short | {"expected": 42},
    )
    with FakeEndpoint("**41**") as endpoint:
        report = project.report(endpoint, "-s", "retry")
    assert [run["solved"] for run in report["runs"][::2]] == [True, False, False]
    assert "other than `expected` in 1 of 3" in report["notes"][0]


def test_cases_with_no_check_are_voted_on_with_their_own_choices(project):
    project.write({"task": "Safe?", "choices": ["yes", "no"], "expected": "no"})
    with FakeEndpoint(lambda r: "Answer: No" if "yes | no" in r.text else "Yes.") as endpoint:
        assert project.solved(endpoint) == {"one call": 0, "retry": 0, "vote": 1}


def test_identical_cases_get_separate_runs(project):
    project.write(*[{"task": "easy case", "check": RIGHT}] * 3)
    with FakeEndpoint(by_kind, delay=0.05) as endpoint:
        report = project.report(endpoint, "-s", "retry", "--parallel", "6")
    assert len({run["run_id"] for run in report["runs"]}) == len(endpoint.requests) == 6


def test_an_unusable_reply_is_unsolved_but_a_refused_request_leaves_the_case_out(project):
    def respond(request):
        if "hard" in request.text:
            raise ModelError("filtered")
        return Reply(text="ri", cut_off=True) if "lucky" in request.text else "right"

    project.write(*cases(easy=1, lucky=1, hard=1))
    with FakeEndpoint(respond) as endpoint:
        done = project.compare(endpoint, "-s", "retry", "--budget", "calls=2", "--json")
    report = json.loads(done.stdout)
    assert done.exit_code == 4
    assert "filtered" in report["left_out"]["hard-0"]
    assert (report["cases"], [each["solved"] for each in report["strategies"]]) == (2, [1, 1])


def test_ids_cannot_steer_the_terminal(project):
    project.write({"id": "\x1b[2J[red]", "task": "easy case", "check": RIGHT})
    with FakeEndpoint(by_kind) as endpoint:
        done = project.compare(endpoint, "-s", "retry")
    assert "\x1b" not in done.output
    assert "[2J[red], retry: solved" in done.stderr
    assert "every difference is within noise" in done.stdout
