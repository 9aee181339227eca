import json

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as conventions

from mullwork.core.effects import telemetry
from mullwork.core.types.errors import FatalModelError
from mullwork.core.types.messages import ToolCall
from stored_runs import finished, job, server

PRIVATE = "a private matter"


@pytest.fixture
def exporter(monkeypatch, model):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The global provider can be set only once, and would then record every later test.
    monkeypatch.setattr(telemetry, "_tracer", lambda: provider.get_tracer("mullwork"))
    monkeypatch.delenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", raising=False)
    call = ToolCall(name="calculator", arguments={"expression": "6 * 7"})
    model.respond = lambda request: "42" if request.messages[-1].role == "tool" else call
    return exporter


async def spans_of_a_run(exporter):
    async with server() as runs:
        result = await finished(runs, job(PRIVATE, "react", tools=["calculator"]))
    return result, exporter.get_finished_spans()


async def test_a_run_is_the_parent_of_its_model_calls_and_tools(exporter):
    result, (*inner, run) = await spans_of_a_run(exporter)
    assert run.name == "invoke_agent react"
    assert run.attributes["mullwork.run_id"] == result.run_id
    assert [span.name for span in inner] == ["chat fake", "execute_tool calculator", "chat fake"]
    assert {span.parent.span_id for span in inner} == {run.context.span_id}
    chats = [span for span in inner if span.kind == trace.SpanKind.CLIENT]
    read = sum(span.attributes["gen_ai.usage.input_tokens"] for span in chats)
    assert read == result.usage.input_tokens > 0


async def test_names_are_those_of_the_genai_conventions(exporter, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    names = {value for name, value in vars(conventions).items() if name.startswith("GEN_AI_")}
    operations = {each.value for each in conventions.GenAiOperationNameValues}
    for span in (await spans_of_a_run(exporter))[1]:
        assert {key for key in span.attributes if not key.startswith("mullwork.")} <= names
        assert span.attributes["gen_ai.operation.name"] in operations


async def test_prompts_are_left_out_unless_asked_for(exporter, monkeypatch):
    assert not any(PRIVATE in span.to_json() for span in (await spans_of_a_run(exporter))[1])
    exporter.clear()
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    chat = (await spans_of_a_run(exporter))[1][0]
    assert (
        PRIVATE in json.loads(chat.attributes["gen_ai.input.messages"])[-1]["parts"][0]["content"]
    )


async def test_a_failure_gives_its_type_but_not_its_text(exporter, model):
    def refuse(request):
        raise FatalModelError(PRIVATE)

    model.respond = refuse
    _, recorded = await spans_of_a_run(exporter)
    assert [span.attributes["error.type"] for span in recorded] == ["FatalModelError"] * 2
    assert not any(PRIVATE in span.to_json() for span in recorded)
