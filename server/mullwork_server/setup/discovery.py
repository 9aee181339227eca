"""Finding the models that a server on this machine offers."""

import os
import re
from typing import NamedTuple

import httpx

from mullwork.models.http.address import Address
from mullwork_server.config.environment import read_env

URLS_VARIABLE = "MULLWORK_LOCAL_URLS"
_OLLAMA_PORT = 11434
_LM_STUDIO = "http://127.0.0.1:1234/v1"
_PATIENCE_SECONDS = 3


class Served(NamedTuple):
    model: str
    base_url: str


def local_urls() -> list[str]:
    """Ollama's and LM Studio's, unless the variable names others, or none."""
    if URLS_VARIABLE in os.environ:
        return read_env(URLS_VARIABLE).replace(",", " ").split()
    ollama = (read_env("OLLAMA_HOST") or "127.0.0.1").rstrip("/")
    # OLLAMA_HOST is also where Ollama listens, so it may be every address, or a port alone.
    ollama = re.sub(r"^(\w+://)?(0\.0\.0\.0|\[::\]|(?=:\d+$))", r"\g<1>127.0.0.1", ollama)
    has_port = "://" in ollama or re.search(r":\d+$", ollama)
    return [ollama if has_port else f"{ollama}:{_OLLAMA_PORT}", _LM_STUDIO]


def served_at(url: str) -> list[Served]:
    """The chat models at a URL: none, if nothing of the kind answers there. No key is sent."""
    try:
        address = Address.parse(url)
        reply = httpx.get(
            address.url("models"), timeout=_PATIENCE_SECONDS, trust_env=not address.is_loopback
        )
        names = [row["id"] for row in reply.raise_for_status().json()["data"]]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        return []
    return [
        Served(name, str(address))
        for name in names
        if isinstance(name, str)
        and name.isprintable()
        and not re.search(r"^$|^local:|embed|rerank|minilm|\bbge\b", name, re.I)
    ]
