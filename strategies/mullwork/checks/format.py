"""`format`: the answer parses as JSON, XML, CSV, YAML or TOML."""

import csv
import io
import json
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from anyio import to_thread

from mullwork.checks.results import failed, passed
from mullwork.core.types.check import Candidate, CheckResult
from mullwork.parsing import code_blocks, unfence
from mullwork.parsing.json_values import finite

MAX_YAML_NODES = 1_000_000
"""Counted with every alias expanded."""
MAX_YAML_DEPTH = 100

_LATEX = re.compile(r"(?<!\\)(?:\\\\)*+(\\(?:[bf][a-z]++(?=\{)|beta\b|forall\b))")
"""LaTeX such as \\frac, which JSON accepts but reads as a backspace or a form feed."""
_SENTENCE = re.compile(r"[A-Z]\S*+ .*[.!?:]")
_CHATTER = re.compile(r"(?:sure|sorry|certainly|of course|here is|here are|here's|i|i'm)\b", re.I)


class DocumentChecker(ABC):
    """Checks the answer or, when that is a diff, the new text of the files that it changes."""

    name = "format"
    suffixes: tuple[str, ...] = (".json",)

    @abstractmethod
    def check_text(self, text: str) -> CheckResult: ...

    async def run(self, candidate: Candidate) -> CheckResult:
        return await to_thread.run_sync(self._check, candidate, abandon_on_cancel=True)

    def _check(self, candidate: Candidate) -> CheckResult:
        if not candidate.edits:
            return self.check_text(candidate.answer)
        paths = [path for path in candidate.edits if path.lower().endswith(self.suffixes)]
        for path in paths or candidate.edits:
            result = self.check_text(candidate.edits[path])
            if result.outcome != "passed":
                return result.model_copy(update={"feedback": f"{path}: {result.feedback}"})
        return result


class JsonFormat(DocumentChecker):
    """Parses JSON. The checks that look inside the value override `check_value`."""

    def check_value(self, value: Any) -> CheckResult:
        return passed("valid JSON")

    def check_text(self, text: str) -> CheckResult:
        try:
            value = json.loads(text, parse_constant=finite, parse_float=finite)
        except (ValueError, RecursionError) as error:
            return failed(
                "invalid_json",
                "not valid JSON",
                f"The answer is not valid JSON: {error}. Reply with one JSON value alone.",
            )
        if latex := _LATEX.search(text):
            return failed(
                "invalid_json",
                f"{latex[1]} has one backslash, so JSON reads a control character",
                f"In JSON, {latex[1]} begins with a control character. Write \\{latex[1]}: every "
                "backslash of LaTeX is doubled.",
            )
        return self.check_value(value)


class Format(DocumentChecker):
    """Parses XML, CSV, YAML or TOML."""

    def __init__(self, language: str) -> None:
        self._language = language
        self.suffixes = (".yaml", ".yml") if language == "yaml" else (f".{language}",)

    def check_text(self, text: str) -> CheckResult:
        label = self._language.upper()
        try:
            _PARSERS[self._language](text.removeprefix("\ufeff"))
        except (ValueError, SyntaxError, RecursionError, csv.Error) as error:
            feedback = (
                f"The answer is not valid {label}: {error}\nReply with one {label} document alone."
            )
            return failed("format", f"not valid {label}", feedback)
        return passed(f"valid {label}")

    def document_in(self, reply: str) -> str:
        """The block in this format, without prose or fences. If several fit, the whole reply."""
        if self._language == "xml" and reply.lstrip().startswith("<"):
            return reply.strip()
        blocks = [block for block in code_blocks(reply) if block.text.strip()]
        named = [block for block in blocks if f".{block.language}" in self.suffixes]
        # A document may itself hold a fence, in a string.
        if not named and self.check_text(reply.strip()).outcome == "passed":
            return reply.strip()
        if self._language == "xml" and not blocks:
            element = reply[reply.find("<") : reply.rfind(">") + 1]
            return element if self.check_text(element).outcome == "passed" else reply.strip()
        documents = {block.text.strip("\n") for block in named or blocks}
        if len(documents) > 1:
            documents = {text for text in documents if self.check_text(text).outcome == "passed"}
            return documents.pop() if len(documents) == 1 else reply.strip()
        return documents.pop() if documents else unfence(reply)


def _parse_xml(text: str) -> None:
    from defusedxml import ElementTree, EntitiesForbidden

    try:
        ElementTree.fromstring(text)
    except EntitiesForbidden:
        raise ValueError("it declares an entity; write the text out in its place") from None


def _parse_toml(text: str) -> None:
    # tomllib takes quadratic time over the parts of one key.
    if re.search(r"(?m)^(?:[^.=#\n]*+\.){1000}", text):
        raise ValueError("a key has too many parts")
    if not tomllib.loads(text):
        raise ValueError("it has no keys")


def _parse_csv(text: str) -> None:
    rows = [row for row in csv.reader(io.StringIO(text, newline=""), strict=True) if row]
    if not rows:
        raise ValueError("it has no rows")
    head = rows[0]
    for number, row in enumerate(rows, 1):
        if len(row) != len(head):
            raise ValueError(f"row {number} has {len(row)} fields, but row 1 has {len(head)}")
    spaced = any(cell.startswith(" ") for cell in head[1:])
    if len(head) == 1:
        is_prose = len(rows) == 1 or not re.fullmatch(r"\w+", head[0])
    else:
        is_prose = spaced and (len(rows) == 1 or _reads_as_prose(",".join(head)))
    if is_prose:
        raise ValueError("it reads as prose; give a header row, then rows of fields with commas")


def _reads_as_prose(line: str) -> bool:
    return bool(_CHATTER.match(line) or _SENTENCE.fullmatch(line))


def _parse_yaml(text: str) -> None:
    import yaml

    try:
        _refuse_yaml_past_limits(text)
        documents = [each for each in yaml.safe_load_all(text) if each is not None]
    # Its constructors raise whatever a wrongly tagged value, such as "!!bool x", leads to.
    except (yaml.YAMLError, LookupError, AttributeError, TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if not documents or not all(isinstance(each, dict | list) for each in documents):
        raise ValueError("it is plain text; give a mapping or a list")
    if isinstance(documents[0], dict) and documents[0] and _is_sentence(documents[0]):
        raise ValueError("its first line is a sentence, and no key")


def _is_sentence(mapping: dict[Any, Any]) -> bool:
    """Any sentence with a colon in it parses as a mapping."""
    key, value = (str(each) for each in next(iter(mapping.items())))
    if key[:1].isupper() and (_CHATTER.match(key) or key.endswith(" is") or key.count(" ") > 3):
        return True
    return len(mapping) == 1 and bool(_SENTENCE.fullmatch(f"{key}: {value}"))


def _refuse_yaml_past_limits(text: str) -> None:
    import yaml

    nodes = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        if len(opened) > MAX_YAML_DEPTH:
            raise ValueError(f"it nests more than {MAX_YAML_DEPTH} levels deep")
        if nodes > MAX_YAML_NODES:
            raise ValueError(f"its aliases expand to more than {MAX_YAML_NODES:,} values")


_PARSERS: dict[str, Callable[[str], None]] = {
    "xml": _parse_xml,
    "csv": _parse_csv,
    "yaml": _parse_yaml,
    "toml": _parse_toml,
}
