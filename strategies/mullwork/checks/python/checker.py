"""Running the asserts: first with no answer, to see that they can run, then on each candidate."""

import re
import sys
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from typing import Any

from anyio import to_thread

from mullwork.checks.python.asserts import BUILTINS, Asserts
from mullwork.checks.python.backend import Backend
from mullwork.checks.python.monty.backend import MontyBackend
from mullwork.checks.python.pool import Event, SandboxJob
from mullwork.checks.python.program import Program, WrittenCode
from mullwork.checks.python.report import SandboxReport
from mullwork.checks.python.syntax import Rewritten, describe
from mullwork.checks.results import failed, inconclusive
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task

MAX_CACHED_CHECKERS = 32

_off_loop = partial(to_thread.run_sync, abandon_on_cancel=True)


class PythonCheckers:
    """Keeps recent checkers, since a run builds its suite several times."""

    def __init__(self, seconds: float) -> None:
        self.backend = MontyBackend(seconds) if sys.version_info < (3, 12) else Backend(seconds)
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
        asserts = await _off_loop(Asserts, source, task, self.backend, calls_answer)
        checker = Python(asserts, task, self.backend)
        report = await checker.dry_run()
        if asserts.reads_answer and report.calls_text():
            return await self._validated(source, task, calls_answer=True)
        if reason := await _off_loop(report.obstacle):
            raise Refused(reason)
        return checker


@dataclass(frozen=True)
class _Job:
    request: SandboxJob
    sources: dict[str, Rewritten]
    code: WrittenCode
    doubt: str | None
    """Something in the code that this sandbox does not run as Python does."""


class Python:
    """Runs one source of asserts on each candidate."""

    name = "python"

    def __init__(self, asserts: Asserts, task: Task, backend: Backend) -> None:
        self.asserts = asserts
        self._task = task
        self._backend = backend

    async def dry_run(self) -> SandboxReport:
        job = await _off_loop(lambda: self._job(Program.stubbed(self.asserts, self._task)))
        return self._report(job, await self._backend.pool.run(job.request))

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
        if cause := job.code.import_error:
            fix = "Import the name, or put the annotation in quotes."
            return failed(self.name, cause, f"{cause}. {fix}")
        result = await self._judge(job)
        # An answer with its own `abs` may be a calculator or a cheat: it must pass with either.
        doubled = job.code.names & self.asserts.builtins - self.asserts.asked_for
        if doubled and not candidate.edits:
            hidden = [name for name in job.request["hidden"] if name not in doubled]
            if (await self._judge(job, hidden=hidden)).outcome != result.outcome:
                cause = f"the result depends on the answer's own {min(doubled)}(), a builtin"
                return inconclusive(self.name, cause, f"Give {min(doubled)}() another name.")
        return result

    def _report(self, job: _Job, events: list[Event]) -> SandboxReport:
        return SandboxReport(self.asserts, job.sources, events, self._backend)

    async def _judge(self, job: _Job, **changes: Any) -> CheckResult:
        request = job.request | changes
        events = await self._backend.run(request)
        result = await _off_loop(self._report(job, events).result)
        if result.outcome == "passed" and any(event.kind == "compared" for event in events):
            probed = await self._backend.pool.run(request | {"probing": True})
            if cheats := [event for event in probed if event.kind == "always_equal"]:
                return self._report(job, cheats).result()
        if result.outcome == "passed" and (name := job.code.introspection):
            cause = f"the code uses {name}, with which it could reach the asserts"
            return inconclusive(self.name, cause, f"Write the code without {name}.")
        if job.doubt and result.outcome != "inconclusive":
            cause = f"{self._backend.name} does not run {job.doubt} as Python does"
            fix = f"Write it without {job.doubt}."
            return inconclusive(self.name, cause, fix, result.score / 2)
        return result

    def _job(self, program: Program, answer: str = "") -> _Job:
        code = WrittenCode(program, self.asserts, self._task)
        sources, doubt = self._backend.rewrite_code(program.files | {"<answer>": program.main})
        request = self._request(program, sources, code, answer)
        return _Job(request, sources | {"<asserts>": self.asserts.rewritten}, code, doubt)

    def _request(
        self, program: Program, sources: dict[str, Rewritten], code: WrittenCode, answer: str
    ) -> SandboxJob:
        asserts, main = self.asserts, sources["<answer>"].text
        return {
            "text": answer,
            "imports": "\n".join(asserts.imports) if not program.written else "",
            "answer": main,
            # Numbered on from the answer's last line, so that a line number tells them apart.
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
            "wildcards": sorted(asserts.wildcards - code.classes),
            "test_names": asserts.test_names,
            "watched": asserts.watched,
            "patched": asserts.patched,
            "patches": bool(re.search(r"\.start\(|setattr\(", asserts.source)),
            "runner": "pytest" if asserts.may_have_tests else "",
            "has_conftest": asserts.has_conftest,
            "denies_a_member": bool(re.search(r"assert.* not in |assertNotIn", asserts.source)),
            "raising": False,
            "probing": False,
        }
