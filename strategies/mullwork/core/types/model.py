"""What the engine needs of a chat model and of an embedding model."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from pydantic import Field

from mullwork.core.types import Record
from mullwork.core.types.messages import Image, Message, ToolCall


class ToolSpec(Record):
    """A tool as a model is told of it."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}


class Request(Record):
    """One request to a chat model."""

    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    json_schema: dict[str, Any] | None = None
    """A hint: endpoints may ignore it, so the prompt describes the shape too."""
    max_tokens: int | None = None

    @property
    def text(self) -> str:
        """The content of every message, joined."""
        return "\n\n".join(message.content for message in self.messages)

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]


class Spend(Record):
    """What one answered request cost."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None
    estimated: bool = False


class Reply(Record):
    """An answered request. It may be empty or cut off: the context decides what that means."""

    text: str = ""
    """Never holds thinking."""
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    cut_off: bool = False
    echo: dict[str, Any] = {}
    model: str = ""
    spend: Spend = Spend()
    notes: tuple[str, ...] = ()
    """What the user should know, such as a parameter that was dropped."""
    fallback: str = Field("", exclude_if=lambda name: not name)
    """The model that answered, if it is not the one that was asked."""
    unseen: tuple[str, ...] = Field((), exclude_if=lambda names: not names)
    """The images that were left out, since the model cannot see."""

    @property
    def message(self) -> Message:
        return Message(
            role="assistant", content=self.text, tool_calls=self.tool_calls, echo=self.echo
        )


class Model(Protocol):
    """A chat model."""

    @property
    def name(self) -> str: ...

    @property
    def max_output_tokens(self) -> int: ...

    @property
    def context_tokens(self) -> int:
        """The window. Files that would not fit in it are searched instead of sent."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        """The most that such a request can cost in USD, or None if the price is not known."""

    async def chat(self, request: Request) -> Reply:
        """Return the first answered reply, or raise ModelError or FatalModelError.

        The budget counts one call for each return. A request that is paid for may be retried here
        only after `current_meter().reserve()`.
        """


def repairs_code(model: Model) -> bool | None:
    """Whether it gains from seeing its failed code, if it says so in this attribute."""
    return getattr(model, "repairs_code", None)


async def find_window(model: Model) -> None:
    """Bring `context_tokens` up to date, if the model has a method of this name to do so."""
    if find := getattr(model, "find_window", None):
        await find()


class Embedder(Protocol):
    """An embedding model."""

    @property
    def name(self) -> str: ...

    async def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Spend]:
        """One vector of unit length for each text, and what they cost."""


class ModelSource(Protocol):
    """Models by name. None stands for the default one."""

    def get(self, name: str | None) -> Model: ...

    def embedder(self) -> Embedder | None: ...


def estimate_tokens(text: str) -> int:
    """A token for every three bytes: more than prose or code usually takes."""
    return -(-len(text.encode(errors="surrogatepass")) // 3)


def estimate_images(images: Iterable[Image]) -> int:
    """Providers count a token for about 750 pixels, or a flat 1,100 or fewer for an image."""
    return sum(max(1_200, image.pixels // 700) for image in images)


def estimate_input(request: Request) -> int:
    """The tokens of a whole request, with an allowance for the chat template."""
    extras = [
        *(call.model_dump() for message in request.messages for call in message.tool_calls),
        *(tool.model_dump() for tool in request.tools),
        *([request.json_schema] if request.json_schema else []),
    ]
    text = request.text + (json.dumps(extras) if extras else "")
    return estimate_tokens(text) + estimate_images(request.images) + 8 * len(request.messages) + 32


class Meter:
    """How a model's client reports the requests that cost money and gave no reply.

    `Model.chat` may send several requests: retries, and a fallback's. The current call's meter is
    a context variable, so that it reaches each client through whatever wraps it. Outside a run,
    nothing is counted and nothing is limited.
    """

    in_flight = True
    """False while a request waits for its turn or for a retry, when a cancel costs nothing."""

    def charge(self, spend: Spend | None, why: str) -> None:
        """A request failed and cost this. None: it may have been billed, and gave no figures."""

    async def reserve(self) -> int | None:
        """Call before each request, for the cap on its reply. Raises BudgetExhausted."""
        return None


_current: ContextVar[Meter] = ContextVar("meter")


def current_meter() -> Meter:
    return _current.get(Meter())


@contextmanager
def metered_by(meter: Meter) -> Iterator[None]:
    token = _current.set(meter)
    try:
        yield
    finally:
        _current.reset(token)
