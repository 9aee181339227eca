"""Does the Python check agree with real pytest on exercism's solutions, whole and with a fault?

    python benchmarks/exercism.py CHECKOUT [EXERCISE ...]

CHECKOUT is a clone of github.com/exercism/python. Real pytest runs its code outside any sandbox.
Run this on Python 3.11 and on 3.12+, which use different sandboxes. It resumes from `--results`:
delete the sandbox's file there to measure again.

The published figures are from commit 9eb657d (MIT). Each solution is checked unchanged, as a file
edit and as a reply, and then twice with one fault, such as a swapped operator. If a fault fails no
test, the check must pass too. The timeout is 30 s for pytest and 10 s for the sandbox, which
killer-sudoku-helper exceeds. Tests seed `random` where a solution uses it. The rewrite to plain
classes makes one unchanged solution fail, under pytest too. The rule for slow code, and Monty's for
`timedelta`, were designed around these exercises. It takes half an hour on Python 3.12.
"""

import argparse
import ast
import hashlib
import json
import multiprocessing
import os
import random
import resource
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import anyio
import pytest
from harness import exit_code, print_table, read_rows
from platformdirs import user_cache_path

from mullwork.checks import Checks
from mullwork.core.types.check import Candidate, Check
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File, Task

FORMS = ("edit", "reply")
PYTEST_TIMEOUT_SECONDS = 30
MAX_PYTEST_MEMORY_BYTES = 2 << 30
COLUMNS = ("agree", "false pass", "false failure", "refused", "inconclusive")
SWAPS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.FloorDiv: ast.Mult,
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE,
    ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
AS_ASSERTS = {
    "assertEqual": "({}) == ({})",
    "assertNotEqual": "({}) != ({})",
    "assertIs": "({}) is ({})",
    "assertIsNone": "({}) is None",
    "assertIn": "({}) in ({})",
    "assertTrue": "{}",
    "assertFalse": "not ({})",
    "assertAlmostEqual": "({}) == pytest.approx({}, abs=0.01)",
}


@dataclass(frozen=True)
class Exercise:
    name: str
    path: str
    stub: str
    code: str
    tests: str
    others: dict[str, str]


@dataclass(frozen=True)
class Trial:
    exercise: Exercise
    tests: str
    solution: str
    form: str

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(self.exercise).encode()).hexdigest()[:16]


def exercises(checkout: Path) -> Iterator[Exercise]:
    for config in sorted(checkout.glob("exercises/*/*/.meta/config.json")):
        folder, files = config.parents[1], json.loads(config.read_text("utf-8"))["files"]
        path, code = files["solution"][0], (files.get("example") or files["exemplar"])[0]
        tests = next(name for name in files["test"] if name.endswith("_test.py"))
        texts = {file.name: file.read_text("utf-8") for file in sorted(folder.glob("*.py"))}
        stub, tests = texts.pop(path), texts.pop(tests)
        code = (folder / code).read_text("utf-8")
        if "import random" in code:  # Unseeded, a fault would fail only some runs.
            tests = f"import random\nrandom.seed(0)\n{tests}"
        yield Exercise(folder.name, path, stub, code, tests, texts)


def inject_fault(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in SWAPS:
            node.op = SWAPS[type(op)]()
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            node.ops = [SWAPS[type(op)]()]
        case ast.Constant(value=int(value)):
            node.value = not value if isinstance(value, bool) else value + 1
        case ast.Return(value=ast.expr()):
            node.value = None
        case _:
            return False
    return True


def with_faults(exercise: Exercise) -> Iterator[Exercise]:
    """Copies with one fault each, at a random place seeded by the exercise's name."""
    places = [i for i, node in enumerate(ast.walk(ast.parse(exercise.code))) if inject_fault(node)]
    for place in random.Random(exercise.name).sample(places, min(len(FORMS), len(places))):
        tree = ast.parse(exercise.code)
        inject_fault(list(ast.walk(tree))[place])
        yield replace(exercise, code=ast.unparse(tree) + "\n")


class WithoutUnittest(ast.NodeTransformer):
    """Rewrites unittest cases as plain pytest classes, since Monty has no unittest."""

    def visit_Import(self, node: ast.Import) -> ast.AST:
        return ast.Import([ast.alias("pytest")]) if node.names[0].name == "unittest" else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if any("TestCase" in ast.unparse(base) for base in node.bases):
            node.name, node.bases = f"Test{node.name}", []
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.name = {"setUp": "setup_method"}.get(node.name, node.name)
        node.decorator_list = [d for d in node.decorator_list if ".task" not in ast.unparse(d)]
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.body if ast.unparse(node.items[0]).startswith("self.subTest") else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "assertRaises":
            return ast.Attribute(ast.Name("pytest"), "raises")
        node.attr = {"exception": "value"}.get(node.attr, node.attr)
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        match node.value:
            case ast.Call(func=ast.Attribute(attr=name), args=arguments) if name in AS_ASSERTS:
                condition = AS_ASSERTS[name].format(*map(ast.unparse, arguments))
                return ast.parse(f"assert {condition}").body[0]
        return node


def without_unittest(exercise: Exercise) -> Exercise | None:
    tests = ast.unparse(WithoutUnittest().visit(ast.parse(exercise.tests)))
    still_uses_unittest = "unittest" in tests or "self.assert" in tests
    return None if still_uses_unittest else replace(exercise, tests=tests)


def run_pytest(folder: str) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_PYTEST_MEMORY_BYTES, MAX_PYTEST_MEMORY_BYTES))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.chdir(folder)
    sys.exit(int(pytest.main(["-x", "--tb=no", "the_test.py"])))


def passes_pytest(exercise: Exercise) -> bool:
    files = {**exercise.others, exercise.path: exercise.code, "the_test.py": exercise.tests}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, "utf-8")
        child = multiprocessing.get_context("fork").Process(target=run_pytest, args=(folder,))
        child.start()
        child.join(PYTEST_TIMEOUT_SECONDS)
        child.kill()
        child.join()
        return child.exitcode == 0


async def outcome_of(checks: Checks, exercise: Exercise, is_edit: bool) -> tuple[str, str]:
    files = [File(path=name, text=text, digest="") for name, text in exercise.others.items()]
    if is_edit:
        files.append(File(path=exercise.path, text=exercise.stub, editable=True, digest=""))
    task = Task(text=f"Write {exercise.path}.", files=tuple(files))
    try:
        suite = await checks.build([Check(python=exercise.tests)], task)
    except Refused as refusal:
        return "refused", str(refusal)
    if is_edit:
        candidate = Candidate(exercise.code, {exercise.path: exercise.code})
    else:
        candidate = suite.prepare(f"```python\n{exercise.code}\n```")
    result = await suite.checkers[0].run(candidate)
    return result.outcome, result.summary


class Results:
    """Rows by key, in an append-only file."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self.rows = {row["key"]: row for row in read_rows(path)}

    def add(self, key: str, **row: object) -> None:
        self.rows[key] = {"key": key, **row}
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(self.rows[key]) + "\n")


def trials(exercise: Exercise) -> Iterator[Trial]:
    for tests, each in (("as published", exercise), ("plain", without_unittest(exercise))):
        if each:
            yield from (Trial(each, tests, "whole", form) for form in FORMS)
            for faulty, form in zip(with_faults(each), FORMS, strict=False):
                yield Trial(faulty, tests, "with a fault", form)


def column(outcome: str, is_right: bool) -> str:
    if outcome not in ("passed", "failed"):
        return outcome
    if (outcome == "passed") == is_right:
        return "agree"
    return "false failure" if is_right else "false pass"


async def run_checks(pending: list[Trial], results: Results) -> None:
    checks = Checks()
    try:
        print(await checks.probe())
        for trial in pending:
            outcome, why = await outcome_of(checks, trial.exercise, trial.form == "edit")
            results.add(trial.key + trial.form, name=trial.exercise.name, outcome=outcome, why=why)
    finally:
        await checks.aclose()


def main(checkout: Path, names: list[str], folder: Path) -> int:
    version = "{}.{}".format(*sys.version_info)
    real, ours = Results(folder / "pytest.jsonl"), Results(folder / f"sandbox-{version}.jsonl")
    chosen = (each for each in exercises(checkout) if not names or each.name in names)
    every = [trial for exercise in chosen for trial in trials(exercise)]
    for trial in every:
        if trial.key not in real.rows:
            real.add(trial.key, passes=passes_pytest(trial.exercise))
    anyio.run(run_checks, [each for each in every if each.key + each.form not in ours.rows], ours)

    counts = defaultdict[tuple[str, str], Counter[str]](Counter)
    for trial in every:
        row, is_right = ours.rows[trial.key + trial.form], real.rows[trial.key]["passes"]
        found = column(row["outcome"], is_right)
        counts[trial.tests, trial.solution].update(
            {found: 1, "runs": 1, "pytest fails": not is_right}
        )
        if found.startswith("false"):
            print(found, row["name"], trial.tests, trial.solution, trial.form, row["why"], sep="; ")
    heads = ("runs", "pytest fails", *COLUMNS)
    rows = ([*row, *(count[head] for head in heads)] for row, count in counts.items())
    print_table(("tests", "solution", *heads), rows)
    total = sum(counts.values(), Counter())
    return exit_code({f"no {each}": bool(total) and not total[each] for each in COLUMNS[1:3]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("exercises", nargs="*")
    parser.add_argument("--results", type=Path, default=user_cache_path("mullwork") / "exercism")
    arguments = parser.parse_args()
    sys.exit(main(arguments.checkout, arguments.exercises, arguments.results))
