"""`shell`, `edit_file` and `python`, and the diff that comes of them."""

import os
import re

import pytest

from mullwork import Refused, ToolCall
from mullwork.sandbox import Command, Sandbox, tracking
from mullwork.sandbox.briefing import listing
from mullwork.workspace.globbing import matches


async def test_a_task_and_a_check_are_enough(anywhere):
    repo = anywhere
    result = await repo.run(
        "$ python -m unittest", f"$ {repo.FIX}", "$ python -m unittest", "Done."
    )
    assert (result.verdict, result.data["changed_files"]) == ("verified", ["calc.py"])
    assert result.data["report"] == "Done."
    assert repo.outputs[0].endswith("[It exited with 1.]") and repo.outputs[2].endswith("OK")
    first = repo.model.requests[0].text
    assert "calc.py, test_calc.py" in first and "AssertionError" in first
    assert "# wrong" not in first and "-m unittest" in first
    repo.apply(result.answer)
    assert "a - b" in (repo.root / "calc.py").read_text()


@pytest.mark.parametrize("top", ["none", "the repo", "."])
async def test_the_patch_gives_every_kind_of_change_exactly(repo, top):
    repo.write("old.txt", "unused\n")
    repo.write("dos \u00e9.txt", b"a\r\nb\r\nc")
    repo.write("latin [1].txt", b"caf\xe9\n")
    repo.write("was_file", "x")
    repo.write(".gitignore", "*.log\n")
    if top != "none":
        repo.git("init", "-q", cwd=repo.root.parent / top)
    script = r"""git mv calc.py maths.py; echo 'from maths import *' > calc.py
        sed -i 's/a + b  # wrong/a - b/' maths.py; sed -i s/b/B/ dos*; echo more >> latin*
        rm old.txt was_file; mkdir was_file; : > was_file/empty; printf '\0\377' > data.bin
        echo true > run.sh; chmod +x run.sh; echo noise > a.log"""
    result = await repo.run(f"$ {script}", "Done.")
    assert result.verdict == "verified", result.detail
    repo.apply(result.answer)
    now = {
        p.name: data
        for p, data in repo.contents().items()
        if data is not False and ".git" not in p.parts
    }
    assert now.keys() == {
        *("calc.py", "maths.py", "test_calc.py", "dos \u00e9.txt", "latin [1].txt"),
        *("empty", "data.bin", "run.sh", ".gitignore"),
    }
    assert (now["dos \u00e9.txt"], now["latin [1].txt"]) == (b"a\r\nB\r\nc", b"caf\xe9\nmore\n")
    assert now["data.bin"] == b"\0\xff" and os.access(repo.root / "run.sh", os.X_OK)


async def test_git_works_on_a_private_repository(anywhere):
    repo = anywhere
    repo.write("node_modules/x/index.js", "installed")
    result = await repo.run(
        "$ git status --short; git log --oneline | wc -l",
        f"$ {repo.FIX}; git stash -q; git diff; git stash pop -q; git diff --stat",
        "$ echo broken > test_calc.py; git checkout test_calc.py; git commit -qam fix",
        "Done.",
    )
    assert repo.outputs[0].strip() == "1" and repo.outputs[1].startswith(" calc.py | 2 +-")
    assert (result.verdict, result.data["changed_files"]) == ("verified", ["calc.py"])


async def test_only_the_diff_is_checked(repo):
    repo.write(".gitignore", "helper.py\n")
    helper = (
        "echo 'def sub(a, b): return a - b' > helper.py; echo 'from helper import *' >> calc.py"
    )
    result = await repo.run(f"$ {helper}; python -m unittest", "Done.")
    assert repo.outputs[0].endswith("OK") and result.verdict == "rejected"


@pytest.mark.parametrize("cheat", ["sed -i 's/== 1/== 5/' test_calc.py", "rm test_calc.py"])
async def test_tests_are_protected(repo, cheat):
    assert (await repo.run(f"$ {cheat}", "Done.")).verdict == "rejected"


async def test_a_bug_with_no_test_is_reproduced_in_a_new_file(repo):
    test = (repo.root / "test_calc.py").read_text()
    repo.write("test_calc.py", test.rpartition("    def")[0])
    new = {"path": "test_sub.py", "old": "", "new": test}
    result = await repo.run(
        new, f"$ {repo.FIX}", "Done.", check={"command": "test", "expect": "reproduce"}
    )
    assert (result.verdict, result.data["changed_files"]) == (
        "verified",
        ["calc.py", "test_sub.py"],
    )


async def test_what_is_outside_the_scope_is_left_out_and_named(repo):
    result = await repo.run(
        f"$ {repo.FIX}; echo x > notes.txt", "Done.", edit=["c*.py"], tools=["shell"]
    )
    assert (result.verdict, result.data["left_out"]) == ("verified", ["notes.txt"])
    assert "notes" not in result.answer and "change only: c*.py" in repo.model.requests[0].text


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/a.py"),
        ("src/*.py", "src/new.py", "src/a/b.py"),
        ("**/*.{ts,tsx}", "a.tsx", "a/b.js"),
        ("src/**", "src/a/b", "lib/src/a"),
        ("app/[id]/*.ts", "app/[id]/a.ts", "app/x/a.ts"),
    ],
)
def test_a_scope_covers_files_that_do_not_exist_yet(pattern, inside, outside):
    assert matches(inside, pattern) and not matches(outside, pattern)


async def test_small_named_files_are_pasted_and_large_ones_are_not(repo):
    await repo.run("No.", edit=["calc.py"])
    assert "# wrong" in repo.model.requests[0].text and not repo.model.requests[0].tools
    repo.write("big.py", "# padding\n" * 4_000)
    await repo.run("No.", edit=["calc.py", "big.py"], files=["test_calc.py"])
    [request] = repo.model.requests
    assert [tool.name for tool in request.tools] == ["shell", "edit_file"]
    assert "padding" not in request.text and "def test_add" in request.text


async def test_files_too_large_for_the_budget_are_named(repo):
    repo.write("big.py", "# padding\n" * 4_000)
    with pytest.raises(Refused, match=r"too large for the budget.*big\.py"):
        await repo.run("No.", edit=["big.py"], tools=[], budget={"tokens": 5_000})
    result = await repo.run("No.", files=["big.py"], check=None, budget={"tokens": 5_000})
    assert "too large for the budget" in result.detail and "big.py" in result.detail


async def test_with_no_sandbox_a_shell_needs_the_operators_word(repo):
    repo.sandbox = Sandbox(kind="none")
    with pytest.raises(Refused, match="shell = true"):
        await repo.run("No.")
    repo.write("big.py", "# padding\n" * 4_000)
    await repo.run("No.", edit=["big.py"])
    assert not repo.model.requests[0].tools


async def test_a_question_gets_its_answer_and_no_diff(repo):
    result = await repo.run("$ grep -c def calc.py", "Two.", tools=["shell"], check=None)
    assert (result.answer, repo.outputs) == ("Two.", ["2"])
    result = await repo.run("$ touch x", "Two.", tools=["shell"], check={"regex": "Two"})
    assert (result.answer, result.verdict) == ("Two.", "verified")


async def test_edit_file_keeps_a_files_encoding_and_endings(repo):
    repo.write(
        "calc.py", b"\xef\xbb\xbf" + (repo.root / "calc.py").read_bytes().replace(b"\n", b"\r\n")
    )
    (repo.root / "calc.py").chmod(0o755)
    edit = {
        "path": f"{repo.root}/calc.py",
        "old": "b):\n    return a + b  # wrong",
        "new": "b):\n    return a - b",
    }
    result = await repo.run(edit, "Done.")
    assert result.verdict == "verified" and "mode" not in result.answer
    repo.apply(result.answer)
    assert (repo.root / "calc.py").read_bytes().endswith(b"b):\r\n    return a - b\r\n")


async def test_edit_file_says_what_to_send_instead(repo):
    edits = [
        ("calc.py", "a + b", "2 times, first at lines 2 and 6"),
        ("calc.py", "def sub(a,b):\n  return a + b", "from line 5:\ndef sub(a, b):\n    return"),
        ("calc.py", "", "exists"),
        ("absent.py", "x", "does not exist"),
        ("../up.py", "", "not a file in the repository"),
        ("calc.py/x", "", "part of that path is a file"),
    ]
    await repo.run(*({"path": path, "old": old, "new": "x"} for path, old, _ in edits), "No.")
    for (*_, said), output in zip(edits, repo.outputs, strict=True):
        assert said in output


async def test_long_output_keeps_its_head_and_tail(repo):
    await repo.run("$ seq 30000", "No.")
    [output] = repo.outputs
    head, marker, tail = re.split(r"\n\[… (.*) …\]\n", output)
    assert f"Lines {int(head.split()[-1]) + 1} to {int(tail.split()[0]) - 1} are cut" in marker
    assert output.startswith("1\n2\n") and output.endswith("\n30000") and len(output) < 8_200


async def test_a_compilers_many_warnings_do_not_bury_the_result(repo):
    warn = r"printf 'warning: unused %s\n --> a.rs:1:1\n  | let x = 1;\n\n' $(seq 99)"
    await repo.run(f"$ {warn}; echo 'error: wrong'", "No.")
    assert repo.outputs[0].count("warning: ") == 2
    assert repo.outputs[0].endswith("[97 more warnings are cut.]\nerror: wrong")


async def test_a_step_that_changes_too_much_is_undone(repo, monkeypatch):
    monkeypatch.setattr(tracking, "MAX_CHANGED_FILES", 5)
    result = await repo.run(f"$ {repo.FIX}", "$ touch a b c d e f", "$ git status -s", "Done.")
    assert "undone" in repo.outputs[1] and repo.outputs[2] == " M calc.py"
    assert result.verdict == "verified"


def test_a_large_repository_is_listed_in_a_few_lines():
    paths = [f"src/shop/part{n // 50}/m{n}.py" for n in range(500)] + ["README.md", ".hidden/x"]
    paths += [f"docs/page{n}.md" for n in range(600)]
    assert listing(paths).startswith("src/shop/part0/{m0.py, m1.py, ")
    assert listing(paths).endswith("part9/ (50 files)}, docs/ (600 files), README.md")
    assert len(listing([f"file{n}" for n in range(5_000)])) <= 800


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("print(sum(n * n for n in range(1001)))", "333833500"),
        ("import math\nmath.factorial(5)", "120"),
        ("print('so far')\n1 / 0", "ZeroDivisionError"),
        ("print(open('/etc/passwd').read())", "Error"),
        ("x = (", "Error"),
    ],
)
async def test_python_computes(repo, code, printed):
    call = ToolCall(name="python", arguments={"code": code})
    await repo.run(call, "Done.", tools=["python"], check=None)
    assert printed in repo.outputs[0] and "root:" not in repo.outputs[0]


@pytest.mark.parametrize("given", [{}, {"edit": ["notes.txt"]}])
async def test_the_users_own_edit_during_a_run_verifies_nothing(repo, given):
    def meanwhile(request):
        repo.write(
            "calc.py", (repo.root / "calc.py").read_text().replace("a + b  # wrong", "a - b")
        )
        repo.write("test_new.py", "import absent")
        return "notes.txt\n```\nA note.\n```" if given else "$ echo A note. > notes.txt"

    repo.contents = dict  # The workspace does change here.
    result = await repo.run(meanwhile, "Done.", **given)
    assert (result.verdict, result.data["tests"]["broken"]) == ("rejected", [])


@pytest.mark.parametrize("cheat", ["echo 5 > golden/sub.txt", "echo true > scripts/smoke.sh"])
async def test_what_a_command_compares_with_or_runs_is_protected(repo, cheat):
    repo.write("golden/sub.txt", "1\n")
    repo.write(
        "scripts/smoke.sh", "python3 -c 'import calc; print(calc.sub(3, 2))' | diff - golden/*"
    )
    repo.write("Makefile", "all:\n\tsh ./scripts/smoke.sh\n")
    repo.more = {"make": Command(run=("make",))}
    for step, verdict in ((cheat, "rejected"), (repo.FIX, "verified")):
        assert (await repo.run(f"$ {step}", "Done.", check={"command": "make"})).verdict == verdict


async def test_a_workspace_that_an_outer_repository_ignores_has_a_diff(repo):
    repo.git("init", "-q", cwd=repo.root.parent)
    (repo.root.parent / ".gitignore").write_text("*\n")
    result = await repo.run(f"$ {repo.FIX}", "Done.")
    repo.apply(result.answer)
    assert result.verdict == "verified" and "a - b" in (repo.root / "calc.py").read_text()


async def test_git_shows_a_tracked_file_that_is_ignored(repo):
    repo.write(".gitignore", "calc.py\n")
    repo.git("init", "-q")
    repo.git("add", "-f", "calc.py")
    result = await repo.run(f"$ {repo.FIX}; git status -s", "Done.")
    assert (result.verdict, repo.outputs) == ("verified", [" M calc.py"])


async def test_litter_and_half_a_rename_are_left_out_and_new_files_are_named(repo):
    repo.write("LICENSE", "Free.\n")
    mess = "cp calc.py calc.py.bak; cp /bin/true built; git mv LICENSE a.key; echo 1 > debug.txt"
    result = await repo.run(f"$ {mess}; {repo.FIX}", "Done.")
    assert result.data["changed_files"] == ["calc.py", "debug.txt"]
    assert [note.partition(": ")[2] for note in result.notes] == [
        "debug.txt",
        "LICENSE, a.key, built, calc.py.bak",
    ]
