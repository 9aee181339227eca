"""The toolbox that needs no server: the built-in tools and the caller's functions."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from mullwork.core.effects.shell_tools import SHELL_TOOLS
from mullwork.core.types.errors import Refused, ToolError, unknown_name
from mullwork.core.types.task import LINKS, File
from mullwork.core.types.tool import MAX_TOOL_IMAGES, Tool, ToolOutput
from mullwork.tools.calculator import calculator
from mullwork.tools.functions import as_tool
from mullwork.workspace import Workspace
from mullwork.workspace.documents import IMAGE, MARKUP, kind_of
from mullwork.workspace.exclusions import is_secret
from mullwork.workspace.loading import SOURCE, Reading

MAX_PAGE_CHARACTERS = 7_000
MAX_LISTED = 200
MAX_MATCHES = 50
MAX_SEARCHED_CHARACTERS = 200_000_000
_MAX_LINE = 200
_FILE_TOOLS = ("read_file", "list_files", "search_files")
WORKSPACE_TOOLS = ("files", *_FILE_TOOLS)
_SHELL_TOOLS = {tool.spec.name: tool for tool in SHELL_TOOLS}
_GROUPS: dict[str, Sequence[str]] = {"files": _FILE_TOOLS, "shell": list(_SHELL_TOOLS)}


class _Match(NamedTuple):
    line: str
    quoted: str
    """The path and what a person sees of the line, without its number."""


class FileTools:
    """Each method is a tool, and its docstring is the description that the model sees."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def read_file(self, path: str, start_line: Annotated[int, Field(ge=0)] = 1) -> str:
        """Read a text file, a document or an image in the workspace."""
        paths, _ = self._workspace.find(path)
        if len(paths) > 1:
            raise ToolError(f"{path} is not one file. Read one of: {', '.join(paths[:20])}.")
        file = self._workspace.read([path])[0]
        if file.kind == IMAGE:
            return ToolOutput(f"{file.path} is an image.", file.images, "")
        lines = file.text.removesuffix("\n").split("\n")
        first = max(start_line, 1) - 1
        if first >= len(lines):
            raise ToolError(f"{path} has only {len(lines)} lines.")
        last = _end_of_images(file, first)
        rest = "\n".join(lines[first:last])
        if len(rest) <= MAX_PAGE_CHARACTERS and last is None:
            return _as_output(file, rest or f"{path} is empty.", first, len(lines))
        page = f"{rest}\n"[: MAX_PAGE_CHARACTERS + 1].rpartition("\n")[0]
        page = page or rest[:MAX_PAGE_CHARACTERS].partition("\n")[0] + " [line cut]"
        end = first + page.count("\n") + 1
        more = f" For more, use start_line={end + 1}." if end < len(lines) else ""
        page += f"\n[Lines {first + 1} to {end} of {len(lines)}.{more}]"
        return _as_output(file, page, first, end)

    def list_files(self, path: str = ".") -> str:
        """List the files in a folder of the workspace, or those that match a glob."""
        paths = self._paths(path)
        if len(paths) <= MAX_LISTED:
            return "\n".join(paths)
        shallowest = sorted(sorted(paths, key=lambda path: path.count("/"))[:MAX_LISTED])
        more = f"[{len(paths) - MAX_LISTED:,} more. Give a folder or a glob.]"
        return "\n".join([*shallowest, more])

    def search_files(self, pattern: Annotated[str, Field(min_length=1)], path: str = ".") -> str:
        """Find the lines that hold a text or regular expression, in any case, in the workspace."""
        matches, paths = _matcher(pattern), self._paths(path)
        found: list[_Match] = []
        searched = 0
        for name in paths:
            for file in self._readings(name, must_read=paths == [path]):
                searched += len(file.text)
                if lines := _matching_lines(file, matches):
                    found += lines
                    break
            if len(found) > MAX_MATCHES or searched > MAX_SEARCHED_CHARACTERS:
                return _listed(found[:MAX_MATCHES], "[Stopped early. Narrow the search.]")
        return _listed(found) if found else _listed([], f"No line matches {pattern!r}.")

    def _readings(self, name: str, must_read: bool) -> Iterator[File]:
        """What a person sees of the file, and then for HTML or an e-mail its source."""
        has_source = kind_of(name) in MARKUP
        seen = self._workspace.try_load(name, Reading.AS_SEEN, images=False)
        if isinstance(seen, File):
            yield seen
        elif must_read and not has_source:
            raise Refused(seen.reason)
        source = has_source and self._workspace.try_load(name, Reading.SOURCE, images=False)
        if isinstance(source, File):
            yield source.model_copy(update={"path": source.path + SOURCE})

    def _paths(self, pattern: str) -> list[str]:
        paths, _ = self._workspace.find(pattern.strip() or ".")
        paths = [path for path in paths if not is_secret(path.rpartition("/")[2])]
        if not paths or (len(paths) == 1 and not kind_of(paths[0])):
            # This raises the same refusal as `files` would.
            self._workspace.read([pattern.strip() or "."])
        return paths


def _listed(matches: Sequence[_Match], *remarks: str) -> str:
    text = "\n".join([*(match.line for match in matches), *remarks])
    return ToolOutput(text, quoted="\n".join(match.quoted for match in matches))


def _end_of_images(file: File, first: int) -> int | None:
    """Where to stop reading a long scan, so that one result has only a few of its pages."""
    scanned = {image.section for image in file.images}
    starts = [each.line for each in file.sections if each.label in scanned and each.line > first]
    return starts[MAX_TOOL_IMAGES] - 1 if len(starts) > MAX_TOOL_IMAGES else None


def _as_output(file: File, page: str, first: int, end: int) -> str:
    """With the images of the sections that begin in these lines, and what the text lacks."""
    labels = {section.label for section in file.sections if first < section.line <= end}
    images = (each for each in file.images if each.section in labels or not (each.section or first))
    quoted = file.own_lines(first + 1, end)[:MAX_PAGE_CHARACTERS]
    remarks = [f"[Not read: {', '.join(file.unread)}.]"] * bool(file.unread and not first)
    if file.kind in MARKUP and not first:
        remarks.append(f"[That is the text that it shows. Its source is {file.path}{SOURCE}.]")
    return ToolOutput("\n".join([page, *remarks]), images, quoted)


def _matcher(pattern: str) -> Callable[[str], int | None]:
    """Where a text first matches, in linear time. Models mean `f(x)` literally, so both count."""
    import re2

    options = re2.Options()
    options.case_sensitive = False
    options.log_errors = False
    literal = re2.escape(pattern)
    try:
        compiled = re2.compile(f"(?m){literal}|(?:{pattern})", options)
    except re2.error:
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            raise ToolError("Look-around and back-references are not supported.") from None
        compiled = re2.compile(literal, options)
    return lambda text: found.start() if (found := compiled.search(text)) else None


def _matching_lines(file: File, matches: Callable[[str], int | None]) -> list[_Match]:
    found: list[_Match] = []
    if matches(file.text) is None:
        return found
    for number, line in enumerate(file.text.split("\n"), 1):
        if (at := matches(line)) is not None:
            start = max(0, at - _MAX_LINE // 2) if len(line) > _MAX_LINE else 0
            shown, label = line[start : start + _MAX_LINE].strip(), file.section_at(number)
            place = f"{file.path}:{number}: {f'[{label}] ' if label else ''}"
            is_seen = label != LINKS and shown != f"[{label}]" and not file.path.endswith(SOURCE)
            found.append(_Match(place + shown, f"{file.path}\n{shown if is_seen else ''}"))
            if len(found) > MAX_MATCHES:
                break
    return found


class LocalTools:
    """The built-in tools and the caller's own. One of `extra` replaces a built-in of its name."""

    def __init__(
        self,
        workspace: Workspace | None,
        extra: Sequence[Tool] = (),
        run_python: Callable[[str], Awaitable[str]] | None = None,
    ) -> None:
        self._run_python = run_python
        self._workspace = workspace
        self._extra = {tool.spec.name: tool for tool in extra}
        if len(self._extra) < len(extra):
            raise Refused("Two tools have the same name. Rename one with as_tool(name=…).")

    @property
    def names(self) -> list[str]:
        """All that `select` knows. The file tools are listed even without a workspace."""
        return list(
            dict.fromkeys(["calculator", "python", "files", *_FILE_TOOLS, "shell", *self._extra])
        )

    async def select(self, names: Sequence[str]) -> list[Tool]:
        wanted: list[str] = []
        for name in names:
            wanted += _GROUPS.get(name, [name]) if name not in self._extra else [name]
        return [self._tool(name) for name in dict.fromkeys(wanted)]

    def _tool(self, name: str) -> Tool:
        if name in self._extra:
            return self._extra[name]
        if name == "calculator":
            return as_tool(calculator, read_only=True)
        if name == "python" and self._run_python:
            return as_tool(self._run_python, name=name, read_only=True)
        if name in _SHELL_TOOLS:
            return _SHELL_TOOLS[name]
        if name not in _FILE_TOOLS:
            raise Refused(unknown_name("tool", name, self.names))
        if self._workspace is None:
            raise Refused(
                "The file tools need a workspace. Set MULLWORK_WORKSPACE to the folder that they "
                "may read, or start the server in a workspace that the config names."
            )
        return as_tool(getattr(FileTools(self._workspace), name), read_only=True)
