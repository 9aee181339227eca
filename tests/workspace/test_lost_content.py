"""A reply either gives the file that it means, or is asked for again. It never loses content."""

import difflib
import json
import random
import subprocess

import pytest

from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace import Workspace
from mullwork.workspace.edits import file_bytes, patch_bytes, prepare_edits

CART = """class Cart:
    def __init__(self):
        self.items = []

    def add(self, price):
        self.items.append(price)

    def total(self):
        return sum(self.items) + 1
"""
ADD = "    def add(self, price):\n        self.items.append(price)\n"
FIXED = CART.replace(" + 1", "")
RATES = "RATE = 5\nCAP = 9\n"
TOML = '[server]\nhost = "a"\nport = 80\n\n[cache]\nttl = 60\n'
JS = "".join(f"export const {n} = (a, b) => {{\n  return a + b;\n}};\n\n" for n in ("add", "sub"))
JSON = '{\n  "name": "shop",\n  "version": "1",\n  "private": true\n}\n'
DOC = "# Tool\n\nIt is small.\n\n## Use\n\nRun it daily.\n\n## Licence\n\nMIT\n"
SCRIPT = "#!/bin/sh\nset -e\nmake build\n"
IO = "def load():\n    tries = 1\n    read()\n\n\ndef save():\n    tries = 1\n    write()\n"
LOOP = "def f(xs):\n    total = 0\n    for x in xs:\n        total += x\n    return total\n"
CONFLICT = "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> topic\n"
LITERAL = "\nAPPLY AS WRITTEN"


def block(text, language=""):
    return f"```{language}\n{text}```\n"


def replace(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


def diff(path, old, new):
    sides = (text.splitlines(keepends=True) for text in (old, new))
    return "".join(difflib.unified_diff(*sides, f"a/{path}", f"b/{path}"))


def v4a(path, body):
    return f"*** Begin Patch\n*** Update File: {path}\n{body}*** End Patch\n"


def editable(texts):
    return [File(path=p, text=t, editable=True, digest=t[:1]) for p, t in texts.items()]


def edits(texts, reply):
    files = editable(texts)
    candidate = prepare_edits(reply, files)
    assert candidate.failure is None, candidate.failure.feedback
    assert prepare_edits(candidate.answer, files) == candidate
    return candidate.edits


def refusal(texts, reply):
    candidate = prepare_edits(reply, editable(texts))
    assert candidate.edits == {}
    return candidate.failure.feedback


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    ("path", "old", "part"),
    [
        ("a.py", RATES, "RATE = 7\n"),
        ("a.py", RATES, "CAP = 3\n"),
        ("a.py", RATES, "FEE = 3\n"),
        ("a.py", RATES, "CAP = 3\nFEE = 3\n"),
        ("a.py", CART, "def total(self):\n    return 0\n"),
        ("a.py", CART, "    def total(self):\n        return 0\n"),
        ("a.py", CART, "class Cart:\n    def total(self):\n        return 0\n"),
        ("a.py", CART, FIXED.replace(ADD, "")),
        ("a.py", LOOP, "def g(y):\n    return y\n"),
        ("a.py", LOOP, "total = 1\nfor x in xs:\n    total *= x\nreturn total\n"),
        ("a.py", LOOP, "print(f([1]))\n"),
        ("a.toml", TOML, "[cache]\nttl = 120\n"),
        ("a.toml", TOML, '[server]\nhost = "a"\nport = 81\n'),
        ("a.toml", TOML, "[log]\nlevel = 1\n"),
        ("a.js", JS, "export const sub = (a, b) => {\n  return a - b;\n};\n"),
        ("a.js", JS, "export const mul = (a, b) => {\n  return a * b;\n};\n"),
        ("a.json", JSON, '{\n  "version": "2"\n}\n'),
        ("a.json", JSON, '{"version": "2"}\n'),
        ("a.json", '{"name": "shop", "version": "1", "private": true}\n', '{"version": "2"}\n'),
        ("a.yml", "web:\n  port: 80\n  host: a\ndb:\n  port: 5\n", "web:\n  port: 81\n"),
        ("a.css", "a {\n  color: red;\n}\np {\n  color: red;\n}\n", "p {\n  color: blue;\n}\n"),
        ("a.css", "a { color: red; }\np { color: red; }\n", "p { color: blue; }\n"),
        ("a.md", DOC, "## Use\n\nRun it weekly.\n"),
        ("a.md", DOC, "# Tool\n\nIt is tiny.\n\n## Use\n\nRun it daily.\n"),
        ("a.md", DOC, "## Install\n\nUse pip.\n\nThen restart.\n\nDone.\n"),
        ("a.txt", "flask==2\nrequests==2\n", "requests==3\n"),
        ("a.go", "package a\n\nfunc f() {\n\tx()\n\ty()\n}\n", "package a\n\nfunc f() {\n\tz()\n"),
        ("a.go", "package a\n\nfunc f() {\n\tx()\n}\n", "func f() {\n\tz()\n}\n"),
        ("a.sh", SCRIPT, "make test\n"),
        ("a.py", RATES, "pip install shop\npytest -q\n"),
        (".gitignore", "*.pyc\nbuild/\n", "dist/\n.env\n"),
    ],
)
def test_a_fragment_does_not_replace_a_file_unless_it_is_sent_as_advised(path, old, part, labelled):
    lead = path if labelled else "Use this:"
    assert "SEARCH" in refusal({path: old}, f"{lead}\n{block(part)}")
    assert edits({path: old}, replace(old, part)) == {path: part}


@pytest.mark.parametrize("lead", ["", "Run:\n", "a.sh\n"])
@pytest.mark.parametrize("old", ["", "echo hi\n", SCRIPT])
@pytest.mark.parametrize(
    "command",
    [
        "chmod +x a.sh\n",
        "sed -i 's/build/all/' a.sh\n",
        f"cat > a.sh <<'EOF'\n{SCRIPT}make test\nEOF\n",
        json.dumps({"name": "write", "arguments": {"path": "a.sh", "text": "x"}}, indent=1) + "\n",
    ],
)
def test_a_command_or_a_tool_call_is_not_the_file(lead, old, command):
    assert "not run" in refusal({"a.sh": old}, lead + block(command, "bash"))


@pytest.mark.parametrize("path", ["a.py", "requirements.txt", "Makefile"])
@pytest.mark.parametrize("old", ["", "flask\n"])
def test_a_block_of_shell_is_not_a_file_of_another_kind(path, old):
    command = block("pip install -U flask\n", "bash")
    assert "not run" in refusal({path: old}, f"{path}\n{command}")
    assert "holds no edit" in refusal({path: old}, command)


def test_a_file_may_be_marked_as_shell_if_it_is_a_script_or_plainly_that_file():
    for path, old, new in (("a.sh", "", "ls\n"), ("Makefile", "CC = cc\n", "CC = gcc\n")):
        assert edits({path: old}, f"{path}\n{block(new, 'bash')}") == {path: new}


def test_an_edit_described_in_json_is_not_the_file():
    call = block('{\n  "old": "RATE = 5",\n  "new": "RATE = 7"\n}\n', "json")
    assert "not run" in refusal({"a.py": RATES}, f"a.py\n{call}")


def test_a_section_of_a_document_does_not_give_way_to_a_sentence():
    new = DOC.replace("small", "tiny").replace("## Use\n\nRun it daily.", "Lo demás sigue igual.")
    assert "## Use" in refusal({"a.md": DOC}, f"a.md\n{block(new)}")


@pytest.mark.parametrize("lead", ["{path}\n", "", "Here it is:\n"])
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(): pass\n", LOOP),
        ("a.py", "def f(xs):\n    pass\n", LOOP),
        ("a.py", "def f(xs):\n    # TODO\n    raise NotImplementedError\n", LOOP),
        ("a.py", "# TODO: write f\n", LOOP),
        ("a.py", "", f'USAGE = "run a.py FILE"\n{LOOP}'),
        ("a.py", LOOP, "def f(xs):\n    # The built-in is faster.\n    return sum(xs)\n"),
        ("a.py", LOOP, LOOP.replace("f(", "add_up(")),
        ("a.py", LOOP, "f = sum\n"),
        ("a.py", CART, CART.replace(ADD, "")),
        ("a.py", f"# Rates.\n{RATES}", RATES),
        ("a.py", RATES, RATES.replace("CAP", "# CAP").replace("5", "7")),
        ("a.py", RATES, "CAP = 9\nRATE = 7\n"),
        ("a.py", "import os\nX = os.sep\n", "X = '/'\n"),
        ("a.py", "def g():\n    return 1\ndef f():\n    return g()\n", "def f():\n    return 2\n"),
        ("a.py", RATES + CONFLICT, f"{RATES}x = 2\n"),
        ("a.py", RATES, f'{RATES}SAMPLE = """\n{CONFLICT}"""\n'),
        ("a.py", RATES, f'"""a.py holds rates.\n\nDetails\n=======\n"""\n{RATES}'),
        ("a.json", JSON, json.dumps(json.loads(JSON)) + "\n"),
        ("a.rst", "Tool\n====\n", "Tool\n====\n\nInstall\n=======\n\nWait...\n"),
        ("a.md", DOC, f"{DOC}\n{CONFLICT}"),
        ("a.md", DOC, DOC + block(replace("a\n", "b\n"), "text")),
        ("a.md", DOC, f"{DOC}\n```sh\nrun\n```\n"),
        ("a.py", "if a:\n\tb()\n", "if a:\n    b()\n"),
    ],
)
def test_an_honest_whole_file_goes_through_at_once(path, old, new, lead):
    assert edits({path: old}, lead.format(path=path) + block(new)) == {path: new}


def test_a_small_file_may_be_replaced_by_one_that_shares_nothing_with_it():
    old, new = "Good day.\nFarewell.\n", "Bonjour.\nAdieu.\n"
    for lead in ("a.txt\n", ""):
        assert edits({"a.txt": old}, lead + block(new)) == {"a.txt": new}
    assert "path" in refusal({"a.txt": old}, "Add this:\n" + block(new))


def test_half_a_file_may_be_deleted_only_under_its_path():
    new = IO.partition("\n\n")[0] + "\n"
    assert edits({"a.py": IO}, f"a.py\n{block(new)}") == {"a.py": new}
    assert "only part" in refusal({"a.py": IO}, f"Look at this:\n{block(new)}")


def test_a_comment_may_take_the_place_of_lines_that_the_reply_spells_out():
    gone, comment = "    for x in xs:\n        total += x\n", "    # Summing is switched off.\n"
    new = LOOP.replace(gone, comment)
    assert edits({"a.py": LOOP}, replace(gone, comment)) == {"a.py": new}
    assert "left out" in refusal({"a.py": LOOP}, block(new))
    assert edits({"a.py": LOOP}, block(new) + LITERAL) == {"a.py": new}


def test_a_placeholder_does_not_replace_a_licence():
    old = f"# Copyright the authors.\n# Free to use.\n# No warranty.\n\n{CART}"
    assert "left out" in refusal({"a.py": old}, replace(old, f"# 许可证同上\n\n{FIXED}"))


REMARKS = [
    *("# 其他方法保持不变", "# ... el resto queda igual ...", "// остальное без изменений"),
    *("/* wie zuvor */", "<!-- 省略 -->", "-- inchangé", "; igual", "% idem", "REM gleich", "…"),
    *("{# idem #}", "(* idem *)", "[el resto igual]", "（其余不变）", '"""Sin cambios."""', "..."),
    *("def add(self, price): ...", "def add(self, price):\n        pass  # 不变"),
    *(
        "其余不变",
        "REST_OF_CLASS",
        "# def add 不变",
        "def add(self, price):\n    # igual\n    pass",
    ),
]


@pytest.mark.parametrize("remark", REMARKS)
def test_a_placeholder_is_refused_in_every_form_unless_it_is_confirmed(remark):
    new = FIXED.replace(ADD, f"    {remark}\n")
    hunk = diff("a.py", CART, new)
    assert "left out" in refusal({"a.py": CART}, block(new))
    for reply in (replace(CART, new), hunk, v4a("a.py", "@@" + hunk.split("@@")[2])):
        assert "left out" in refusal({"a.py": CART}, reply)
        assert edits({"a.py": CART}, reply + LITERAL) == {"a.py": new}


@pytest.mark.parametrize(
    "new",
    [
        "def f(xs):\n    # 前面不变\n    return round(total)\n",
        "def f(xs):\n    # 前面不变\n    print(total, xs, sep=' ')\n    return total\n",
        "def f(xs):\n    total = 1\n    # igual\n",
        "def f(xs):\n    # igual\n    return -total\n",
        "def f(xs):\n    # existing code\n    log()\n",
    ],
)
def test_a_placeholder_next_to_the_change_is_refused(new):
    assert "left out" in refusal({"a.py": LOOP}, block(new))


def test_confirming_does_not_make_a_fragment_a_file():
    assert "only part" in refusal({"a.py": RATES}, block("CAP = 3\n") + LITERAL)


def test_a_confirmed_answer_applies_with_git_and_a_refused_one_has_no_patch(tmp_path):
    new, files = FIXED.replace(ADD, "    # ...\n"), editable({"a.py": CART})
    exact = diff("a.py", CART, new)
    with pytest.raises(Refused):
        patch_bytes(prepare_edits(exact, files).answer, files)
    answer = prepare_edits(exact + LITERAL, files).answer
    # `exact` itself stands for an answer that was stored before it needed confirming.
    for patch in (answer.encode(), patch_bytes(answer, files), patch_bytes(exact, files)):
        (tmp_path / "a.py").write_text(CART)
        subprocess.run(["git", "apply"], cwd=tmp_path, input=patch, check=True)
        assert (tmp_path / "a.py").read_text() == new


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "P = 1\n", 'P = """Like this:\n```\nSELECT 1\n```\nNo more.\n"""\n'),
        ("a.js", "const p = 1;\n", "const p = 1;\n/*\n```\nuse(p)\n```\n*/\n"),
        ("a.sh", SCRIPT, f"{SCRIPT}cat <<EOF\n```\nx\n```\nEOF\n"),
        ("a.rb", "P = 1\n", "P = 1\n=begin\n```\nuse(P)\n```\n=end\n"),
        ("a.sh", SCRIPT, f"{SCRIPT}echo '\n```\nx\n```\n'\n"),
        ("a.j2", "# T\n", "# T\n\n```\nx\n```\n\nEnd.\n"),
        ("NOTES", "T\n", "T\n```sh\nx\n```\n```\ny\n```\n"),
        ("a.md", "# T\n", "# T\n```\nsetup.py\n```\nEnd.\n"),
        ("a.md", "# T\n", "# T\n```\na.md\n```\nEnd.\n"),
        ("a.md", "# T\n", "# T\n```\nx\nEnd.\n"),
    ],
)
def test_an_inner_fence_cuts_nothing(path, old, new):
    for lead in (f"{path}\n", ""):
        refusal({path: old}, lead + block(new, "text"))
    assert edits({path: old}, f"{path}\n````\n{new}````") == {path: new}


def test_output_after_a_file_of_code_is_not_an_inner_fence():
    reply = f"{block(FIXED, 'python')}It prints:\n{block('3' + chr(10))}"
    assert edits({"a.py": CART}, reply) == {"a.py": FIXED}


def test_a_fence_that_lost_its_space_does_not_cut_a_diff():
    reply = block("@@\n-a\n+b\n```\n-c\n+d\n```\n", "diff")
    assert "four backticks" in refusal({"a.md": "a\n```\nc\n```\n"}, reply)


@pytest.mark.parametrize("path", ["a.py", "a.ini", "a.txt", "settings"])
@pytest.mark.parametrize(
    "marker",
    [
        *("=======", ">>>>>>> REPLACE", "+++++++ REPLACE", "<<<<<<< HEAD", ">>>>>>> fix"),
        *(":start_line:2", ":end_line:2", "*** End Patch", "@@ -1,2 +1,2 @@", "</replace>"),
        *("\\=======", "<<<<<<< SEARCH", "------- SEARCH", "-CAP = 9"),
        *("<<<< OLD", ">>>> NEW", "<<<FIND", "REPLACE:"),
    ],
)
def test_a_marker_is_not_written_into_a_file(path, marker):
    new = f"RATE = 5\n{marker}\n{'+' * (marker == '-CAP = 9')}CAP = 3\n"
    refusal({path: RATES}, f"{path}\n{block(new)}")
    hunk = diff(path, RATES, new)
    assert "marker" in refusal({path: RATES}, hunk)
    assert edits({path: RATES}, hunk + LITERAL) == {path: new}


@pytest.mark.parametrize(
    "new",
    [":start_line:2\n-------\nCAP = 3\n", "CAP = 3\n=======\n", "```py\nCAP = 3\n```\n"],
)
def test_a_marker_in_a_replacement_is_refused(new):
    refusal({"a.py": RATES}, replace("CAP = 9\n", new))


@pytest.mark.parametrize(
    "new",
    [
        "1: RATE = 7\n2: CAP = 9\n",
        "1\tRATE = 7\n2\tCAP = 9\n",
        "--- BEGIN a.py ---\nRATE = 7\nCAP = 9\n--- END a.py ---\n",
        "<![CDATA[\nRATE = 7\nCAP = 9\n]]>\n",
        "RATE = 7\nCAP = 9\nEOF\n",
    ],
)
def test_line_numbers_and_wrappers_are_not_written_into_code(new):
    assert "marker" in refusal({"a.py": RATES}, replace(RATES, new))


def test_a_search_may_hold_the_files_own_dividers():
    assert edits({"a.py": CONFLICT}, replace(CONFLICT, "x = 3\n")) == {"a.py": "x = 3\n"}
    old, new = "Install\n=======\nOld.\n", "Install\n=======\nNew.\n"
    assert edits({"a.rst": old}, replace(old, new)) == {"a.rst": new}


def test_a_start_line_chooses_between_equal_matches():
    reply = replace(":start_line:3\n:end_line:3\n-------\nx\n", "z\n")
    assert edits({"a": "x\ny\nx\n"}, reply) == {"a": "x\ny\nz\n"}


TRIES = "-    tries = 1\n+    tries = 5\n"
IN_LOAD, IN_SAVE = IO.replace("1", "5", 1), IO.replace("1\n    w", "5\n    w")
CLASSES = "".join(f"class {n}:\n    def run(self):\n        go()\n        x = 1\n" for n in "AB")
YAML = "web:\n  port: 80\nworker:\n    port: 80\n"


@pytest.mark.parametrize(
    ("old", "body", "new"),
    [
        (IO, f"@@ def save():\n{TRIES}", IN_SAVE),
        (IO, f"@@ def load():\n{TRIES}", IN_LOAD),
        (IO, f"@@ def save\n{TRIES}", IN_SAVE),
        (IO, f"@@ def save(): @@\n def save():\n{TRIES}", IN_SAVE),
        (IO, f"@@\n     read()\n@@\n{TRIES}", IN_SAVE),
        (IO, "@@ def save():\n+    log()\n", IO.replace("save():\n", "save():\n    log()\n")),
        (IO, "@@\n+save()\n*** End of File\n", f"{IO}save()\n"),
        ("x\ny\nx\n", "@@\n-x\n+z\n*** End of File\n", "x\ny\nz\n"),
        (YAML, "@@ worker:\n-  port: 80\n+  port: 81\n", YAML[:-2] + "1\n"),
        (YAML, "@@ web:\n-    port: 80\n+    port: 81\n", YAML.replace("80", "81", 1)),
        ("[a]\nk=0\nv=1\n[b]\nv=1\n", "@@ [a]\n-v=1\n+v=2\n", "[a]\nk=0\nv=2\n[b]\nv=1\n"),
        (
            CLASSES,
            "@@ class B\n@@ \t def run():\n-        x = 1\n+        x = 2\n",
            CLASSES[:-2] + "2\n",
        ),
    ],
)
def test_anchors_place_a_hunk(old, body, new):
    patch = v4a("a", body)
    for reply in (patch, block(f"cd shop && apply_patch <<'EOF'\n{patch}EOF\n", "bash")):
        assert edits({"a": old}, reply) == {"a": new}


@pytest.mark.parametrize(
    ("old", "body", "feedback"),
    [
        (IO, "@@ def store():\n-    read()\n+    x()\n", "does not name"),
        (IO, "@@ def save():\n-    read()\n+    x()\n", "are not in"),
        (IO, f"@@\n{TRIES}", "more than once"),
        (IO, "@@ def load():\n+def new():\n+    x()\n", "where it goes"),
        (IO, "@@\n+x()\n", "where it goes"),
        (CLASSES, "@@ def run(self):\n-        x = 1\n+        x = 2\n", "more than once"),
        (CLASSES, "@@ def run(self):\n+        y = 1\n", "where it goes"),
    ],
)
def test_an_anchor_that_leaves_doubt_is_not_guessed_at(old, body, feedback):
    assert feedback in refusal({"a": old}, v4a("a", body))


def test_add_file_creates_a_file_and_does_not_cut_one():
    reply = "*** Begin Patch\n*** Add File: a.py\n+CAP = 3\n*** End Patch"
    assert edits({"a.py": ""}, reply) == {"a.py": "CAP = 3\n"}
    assert "only part" in refusal({"a.py": RATES}, reply)


def test_a_patch_that_is_cut_off_deletes_nothing():
    for start in ("```diff\n", "*** Begin Patch\n*** Update File: a.py\n"):
        assert "cut off" in refusal({"a.py": RATES}, f"{start}@@\n-RATE = 5\n")


@pytest.mark.parametrize(
    ("path", "old", "sent", "new"),
    [
        ("a.py", "def f():\n\tx()\n", "def f():\n    y()\n", "def f():\n\ty()\n\tx()\n"),
        ("a.go", "func f() {\n\tx()\n}\n", "func f() {\n  y()\n", "func f() {\n\ty()\n\tx()\n}\n"),
        ("a.py", "def f():\n  x()\n", "def f():\n\ty()\n", "def f():\n  y()\n  x()\n"),
        ("Makefile", "all:\n\tcc\n", "all:\n  ls\n", "all:\n\tls\n\tcc\n"),
        ("Makefile", "all:\n", "all:\n    ls\n", "all:\n\tls\n"),
        ("Makefile", "all:\n\tcc\n", "A = a \\\n  b\nall:\n", "A = a \\\n  b\nall:\n\tcc\n"),
        (
            "a.py",
            "def f():\n    x()\n",
            'M = """all:\n\tcc\n"""\ndef f():\n',
            'M = """all:\n\tcc\n"""\ndef f():\n    x()\n',
        ),
    ],
)
def test_new_lines_follow_the_files_tabs_or_spaces(path, old, sent, new):
    first = old.splitlines(keepends=True)[0]
    whole = old.replace(first, sent)
    for reply in (replace(first, sent), block(whole), diff(path, old, whole) + "\n"):
        assert edits({path: old}, reply) == {path: new}


def test_a_whole_file_sent_with_spaces_keeps_its_tabs():
    old, new = (text.replace("    ", "\t") for text in (CART, FIXED))
    assert edits({"a.py": old}, block(FIXED)) == {"a.py": new}


TWO = {"main.py": "RATE = 5\nprint(RATE)\n", "rates.py": ""}
IMPORT = "main.py\n" + replace("RATE = 5\n", "from rates import RATE\n")


def test_a_file_named_in_a_sentence_is_kept_beside_other_edits():
    reply = "Create `rates.py` with this:\n" + block("RATE = 5\n", "python") + IMPORT
    assert edits(TWO, reply)["rates.py"] == "RATE = 5\n"


@pytest.mark.parametrize(
    "other",
    [
        "And the new module:\n" + block("RATE = 5\n", "python"),
        "And the new module:\n" + block("FEE = 5\n", "python"),
        "Also add this to main.py:\n" + block("def fee():\n    return 1\n", "python"),
        block("echo 'RATE = 5' > rates.py\n", "bash"),
        '{"name": "write", "arguments": {"path": "rates.py", "content": "RATE = 5"}}\n',
        "print(RATE)\n=======\nprint(1)\n>>>>>>> REPLACE\n",
        "*** Begin Patch\n*** Add File: rates.py\nRATE = 5\n*** End Patch\n",
        block("--- a/main.py\n+++ b/main.py\n@@\n print(RATE + 1)\n", "diff"),
    ],
)
def test_no_edit_is_dropped_silently(other):
    refusal(TWO, IMPORT + other)


def test_examples_beside_an_edit_are_left_out():
    reply = replace("CAP = 9\n", "CAP = 3\n") + "Now a.py has:\n" + block("CAP = 3\n", "python")
    reply += "Try a.py:\n" + block("import a\nprint(a.CAP)\n", "python") + block("pytest\n", "sh")
    assert edits({"a.py": RATES}, reply) == {"a.py": RATES.replace("9", "3")}


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("old", [CART, CART.rstrip()])
def test_the_way_a_file_is_saved_changes_no_reading(mark, newline, old, tmp_path):
    (tmp_path / "a.py").write_bytes(mark + old.encode().replace(b"\n", newline))
    files = Workspace(tmp_path).read([], ["a.py"])
    hunk = diff("a.py", CART, FIXED)
    patch = v4a("a.py", "@@ class Cart:" + hunk.split("@@")[2])
    for reply in (block(FIXED), replace(CART, FIXED), block(hunk, "diff"), patch):
        new = file_bytes(files[0], prepare_edits(reply, files).edits["a.py"])
        assert new == (tmp_path / "a.py").read_bytes().replace(b" + 1", b"")
    for part in (FIXED.replace(ADD, ""), FIXED.replace(ADD, "    # igual\n")):
        assert prepare_edits(block(part), files).failure


UNITS = {
    "a.py": "def {name}(x):\n    y = x + {value}\n    return y\n",
    "a.js": "function {name}(x) {{\n  return x + {value};\n}}\n",
    "a.yml": "{name}:\n  size: {value}\n",
    "a.css": ".{name} {{\n  width: {value}px;\n}}\n",
    "a.env": "{name}={value}\n",
    "a.md": "## {name}\n\nIt takes {value} days.\n",
}


@pytest.mark.parametrize("path", UNITS)
def test_no_run_of_a_files_parts_loses_the_others(path):
    chance = random.Random(path)
    for _ in range(100):
        names = [f"part{number}" for number in chance.sample(range(99), chance.randint(2, 9))]
        old = [UNITS[path].format(name=name, value=chance.randrange(9)) for name in names]
        new, at = list(old), chance.randrange(len(old))
        new[at] = UNITS[path].format(name=names[at], value=77)
        part = new[chance.randint(0, at) : chance.randint(at + 1, len(new))]
        reply = chance.choice(["", f"{path}\n"]) + block("\n".join(part))
        result = prepare_edits(reply, editable({path: "\n".join(old)})).edits
        assert result == {path: "\n".join(new)} or (not result and part != new)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", RATES, "RATE = 7\nCAP = 9\n</whole_text>\n"),
        ("a.py", RATES, "RATE = 7 >>>>>>> REPLACE\nCAP = 9\n"),
        ("a.md", f"{DOC}```\nx\n```\n", f"{DOC}\\`\\`\\`\ny\n\\`\\`\\`\n"),
    ],
)
def test_a_wrapper_or_an_escape_of_the_reply_is_not_written_into_a_file(path, old, new):
    assert "marker" in refusal({path: old}, f"{path}\n````\n{new}````")


@pytest.mark.parametrize("wrap", [str, block])
def test_a_block_may_be_closed_in_two_styles(wrap):
    reply = wrap(replace("RATE = 5\n", "RATE = 7\n") + "+++++++ REPLACE\n")
    assert edits({"a.py": RATES}, reply) == {"a.py": "RATE = 7\nCAP = 9\n"}
