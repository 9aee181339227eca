"""A command's output: which part of it is worth showing."""

import re

from mullwork.sandbox import CommandResult

_FEEDBACK_CHARACTERS = 2_400
_TAIL_CHARACTERS = 1_500
_FIRST_FAILURE = re.compile(
    r"^(=+ (FAILURES|ERRORS) =+|(FAIL|ERROR): |--- FAIL| *not ok |failures:| *● |Traceback "
    r"|error(\[\w+\])?: |\S+:\d+(:\d+)?: (fatal )?error| *\d+ failing| *✖ )",
    re.M,
)
_NOISE = re.compile(r"[\s=_~^-]*|\s*+at .*(node:|node_modules).*|.*\(node:[\w/]+:\d+:\d+\)")


def tail(output: str, size: int = _TAIL_CHARACTERS) -> str:
    output = output.strip()
    if len(output) <= size:
        return output
    end = output[-size:]
    return "…\n" + (end.partition("\n")[2] or end)


def useful_part(output: str) -> str:
    """From the first failure on, and the summary at the end."""
    first = _FIRST_FAILURE.search(output)
    lines = (line[:300] for line in output[first.start() if first else 0 :].split("\n"))
    kept = (line for line in lines if not _NOISE.fullmatch(line))
    text = re.sub(r"([=_-])\1{3,}", r"\1\1\1", "\n".join(kept))
    if len(text) <= _FEEDBACK_CHARACTERS:
        return text
    start = text[: _FEEDBACK_CHARACTERS * (2 if first else 1) // 3].rpartition("\n")[0]
    return f"{start}\n{tail(text, _FEEDBACK_CHARACTERS - len(start))}"


def could_not_run(name: str, ended: CommandResult) -> str:
    if "namespace" in ended.error or "uid map" in ended.error or "RTM_NEWADDR" in ended.error:
        advice = "Allow unprivileged user namespaces, or set a wrapper under [sandbox]."
    else:
        advice = (
            "Install the project's dependencies, or check `run` in the config. A program outside "
            "the sandbox needs `readable`."
        )
    return f"The command {name!r} could not run ({ended.error}). {advice}"
