"""Choosing a new user's model: from flags, the environment or a local server. No key is saved."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from mullwork.core.types.errors import Refused
from mullwork.models.credentials import DEFAULT_KEY
from mullwork.models.http.address import Address
from mullwork.models.profile import LOCAL
from mullwork_server.config.environment import read_env
from mullwork_server.setup.questions import Questions

_OPENAI = "https://api.openai.com/v1"
_MAX_OFFERED = 30
FLAGS = "--model and --base-url"

_URLS_VARIABLE = "MULLWORK_LOCAL_URLS"
_OLLAMA_PORT = 11434
_LM_STUDIO = "http://127.0.0.1:1234/v1"
_TIMEOUT_SECONDS = 3


class ModelChoice(NamedTuple):
    """The fields of a profile that `init` asks for, as far as they are known."""

    model: str = ""
    base_url: str | None = None
    api_key_env: str | None = None


def ask_for_model(questions: Questions, other_than: str = "") -> ModelChoice:
    offers = list(_local_models())[:_MAX_OFFERED]
    if read_env("MULLWORK_MODEL"):
        offers.insert(0, _with_default_endpoint(ModelChoice(read_env("MULLWORK_MODEL"))))
    offers = [each for each in offers if each.model != other_than]
    labels = [
        " at ".join(filter(None, [each.model, _display_url(each.base_url)])) for each in offers
    ]
    if offers:
        picked = questions.pick("Which model?", [*labels, "another"], FLAGS)
        if picked < len(offers):
            return offers[picked]
    suggested = _display_url(read_env("OPENAI_BASE_URL")) or (
        _OPENAI if read_env(DEFAULT_KEY) else ""
    )
    url = questions.ask("Base URL of an OpenAI-compatible endpoint, if any", suggested, FLAGS)
    if not url or questions.assume_yes:
        return ModelChoice()
    variable = _with_default_endpoint(ModelChoice("any", url)).api_key_env or ""
    variable = questions.ask("Name of the variable that holds its key, if any", variable, FLAGS)
    model = _ask_for_name(url, questions, "--strong-model") if other_than else ""
    if other_than and not model:
        return ModelChoice()
    return completed(ModelChoice(model, url, variable or None), questions)


def _ask_for_name(url: str | None, questions: Questions, flag: str = "--model") -> str:
    served = [each.model for each in _models_at(url)][:_MAX_OFFERED] if url else []
    picked = questions.pick("Which model?", [*served, "another"], flag) if served else 0
    return served[picked] if picked < len(served) else questions.ask("The model's name", "", flag)


def completed(
    given: ModelChoice, questions: Questions, url_flag: str = "--base-url"
) -> ModelChoice:
    model = given.model or read_env("MULLWORK_MODEL") or _ask_for_name(given.base_url, questions)
    if not model:
        raise Refused("Say which model to use, with --model.")
    choice = _with_default_endpoint(given._replace(model=model))
    if choice.base_url or model.startswith(LOCAL):
        return choice
    for each in _local_models():
        if each.model in (model, f"{model}:latest"):
            return choice._replace(base_url=each.base_url)
    raise Refused(f"No local server offers {model!r}. Say where it is, with {url_flag}.")


def _with_default_endpoint(choice: ModelChoice) -> ModelChoice:
    """Fill in the environment's endpoint. Its key is never chosen for any other endpoint."""
    if choice.model.startswith(LOCAL):
        return choice
    default = read_env("OPENAI_BASE_URL") or (_OPENAI if read_env(DEFAULT_KEY) else None)
    url = choice.base_url or default
    uses_default_key = url and _display_url(url) == _display_url(
        default if read_env(DEFAULT_KEY) else _OPENAI
    )
    return ModelChoice(
        choice.model, url, choice.api_key_env or (DEFAULT_KEY if uses_default_key else None)
    )


def _display_url(url: str | None) -> str:
    try:
        return str(Address.parse(url or ""))
    except ValueError:
        return ""


def local_urls() -> list[str]:
    """Ollama's and LM Studio's URLs. MULLWORK_LOCAL_URLS replaces them, even if it is empty."""
    if _URLS_VARIABLE in os.environ:
        return read_env(_URLS_VARIABLE).replace(",", " ").split()
    ollama = (read_env("OLLAMA_HOST") or "127.0.0.1").rstrip("/")
    # OLLAMA_HOST is also where Ollama listens, so it may be every address, or a port alone.
    ollama = re.sub(r"^(\w+://)?(0\.0\.0\.0|\[::\]|(?=:\d+$))", r"\g<1>127.0.0.1", ollama)
    has_port = "://" in ollama or re.search(r":\d+$", ollama)
    return [ollama if has_port else f"{ollama}:{_OLLAMA_PORT}", _LM_STUDIO]


def _local_models() -> Iterator[ModelChoice]:
    return (each for url in local_urls() for each in _models_at(url))


def _models_at(url: str) -> list[ModelChoice]:
    """The chat models at a URL: none, if nothing of the kind answers there. No key is sent."""
    import httpx

    try:
        address = Address.parse(url)
        reply = httpx.get(
            address.url("models"), timeout=_TIMEOUT_SECONDS, trust_env=not address.is_loopback
        )
        names = [row["id"] for row in reply.raise_for_status().json()["data"]]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        return []
    return [
        ModelChoice(name, str(address))
        for name in names
        if isinstance(name, str)
        and name.isprintable()
        and not re.search(r"^$|^local:|embed|rerank|minilm|\bbge\b", name, re.I)
    ]
