"""How each strategy uses the working copy."""

import json
import sys
from itertools import pairwise

import pytest

from mullwork import ContextOverflow, Reply
from mullwork.core.journal import Journal
from mullwork.sandbox import Command
from mullwork.tree_search.algorithms.trajectories import Node, back_up, select

REPAIR = "$ sed -i 's/a \\* b/a - b/' calc.py"


async def test_a_test_run_again_after_an_edit_is_not_a_loop(repo):
    steps = [step for n in range(4) for step in (f"$ echo {n} > n.txt", "$ echo same")]
    result = await repo.run(*steps, f"$ {repo.FIX}", "Done.")
    assert result.verdict == "verified" and repo.outputs.count("same") == 4
    assert "very call" not in repo.model.requests[-1].text


async def test_a_model_that_loops_is_stopped_and_its_edits_are_checked(repo):
    result = await repo.run(f"$ {repo.FIX}", "$ echo same")
    assert (result.verdict, result.usage.calls) == ("verified", 4)


async def test_a_reason_to_give_up_reaches_the_caller(repo):
    result = await repo.run("$ ls", "The test needs a database.")
    assert result.verdict == "rejected" and "The test needs a database." in result.detail


@pytest.mark.parametrize("limit", [{"budget": {"calls": 2}}, {"max_iterations": 2}])
async def test_at_a_limit_the_edits_are_checked_with_no_further_call(repo, limit):
    result = await repo.run("$ ls", f"$ {repo.FIX}", "$ pwd", **limit)
    assert (result.verdict, result.usage.calls) == ("verified", 2)


async def test_an_empty_last_reply_does_not_lose_the_edits(repo):
    assert (await repo.run(f"$ {repo.FIX}", Reply(text=""))).verdict == "verified"


async def test_the_history_only_grows_until_the_window_fills(repo):
    steps = (f"$ seq {n}000 {n}400" for n in range(10, 30))
    await repo.run(*steps, "No.", model={"context_tokens": 16_000})
    sent = [request.messages for request in repo.model.requests]
    rewrites = [new for old, new in pairwise(sent) if new[: len(old)] != old]
    assert len(sent) == 21 and 1 <= len(rewrites) <= 3
    assert "dropped" in sent[-1][2].content and sent[-1][-1].content.endswith("29400")


async def test_old_results_go_if_the_window_is_smaller_than_stated(repo):
    def respond(request):
        if len(request.text) > 12_000:
            raise ContextOverflow("too long")
        done = len(request.messages) // 2
        return f"$ seq {done + 10}000 {done + 10}400" if done < 9 else "No."

    result = await repo.run(respond)
    assert result.status == "completed" and len(repo.outputs) == 9


@pytest.mark.parametrize("protocol", ["native", "xml", "text"])
async def test_a_correction_goes_on_with_the_conversation_and_the_files(repo, protocol):
    script = (f"$ {repo.WRONG}; echo kept > /tmp/x", "Done.", f"{REPAIR}; cat /tmp/x", "Done.")
    result = await repo.run(*script, using="self_correct", options={"protocol": protocol})
    assert result.verdict == "verified" and repo.outputs[1] == "kept"
    before, after = (request.messages for request in repo.model.requests[1:3])
    assert after[: len(before)] == before and "failed the check" in after[-1].content


async def test_a_fresh_attempt_has_the_original_files_and_hears_what_failed(repo):
    script = (f"$ {repo.WRONG}", "I multiplied.", f"$ git status -s; {repo.FIX}", "Done.")
    result = await repo.run(*script, using="tree_search", max_depth=1)
    assert result.verdict == "verified" and "calc.py" not in repo.outputs[1]
    [turn] = repo.model.requests[2].messages
    assert "failed 1 of 2 tests" in turn.content and "I multiplied." in turn.content


async def test_attempts_at_once_do_not_see_one_another(repo):
    def respond(request):
        steps = [
            "$ touch $RANDOM$RANDOM.mine /tmp/$RANDOM.mine; sleep .2",
            "$ ls *.mine /tmp/*.mine",
        ]
        return [*steps, "Done."][len(request.messages) // 2]

    await repo.run(respond, using="vote", budget={"calls": 9})
    assert [len(output.split()) for output in repo.outputs if ".mine" in output] == [2, 2, 2]


async def test_lats_forks_from_a_node_and_repeats_no_step_before_it(repo):
    look, fix = "$ echo $RANDOM$RANDOM | tee /tmp/seen", f"$ cat /tmp/seen; {repo.FIX}"
    first = (look, f"$ {repo.WRONG}", "Done.", "Do not multiply.")
    second = ("It is right as it is.", "Start again.")
    result = await repo.run(*first, *second, fix, "Done.", using="tree_search", algorithm="lats")
    assert (result.verdict, result.usage.calls, len(repo.outputs)) == ("verified", 8, 3)
    assert repo.outputs[2] == repo.outputs[0]
    at_the_end, before_the_edit = repo.model.requests[4], repo.model.requests[6]
    assert "failed the check" in at_the_end.messages[-1].content
    assert [turn.role for turn in before_the_edit.messages] == ["user", "assistant", "tool"]
    assert "Do not multiply." in before_the_edit.messages[-1].content


def test_lats_tries_each_kind_of_fork_and_only_then_starts_again():
    root = Node("root")
    back_up(root, [("look", False), ("edit", True), ("end", False)], 0.5)
    chosen = []
    for _ in range(4):
        chosen.append((node := select(root, 2, 1.4)).state)
        back_up(node, [], 0)
    assert chosen == ["end", "look", "look", "end"] and select(root, 2, 1.4) is root


async def test_a_plans_steps_build_on_one_another(repo):
    steps = [{"id": n, "do": f"Part {n}.", "depends_on": []} for n in (1, 2)]
    script = (json.dumps({"steps": steps}), f"$ {repo.WRONG}", "One.", REPAIR, "Two.")
    result = await repo.run(*script, using="plan")
    assert (result.verdict, result.usage.calls) == ("verified", 5)
    assert all("AssertionError" in request.text for request in repo.model.requests)


async def test_a_plan_whose_edits_fail_repairs_them(repo):
    plan = json.dumps({"steps": [{"id": 1, "do": "All.", "depends_on": []}]})
    result = await repo.run(plan, f"$ {repo.WRONG}", "One.", REPAIR, "Done.", using="plan")
    assert result.verdict == "verified"


async def test_optimize_profiles_and_changes_several_files(repo):
    repo.write("calc.py", (repo.root / "calc.py").read_text().replace("a + b  # wrong", "a - b"))
    repo.write("a.txt", "x" * 50)
    repo.write("b.txt", "x" * 50)
    repo.more = {"size": Command(run=("sh", "-c", "cat *.txt | wc -c"), repeats=2)}
    script = ("$ rm a.txt; echo > b.txt", "Done.")
    result = await repo.run(
        *script, using="tree_search", optimize={"command": "size"}, num_simulations=1
    )
    assert (result.verdict, result.data["measured"]["summary"]) == ("verified", "from 100 to 1")
    assert "cat *.txt" in repo.model.requests[0].text


async def test_a_holdout_checks_the_same_diff(repo):
    repo.more = {
        "hidden": Command(run=(sys.executable, "-c", "import calc; assert calc.sub(9, 1) == 8"))
    }
    overfit = "$ sed -i 's/a + b  # wrong/1/' calc.py"
    for step, verdict in ((overfit, "rejected"), (f"$ {repo.FIX}", "verified")):
        assert (await repo.run(step, "Done.", holdout={"command": "hidden"})).verdict == verdict
        assert "sub(9, 1)" not in repo.model.requests[0].text


async def test_a_resume_restores_the_files_and_runs_no_command_again(repo):
    first = f"$ {repo.FIX}; git stash -q; echo $RANDOM$RANDOM | tee /tmp/x"
    await repo.run(f"{first}; sleep 1", "$ ls", budget={"calls": 1})
    journal = Journal([e for e in repo.last.journal.entries if ".w" not in e.id])
    result = await repo.run("$ git stash pop -q; cat /tmp/x", "Done.", journal=journal)
    assert repo.outputs[0] == repo.outputs[1] and result.verdict == "verified"
    assert len(repo.model.requests) == 2


def one_test(module, condition):
    case = f"class T(unittest.TestCase):\n  def test(self): assert {condition}"
    return f"import unittest, {module}\n{case}"


@pytest.fixture
def parts(repo):
    """Three modules, each with a failing test."""
    (repo.root / "test_calc.py").unlink()
    for name in "abc":
        repo.write(f"{name}.py", "VALUE = 0\n")
        repo.write(f"test_{name}.py", one_test(name, f"{name}.VALUE"))
    repo.write("log.txt", "".join(f"{line}\n" for line in "a1234b5678c"))
    return repo


def fixing(command):
    def respond(request):
        name = request.messages[0].content.partition("Your part of it is the file ")[2]
        name = name.partition(".py")[0][-1]
        return "Done." if len(request.messages) > 1 else f"$ {command.format(name)}"

    return respond


@pytest.mark.parametrize(("each", "args"), [("test_?.py", ["{file}"]), ("?.py", [])])
async def test_each_ends_with_one_patch_that_is_checked_as_a_whole(parts, each, args):
    respond = fixing("echo 'VALUE = 1' > {0}.py; sed -i s/{0}/done/ log.txt")
    result = await parts.run(respond, each=each, check={"command": "test", "args": args})
    merged = result.data["merged"]
    assert (result.verdict, result.data["counts"]) == ("verified", {"verified": 3}), result.detail
    assert merged["detail"] == "test passed 3 of 3 tests"
    parts.apply(merged["patch"])
    assert (parts.root / "log.txt").read_text().count("done") == 3


async def test_each_merges_one_call_edits_too(parts):
    def respond(request):
        return f"{request.text.partition('File ')[2][:4]}\n```\nVALUE = 1\n```"

    result = await parts.run(respond, each="?.py", edit=["?.py"])
    assert result.verdict == "verified" and result.data["merged"]["changed_files"] == [
        "a.py",
        "b.py",
        "c.py",
    ]


async def test_edits_that_fail_only_together_are_not_verified(parts):
    parts.write(
        "test_few.py",
        one_test("glob", "len(glob.glob('*.new')) < 2"),
    )
    result = await parts.run(fixing("echo 'VALUE = 1' > {0}.py; touch {0}.new"), each="?.py")
    assert (result.verdict, result.data["counts"]) == ("rejected", {"verified": 3})


async def test_conflicting_edits_are_named(parts):
    result = await parts.run(fixing("echo 'VALUE = 1' > {0}.py; echo {0} > log.txt"), each="?.py")
    assert result.verdict == "rejected" and "b.py, c.py, which conflict" in result.detail


async def test_a_file_that_needs_no_edit_does_not_lower_the_verdict(parts):
    parts.write("b.py", "VALUE = 1\n")
    check = {"command": "test", "args": ["{file}"]}
    result = await parts.run(fixing("echo 'VALUE = 1' > {0}.py"), each="test_?.py", check=check)
    assert (result.verdict, result.usage.calls) == ("verified", 4)


async def test_a_search_ends_when_the_model_keeps_giving_up(repo):
    result = await repo.run(
        f"$ {repo.WRONG}",
        "Done.",
        "It needs a database.",
        using="tree_search",
        budget={"calls": 50},
    )
    assert result.verdict == "rejected" and result.usage.calls <= 7
    assert result.detail.endswith("gave up, and said: It needs a database.")
