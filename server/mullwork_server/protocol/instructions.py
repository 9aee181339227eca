"""What a calling model is told once, when it connects."""

from collections.abc import Sequence

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork_server.services import Services

_GUIDE = """\
Mullwork has another model work on a task until a `check` passes, outside your context, and \
returns a short answer, a verdict and the cost.
Delegate when something other than a model can judge the answer (tests, asserts, a schema), when \
one job covers many files (`each`), or for a second opinion (vote). Do it yourself when the task \
is quick or needs your conversation: the model sees only what you send, and each call costs money.
Give a `check` whenever you can. Name `files` instead of pasting them. With `edit` the answer is a \
diff for you to apply; Mullwork changes no file.
Only the verdict `verified` means that checks passed. `judged` and `agreed` are models' opinions, \
`unchecked` has no evidence, and `rejected` failed. On status `running`, call get_run."""
_LONGEST_LIST = 200
"""Some hosts cut instructions at about 2,000 characters."""


def instructions_for(services: Services) -> str:
    lines = [_GUIDE, _models(services)]
    if services.workspace is None:
        lines.append("There is no workspace, so `files`, `edit` and `each` are refused.")
    lines.append(f"Commands for check.command: {_some(services.command_names)}.")
    lines.append(f"For `tools`: {_some(services.tool_names)}.")
    if services.problems:
        lines.append(f"Tell the user of this problem: {one_line(' '.join(services.problems), 400)}")
    return services.redact("\n".join(lines))


def _models(services: Services) -> str:
    if services.models.names:
        return f"For `model`: {_some(services.models.names)}."
    try:
        services.models.get()
    except Refused as refusal:
        return str(refusal)
    return ""


def _some(names: Sequence[str]) -> str:
    return one_line(", ".join(names), _LONGEST_LIST) or "none"
