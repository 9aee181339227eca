"""Running a configured command once with no edits, to say whether and how it can judge one."""

from mullwork.checks.command import Commands
from mullwork.checks.command.baseline import why_unusable
from mullwork.checks.command.output import tail
from mullwork.checks.command.report import Report
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import Task
from mullwork.models import Finding

_OUTPUT_CHARS = 600


async def try_command(commands: Commands, name: str) -> Finding:
    """Failing tests are no fault of the setup: they may be the job."""
    task = Task(text="")
    try:
        runner = commands.runner(name, task, {})
        report = await runner.baseline()
    except Refused as refusal:
        return Finding(False, f"{name} cannot work", str(refusal))
    why = why_unusable(name, report, task, all_must_pass=True)
    if why and (report.ended.limit or report.ended.error or not report.having("passed")):
        return Finding(False, f"{name} cannot work", why)
    timeout = runner.command.timeout
    advice = [why or _advice(report)]
    if report.seconds > timeout / 2:
        advice.insert(0, "Raise its `timeout`, since runs in parallel are slower.")
    what = f"{name}: {_outcome(report)}; took {report.seconds:.1f} s of {timeout:g}"
    return Finding(True, what, "\n".join(filter(None, advice)))


def _outcome(report: Report) -> str:
    if report.findings:
        count = len(report.findings)
        return f"{count:,} finding{'s' * (count != 1)}, judged finding by finding"
    if not report.per_test:
        ending = "passed" if report.ended.succeeded else report.ended.ending
        return f"{ending}, judged by exit status alone"
    labels = {"passed": "passed", "failed": "failed", "skipped": "skipped", "error": "did not run"}
    statuses = [result.status for test, result in report.tests.items() if test != report.whole]
    counts = (
        f"{statuses.count(status):,} {label}"
        for status, label in labels.items()
        if status in ("passed", "failed", *statuses)
    )
    return f"{', '.join(counts)}, judged test by test"


def _advice(report: Report) -> str:
    if report.findings or not report.failures:
        return ""
    advice = "If it passes outside the sandbox, it may need `readable`, `env` or a network."
    return f"{advice}\n{tail(report.ended.output, _OUTPUT_CHARS)}".strip()
