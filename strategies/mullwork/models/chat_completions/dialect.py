"""The form of request that one model at one endpoint accepts, learned from its errors."""

import json
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Request
from mullwork.models.chat_completions.history import HistoryStyle, wire_name, write_history
from mullwork.models.chat_completions.max_tokens import CAP_FIELDS, OutputCap
from mullwork.models.http.failures import Cause, Failure
from mullwork.models.profile import Profile

ECHO_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_UNSUPPORTED = (
    r"unsupported|n[o']t (be )?(support|allow|permit|accept|enabl|availab|implement|recogni[sz])"
    r"|unavailable|unknown|unrecogni[sz]ed|unexpected (field|key|param|arg)|forbidden|deprecated"
    r"|requires? --|--jinja|that support|must alternate|raise_exception"
)
_TOOLS = r"\btools\b|tool[ _]choice|tool[ -](use|call)|function[ -]call|\bfunctions\b"
_FORMAT = (
    r"response[ _]?(format|schema|mime)|json[ _](schema|object|mode)|structured output|grammar"
)
MAX_REMEMBERED_SCHEMAS = 256
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems"),
)


class Dialect:
    """One model's learned settings, and the request body that follows from them."""

    def __init__(self, profile: Profile, origin: str) -> None:
        self.cap = OutputCap()
        self.style = HistoryStyle(origin)
        self._model = profile.model
        self._options = dict(profile.extra_body)
        if profile.temperature is not None:
            self._options["temperature"] = profile.temperature
        self._dropped: list[str] = []
        self._json = _JsonMode()
        self._tools_need_no_reasoning = False
        self._tools_refusal: str | None = None

    def body(self, request: Request, cap: int) -> dict[str, Any]:
        """The smallest body that expresses the request. Raises ToolsUnsupported."""
        body = {key: value for key, value in self._options.items() if key not in self._dropped}
        body |= {"model": self._model, "messages": write_history(request.messages, self.style)}
        if self.cap.names:
            body[self.cap.names[0]] = cap
        if request.tools:
            self.require_tools()
            body["tools"] = [
                {"type": "function", "function": tool.model_dump() | {"name": wire_name(tool.name)}}
                for tool in request.tools
            ]
            if self._tools_need_no_reasoning:
                body["reasoning_effort"] = "none"
            return body  # a response_format would stop the model from calling tools
        schema = request.json_schema
        if schema and (shape := self._json.format_for(schema, request.text)):
            body["response_format"] = shape
        return body

    def refuse_tools(self, reason: str) -> None:
        self._tools_refusal = reason
        self.style.tools_as_text = True

    def require_tools(self) -> None:
        if self._tools_refusal is not None:
            raise self._unsupported(self._tools_refusal)

    def notes(self, request: Request, body: dict[str, Any]) -> Iterator[str]:
        """What to tell the user about the ways in which `body` differs from the request."""
        for name in self._dropped:
            yield f"{self._model} refuses {name}, so it was dropped."
        if not self.cap.names:
            yield f"{self._model} refuses any output cap, so a reply can overrun the budget."
        elif CAP_FIELDS[0] not in body:
            yield f"{self._model} refuses max_tokens, so the cap was sent as {CAP_FIELDS[1]}."
        if request.tools and self._tools_need_no_reasoning:
            yield f"{self._model} takes tools only with reasoning off (reasoning_effort none)."
        shape = body.get("response_format", {}).get("type")
        if request.json_schema and not request.tools and shape != "json_schema":
            instead = f"for {shape}" if shape else "for JSON in the prompt alone"
            yield f"{self._model} refused response_format json_schema: asked {instead}."

    def learn(self, failure: Failure, request: Request, sent: dict[str, Any]) -> None:
        """Stop sending whatever the failure blames.

        Compare with `sent`, so that parallel requests with the same error change a setting once.
        """
        # Some servers give a permanent refusal the status of a transient error or a wrong path.
        mislabelled = failure.cause in (Cause.TRANSIENT, Cause.PATH, Cause.MODEL) and failure.status
        if failure.cause is not Cause.REFUSED and not (mislabelled and _is_permanent(failure)):
            return
        if self._learn_history(failure, sent) or self._learn_reasoning(failure, sent):
            return
        blamed = self._blamed_field(failure, sent)
        if blamed in CAP_FIELDS:
            self.cap.learn_name(failure, blamed)
        elif blamed == "response_format" and request.json_schema:
            self._json.learn(failure, request.json_schema, sent[blamed])
        elif blamed == "tools":
            self._learn_tools(failure)
        elif blamed and blamed not in self._dropped:
            self._dropped.append(blamed)
        elif not blamed:
            self._learn_roles(failure, sent)

    def _blamed_field(self, failure: Failure, sent: dict[str, Any]) -> str | None:
        """The field named in the error's `param`, else the first one named in its message."""
        patterns = {name: rf"\b{name}\b" for name in (*CAP_FIELDS, "temperature")}
        patterns |= {"tools": _TOOLS, "response_format": _FORMAT}
        if failure.says(_UNSUPPORTED):  # drop an extra_body field only on a clear refusal
            for name in self._options.keys() - patterns.keys():
                plain = re.escape(name)
                patterns[name] = (
                    rf"\b{plain}\b" if "_" in name else rf"['\"`]{plain}['\"`]|: {plain}$"
                )
        params = [param.split(".")[0].split("[")[0] for param in failure.param.split()]
        if named := next((name for name in params if name in patterns and name in sent), None):
            return named
        matches = {
            name: match.start()
            for name, pattern in patterns.items()
            if name in sent and (match := re.search(pattern, failure.text, re.I))
        }
        return min(matches, key=matches.__getitem__, default=None)

    def _learn_reasoning(self, failure: Failure, sent: dict[str, Any]) -> bool:
        clash = "tools" in sent and failure.says("reasoning[_ ]effort") and failure.says(_TOOLS)
        if not clash:
            return False
        if "reasoning_effort" in sent:
            self._learn_tools(failure)
        else:
            self._tools_need_no_reasoning = True
        return True

    def _learn_tools(self, failure: Failure) -> None:
        if failure.says(r"parameters|schema|messages\W*\d|must be followed|preceding"):
            raise self._unsupported(failure.text)  # about this request, so not remembered
        self.refuse_tools(failure.text)

    def _learn_history(self, failure: Failure, sent: dict[str, Any]) -> bool:
        calls = [call for turn in sent["messages"] for call in turn.get("tool_calls", ())]
        echoed = set(ECHO_FIELDS) & set().union(*sent["messages"], *calls)
        if refused := set(filter(failure.says, echoed)):
            if not failure.says(r"missing|required|passed back"):
                self.style.refused_echoes |= refused
        elif calls and failure.says(r"call[ _]ids?\b|tool_calls\W+\d+\W+id\b"):
            self.style.short_ids = True
        elif calls and "tools" not in sent and failure.says(rf"{_TOOLS}|toolconfig|role\W+tool"):
            self.style.tools_as_text = True
        else:
            return False
        return True

    def _learn_roles(self, failure: Failure, sent: dict[str, Any]) -> None:
        if sent["messages"][0]["role"] != "user" and failure.says(
            r"\broles?\b|system (message|prompt|instruction)|developer instruction|first message"
        ):
            self.style.user_first = True

    def _unsupported(self, reason: str) -> ToolsUnsupported:
        return ToolsUnsupported(
            f"{self._model} refuses native tool calls: {reason[:300].rstrip('.')}. "
            'Use protocol "auto" or "text".'
        )


def _is_permanent(failure: Failure) -> bool:
    transient = r"temporar|overload|try again|service unavailable|unknown error"
    return failure.says(_UNSUPPORTED) and not failure.says(transient)


class _JsonLevel(IntEnum):
    """The ways to ask for JSON, strictest first."""

    SCHEMA = 0
    UNBOUNDED_SCHEMA = 1
    OBJECT = 2
    PROMPT_ONLY = 3


class _JsonMode:
    """The strictest `response_format` that the model has not refused."""

    def __init__(self) -> None:
        self._level = _JsonLevel.SCHEMA
        self._by_schema: dict[int, _JsonLevel] = {}

    def format_for(self, schema: dict[str, Any], prompt: str) -> dict[str, Any] | None:
        level = max(self._level, self._by_schema.get(_key(schema), _JsonLevel.SCHEMA))
        if level <= _JsonLevel.UNBOUNDED_SCHEMA:
            shape = schema if level is _JsonLevel.SCHEMA else _without_bounds(schema)
            return {"type": "json_schema", "json_schema": {"name": "answer", "schema": shape}}
        # This mode forces an object, and is refused unless the prompt says "json".
        is_object = schema.get("type", "object" if "properties" in schema else None) == "object"
        if level is _JsonLevel.OBJECT and is_object and "json" in prompt.lower():
            return {"type": "json_object"}
        return None

    def learn(self, failure: Failure, schema: dict[str, Any], sent: dict[str, Any]) -> None:
        """Step down: for this schema alone if the fault is in the schema, else for the model."""
        shape = sent.get("json_schema", {}).get("schema")
        if shape is None:
            self._level = _JsonLevel.PROMPT_ONLY
        elif failure.says(rf"\b({'|'.join(_BOUNDS)})\b") and shape != _without_bounds(shape):
            self._level = max(self._level, _JsonLevel.UNBOUNDED_SCHEMA)
        elif failure.says(r"invalid[ _](json[ _])?schema|schema (must|conversion)|grammar"):
            if len(self._by_schema) >= MAX_REMEMBERED_SCHEMAS:
                self._by_schema.clear()
            self._by_schema[_key(schema)] = _JsonLevel.OBJECT
        else:
            self._level = max(self._level, _JsonLevel.OBJECT)


def _key(schema: dict[str, Any]) -> int:
    return hash(json.dumps(schema, default=str))


def _without_bounds(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_bounds, value))
    if not isinstance(value, dict):
        return value
    return {
        key: inner if key in ("const", "enum") else _without_bounds(inner)
        for key, inner in value.items()
        if key not in _BOUNDS or isinstance(inner, dict)  # a property may be named "minimum"
    }
