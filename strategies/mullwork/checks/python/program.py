"""What is loaded into the sandbox for one candidate."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.syntax import DEFINITIONS, global_names, parse, try_parse
from mullwork.core.check import Candidate
from mullwork.core.task import Task


@dataclass(frozen=True)
class Program:
    main: str
    """Run first; the asserts see the names that it binds."""
    files: dict[str, str]
    """The Python files of the task that may be imported, with the candidate's edits."""
    written: dict[str, str]
    """The code that the model wrote, by file name."""

    @classmethod
    def of(cls, candidate: Candidate, asserts: Asserts, task: Task) -> "Program":
        """Raises SyntaxError if the asserts need code that does not compile."""
        texts = {file.path: file.text for file in task.files} | dict(candidate.edits)
        files = {path: text for path, text in texts.items() if path.endswith(".py")}
        if candidate.edits:
            written = {path: text for path, text in candidate.edits.items() if path in files}
            unchanged = [f.path for f in task.files if f.editable and f.path not in written]
            loaded = [path for path in (*unchanged, *written) if path in files]
            for path, text in written.items():
                parse(text, path)
            main = "\n".join(_loader(path, files[path], asserts) for path in loaded)
        else:
            main = _code(candidate.answer, asserts)
            written = {"<answer>": candidate.answer}
        return cls(main, _reachable(files, f"{main}\n{asserts.source}"), written)


def _code(answer: str, asserts: Asserts) -> str:
    """Text that only happens to be Python, such as `a*b` or `yes`, is not run."""
    if asserts.subjects or not asserts.reads_answer:
        parse(answer)
        return answer
    tree = try_parse(answer)
    return answer if tree and any(isinstance(node, DEFINITIONS) for node in tree.body) else ""


def _loader(path: str, text: str, asserts: Asserts) -> str:
    parts = [part for part in PurePosixPath(path).with_suffix("").parts if part != "__init__"]
    parts = parts[1:] if len(parts) > 1 and parts[0] == "src" else parts
    if not all(part.isidentifier() for part in parts):
        parts = parts[-1:]
    if not parts or not parts[0].isidentifier():
        return text
    names = sorted(global_names(text)[0] & asserts.subjects) if try_parse(text) else []
    return f"from {'.'.join(parts)} import {', '.join(names)}" if names else ""


def _reachable(files: dict[str, str], source: str) -> dict[str, str]:
    """Leave out the files that nothing names, since a task may have hundreds."""
    found: dict[str, str] = {}
    words, pending = set[str](), [source]
    while pending and files:
        words |= set(re.findall(r"\w+", "\n".join(pending)))
        named = [path for path in files if path not in found and _module(path) in words]
        found |= {path: files[path] for path in named}
        pending = [files[path] for path in named]
    return found


def _module(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem
