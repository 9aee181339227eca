"""The form of request that one model at one endpoint accepts, learned from its errors."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mullwork.core.types.errors import ToolsUnsupported
from mullwork.core.types.model import Request
from mullwork.models.chat_completions import streaming
from mullwork.models.chat_completions.history import HistoryStyle, wire_name, write_history
from mullwork.models.chat_completions.json_mode import JsonMode
from mullwork.models.chat_completions.max_tokens import CAP_FIELDS, OutputCap
from mullwork.models.http.failures import FILTERED, Cause, Failure
from mullwork.models.http.sse import MALFORMED
from mullwork.models.pricing import reports_usage
from mullwork.models.profile import Profile

_UNSUPPORTED = (
    r"unsupported|n[o']t (be )?(support|allow|permit|accept|enabl|availab|implement|recogni[sz])"
    r"|unavailable|unknown|unrecogni[sz]ed|unexpected (field|key|param|arg)|forbidden|deprecated"
    r"|requires? --|--jinja|that support|must alternate|raise_exception|cannot (be )?use"
)
_TOOLS = r"\btools\b|tool[ _]choice|tool[ -](use|call)|function[ -]call|\bfunctions\b"
_FORMAT = (
    r"response[ _]?(format|schema|mime)|json[ _](schema|object|mode)|structured output|grammar"
)
_ABOUT_THESE_TOOLS = (
    r"parameters|schema|messages\W*\d|input\W*\d|must be followed|preceding"
    r"|too (many|long)|maximum|more than|at most|exceed|limit"
)


class Dialect:
    """One model's learned settings, and the request body that follows from them."""

    def __init__(
        self, profile: Profile, style: HistoryStyle, options: Mapping[str, Any] = {}
    ) -> None:
        self.cap = OutputCap()
        self.style = style
        self.streaming = streaming.Streaming(profile.extra_body)
        self._model = profile.model
        self._options = {
            name: value
            for name, value in {**options, **profile.extra_body}.items()
            if name not in streaming.FIELDS
        }
        if profile.temperature is not None:
            self._options["temperature"] = profile.temperature
        self._dropped: list[str] = []
        self._json = JsonMode()
        self._tools_need_no_reasoning = False
        self._tools_refusal: str | None = None

    def body(self, request: Request, cap: int) -> dict[str, Any]:
        """The smallest body that expresses the request. Raises ToolsUnsupported."""
        body = {key: value for key, value in self._options.items() if key not in self._dropped}
        body |= {"model": self._model, "messages": write_history(request, self.style)}
        body |= self.streaming.fields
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
        if failure.labels == MALFORMED:
            self.streaming.stop()
        # Some servers give a permanent refusal the status of a transient error or a wrong path.
        mislabelled = failure.cause in (Cause.TRANSIENT, Cause.PATH, Cause.MODEL) and failure.status
        if failure.cause is not Cause.REFUSED and not (mislabelled and _is_permanent(failure)):
            return
        learners = (self.streaming.learn, self._learn_history, self._learn_reasoning)
        if any(learn(failure, sent) for learn in learners):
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

    def is_vague(self, failure: Failure, sent: dict[str, Any]) -> bool:
        """Whether a refusal blames neither a field nor the prompt, and came before any work."""
        is_about_prompt = failure.says(FILTERED) or reports_usage(failure.usage)
        return not (is_about_prompt or failure.param or self._blamed_field(failure, sent))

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
        if failure.says(_ABOUT_THESE_TOOLS) or not failure.says(_UNSUPPORTED):
            raise self._unsupported(failure.text)  # about this request, so not remembered
        self.refuse_tools(failure.text)

    def _learn_history(self, failure: Failure, sent: dict[str, Any]) -> bool:
        calls = [call for turn in sent["messages"] for call in turn.get("tool_calls", ())]
        echoed = set(self.style.echoes) & set().union(*sent["messages"], *calls)
        is_missing = failure.says(r"missing|required|passed back")
        has_parts = any(isinstance(turn["content"], list) for turn in sent["messages"])
        if is_missing and failure.says("reasoning_content"):
            self.style.needs_reasoning = True
        elif refused := {name for name in echoed if failure.says(rf"\b{name}\b")}:
            if not is_missing or failure.param in refused:
                self.style.refused_echoes |= refused
        elif has_parts and failure.says(r"cache_control|\bcontent\b.{0,60}\bstring"):
            self.style.breakpoints = False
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
