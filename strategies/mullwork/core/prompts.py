"""Prompts: Jinja files that lie beside the code that uses them."""

import json
import re
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Template


def fenced(text: str, language: str = "") -> str:
    """Put text in a code fence that nothing inside it can close."""
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


class Prompt:
    """The Jinja template `name` beside the file `module`: `Prompt(__file__, "ask.j2")`.

    It is compiled when first used. An undefined variable is an error, and the filter `fenced` puts
    untrusted text in a code fence.
    """

    def __init__(self, module: str, name: str) -> None:
        self._path = Path(module).parent / name

    @cached_property
    def _template(self) -> "Template":
        from jinja2 import Environment, StrictUndefined

        jinja = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        jinja.filters["fenced"] = fenced
        jinja.filters["json"] = partial(json.dumps, ensure_ascii=False)
        return jinja.from_string(self._path.read_text(encoding="utf-8"))

    def render(self, **values: object) -> str:
        return self._template.render(values).strip()
