"""The configured models by name, each with its chain of fallbacks."""

import os
import re
import time
from collections.abc import Mapping
from difflib import get_close_matches
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from mullwork.core.types.errors import (
    ContextOverflow,
    FatalModelError,
    ModelError,
    Refused,
    ToolsUnsupported,
    unknown_name,
)
from mullwork.core.types.model import Embedder, Model, Reply, Request, estimate_input, find_window
from mullwork.models.credentials import Credentials
from mullwork.models.http.redaction import is_distinctive
from mullwork.models.profile import LOCAL, ConfiguredModel, Profile

if TYPE_CHECKING:
    from mullwork.models.embedded.chat import EmbeddedModel

MAX_NAME_CHARACTERS = 200
MAX_CACHED_MODELS = 256
DEFAULT_EMBEDDER = "local:Xenova/all-MiniLM-L6-v2"
COOLDOWN_SECONDS = 30.0
"""How long a model is skipped for its fallback after a fatal error or a context overflow."""


class Models:
    """Looks up a model by name: a profile, or any model at the default endpoint.

    URLs, keys and `local:` models come only from `profiles` and `environ`, which the operator
    sets, and never from a name that a caller passes.
    """

    def __init__(
        self,
        profiles: Mapping[str, Profile] = {},
        default: str | None = None,
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        self._profiles = dict(profiles)
        self._credentials = Credentials(self._profiles.values(), environ)
        only = next(iter(profiles)) if len(profiles) == 1 else None
        self._default = self._credentials.setting("MULLWORK_MODEL") or default or only
        self._models: dict[str, Model] = {}
        self._embedded: dict[str, EmbeddedModel] = {}
        self._embedder: Embedder | None = None

    @property
    def names(self) -> list[str]:
        """The default first, then the other profiles."""
        return list(dict.fromkeys(filter(None, (self._default, *self._profiles))))

    def get(self, name: str | None = None) -> Model:
        """The model of this name, or the default. Makes no request. Raises Refused."""
        name = self._resolve(name)
        if name not in self._models:
            if len(self._models) >= MAX_CACHED_MODELS + len(self.names):
                del self._models[next(n for n in self._models if n not in self.names)]
            self._models[name] = self._chain(name, ())
        return self._models[name]

    def embedder(self) -> Embedder | None:
        if self._embedder is None:
            self._embedder = self._find_embedder()
        return self._embedder

    def secrets(self) -> list[str]:
        """Keys and header values to redact, longest first, without placeholders like "ollama"."""
        return sorted(filter(is_distinctive, self._credentials.secrets()), key=len, reverse=True)

    async def aclose(self) -> None:
        await self._credentials.aclose()
        for model in list(self._embedded.values()):
            await model.aclose()

    def _resolve(self, name: str | None) -> str:
        name = (name or "").strip() or self._default
        if name is None:
            raise Refused(self._no_default_message())
        if name in self._profiles:
            return name
        if name == self._default:
            is_remote = not name.startswith(LOCAL)
            if self._profiles and is_remote and not self._credentials.default_address():
                raise Refused(unknown_name("model", name, self._profiles))
            return name
        if self._may_be_at_default_endpoint(name):
            return name
        raise Refused(unknown_name("model", name, self.names))

    def _may_be_at_default_endpoint(self, name: str) -> bool:
        if name.startswith(LOCAL) or "://" in name or len(name) > MAX_NAME_CHARACTERS:
            return False
        # Names whose numbers differ, as in "llama-8b" and "llama-70b", are not typos.
        numbers = re.findall(r"\d+", name)
        alike = [known.lower() for known in self._profiles if re.findall(r"\d+", known) == numbers]
        is_typo = get_close_matches(name.lower(), alike, n=1, cutoff=0.75) and not any(
            profile.model == name for profile in self._profiles.values()
        )
        return name.isprintable() and not is_typo and bool(self._credentials.default_address())

    def _no_default_message(self) -> str:
        if self._profiles:
            return (
                "No default model is set. Pass `model`, or set MULLWORK_MODEL, to one of: "
                f"{', '.join(self._profiles)}."
            )
        return (
            "No model is configured. Set MULLWORK_MODEL to a model's name, with OPENAI_BASE_URL "
            "and OPENAI_API_KEY for its endpoint; or install the `embedded` extra and set "
            "MULLWORK_MODEL=local:HuggingFaceTB/SmolLM2-1.7B-Instruct; or run `mullwork init`."
        )

    def _profile(self, name: str) -> Profile:
        if name in self._profiles:
            return self._profiles[name]
        cap = self._credentials.setting("MULLWORK_MAX_OUTPUT_TOKENS")
        if cap and not re.fullmatch(r"[1-9][0-9]{0,8}", cap):
            raise Refused("MULLWORK_MAX_OUTPUT_TOKENS must be a whole number above 0.")
        return Profile(model=name, max_output_tokens=int(cap) if cap else None)

    def _chain(self, name: str, earlier: tuple[str, ...]) -> Model:
        """The model with its fallbacks. Two profiles may fall back on each other."""
        profile = self._profile(name)
        model, fallback = self._without_fallback(name, profile), profile.fallback
        if fallback is None or fallback in (name, *earlier):
            return model
        if fallback not in self._profiles:
            raise Refused(f"models.{name}: {unknown_name('fallback', fallback, self._profiles)}")
        return WithFallback(profile, model, self._chain(fallback, (name, *earlier)))

    def _without_fallback(self, name: str, profile: Profile) -> Model:
        if not profile.is_local:
            from mullwork.models.client import Client

            return Client(name, profile, self._credentials.endpoint(profile))
        if name not in self._embedded:
            from mullwork.models.embedded.chat import EmbeddedModel

            self._embedded[name] = EmbeddedModel(name, profile)
        return self._embedded[name]

    def _find_embedder(self) -> Embedder | None:
        profile = self._profiles.get(self._default or "")
        name = profile and profile.embedding_model
        name = name or self._credentials.setting("MULLWORK_EMBEDDING_MODEL")
        if not name and not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            return None
        if not name or name.startswith(LOCAL):
            from mullwork.models.embedded.embedder import EmbeddedEmbedder

            return EmbeddedEmbedder(name or DEFAULT_EMBEDDER)
        from mullwork.models.embeddings import RemoteEmbedder

        if profile is None or profile.is_local:
            profile = Profile(model=name)
        return RemoteEmbedder(name, self._credentials.endpoint(profile), profile.timeout)


class _Cooldown(NamedTuple):
    cause: FatalModelError | ContextOverflow
    min_tokens: int
    """Shorter prompts still go to the primary model."""
    until: float


class WithFallback(ConfiguredModel):
    """A model that sends a request to a second model when the first fails."""

    def __init__(self, profile: Profile, primary: Model, fallback: Model) -> None:
        super().__init__(primary.name, profile)
        self.primary = primary
        self.is_remote = getattr(primary, "is_remote", False)
        self._fallback = fallback
        self._cooldown: _Cooldown | None = None

    @property
    def context_tokens(self) -> int:
        return self.primary.context_tokens

    async def find_window(self) -> None:
        await find_window(self.primary)

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        first = self.primary.price(input_tokens, output_tokens)
        second = self._fallback.price(input_tokens, output_tokens)
        return None if first is None or second is None else max(first, second)

    async def chat(self, request: Request) -> Reply:
        skip = self._cooldown
        if skip and time.monotonic() < skip.until and estimate_input(request) >= skip.min_tokens:
            return await self._fall_back(request, skip.cause)
        try:
            return await self.primary.chat(request)
        except ToolsUnsupported:
            raise
        except (ModelError, FatalModelError) as error:
            if isinstance(error, FatalModelError | ContextOverflow):
                tokens = estimate_input(request) if isinstance(error, ContextOverflow) else 0
                self._cooldown = _Cooldown(error, tokens, time.monotonic() + COOLDOWN_SECONDS)
            return await self._fall_back(request, error)

    async def _fall_back(self, request: Request, cause: ModelError | FatalModelError) -> Reply:
        cap = min(request.max_tokens or self.max_output_tokens, self.max_output_tokens)
        try:
            reply = await self._fallback.chat(request.model_copy(update={"max_tokens": cap}))
        except ToolsUnsupported:
            raise
        except (ModelError, FatalModelError) as error:
            both_fatal = isinstance(cause, FatalModelError) and isinstance(error, FatalModelError)
            kind = FatalModelError if both_fatal else ModelError
            if isinstance(cause, ContextOverflow) or isinstance(error, ContextOverflow):
                kind = ContextOverflow  # a shorter prompt may yet succeed
            raise kind(f"{cause} Its fallback failed too: {error}") from None
        note = f"The fallback {self._fallback.name} answered for {self.name}. {cause}"
        return reply.model_copy(
            update={
                "notes": (note, *reply.notes),
                "fallback": reply.fallback or self._fallback.name,
            }
        )
