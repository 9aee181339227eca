"""Our diffs against the real `git apply`."""

import difflib
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace import Workspace
from mullwork.workspace.edits import file_bytes, patch_bytes, prepare_edits

LINES = st.lists(
    st.sampled_from(["a", "b", "", "é = 1", "-- a/x", "++ b/x", "x\fy", "a\rb", "\\ c", "d ", "e"]),
    max_size=25,
)
NAMES = st.sampled_from(
    ["a.txt", "my dir/a b.txt", "größe/日本.txt", 'q"t.txt', "[id].tsx", "b/a.c"]
)
FORMS = st.sampled_from(
    [(mark, codec) for mark in ("", "\ufeff") for codec in ("utf-8", "utf-16-le", "utf-32-be")]
    + [("", "cp1252")]
)
TOP = "Le café a été préparé à côté de l'école"
"""Enough text to detect an encoding that has no byte order mark."""


def git_apply(folder, patch):
    done = subprocess.run(["git", "apply"], cwd=folder, input=patch, capture_output=True)
    assert done.returncode == 0, done.stderr


@given(NAMES, FORMS, LINES, LINES, st.sampled_from(["\n", "\r\n", "\r", "mixed"]), st.randoms())
def test_git_applies_the_patch_to_the_real_bytes(name, form, old, new, newline, random):
    mark, codec = form
    endings = ["\n", "\r\n"] if newline == "mixed" else [newline]
    stored = TOP + "".join(random.choice(endings) + line for line in old)
    body = "".join(f"{line}\n" for line in [f"{TOP} changed", *new])
    with tempfile.TemporaryDirectory() as top:
        subprocess.run(["git", "init", "-q", "--template=", top], check=True)
        root = Path(top, random.choice([".", "packages/shop"]))
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        exists = random.random() < 0.85
        if exists:
            (root / name).write_bytes((mark + stored).encode(codec))
        [file] = files = Workspace(root).read([], [name])
        reply = f"{name}\n<<<<<<< SEARCH\n{file.text}\n=======\n{body}>>>>>>> REPLACE"
        candidate = prepare_edits(f"{reply}\nAPPLY AS WRITTEN", files)
        assert candidate.failure is None
        assert prepare_edits(candidate.answer, files) == candidate
        patch = patch_bytes(candidate.answer, files)
        if file.encoding.startswith("utf-8"):
            assert patch == candidate.answer.removesuffix("APPLY AS WRITTEN\n").encode()
        git_apply(root, patch)
        assert (root / name).read_bytes() == file_bytes(file, candidate.edits[name])
        assert candidate.edits[name].split() == body.split()
        assert Workspace(root).read([name])[0].text == candidate.edits[name]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\r\nb\r\nc\r\n", b"a\r\nB\r\nc\r\n"),
        (b"a\nb\r\nc\r\nd\r\ne\n", b"a\nB\r\nc\r\nd\r\ne\n"),
        (b"\xef\xbb\xbfb\nc", b"\xef\xbb\xbfB\nc"),
        (b"caf\xe9\nb", b"caf\xe9\nB"),
    ],
)
def test_only_the_changed_line_changes(tmp_path, before, after):
    (tmp_path / "f").write_bytes(before)
    (tmp_path / "f").chmod(0o755)
    files = Workspace(tmp_path).read([], ["f"])
    answer = prepare_edits("<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE", files).answer
    git_apply(tmp_path, patch_bytes(answer, files))
    assert (tmp_path / "f").read_bytes() == after
    assert (tmp_path / "f").stat().st_mode & 0o100


@given(st.lists(st.sampled_from("kkkkdri"), min_size=1, max_size=40), st.integers(1, 3))
def test_a_sound_diff_from_another_tool_gives_exactly_its_result(steps, context):
    old, new = ["top\n"], ["top\n", "added\n"]
    for at, step in enumerate(steps):
        line = "\n" if at % 3 == 2 else f"{'  ' * (at % 4)}line {at}\n"
        old.append(line)
        new += {"k": [line], "d": [], "r": [f"new {at}\n"], "i": [line, "\n", f" in {at}\n"]}[step]
    diff = "".join(difflib.unified_diff(old, new, "f", "f", n=context))
    candidate = prepare_edits(diff, [File(path="f", text="".join(old), editable=True)])
    assert candidate.edits == {"f": "".join(new)}


PIECES = [
    *("```", "```diff", "<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "@@ -1,1 +1,1 @@", "@@"),
    *("--- a/f.py", "+++ b/f.py", "+++ b/g.py", "f.py", "g.py", "-a", "+c", " b", "a", "", "\\"),
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("\n".join))
def test_any_reply_is_a_failure_or_an_edit_of_editable_files(reply):
    files = [File(path="f.py", text="a\nb\n", editable=True), File(path="g.py", text="a\n")]
    candidate = prepare_edits(reply, files)
    assert list(candidate.edits) == ([] if candidate.failure else ["f.py"])
    assert prepare_edits(candidate.answer, files) == candidate


def test_an_answer_that_is_no_edit_has_no_patch():
    with pytest.raises(Refused, match="not a patch"):
        patch_bytes("Sorry.", [File(path="f", text="a\n", editable=True)])
