import pytest

from mullwork.core.types.task import File
from mullwork.workspace.edits import edit_requirements, prepare_edits

OLD = """import math


def area(r):
    return math.pi * r


def double(x):
    y = x * 2
    return y
"""
NEW = OLD.replace("pi * r", "pi * r * r")
TEST = "from geo import area\n\n\ndef test_area():\n    assert area(2) > 12\n"
GEO = File(path="src/geo.py", text=OLD, editable=True, digest="x")
FILES = [GEO, File(path="test_geo.py", text=TEST, digest="x")]
TWO = [*FILES, File(path="src/other.py", text="LIMIT = 1\n", editable=True, digest="x")]
BODY = " def area(r):\n-    return math.pi * r\n+    return math.pi * r * r\n"


def replace(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


FIX = replace("    return math.pi * r", "    return math.pi * r * r")
NAMED = {
    "path above": f"src/geo.py\n```python\n{NEW}```",
    "heading": f"### **File: `src/geo.py`** (updated)\n\n```python\n{NEW}```\nDone.",
    "base name": f"geo.py:\n```\n{NEW}```",
    "path on the fence": f"```python:src/geo.py\n{NEW}```",
    "title on the fence": f'```python title="src/geo.py"\n{NEW}```',
    "path as a comment": f"```python\n# src/geo.py\n{NEW}```",
    "path inside": f"```\nsrc/geo.py\n{NEW}```",
    "path in a sentence": f"Here is the fixed `geo.py` file:\n```python\n{NEW}```",
    "tags": f'<file path="src/geo.py">\n{NEW}</file>',
    "no path": f"Sure!\n```python\n{NEW}```",
    "no fence": NEW,
    "tildes": f"~~~python\n{NEW}~~~",
    "CRLF": f"```python\n{NEW}```\n".replace("\n", "\r\n"),
    "in a list": "1. Fix:\n" + "".join(f"   {x}\n" for x in f"```python\n{NEW}```".split("\n")),
    "before and after": f"Before:\n```python\n{OLD}```\nAfter:\n```python\n{NEW}```",
    "with asides": f"```python\n{NEW}```\nRun:\n```bash\npytest\n```\n```python\narea(2)\n```",
    "with an echo": f"src/geo.py\n```\n{NEW}```\ntest_geo.py\n```\n{TEST}```",
    "with an unnamed echo": f"```python\n{TEST}```\n```python\n{NEW}```",
    "the function alone": "```python\ndef area(r):\n    return math.pi * r * r\n```",
    "the function and its import": f"```python\n{NEW.split('def double')[0].strip()}\n```",
    "replace": f"src/geo.py\n{FIX}",
    "replace, fenced": f"I will fix it.\n\nsrc/geo.py\n```python\n{FIX}```\nThat is all.",
    "replace, path inside": f"```\nsrc/geo.py\n{FIX}```",
    "replace, no path": FIX,
    "replace, unindented": replace("return math.pi * r", "return math.pi * r * r"),
    "replace, tabs": replace(
        "def area(r): \n\treturn math.pi*r", "def area(r):\n\treturn math.pi * r * r"
    ),
    "replace, part of a line": replace("pi * r", "pi * r * r"),
    "diff": f"```diff\n--- a/src/geo.py\n+++ b/src/geo.py\n@@ -4,2 +4,2 @@\n{BODY}```",
    "diff, wrong numbers": f"--- geo.py\n+++ geo.py\n@@ -70,9 +1,1 @@\n{BODY}\nDone.\n- a note",
    "diff, git": "diff --git a/src/geo.py b/src/geo.py\nindex 1a..2b 100644\n"
    f"--- a/src/geo.py\n+++ b/src/geo.py\n@@ ... @@\n{BODY}",
    "diff, no header": f"```diff\n{BODY}```",
    "diff, bare context": f"```diff\n@@\nimport math\n\n{BODY[1:]}```",
    "diff, spaced signs": "```diff\n- return math.pi * r\n+ return math.pi * r * r\n```",
    "patch envelope": f"*** Begin Patch\n*** Update File: src/geo.py\n@@\n{BODY}*** End Patch",
    "a diff and the file": f"```diff\n{BODY}```\nsrc/geo.py\n```python\n{NEW}```",
}


@pytest.mark.parametrize("files", [FILES, TWO], ids=["one editable", "two editable"])
@pytest.mark.parametrize("form", NAMED)
def test_every_form_of_an_edit_gives_the_same_candidate(form, files):
    candidate = prepare_edits(NAMED[form], files)
    assert (candidate.failure, candidate.edits) == (None, {"src/geo.py": NEW})
    assert prepare_edits(candidate.answer, files) == candidate
    assert prepare_edits(candidate.answer.strip(), files) == candidate


def elided(marker):
    return f"```python\n{NEW.split('def double')[0]}{marker}\n```"


@pytest.mark.parametrize(
    ("reply", "feedback"),
    [
        ("", "holds no edit"),
        ("I cannot see the bug.", "holds no edit"),
        (f"```python\n{OLD}```", "changes nothing"),
        (f"```python\n{NEW}", "cut off"),
        (f"test_geo.py\n```python\n{TEST.replace('12', '0')}```", "may not be changed"),
        (
            f"conftest.py\n```python\nimport os\n```\nsrc/geo.py\n```\n{NEW}```",
            "may not be changed",
        ),
        ("--- a/../x.py\n+++ b/../x.py\n@@ -0,0 +1 @@\n+x\n", "may not be changed"),
        ("--- a/src/geo.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-import math\n", "cannot be deleted"),
        (f"```python\n{NEW}```\nor\n```python\n{NEW.replace('r * r', 'r**2')}```", "2 versions"),
        ("```python\n    return math.pi * r * r\n```", "only part"),
        (replace("return", "yield"), "more than once"),
        (replace("    return math.pi * radius", "x"), "nearest are"),
        (replace("", "x = 1"), "where it goes"),
        (FIX.replace(">>>>>>> REPLACE", ""), "no >>>>>>> REPLACE"),
        (FIX.replace("=======\n", ""), "exactly one"),
        (replace("    y = x * 2\n    return y", "    # ... existing code ..."), "left out"),
        (elided("# ... rest unchanged"), "left out"),
        (elided("# The rest of the file remains the same"), "left out"),
        (elided("# ..."), "left out"),
        (elided("def double(x):\n    ..."), "left out"),
        (elided("def double(x):\n    pass  # unchanged"), "left out"),
        (f"```python\n{NEW}# \ud800\n```", "has no"),
    ],
)
def test_what_is_not_a_sound_edit_fails_with_advice(reply, feedback):
    candidate = prepare_edits(reply, FILES)
    assert (candidate.failure.error_type, candidate.edits) == ("edit", {})
    assert feedback in candidate.failure.feedback


def edit(text, reply, path="a.py"):
    candidate = prepare_edits(reply, [File(path=path, text=text, editable=True, digest="x")])
    return candidate.failure.feedback if candidate.failure else candidate.edits[path]


def test_a_right_line_number_chooses_between_equal_matches_and_a_wrong_one_does_not():
    assert edit("x\ny\nx\n", "@@ -3 +3 @@\n-x\n+z\n") == "x\ny\nz\n"
    assert "more than once" in edit("x\ny\nx\n", "@@ -2 +2 @@\n-x\n+z\n")


def test_new_lines_take_the_indentation_of_the_file():
    reply = replace("if a:\n    b()", "if a:\n    if c:\n        b()")
    assert (
        edit("def f():\n\tif a:\n\t\tb()\n", reply) == "def f():\n\tif a:\n\t\tif c:\n\t\t\tb()\n"
    )


@pytest.mark.parametrize(
    "added",
    ["class P:\n    def f(self): ...\n    ...\n", "# Sum the remaining items.\n", "...rest,\n"],
)
def test_code_that_only_looks_like_an_elision_is_kept(added):
    assert edit(OLD, f"```\n{NEW}{added}```") == NEW + added


def test_a_whole_file_may_drop_a_function():
    shorter = OLD.split("\n\ndef double")[0]
    assert edit(OLD, f"```\n{shorter}```") == shorter


def test_a_document_keeps_its_inner_fences():
    text = "# Use\n\n```sh\nrun\n```\n\nMore.\n"
    assert edit("# Use\n", f"```markdown\n{text}```", "README.md") == text
    bare = text.replace("sh", "")
    assert edit("# Use\n", f"````\n{bare}````", "README.md") == bare
    for label in ("", "README.md\n"):
        assert "fence" in edit("# Use\n", f"{label}```markdown\n{bare}```", "README.md")


def test_one_reply_may_change_several_files_in_different_forms():
    files = [*TWO, File(path="new.py", text="", editable=True)]
    reply = f"src/geo.py\n{FIX}\nsrc/other.py\n```\nLIMIT = 2\n```\n"
    reply += "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+X = 1\n"
    edits = prepare_edits(reply, files).edits
    assert edits == {"src/geo.py": NEW, "src/other.py": "LIMIT = 2\n", "new.py": "X = 1\n"}


def test_a_block_that_could_be_for_either_file_is_not_guessed_at():
    assert "path on the line" in prepare_edits("```\nX = 3\n```", TWO).failure.feedback


def test_small_files_are_asked_for_whole_and_large_ones_in_parts():
    assert "complete new src/geo.py" in edit_requirements(FILES)
    assert "SEARCH" in edit_requirements([GEO.model_copy(update={"text": OLD * 100})])
    assert edit_requirements(FILES[1:]) == ""
