"""The trace viewer: one page that fetches nothing."""

import base64
import hashlib
import json
import re
from importlib.metadata import version
from importlib.resources import files
from string import Template
from typing import Any

_STYLES = ("theme", "layout", "summary", "steps", "text")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def page(trace: dict[str, Any] | None = None) -> str:
    """With a trace, a file to share. Without, the MCP App, which asks its host for the trace."""
    style = "\n".join(_source(f"styles/{name}.css") for name in _STYLES)
    script = _bundle("main", set())
    return Template(_source("page.html")).substitute(
        version=version("mullwork"),
        style=style,
        style_hash=_csp_hash(style),
        script=script,
        script_hash=_csp_hash(script),
        trace=_embeddable_json(trace),
    )


def _source(path: str) -> str:
    return files(__name__).joinpath(path).read_text(encoding="utf-8")


def _bundle(name: str, seen: set[str]) -> str:
    """A module after those that it imports, all in one scope: top-level names must not repeat."""
    if name in seen:
        return ""
    seen.add(name)
    source = _source(f"scripts/{name}.js")
    imported = [_bundle(each, seen) for each in _IMPORT.findall(source)]
    return "".join([*imported, _EXPORT.sub("", _IMPORT.sub("", source)), "\n"])


def _csp_hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _embeddable_json(value: object) -> str:
    """JSON with no NaN, which browsers refuse, and no `<`, which could end its element."""
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
    return json.dumps(finite, separators=(",", ":")).replace("<", "\\u003c")
