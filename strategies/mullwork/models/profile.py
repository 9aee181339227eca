"""The `[models.NAME]` table of the config."""

import re
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from mullwork.core.types import Record
from mullwork.models.http.address import Address

LOCAL = "local:"
DEFAULT_OUTPUT_TOKENS = 8192
LOCAL_OUTPUT_TOKENS = 512
DEFAULT_WINDOW = 100_000
LOCAL_WINDOW = 8192
_RESERVED_FIELDS = {"model", "messages", "tools", "n", "max_tokens", "max_completion_tokens"}

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Prices(Record):
    """A model's prices in USD per million tokens.

    `cached` is for input read from the cache, and `cache_write` for input written to it.
    """

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class Profile(Record):
    """The settings of one model: its name, its endpoint, its limits and its prices.

    docs/endpoints.md describes each field. `output_cap` and `window` are `max_output_tokens` and
    `context_tokens` with their defaults applied.
    """

    model_config = ConfigDict(hide_input_in_errors=True)  # the input may hold a key

    model: _Name
    base_url: _Name | None = Field(default=None, repr=False)
    api_key_env: _Name | None = None
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    extra_body: dict[str, Any] = Field(default_factory=dict)
    temperature: float | None = Field(default=None, ge=0)
    max_output_tokens: int | None = Field(default=None, ge=1)
    context_tokens: int | None = Field(default=None, ge=256)
    prices: Prices | None = None
    concurrency: int | None = Field(default=None, ge=1)
    timeout: float = Field(default=600, gt=0)
    fallback: _Name | None = None
    embedding_model: _Name | None = None
    repairs_code: bool | None = None
    api: Literal["chat_completions", "responses"] | None = None
    cache_breakpoints: bool | None = None
    vision: bool | None = None

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL)

    @property
    def output_cap(self) -> int:
        usual = LOCAL_OUTPUT_TOKENS if self.is_local else DEFAULT_OUTPUT_TOKENS
        return self.max_output_tokens or usual

    @property
    def window(self) -> int:
        return self.context_tokens or (LOCAL_WINDOW if self.is_local else DEFAULT_WINDOW)

    @property
    def marks_cache(self) -> bool:
        """Claude caches only what a request marks, through whatever gateway."""
        by_name = "claude" in self.model.lower()
        return by_name if self.cache_breakpoints is None else self.cache_breakpoints

    @property
    def good_at_repairs(self) -> bool:
        """False only if `repairs_code` rules repairs out."""
        return self.repairs_code is not False

    @field_validator("base_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url:
            Address.parse(url)
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_not_the_key(cls, name: str | None) -> str | None:
        if name and (name.startswith("AIza") or not re.fullmatch(r"[A-Za-z_]\w{0,47}", name)):
            raise ValueError("give the name of the variable that holds the key, not the key")
        return name

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        trimmed = {name.strip().lower(): value.strip() for name, value in headers.items()}
        for name, value in trimmed.items():
            if not re.fullmatch(r"[\w.-]+", name, re.ASCII) or not value.isprintable():
                raise ValueError("a header needs a name with no spaces, and a value of one line")
        return trimmed

    @field_validator("extra_body")
    @classmethod
    def _has_no_reserved_field(cls, body: dict[str, Any]) -> dict[str, Any]:
        if reserved := sorted(_RESERVED_FIELDS & body.keys()):
            raise ValueError(
                f"Mullwork sets {reserved[0]} itself: remove it (the cap is max_output_tokens)"
            )
        return body


class ConfiguredModel:
    """The base of each model made from a profile. It has the settings that the engine reads."""

    def __init__(self, name: str, profile: Profile) -> None:
        self.name = name
        self.profile = profile
        self.max_output_tokens = profile.output_cap
        self.repairs_code = profile.repairs_code
        self.served_as = profile.model

    @property
    def context_tokens(self) -> int:
        return self.profile.window
