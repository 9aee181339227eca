"""The results that checks give."""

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
    """Keep the start of a text, and escape any lone surrogate, which could not be stored."""
    short = text if len(text) <= limit else text[: limit - 1] + "…"
    return short.encode(errors="backslashreplace").decode()
