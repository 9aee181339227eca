from enum import Enum
from typing import Literal

from pydantic import BaseModel, Field

from mullwork import Strategy
from mullwork.core.registry import Registry
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of
from mullwork_server.calls.schemas import options_schema


class Tone(Enum):
    DRY = "dry"


class Outline(BaseModel):
    """For programmers."""

    title: str
    description: str | None = None
    default: int = Field(0, ge=0)
    parts: list["Outline"] = []


class Essay(Strategy):
    name = "essay"

    class Options(BaseModel):
        title: str = Field(description="The heading")
        outline: Outline | None = None
        tone: Tone = Tone.DRY
        form: Literal["prose"] = "prose"
        size: int | str | None = None
        weights: dict[str, float] = {}
        language: str = Field("en", alias="lang")


def test_a_plug_ins_options_are_inlined_whatever_they_are_named():
    outline = {
        "title": {"type": "string"},
        "description": {"type": "string"},
        "default": {"type": "integer", "default": 0},
        "parts": {"type": "array", "items": {"type": "object"}},
    }
    assert options_schema(Essay()) == {
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string", "description": "The heading"},
            "outline": {"type": "object", "required": ["title"], "properties": outline},
            "tone": {"type": "string", "enum": ["dry"], "default": "dry"},
            "form": {"type": "string", "enum": ["prose"], "default": "prose"},
            "size": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
            "weights": {"type": "object", "additionalProperties": {"type": "number"}},
            "lang": {"type": "string", "default": "en"},
        },
    }


def test_what_an_instance_was_configured_with_is_its_default():
    schema = options_schema(Essay(title="On tides"))
    assert (schema["required"], schema["properties"]["title"]["default"]) == ([], "On tides")
    assert "default" not in options_schema(Essay())["properties"]["title"]


def test_a_choice_among_numbers_may_be_sent_as_a_string():
    class Options(BaseModel):
        level: Literal[1, 2] = 1
        word: Literal["1", "2"] = "1"

    read = ArgumentCoercer(Registry()).arguments({"level": "2", "word": "2"}, fields_of(Options))
    assert read == {"level": 2, "word": "2"}
