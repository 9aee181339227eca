"""Running the asserts: first with no answer, to see that they can run, then on each candidate."""

import ast
import re
import sys
from collections import Counter, OrderedDict
from dataclasses import dataclass
from functools import partial
from typing import Any

from anyio import to_thread

from mullwork.checks.python import for_monty, sandbox_limits
from mullwork.checks.python.annotations import undefined_in_annotations
from mullwork.checks.python.asserts import BUILTINS, Asserts
from mullwork.checks.python.pool import Event, SandboxPool
from mullwork.checks.python.program import Program
from mullwork.checks.python.report import Report
from mullwork.checks.python.syntax import DEFINITIONS, Rewritten, describe, try_parse
from mullwork.checks.results import failed, inconclusive
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task

MAX_CACHED_CHECKERS = 32

_off_loop = partial(to_thread.run_sync, abandon_on_cancel=True)


class PythonCheckers:
    """Keeps recent checkers, since a run builds its suite several times."""

    def __init__(self, seconds: float) -> None:
        self.sandbox = SandboxPool(seconds)
        self._cache = OrderedDict[tuple[Any, ...], Python]()

    async def get(self, source: str, task: Task) -> "Python":
        """Raises Refused if no answer could pass these asserts in this sandbox."""
        key = (source, task.text, *((file.path, file.text, file.editable) for file in task.files))
        if not (checker := self._cache.pop(key, None)):
            checker = await self._validated(source, task)
        self._cache[key] = checker
        if len(self._cache) > MAX_CACHED_CHECKERS:
            self._cache.popitem(last=False)
        return checker

    async def _validated(self, source: str, task: Task, calls_answer: bool = False) -> "Python":
        is_monty = self.sandbox.is_monty
        analyse = partial(Asserts, source, task, is_monty=is_monty, calls_answer=calls_answer)
        checker = Python(await _off_loop(analyse), task, self.sandbox)
        report = await checker.dry_run()
        if checker.asserts.reads_answer and report.calls_text():
            return await self._validated(source, task, calls_answer=True)
        if reason := await _off_loop(report.obstacle):
            raise Refused(reason)
        return checker


@dataclass(frozen=True)
class _Job:
    request: dict[str, Any]
    sources: dict[str, Rewritten]
    own_names: set[str]
    prying: str | None
    doubt: str | None
    """Something in the code that this sandbox does not run as Python does."""
    import_error: str | None
    """What only the sandbox would let pass."""


class Python:
    name = "python"

    def __init__(self, asserts: Asserts, task: Task, sandbox: SandboxPool) -> None:
        self.asserts = asserts
        self._task = task
        self._sandbox = sandbox

    async def dry_run(self) -> Report:
        job = await _off_loop(lambda: self._job(Program.stubbed(self.asserts, self._task)))
        return self._report(job, await self._sandbox.run(job.request))

    async def run(self, candidate: Candidate) -> CheckResult:
        try:
            job = await _off_loop(
                lambda: self._job(Program.of(candidate, self.asserts, self._task), candidate.answer)
            )
        except SyntaxError as error:
            where = f" in {error.filename}" if candidate.edits else ""
            feedback = f"The code does not compile{where}. SyntaxError: {describe(error)}"
            return failed(self.name, f"the code has a syntax error: {describe(error)}", feedback)
        except RecursionError:
            return inconclusive(self.name, "the code nests too deeply to be checked", "")
        if job.import_error:
            cure = "Import the name, or put the annotation in quotes."
            return failed(self.name, job.import_error, f"{job.import_error}. {cure}")
        result = await self._judge(job)
        # An answer with its own `abs` may be a calculator or a cheat: it must pass with either.
        doubled = job.own_names & self.asserts.builtins - self.asserts.asked_for
        if doubled and not candidate.edits:
            hidden = [name for name in job.request["hidden"] if name not in doubled]
            if (await self._judge(job, hidden=hidden)).outcome != result.outcome:
                cause = f"the result depends on the answer's own {min(doubled)}(), a builtin"
                return inconclusive(self.name, cause, f"Give {min(doubled)}() another name.")
        return result

    def _report(self, job: _Job, events: list[Event]) -> Report:
        return Report(self.asserts, job.sources, events, self._sandbox)

    async def _judge(self, job: _Job, **changes: Any) -> CheckResult:
        request = job.request | changes
        events = await self._sandbox.run(request)
        if self._sandbox.is_monty:
            events = await self._with_traceback(request, events)
        result = await _off_loop(self._report(job, events).result)
        if result.outcome == "passed" and any(event.kind == "compared" for event in events):
            probed = await self._sandbox.run(request | {"probing": True})
            if cheats := [event for event in probed if event.kind == "agreeable"]:
                return self._report(job, cheats).result()
        if result.outcome == "passed" and job.prying:
            cause = f"the code uses {job.prying}, with which it could reach the asserts"
            return inconclusive(self.name, cause, f"Write the code without {job.prying}.")
        if job.doubt and result.outcome != "inconclusive":
            cause = f"the sandbox on Python 3.11 does not run {job.doubt} as Python does"
            return inconclusive(
                self.name, cause, f"Write it without {job.doubt}.", result.score / 2
            )
        return result

    async def _with_traceback(self, request: dict[str, Any], events: list[Event]) -> list[Event]:
        """Monty gives a traceback only for an exception that nothing catches: so run it again."""
        first = next((event for event in events if event.kind == "raised"), None)
        if first and not first.frames:
            asserts = await _off_loop(for_monty.without_handlers, request["asserts"])
            for event in await self._sandbox.run(request | {"raising": True, "asserts": asserts}):
                if event.kind == "stopped" and event.error == first.error:
                    traced = first.model_copy(update={"frames": event.frames})
                    return [traced if each is first else each for each in events]
        return events

    def _job(self, program: Program, answer: str = "") -> _Job:
        asserts, is_monty = self.asserts, self._sandbox.is_monty
        texts = program.files | {"<answer>": program.main}
        sources = {name: Rewritten(text, text) for name, text in texts.items()}
        trees = {path: tree for path, text in program.written.items() if (tree := try_parse(text))}
        before = {
            file.path: tree
            for file in self._task.files
            if file.path in trees and (tree := try_parse(file.text))
        }
        written = trees.values()
        nodes = [node for tree in written for node in ast.walk(tree)]
        classes = {node.name for node in nodes if isinstance(node, ast.ClassDef)}
        doubt = None
        for name, text in texts.items() if is_monty else ():
            if name.endswith((".py", "<answer>")) and (tree := try_parse(text)):
                doubt = doubt or sandbox_limits.differs_in_monty(ast.walk(tree))
                sources[name] = Rewritten.of(for_monty.rewrite_code(tree, name), text)
        main = sources["<answer>"].text
        request = {
            "text": answer.encode(errors="replace").decode(),
            "imports": "\n".join(asserts.imports) if not program.written else "",
            "answer": main,
            # They go on from the answer's last line, so that a line's number tells whose it is.
            "asserts": "\n" * (main.count("\n") + 1) + asserts.rewritten.text,
            "files": {path: sources[path].text for path in program.files},
            "edited": list(program.written),
            "edited_modules": sorted(asserts.edited_modules),
            "answer_modules": sorted(asserts.answer_modules),
            "subjects": sorted(asserts.subjects),
            "shared": sorted(asserts.shared),
            "hidden": sorted((BUILTINS | {"answer"}) - asserts.shared),
            "classes": asserts.classes,
            "helpers": asserts.helpers,
            "wildcards": sorted(asserts.wildcards - classes),
            "test_names": asserts.test_names if is_monty else [],
            "watched": asserts.watched,
            "patched": asserts.patched,
            "patches": bool(re.search(r"\.start\(|setattr\(", asserts.source)),
            "runner": "pytest" if asserts.may_have_tests else "",
            "has_conftest": asserts.has_conftest,
            "denies_a_member": bool(re.search(r"assert.* not in |assertNotIn", asserts.source)),
            "raising": False,
            "probing": False,
        }
        own = {node.name for tree in written for node in tree.body if isinstance(node, DEFINITIONS)}
        sources["<asserts>"] = asserts.rewritten
        old_nodes = (node for tree in before.values() for node in ast.walk(tree))
        prying = Counter(sandbox_limits.prying(nodes)) - Counter(sandbox_limits.prying(old_nodes))
        is_text = "<answer>" in trees and not program.main
        error = None if is_text else self._import_error(trees, before)
        return _Job(request, sources, own, next(iter(prying), None), doubt, error)

    def _import_error(
        self, trees: dict[str, ast.Module], before: dict[str, ast.Module]
    ) -> str | None:
        """A file that already has such annotations is taken to be written for Python 3.14."""
        for path, tree in trees.items() if sys.version_info < (3, 14) else ():
            given = set(self.asserts.classes if path == "<answer>" else ())
            if path not in before or not any(undefined_in_annotations(before[path], given)):
                for name in undefined_in_annotations(tree, given):
                    place = f"{path.strip('<>')}, line {name.lineno}"
                    return f"NameError: name '{name.id}' is not defined, in {place}"
        return None
