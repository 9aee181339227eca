"""Running the asserts on one candidate."""

import ast
from typing import Any

from mullwork.checks.python import gaps
from mullwork.checks.python.asserts import BUILTINS, Asserts
from mullwork.checks.python.for_monty import for_monty, without_handlers
from mullwork.checks.python.pool import Event, SandboxPool
from mullwork.checks.python.program import Program
from mullwork.checks.python.report import Report
from mullwork.checks.python.syntax import DEFINITIONS, Rewritten, describe, try_parse
from mullwork.checks.results import failed, inconclusive
from mullwork.core.check import Candidate, CheckResult
from mullwork.core.task import Task


class Python:
    name = "python"

    def __init__(self, asserts: Asserts, task: Task, sandbox: SandboxPool) -> None:
        self._asserts = asserts
        self._task = task
        self._sandbox = sandbox
        self._doubt = gaps.differs_in_monty(asserts.tree) if sandbox.is_monty else None
        tree = for_monty(asserts.tree, is_asserts=True) if sandbox.is_monty else asserts.tree
        self._rewritten_asserts = Rewritten.of(tree, asserts.source)

    async def run(self, candidate: Candidate) -> CheckResult:
        try:
            program = Program.of(candidate, self._asserts, self._task)
            trees = [tree for text in program.written.values() if (tree := try_parse(text))]
            sources = self._sources(program)
        except SyntaxError as error:
            where = f" in {error.filename}" if candidate.edits else ""
            feedback = f"The code does not compile{where}. SyntaxError: {describe(error)}"
            return failed(self.name, "the code has a syntax error", feedback)
        except RecursionError:
            return inconclusive(self.name, "the code nests too deeply to be checked", "")
        job = self._job(candidate, program, sources)
        result = await self._judge(job, sources, trees)
        # An answer with its own `abs` may be a calculator or a cheat: it must pass with either.
        own = {node.name for t in trees for node in t.body if isinstance(node, DEFINITIONS)}
        doubled = own & self._asserts.builtins - self._asserts.asked_for
        if doubled and not candidate.edits:
            second = await self._judge(job | {"hidden": sorted(BUILTINS - own)}, sources, trees)
            if second.outcome != result.outcome:
                cause = f"the result depends on the answer's own {min(doubled)}(), a builtin"
                return inconclusive(self.name, cause, f"Give {min(doubled)}() another name.")
        return result

    async def _judge(
        self, job: dict[str, Any], sources: dict[str, Rewritten], trees: list[ast.Module]
    ) -> CheckResult:
        events = await self._sandbox.run(job)
        if self._sandbox.is_monty:
            events = await self._with_traceback(job, events)
        result = Report(self._asserts, sources, events, self._sandbox).result()
        if result.outcome == "passed" and (name := next(filter(None, map(gaps.pries, trees)), "")):
            cause = f"the code uses {name}, with which it could reach the asserts"
            return inconclusive(self.name, cause, f"Write the code without {name}.")
        if self._sandbox.is_monty and result.outcome != "inconclusive":
            doubts = [*map(gaps.differs_in_monty, trees), self._doubt]
            if doubt := next(filter(None, doubts), None):
                cause = f"the sandbox on Python 3.11 does not run {doubt} as Python does"
                return inconclusive(
                    self.name, cause, f"Write it without {doubt}.", result.score / 2
                )
        return result

    async def _with_traceback(self, job: dict[str, Any], events: list[Event]) -> list[Event]:
        """Monty gives a traceback only for an exception that nothing catches: so run it again."""
        first = next((event for event in events if event.kind in ("raised", "stopped")), None)
        if first and not first.frames and first.error != "SandboxError":
            again = job | {"raising": True, "asserts": without_handlers(job["asserts"])}
            for event in await self._sandbox.run(again):
                if event.kind == "stopped" and event.error == first.error:
                    traced = first.model_copy(update={"frames": event.frames})
                    return [traced if each is first else each for each in events]
        return events

    def _sources(self, program: Program) -> dict[str, Rewritten]:
        sources = {path: Rewritten(text, text) for path, text in program.files.items()}
        sources["<answer>"] = Rewritten(program.main, program.main)
        if self._sandbox.is_monty:
            for name, source in sources.items():
                if tree := try_parse(source.text):
                    sources[name] = Rewritten.of(for_monty(tree), source.text)
        return sources | {"<asserts>": self._rewritten_asserts}

    def _job(
        self, candidate: Candidate, program: Program, sources: dict[str, Rewritten]
    ) -> dict[str, Any]:
        asserts, main = self._asserts, sources["<answer>"].text
        return {
            "text": candidate.answer.encode(errors="replace").decode(),
            "answer": main,
            # They go on from the answer's last line, so that a line's number tells whose it is.
            "asserts": "\n" * (main.count("\n") + 1) + sources["<asserts>"].text,
            "files": {path: sources[path].text for path in program.files},
            "edited": list(candidate.edits),
            "subjects": sorted(asserts.subjects),
            "hidden": sorted(BUILTINS - asserts.asked_for),
            "classes": asserts.classes,
            "watched": asserts.watched,
            "patched": asserts.patched,
            "pytest": "pytest" in asserts.source,
            "raising": False,
        }
