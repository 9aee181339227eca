"""The results that checks give."""

from mullwork.core.text import fix_surrogates
from mullwork.core.types.check import CheckResult

MAX_FEEDBACK_CHARS = 2000


def passed(summary: str) -> CheckResult:
    return CheckResult(outcome="passed", score=1, summary=summary)


def failed(error_type: str, summary: str, feedback: str, score: float = 0) -> CheckResult:
    return CheckResult(
        outcome="failed",
        score=score,
        summary=truncate(summary, 160),
        feedback=truncate(feedback, MAX_FEEDBACK_CHARS),
        error_type=error_type,
    )


def inconclusive(error_type: str, summary: str, feedback: str, score: float = 0) -> CheckResult:
    result = failed(error_type, summary, feedback, score)
    return result.model_copy(update={"outcome": "inconclusive"})


def truncate(text: str, limit: int) -> str:
    """Keep the start of a text, which may have come from the sandbox or from parsed JSON."""
    return fix_surrogates(text if len(text) <= limit else text[: limit - 1] + "…")
