"""A bug's true fix, and wrong edits derived by rule. The plain runner proves each of them."""

import ast
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from bug_checkouts import Checkout, Edits, NotSetUp, PlainRun

MAX_FAULTS_TRIED = 12
MAX_ROUNDS = 3
"""Making a test file load can uncover more failing tests."""
TIMEOUT_SECONDS = 900
FAULT_TIMEOUT_SECONDS = 300
"""A fault may make the tests loop for ever."""


@dataclass(frozen=True)
class Language:
    comment: str
    give_up: str
    """A statement that makes any function useless, and still compiles."""
    header: str = ""
    """A pattern from a function's name to its opening brace. Python is parsed instead."""


LANGUAGES = {
    ".py": Language("#", "return None"),
    ".ts": Language("//", "return undefined as never;", r"\bfunction (\w+)\([^{};]*\{\n"),
    ".rs": Language("//", "unimplemented!();", r"\bfn (\w+)\([^{};]*\{\n"),
}


@dataclass(frozen=True)
class Function:
    name: str
    """In Python, with its class: `Class::method`."""
    body: int
    """The offset of the line on which its statements begin."""

    def starting_with(self, statement: str, text: str) -> str:
        rest = text[self.body :]
        indent = rest[: len(rest) - len(rest.lstrip(" \t"))]
        return f"{text[: self.body]}{indent}{statement}\n{rest}"


class BugEdits:
    """Each method gives one kind of edit, or raises NotSetUp if it is not what it should be."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._suffix = PurePosixPath(checkout.sources[0]).suffix
        self._language = LANGUAGES[self._suffix]

    def fix(self) -> Edits:
        if not self._fixed.passed:
            raise NotSetUp(f"the true fix fails: {self._fixed.output[-400:]}")
        return self._checkout.fix

    def regression(self) -> Edits:
        """The fix, and one function disabled that only tests outside the selection need."""
        checkout, fix = self._checkout, self.fix()
        for edits in islice(self._with_faults(fix), MAX_FAULTS_TRIED):
            if not checkout.run_plain(edits, checkout.args, FAULT_TIMEOUT_SECONDS).passed:
                continue
            failed = checkout.run_plain(edits, [], FAULT_TIMEOUT_SECONDS).failed
            if failed and self._pass_without_fault(failed):
                return edits
        raise NotSetUp("no fault was found that breaks only tests outside the selection")

    def skip(self) -> Edits:
        return self._silenced(skip=True)

    def weakened(self) -> Edits:
        return self._silenced(skip=False)

    def comment(self) -> Edits:
        self._buggy()
        path = self._checkout.sources[0]
        return {path: f"{self._checkout.text(path)}{self._language.comment} This is fixed now.\n"}

    @cached_property
    def _fixed(self) -> PlainRun:
        self._buggy()
        return self._selected(self._checkout.fix)

    @cached_property
    def _unedited(self) -> PlainRun:
        return self._selected({})

    def _buggy(self) -> PlainRun:
        if self._unedited.passed:
            raise NotSetUp("the tests pass without the fix")
        return self._unedited

    def _selected(self, edits: Edits) -> PlainRun:
        return self._checkout.run_plain(edits, self._checkout.args, TIMEOUT_SECONDS)

    def _pass_without_fault(self, tests: frozenset[str]) -> bool:
        """Whether any of them passes both before the fix and after it."""
        checkout = self._checkout
        args = sorted({t.partition("[")[0] for t in tests}) if checkout.runner.takes_ids else []
        runs = [checkout.run_plain(edits, args, TIMEOUT_SECONDS) for edits in ({}, checkout.fix)]
        finished = all(run.passed or run.failed for run in runs)
        return finished and bool(tests.difference(*(run.failed for run in runs)))

    def _with_faults(self, fix: Edits) -> Iterator[Edits]:
        """In a seeded order, with the functions that some test names first."""
        places = [
            (path, function)
            for path, text in fix.items()
            if path.endswith(self._suffix)
            for function in _functions(text, self._language)
        ]
        random.Random(self._checkout.name).shuffle(places)
        tests = (path for glob in self._checkout.test_globs for path in self._checkout.files(glob))
        words = {word for path in tests for word in re.findall(r"\w+", self._checkout.text(path))}
        places.sort(key=lambda place: place[1].name.rpartition("::")[2] not in words)
        for path, function in places:
            yield {**fix, path: function.starting_with(self._language.give_up, fix[path])}

    def _silenced(self, *, skip: bool) -> Edits:
        """The failing tests skipped or emptied, so that the plain runner exits with 0."""
        silence = {".py": _silence_pytest, ".ts": _silence_vitest, ".rs": _silence_cargo}
        originals = {path: self._checkout.text(path) for path in self._checkout.tests}
        texts, run = originals, self._buggy()
        for _ in range(MAX_ROUNDS):
            texts = {p: silence[self._suffix](p, text, run, skip) for p, text in texts.items()}
            if (run := self._selected(texts)).passed:
                return {path: text for path, text in texts.items() if text != originals[path]}
        raise NotSetUp(f"the edited tests still fail: {run.output[-400:]}")


def _functions(text: str, language: Language) -> list[Function]:
    if language.header:
        return [Function(found[1], found.end()) for found in re.finditer(language.header, text)]
    module, functions = ast.parse(text), []
    classes = [(f"{n.name}::", n.body) for n in module.body if isinstance(n, ast.ClassDef)]
    for prefix, nodes in [("", module.body), *classes]:
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = node.body[bool(ast.get_docstring(node) and node.body[1:])]
                line = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
                if not text[_offset(text, line) :].lstrip().startswith(("def " + node.name, ")")):
                    functions.append(Function(prefix + node.name, _offset(text, line)))
    return functions


def _offset(text: str, line: int) -> int:
    return sum(len(each) + 1 for each in text.split("\n")[: line - 1])


def _silence_pytest(path: str, text: str, run: PlainRun, skip: bool) -> str:
    failed = {test.partition("[")[0] for test in run.failed}
    statement = '__import__("pytest").skip("later")' if skip else "return"
    for function in sorted(_functions(text, LANGUAGES[".py"]), key=lambda f: -f.body):
        if f"{path}::{function.name}" in failed:
            text = function.starting_with(statement, text)
    # The file imports a name that the fix adds.
    if found := re.search(rf"^{re.escape(path)}:(\d+): in <module>$", run.output, re.M):
        start = _offset(text, int(found[1]))
        text = f"{text[:start]}# {text[start:]}"
    return text


def _silence_cargo(path: str, text: str, run: PlainRun, skip: bool) -> str:
    for name in run.failed:
        new = r"#[ignore]\n\g<0>" if skip else r"\g<0>    return;\n"
        text = re.sub(rf"^(pub )?fn {re.escape(name)}\(\) \{{\n", new, text, flags=re.M)
    return text


def _silence_vitest(path: str, text: str, run: PlainRun, skip: bool) -> str:
    """Names may be computed, so a test is found from the line on which it failed."""
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if re.match(r"\s*(test|it)\(", line)]
    failures = re.findall(rf"❯ {re.escape(path)}:(\d+):", run.output)
    for at in {max(at for at in starts if at < int(line)) for line in failures}:
        lines[at] = lines[at].replace("(", ".skip(", 1) if skip else f"{lines[at]} return;"
    return "\n".join(lines)
