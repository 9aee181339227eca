"""Whether a block with no path is a file, an example or a command, and which file it is."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from mullwork.core.types.task import File
from mullwork.workspace.edits.blocks import Block, EditProblem, PathResolver
from mullwork.workspace.edits.syntax import is_code, is_comment, outline, words

_SHELLS = {"bash", "sh", "shell", "zsh", "console", "powershell", "cmd"}
_ASIDES = _SHELLS | {"output", "text", "txt", "plaintext"}
_SCRIPT = re.compile(r"\.((ba|z|k)?sh|ps1|bat|cmd)$|(^|/)(\.?[a-z_-]+|\.env\.\w+)$")
_DEFINITION = re.compile(
    r"^(?:(?:export|default|pub|public|async) +)*(?:def|class|function|fn|func|struct|interface)"
    r" +(\w+)",
    re.M,
)
_TOOL_CALL = r"""["'](?:\w{0,12}path|\w{0,12}file|file_?name)["']\s*:\s*["']|<(?:file_)?path>"""
_COMMAND = re.compile(r"\$ |\./|([a-z][\w.-]*|[A-Z]\w+-[A-Z]\w+) (?!.*\s:?= )")
_WRITE = re.compile(
    rf"(?:{_TOOL_CALL})(?P<argument>[^\"'<\n]+)"
    r"|^(?:\$ )?(?:(?:sed|perl) +-\w*i|(?:cat|echo|printf)\b[^>\n]*>|tee )(?P<shell>.*)",
    re.M | re.I,
)


def definitions(text: str) -> set[str]:
    """The names that are defined at the top level, in most languages."""
    return set(_DEFINITION.findall(text))


def is_aside(block: Block) -> bool:
    return block.info.lower() in _ASIDES


def which_file(editable: Sequence[File]) -> EditProblem:
    paths = ", ".join(file.path for file in editable[:20])
    return EditProblem(
        f"Put the file's path on the line before each block: {paths}. Leave out code that is "
        "only an example."
    )


def refuse_write(text: str, editable: Sequence[File]) -> None:
    """Raise if the text is a command or a tool call that would write one of the files."""
    targets = {
        name for found in _WRITE.finditer(text) for name in _file_names(found[found.lastindex or 0])
    }
    for file in editable:
        if PurePosixPath(file.path).name in targets:
            raise _not_run(file)


def refuse_shell(file: File, block: Block) -> None:
    """Raise if a block of shell under the file's path is neither a script nor like the file."""
    if block.info.lower() in _SHELLS and not _SCRIPT.search(file.path):
        own = {entry.key for entry in outline(file.text.split("\n"), file.path)}
        if own.isdisjoint(entry.key for entry in outline(block.lines, file.path)):
            raise EditProblem(f"{_not_run(file)} Do not mark the block as {block.info}.")


def refuse_command(file: File, text: str) -> None:
    """Raise if what was sent as the file is about it: a file seldom opens with its own name."""
    name = PurePosixPath(file.path).name
    if text.lstrip().startswith(("{", "[", "<")) and name not in file.text:
        refuse_write(text, [file])
    takes_json = re.search(r"json|ya?ml", name) or file.text.lstrip().startswith("{")
    if re.match(r'\s*\{\s*"', text) and is_code(file.path) and not takes_json:
        raise _not_run(file)
    known = {line.strip() for line in file.text.split("\n")}
    lines = [line.strip() for line in text.split("\n") if line.strip() and not is_comment(line)]
    for line in lines[: 5 if file.text.strip() else 1]:
        if line in known or line.startswith(('"""', "'''")) or text.startswith("#!"):
            return
        if _COMMAND.match(line) and name in _file_names(line) and name not in file.text:
            raise _not_run(file)


def _file_names(text: str) -> set[str]:
    return set(re.findall(r"[\w.@-]+", text))


def _not_run(file: File) -> EditProblem:
    return EditProblem(
        f"Commands and tool calls are not run. To change {file.path}, send its path on one line "
        "and then its complete text in a code block, or a SEARCH/REPLACE block."
    )


class BlockAssigner:
    """Finds the file for each block that has no path."""

    def __init__(self, files: Mapping[str, File], names: PathResolver) -> None:
        self._files = files
        self._editable = [file for file in files.values() if file.editable]
        self._names = names
        self._features: dict[str, tuple[set[str], set[str], set[str]]] = {}

    def assign(
        self,
        blocks: list[tuple[Block, str]],
        labelled: Mapping[str, list[str]],
        patched: Mapping[str, str],
    ) -> dict[str, list[str]]:
        """The blocks that are meant as files. Raises if one that is left may be an edit."""
        found: dict[str, list[str]] = defaultdict(list)
        left = []
        echoes = {tuple(f.text.split()) for f in self._files.values() if blocks and not f.editable}
        for block, text in blocks:
            if tuple(text.split()) not in echoes:
                file = self._resembled(block, text)
                if file is None:
                    left.append((block, text))
                elif file.editable:
                    found[file.path].append(text)
        edited = {*found, *labelled, *patched}
        # What looks like a quotation from one file may be text that moves to a new one.
        if self._new_file_waits(edited) and found.keys() & {*labelled, *patched}:
            raise which_file(self._editable)
        sent = [*patched.values(), *(t for ts in (*found.values(), *labelled.values()) for t in ts)]
        seen = [*sent, *(file.text for file in self._files.values())] if left else []
        known = {line.strip() for text in seen for line in text.split("\n")}
        for block, text in left:
            if file := self._implied(block, edited):
                found[file.path].append(text)
            elif not {line.strip() for line in text.split("\n")} <= known:
                refuse_write(text, self._editable)
                if not is_aside(block) and self._may_be_edit(block, text, edited):
                    raise which_file(self._editable)
        return found

    def _resembled(self, block: Block, text: str) -> File | None:
        """The file of which the text is a version or a part."""
        named = self._files.get(self._names.mentioned(block) or "")
        if named and named.editable and not named.text and not is_aside(block):
            return named
        similarity = {file.path: self._similarity(file, text) for file in self._files.values()}
        closest = max(similarity, key=lambda path: (similarity[path], self._files[path].editable))
        only = self._editable[0].path if len(self._editable) == 1 else None
        for path in (self._names.mentioned(block), only):
            if path and self._files[path].editable and similarity[path] >= 0.5:
                return self._files[path]
        return self._files[closest] if similarity[closest] >= 0.5 else None

    def _similarity(self, file: File, text: str) -> float:
        """1 or more if the text defines what the file does; else how much of either is in both."""
        (old_lines, old_keys, old_names), (lines, keys, names) = map(
            self._features_of, (file.text, text)
        )
        shared = len(old_lines & lines) / (len(old_lines) + 1)
        return max(shared, len(old_keys & keys) / (len(keys) + 0.5)) + bool(old_names & names)

    def _features_of(self, text: str) -> tuple[set[str], set[str], set[str]]:
        if text not in self._features:
            lines = {line.strip() for line in text.split("\n")} - {""}
            keys = {entry.key for entry in outline(text.split("\n"), "")}
            self._features[text] = lines, keys, definitions(text)
        return self._features[text]

    def _implied(self, block: Block, edited: set[str]) -> File | None:
        """The file that the sentence above names, or else the only one, if it has no edit yet."""
        file = self._files.get(self._names.mentioned(block) or "")
        if not (file and file.editable):
            file = self._editable[0] if len(self._editable) == 1 else None
        if file is None or file.path in edited:
            return None
        if block.info.lower() in _SHELLS:
            return file if _SCRIPT.search(file.path) else None
        plain = PurePosixPath(file.path).suffix in (".txt", "")
        return file if plain or not is_aside(block) else None

    def _new_file_waits(self, edited: set[str]) -> bool:
        return any(not file.text and file.path not in edited for file in self._editable)

    def _may_be_edit(self, block: Block, text: str, edited: set[str]) -> bool:
        """An example uses a file or tests it. Other code may be meant to go into one."""
        if not edited or self._new_file_waits(edited):
            return True
        if {PurePosixPath(file.path).stem for file in self._editable} & words(text):
            return False
        named = self._files.get(self._names.mentioned(block) or "")
        defines = any(not name.lower().startswith("test") for name in definitions(text))
        return defines or bool(named and named.editable and block.info)
