"""The values that are passed around and stored, and what the engine needs of models and tools."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that refuses unknown fields."""

    # Deferred building keeps the server's start quick.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)
