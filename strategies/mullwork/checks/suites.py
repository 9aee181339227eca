"""Turning the checks that a caller gives into a suite that the engine can run."""

import json
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from mullwork.checks.format import Format, JsonFormat
from mullwork.checks.grounded import Grounded
from mullwork.checks.json import JsonSchema, RequiredFields, is_echo
from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.checker import Python, PythonCheckers
from mullwork.checks.python.code import extractor
from mullwork.checks.python.tool import run_code
from mullwork.checks.text import Function, MaxLength, MinLength, Regex
from mullwork.core.prompts import Prompt
from mullwork.core.types.check import Baseline, Candidate, Check, Checker, Suite
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.parsing import find_json, unfence

if TYPE_CHECKING:
    from mullwork.checks.command import CommandChecker, Commands

_REQUIREMENTS = Prompt(__file__, "requirements.j2")
_IN_A_COPY = Prompt(__file__, "in_a_copy.j2")


class Checks:
    """Builds suites, and owns the warm sandbox processes that they share."""

    def __init__(self, commands: "Commands | None" = None, *, python_seconds: float = 10) -> None:
        self._commands = commands
        self._python = PythonCheckers(python_seconds)

    async def build(
        self,
        checks: Sequence[Check],
        task: Task,
        *,
        also_shape: Sequence[Check] = (),
        shared: dict[Any, Any] | None = None,
    ) -> Suite:
        """A suite that passes when all of `checks` do. Raises Refused for a broken check.

        `also_shape` do not run and the model is told nothing of them. They only share in
        deciding what part of a reply is the answer, so that two suites see the same text.
        """
        _refuse_contradictions(checks, task)
        pythons = await self._python_checkers(checks, task)
        asserts = [each.asserts for each in pythons]
        commands = [self._command(check, task, shared) for check in checks if check.command]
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
        prepare: Callable[[str], Candidate]
        runs_commands = any(check.command for check in (*checks, *also_shape))
        if needs_diff := bool(task.scope and (task.scope.patterns or runs_commands)):
            edits, prepare = _IN_A_COPY.render(has_command=bool(commands)), Candidate
        elif _is_editing(task):
            from mullwork.workspace.edits import edit_requirements, prepare_edits

            edits, prepare = edit_requirements(task.files), partial(prepare_edits, files=task.files)
        else:
            edits, prepare = "", partial(_prepare, _extractor([*checks, *also_shape]) or extract)
        return Suite(
            checkers=checkers,
            rubrics=rubrics,
            requirements=_requirements(checks, asserts, schemas, rubrics, edits, commands),
            json_schema=schemas[0] if schemas and schemas[0] and not edits else None,
            wants_json=_format_of(checks) == "json" and not edits,
            prepare=prepare,
            baseline=partial(_baseline, [c.baseline for c in commands]) if commands else None,
            needs_diff=needs_diff,
        )

    async def probe(self) -> str:
        """Try the Python sandbox and describe it. If it is broken, raise Refused with the fix."""
        backend = self._python.backend
        checker = await self._python.get("assert double(2) == 4", Task(text=""))
        for body, expected in (("2 * n", "passed"), ("n", "failed")):
            result = await checker.run(Candidate(f"def double(n): return {body}"))
            if result.outcome != expected:
                raise Refused(
                    f"The Python sandbox does not work ({result.summary}). {backend.reinstall}"
                )
        return backend.description

    async def run_python(self, code: str) -> str:
        """Run Python code that needs no network or packages, and get what it prints."""
        return await run_code(self._python.backend, code)

    async def aclose(self) -> None:
        await self._python.backend.pool.aclose()

    async def _python_checkers(self, checks: Sequence[Check], task: Task) -> list[Python]:
        sources = [check.python for check in checks if check.python and check.python.strip()]
        return [await self._python.get(source, task) for source in sources]

    def _command(self, check: Check, task: Task, shared: dict[Any, Any] | None) -> "CommandChecker":
        if self._commands is None:
            raise Refused(
                f"check.command names {check.command!r:.100}, but no commands are configured. "
                "Run `mullwork init` in the repository, or add "
                '[workspaces."PATH".commands.NAME] with run = [...] to the config.'
            )
        return self._commands.checker(check, task, {} if shared is None else shared)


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
        if check.expect != "fix" and not check.command:
            raise Refused("check.expect says what a command must show. Give check.command too.")
        if not all(field.strip() for field in (*check.required_fields, *check.grounded)):
            raise Refused("check.required_fields and check.grounded cannot hold an empty name.")
        if _needs_json(check) and check.format in ("xml", "csv", "toml") and not task.is_editing:
            raise Refused(
                f"No answer can pass: format is {check.format}, but json_schema, "
                "required_fields and grounded need JSON. Leave one or the other out."
            )


def _is_editing(task: Task) -> bool:
    return any(file.editable for file in task.files)


def _needs_json(check: Check) -> bool:
    return bool(check.json_schema is not None or check.required_fields or check.grounded)


def _format_of(checks: Sequence[Check]) -> str | None:
    """The format that the checks ask for, whatever their order."""
    if any(check.format == "json" or _needs_json(check) for check in checks):
        return "json"
    return min((check.format for check in checks if check.format), default=None)


def _prepare(extract: Callable[[str], str], reply: str) -> Candidate:
    # Removing one wrapper can expose another, and preparing an answer again must not change it.
    for _ in range(8):
        reply, before = extract(reply), reply
        if reply == before:
            break
    return Candidate(reply)


def _extractor(checks: Sequence[Check]) -> Callable[[str], str] | None:
    """What takes the answer out of a reply, if the checks ask for a format."""
    language = _format_of(checks)
    if language == "json":
        schemas = [check.json_schema for check in checks if check.json_schema]
        fields = [field for check in checks for field in (*check.required_fields, *check.grounded)]
        if fields:
            schemas.append({"type": "object", "properties": dict.fromkeys(fields)})
        return lambda reply: _json_in(reply, schemas)
    return Format(language).document_in if language else None


def _json_in(reply: str, schemas: Sequence[dict[str, Any]]) -> str:
    """The one value that the reply gives, not chosen by whether it passes: an example might."""
    wants_object = any(schema.get("type") == "object" for schema in schemas)

    def is_answer(value: Any) -> bool:
        is_mention = (
            wants_object
            and isinstance(value, list)
            and not any(isinstance(item, dict) for item in value)
        )
        return not is_mention and not any(is_echo(value, schema) for schema in schemas)

    if found := find_json(reply, is_answer):
        return found.text
    # Invalid JSON goes to the check without its fence, so that the error's position is right.
    return reply.strip() if find_json(unfence(reply), is_answer) else unfence(reply)


def _requirements(
    checks: Sequence[Check],
    asserts: Sequence[Asserts],
    schemas: Sequence[dict[str, Any]],
    rubrics: Sequence[str],
    edits: str,
    commands: Sequence["CommandChecker"],
) -> str:
    shortest, longest = _lengths(checks)
    return _REQUIREMENTS.render(
        edits=edits,
        reproduce=any(command.expect == "reproduce" for command in commands),
        protected=any(command.protects_files for command in commands),
        format=_format_of(checks),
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
    needed = [result for result in results if result.must_fail] or results
    return next((result for result in needed if not result.passed), needed[0])
