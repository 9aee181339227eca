"""Findings. The files in printed/linters are what the real tools printed for a small project."""

import re
import sys
from pathlib import Path

import pytest

from mullwork.checks.command.findings import MAX_LISTING_CHARS, Finding, listing, read_findings
from mullwork.core.types.check import Candidate

PRINTED = Path(__file__).parent / "printed" / "linters"


def printed(name):
    return (PRINTED / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("tool", "places", "last"),
    [
        ("mypy", "tax.py:3 cart.py:6 cart.py:7 cart.py:8", "Incompatible return value"),
        ("mypy-pretty", "tax.py:3 cart.py:6 cart.py:7 cart.py:8", "[return-value]"),
        ("pyright", "cart.py:6 cart.py:7 cart.py:7 cart.py:8 tax.py:3", "not assignable"),
        ("ruff", "cart.py:1 cart.py:5 tax.py:1", "F401 [*] `sys`"),
        ("ruff-concise", "cart.py:1 cart.py:5 tax.py:1", "F401 [*] `sys`"),
        ("flake8", "cart.py:1 cart.py:5 tax.py:1", "F401 'sys'"),
        ("pylint", "cart.py:1 cart.py:4 cart.py:5 cart.py:1 tax.py:1 tax.py:1", "import sys"),
        ("eslint", "cart.js:1 cart.js:2 cart.js:2 tax.js:1", "never used no-unused-vars"),
        ("tsc", "cart.ts:1 cart.ts:2 tax.ts:1", "TS2322: Type 'number'"),
        ("tsc-pretty", "cart.ts:1 cart.ts:2 tax.ts:1", "TS2322: Type 'number'"),
        ("vet", "sub/tax.go:4 cart.go:7 cart.go:6", "wrong type int"),
        ("clippy", "src/lib.rs:2 src/lib.rs:3 src/lib.rs:1 src/lib.rs:3", "comparison to zero"),
    ],
)
def test_each_finding_is_read_once_and_no_note_is_one(tool, places, last):
    findings = read_findings(printed(tool))
    assert [f"{f.path.removeprefix('/shop/')}:{f.line}" for f in findings] == places.split()
    assert last in findings[-1].message


@pytest.mark.parametrize(
    "run",
    [
        *(f"{tool}-syntax" for tool in ("mypy", "ruff", "ruff-concise", "flake8", "pylint")),
        *(f"{tool}-syntax" for tool in ("eslint", "tsc", "vet", "clippy")),
        *("clippy-bad-pattern", "clippy-type", "vet-type"),
    ],
)
def test_a_tool_that_stopped_early_has_no_count(run):
    assert read_findings(printed(run)) == []


@pytest.mark.parametrize(
    "output",
    [
        'a.py:1:1: loading\nTraceback (most recent call last):\n  File "t.py", line 3\nKeyError: 1',
        "a.js:1:1: loading\nError: no\n    at f (/shop/t.js:3:9)",
        "a.rs:1:1: loading\nthread 'main' panicked at src/main.rs:2:5:\nno",
        "test_a.py:3: in test_a\ntest_a.py:9: AssertionError",
        "    cart_test.go:12: got 3, want 4",
        "12:30:45: failed\n127.0.0.1:80:1: refused\nfailed at t.js:3:9: no",
        "a.c:3:5: warning: unused variable\nFAILED: 1 of 3 tests",
        printed("clippy-warn") + "FAILED: 1 of 3 tests",
        "a.py:1:1: F401 one\n[output left out]\nz.py:1:1: F401 two",
    ],
)
def test_a_failing_script_or_a_part_of_the_output_has_no_findings(output):
    assert read_findings(output) == []


@pytest.mark.parametrize(
    ("output", "path"),
    [
        ("my app/a.py:3: error: No", "my app/a.py"),
        ("C:\\shop\\a.py:3:1: F401 unused\r\n", "C:\\shop\\a.py"),
        ("app/(shop)/a.tsx(3,1): error TS1484: 'A' is a type.", "app/(shop)/a.tsx"),
        ("./a.py:3:1: B904 Raise SyntaxError from the cause", "a.py"),
        ("a.js\n  3:1  warning  No  rule\n\n✖ 1 problem (0 errors, 1 warning)", "a.js"),
    ],
)
def test_unusual_paths_and_messages_are_findings_too(output, path):
    assert [finding[:2] for finding in read_findings(output)] == [(path, 3)]


@pytest.mark.parametrize(
    ("tool", "note"),
    [
        ("mypy", "Possible overload variants"),
        ("pyright", '"int" is not assignable to "str" (reportReturnType)'),
        ("tsc", "parameters 'x' and 'x' are incompatible"),
        ("clippy", "`v.is_empty()`"),
    ],
)
def test_a_few_findings_are_listed_with_their_notes(tool, note):
    findings = read_findings(printed(tool))
    assert note in listing(findings)
    assert not any(note in finding.message for finding in findings)


def test_a_listing_is_grouped_by_file_with_repeats_merged():
    output = "a.py:9: error: One\nb.py:2: error: One\na.py:5: error: Two\na.py:1: error: One"
    assert listing(read_findings(output)) == "a.py\n  1, 9: One\n  5: Two\nb.py\n  2: One"


def untyped_calls(count):
    message = 'error: Call to untyped function "f{}" in typed context [no-untyped-call]'
    return [Finding(f"m{n // 50}.py", n, message.format(n)) for n in range(count)]


def test_hundreds_of_different_findings_fit():
    text = listing(untyped_calls(600))
    assert len(text) <= MAX_LISTING_CHARS
    assert re.findall(r'"f(\d+)"', text) == [str(n) for n in range(600)]


def test_a_listing_says_what_it_left_out():
    text = listing(untyped_calls(5_000))
    left = 5_000 - text.count('"f')
    assert len(text) <= MAX_LISTING_CHARS and 0 < left < 4_500
    assert f"Left out: {left:,} more findings, in {left // 50} files (50 in m" in text


def module(*names, start=""):
    return start + "".join(f"print({name})\n" for name in names)


@pytest.fixture
def linted(project):
    """Its linter finds each name in stats.py that begins with `bad`."""
    project.write(
        "lint.py",
        "import ast, sys\n"
        "try: tree = ast.parse(open('stats.py').read())\n"
        "except SyntaxError: sys.exit('stats.py:1:1: E999 SyntaxError: invalid syntax')\n"
        "bad = [n for n in ast.walk(tree) if getattr(n, 'id', '').startswith('bad')]\n"
        "for n in bad: print(f'stats.py:{n.lineno}:1: F821 undefined name {n.id!r}')\n"
        "sys.exit(bool(bad))\n",
    )
    project.write("stats.py", module("bad_a", "bad_b", "bad_c"))
    return project


async def results(project, expect, *texts):
    checker = project.checker(sys.executable, "lint.py", expect=expect)
    return [await checker.run(Candidate("", {"stats.py": text})) for text in texts]


async def test_the_score_rises_as_findings_fall_and_a_syntax_error_is_worst(linted):
    texts = ["(", module(*["bad_a"] * 5), module("bad_a", "bad_b"), module("bad_a"), module("1")]
    scores = [result.score for result in await results(linted, "fix", *texts)]
    assert scores == sorted(set(scores)) and (scores[0], scores[-1]) == (0, 1)


async def test_under_keep_only_a_new_finding_counts(linted):
    moved = module("bad_c", "bad_a", "bad_b", start="\n" * 20)
    same, swapped, broken = await results(linted, "keep", moved, module("bad_a", "bad_z"), "(")
    assert (same.outcome, swapped.outcome, broken.outcome) == ("passed", "failed", "failed")
    assert "bad_z" in swapped.feedback and "bad_a" not in swapped.feedback
