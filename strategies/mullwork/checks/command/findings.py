"""A linter's or a type checker's findings, read from its output."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    path: str
    line: int
    message: str


def read_findings(output: str) -> list[Finding]:
    """Empty if there are none, or if the tool stopped early, so that a count would mislead."""
    found = re.findall(r"^(\S+):(\d+):(?:\d+:)? (.*)", output, re.M)
    return [Finding(path, int(line), message) for path, line, message in found]


def listing(findings: Sequence[Finding]) -> str:
    """The findings as text for the model."""
    return "\n".join(f"{each.path}:{each.line}: {each.message}" for each in findings)
