"""Turning the checks that a caller gives into a suite that the engine can run."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from mullwork.checks.format import Format, JsonFormat
from mullwork.checks.function import Function
from mullwork.checks.grounded import Grounded
from mullwork.checks.json_schema import JsonSchema
from mullwork.checks.lengths import MaxLength, MinLength
from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.checker import Python, PythonCheckers
from mullwork.checks.python.code import extractor
from mullwork.checks.regex import Regex
from mullwork.checks.required_fields import RequiredFields
from mullwork.checks.shapes import format_of, preparer
from mullwork.core.prompts import Prompt
from mullwork.core.types.check import Baseline, Candidate, Check, Checker, Suite
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task

if TYPE_CHECKING:
    from mullwork.checks.command import CommandChecker, Commands

_REQUIREMENTS = Prompt(__file__, "requirements.j2")


class Checks:
    """Builds suites, and owns the warm sandbox processes that they share."""

    def __init__(self, commands: "Commands | None" = None, *, python_seconds: float = 10) -> None:
        self._commands = commands
        self._python = PythonCheckers(python_seconds)

    async def build(
        self, checks: Sequence[Check], task: Task, *, also_shape: Sequence[Check] = ()
    ) -> Suite:
        """A suite that passes when all of `checks` do. Raises Refused for a broken check.

        `also_shape` do not run and the model is told nothing of them. They only share in
        deciding what part of a reply is the answer, so that two suites see the same text.
        """
        _refuse_contradictions(checks, task)
        pythons = await self._python_checkers(checks, task)
        asserts = [each.asserts for each in pythons]
        commands = [self._command(check, task) for check in checks if check.command]
        checkers = [
            *_text_checkers(checks, task),
            *(Function(check.function) for check in checks if check.function),
            *pythons,
            *commands,
        ]
        rubrics = [check.rubric for check in checks if check.rubric and check.rubric.strip()]
        schemas = [check.json_schema for check in checks if check.json_schema is not None]
        others = [each.asserts for each in await self._python_checkers(also_shape, task)]
        extract = extractor([*asserts, *others], task)
        edits, prepare = _editing(task) or ("", preparer([*checks, *also_shape], extract))
        return Suite(
            checkers=checkers,
            rubrics=rubrics,
            requirements=_requirements(checks, asserts, schemas, rubrics, edits),
            json_schema=schemas[0] if schemas and schemas[0] and not edits else None,
            prepare=prepare,
            baseline=partial(_baseline, [c.baseline for c in commands]) if commands else None,
        )

    async def probe(self) -> str:
        """Try the Python sandbox and describe it. If it is broken, raise Refused with the cure."""
        sandbox = self._python.sandbox
        checker = await self._python.get("assert double(2) == 4", Task(text=""))
        for body, expected in (("2 * n", "passed"), ("n", "failed")):
            result = await checker.run(Candidate(f"def double(n): return {body}"))
            if result.outcome != expected:
                raise Refused(
                    f"The Python sandbox does not work ({result.summary}). "
                    f"Install it again: pip install --force-reinstall {sandbox.package}"
                )
        return sandbox.description

    async def aclose(self) -> None:
        await self._python.sandbox.aclose()

    async def _python_checkers(self, checks: Sequence[Check], task: Task) -> list[Python]:
        sources = [check.python for check in checks if check.python and check.python.strip()]
        return [await self._python.get(source, task) for source in sources]

    def _command(self, check: Check, task: Task) -> "CommandChecker":
        if self._commands is None:
            raise Refused(
                f"check.command names {check.command!r:.100}, but no commands are configured. "
                "Run `mullwork init` in the repository, or add "
                '[workspaces."PATH".commands.NAME] with run = [...] to the config.'
            )
        return self._commands.checker(check.command or "", check.args, task)


def _text_checkers(checks: Sequence[Check], task: Task) -> Iterator[Checker]:
    for check in checks:
        if check.format:
            yield JsonFormat() if check.format == "json" else Format(check.format)
        if check.required_fields:
            yield RequiredFields(check.required_fields)
        if check.json_schema is not None:
            yield JsonSchema(check.json_schema)
        if check.grounded:
            yield Grounded(check.grounded, task)
        if check.min_length:
            yield MinLength(check.min_length)
        if check.max_length:
            yield MaxLength(check.max_length)
        if check.regex:
            yield Regex(check.regex)


def _lengths(checks: Sequence[Check]) -> tuple[int, int | None]:
    longest = min((check.max_length for check in checks if check.max_length), default=None)
    return max((check.min_length or 0 for check in checks), default=0), longest


def _refuse_contradictions(checks: Sequence[Check], task: Task) -> None:
    shortest, longest = _lengths(checks)
    if longest is not None and shortest > longest:
        raise Refused(
            f"No answer can pass: min_length ({shortest}) is more than max_length ({longest})."
        )
    for check in checks:
        if check.args and not check.command:
            raise Refused("check.args are appended to a command. Give check.command too.")
        if not all(field.strip() for field in (*check.required_fields, *check.grounded)):
            raise Refused("check.required_fields and check.grounded cannot hold an empty name.")
        needs_json = check.json_schema is not None or check.required_fields or check.grounded
        if needs_json and check.format in ("xml", "csv", "toml") and not _is_editing(task):
            raise Refused(
                f"No answer can pass: format is {check.format}, but json_schema, "
                "required_fields and grounded need JSON. Leave one or the other out."
            )


def _is_editing(task: Task) -> bool:
    return any(file.editable for file in task.files)


def _editing(task: Task) -> tuple[str, Callable[[str], Candidate]] | None:
    if not _is_editing(task):
        return None
    from mullwork.workspace.edits import edit_requirements, prepare_edits

    return edit_requirements(task.files), lambda reply: prepare_edits(reply, task.files)


def _requirements(
    checks: Sequence[Check],
    asserts: Sequence[Asserts],
    schemas: Sequence[dict[str, Any]],
    rubrics: Sequence[str],
    edits: str,
) -> str:
    shortest, longest = _lengths(checks)
    return _REQUIREMENTS.render(
        edits=edits,
        format=format_of(checks),
        names=sorted({name for each in asserts for name in each.subjects}),
        bare=any(each.reads_answer for each in asserts),
        schemas=[json.dumps(schema, ensure_ascii=False) for schema in schemas if schema],
        fields=list(dict.fromkeys(field for check in checks for field in check.required_fields)),
        grounded=list(dict.fromkeys(field for check in checks for field in check.grounded)),
        min_length=shortest,
        max_length=longest,
        rubrics=rubrics,
    )


async def _baseline(commands: Sequence[Callable[[], Awaitable[Baseline]]]) -> Baseline:
    results = [await baseline() for baseline in commands]
    return next((result for result in results if not result.passed), results[0])
