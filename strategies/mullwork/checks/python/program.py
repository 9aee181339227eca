"""What is loaded into the sandbox for one candidate."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from mullwork.checks.python.asserts import Asserts
from mullwork.checks.python.syntax import DEFINITIONS, global_names, module_name, parse, try_parse
from mullwork.core.types.check import Candidate
from mullwork.core.types.task import Task

STUB = "the answer is not written yet"


@dataclass(frozen=True)
class Program:
    main: str
    """Run first; the asserts see the names that it binds."""
    files: dict[str, str]
    """The task's files that may be imported or read, with the candidate's edits."""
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
        roots = f"{main}\n{asserts.source}\n{'conftest' if asserts.has_conftest else ''}"
        return cls(main, _reachable(texts, roots), written)

    @classmethod
    def stubbed(cls, asserts: Asserts, task: Task) -> "Program":
        """For a dry run: each name that the answer could define raises an error if it is called."""

        def stubs(names: set[str]) -> str:
            return "\n".join(
                f"def {n}(*a, **k): raise LookupError({STUB!r})" for n in sorted(names)
            )

        edits = {}
        for file in task.files:
            if file.editable and file.path.endswith(".py"):
                defined = global_names(file.text)[0] if try_parse(file.text) else set()
                edits[file.path] = stubs(defined | asserts.from_edits)
        files = cls.of(Candidate("", edits), asserts, task).files
        return cls(stubs(asserts.subjects), files, {})


def _code(answer: str, asserts: Asserts) -> str:
    """Text that only happens to be Python, such as `a*b` or `yes`, is not run."""
    if asserts.subjects or asserts.answer_modules or not asserts.reads_answer:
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
        named = [path for path in files if path not in found and _is_named(path, words)]
        found |= {path: files[path] for path in named}
        pending = [files[path] for path in named if path.endswith(".py")]
    return found


def _is_named(path: str, words: set[str]) -> bool:
    """A data file may also be found by its folder or its suffix."""
    if not path.endswith(".py"):
        return not words.isdisjoint(re.findall(r"\w+", path))
    return module_name(path) in words
