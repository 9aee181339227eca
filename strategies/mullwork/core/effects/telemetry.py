"""OpenTelemetry spans, with the GenAI attribute names."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from opentelemetry import trace

from mullwork.core.types.messages import Message
from mullwork.core.types.model import Reply

_SUBJECT = {
    "invoke_agent": "gen_ai.agent.name",
    "chat": "gen_ai.request.model",
    "execute_tool": "gen_ai.tool.name",
}


@cache
def _tracer() -> trace.Tracer:
    return trace.get_tracer("mullwork")


@contextmanager
def span(operation: str, subject: str) -> Iterator[trace.Span]:
    # An exception's text can quote a prompt, so only its type is recorded.
    with _tracer().start_as_current_span(
        f"{operation} {subject}",
        kind=trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL,
        attributes={"gen_ai.operation.name": operation, _SUBJECT[operation]: subject},
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield current
        except Exception as error:
            mark_failed(current, type(error).__name__)
            raise


def mark_failed(current: trace.Span, error_type: str) -> None:
    current.set_attribute("error.type", error_type)
    current.set_status(trace.StatusCode.ERROR)


def describe_chat(current: trace.Span, messages: Sequence[Message], reply: Reply) -> None:
    if not current.is_recording():
        return
    current.set_attributes(
        {
            "gen_ai.provider.name": "openai",  # The conventions name the wire format here.
            "gen_ai.response.model": reply.model,
            "gen_ai.usage.input_tokens": reply.spend.input_tokens,
            "gen_ai.usage.output_tokens": reply.spend.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": reply.spend.cached_tokens,
        }
    )
    if os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower() == "true":
        current.set_attribute("gen_ai.input.messages", _as_parts(messages))
        current.set_attribute("gen_ai.output.messages", _as_parts([reply.message]))


def _as_parts(messages: Sequence[Message]) -> str:
    return json.dumps(
        [{"role": m.role, "parts": [{"type": "text", "content": m.content}]} for m in messages]
    )
