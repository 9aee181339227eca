"""Telling a baseline whose tests fail from one that cannot work, whatever the edit."""

import difflib
import re
import sys
from pathlib import PurePosixPath

from mullwork.checks.command.output import could_not_run, tail
from mullwork.checks.command.protected import is_test_or_config, named_in
from mullwork.checks.command.report import Report
from mullwork.core.types.task import Task

_BEFORE_A_MISSING_NAME = (
    "No module named '?",
    "Cannot find (?:module|package) '",
    'Failed to resolve import "',
    "no matching package named `",
    "failed to (?:get|download) `",
    "no required module provides package ",
    r"missing go\.sum entry for module providing package ",
    "go: downloading ",
    "offline mode and the artifact ",
    "Could not transfer artifact ",
    "No cached version of ",
)
_MISSING = re.compile(rf"(?:{'|'.join(_BEFORE_A_MISSING_NAME)})([\w@][\w@./:-]*)")
_NO_PROGRAM = re.compile(
    r"^(?:\S*sh: (?:line )?\d+|make(?:\[\d+\])?): (\S+): "
    "(?:(?:[Cc]ommand )?not found|No such file)",
    re.M,
)
_MISTYPED = re.compile(
    r"^(ERROR: (file or directory )?not found: |No test(s| files) found"
    "|.*: error: unrecognized arguments)",
    re.M,
)


def why_unusable(name: str, report: Report, task: Task, *, all_must_pass: bool) -> str | None:
    """What stops the command from judging any edit, with its output and what to change."""
    ended = report.ended
    if ended.error:
        return could_not_run(name, ended)
    if ended.limit:
        problem = (
            f"{ended.limit} before any edit. Raise its `timeout` or `memory_mb` in the config, "
            "or select fewer tests with check.args."
        )
    elif not all_must_pass and report.having("passed"):
        return None
    elif missing := _missing_dependency(report, task):
        problem = (
            f"needs {missing}, which it cannot find. Install that where the command runs, since "
            "the sandbox has no network, and add any folder outside the workspace to `readable`. "
            f"Or select other tests with check.args. If the job is to do without {missing}, name "
            "it in the task."
        )
    elif "Read-only file system" in ended.output and not report.having("passed", "failed"):
        problem = "must write to a read-only folder. Add that folder to `writable` in the config."
    elif all_must_pass and _ran_none(report) and not _may_write_tests(task, ended.output):
        problem = "found no test to run. Correct check.args, or `run` in the config."
    else:
        return None
    return f"The command {name!r} {problem}\n{tail(ended.output, 1_000)}".strip()


def _ran_none(report: Report) -> bool:
    """As opposed to failing before it could run any. pytest exits with 5."""
    # Jest and Vitest report the tests that were not selected as skipped.
    ran = [report.tests[t] for t in report.having("passed", "failed", "error") if t != report.whole]
    # unittest reports a name that it cannot find as a test, with no traceback.
    if ran:
        return all(r.status == "error" and r.message.startswith("AttributeError") for r in ran)
    return report.per_test and (
        report.ended.code in (0, 5) or bool(_MISTYPED.search(report.ended.output))
    )


def _may_write_tests(task: Task, output: str) -> bool:
    if absent := re.search(r"file or directory not found: (?:\./)?([^:\n]+)", output):
        return absent[1] in named_in(task)
    return any(map(is_test_or_config, named_in(task)))


def _missing_dependency(report: Report, task: Task) -> str | None:
    """One that stops tests from loading, or that is why every failing test fails."""
    texts = [report.tests[test].message for test in report.errors]
    if report.errors:
        texts.append(report.ended.output if not report.having("failed") else "")
    failures = [_missing_in(report.tests[test].message, task) for test in report.having("failed")]
    if failures and all(failures):
        return failures[0]
    return _missing_in("\n".join(texts), task)


def _missing_in(text: str, task: Task) -> str | None:
    names = (name.rstrip(".:") for name in _MISSING.findall(text) + _NO_PROGRAM.findall(text))
    return next((name for name in names if not _is_part_of_the_job(name, task)), None)


def _is_part_of_the_job(name: str, task: Task) -> bool:
    """Whether an edit may supply the module, or is to correct the import of it."""
    parts = re.split(r"[./]", name)
    if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", task.text, re.I):
        return True
    editable = [file for file in task.files if file.editable]
    new = [*(f.path for f in editable if not f.digest), *(task.scope.named if task.scope else ())]
    if any(parts[-1] in PurePosixPath(path).with_suffix("").parts for path in new):
        return True
    if not task.scope and not any(
        re.search(rf"\b{re.escape(parts[-1])}\b", file.text) for file in editable
    ):
        return False
    # Python gives a dotted name only if it found the package, so the mistake is in the import.
    is_submodule = re.fullmatch(r"\w+(\.\w+)+", name)
    known = {*sys.stdlib_module_names, *(PurePosixPath(file.path).stem for file in task.files)}
    return bool(is_submodule or difflib.get_close_matches(name, known - {name}, 1, cutoff=0.85))
