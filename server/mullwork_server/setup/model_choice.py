"""Choosing a new user's model: from flags, the environment or a local server. No key is saved."""

import os
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from mullwork.core.types.errors import Refused
from mullwork.core.types.validation import validate
from mullwork.models import Profile
from mullwork.models.credentials import DEFAULT_KEY
from mullwork.models.http.address import Address
from mullwork.models.http.redaction import credentials
from mullwork.models.profile import LOCAL
from mullwork_server.config import Config
from mullwork_server.config.environment import read_env
from mullwork_server.setup.questions import Questions, say

_OPENAI = "https://api.openai.com/v1"
_MAX_OFFERED = 30
_FLAGS = "--model and --base-url"

_URLS_VARIABLE = "MULLWORK_LOCAL_URLS"
_OLLAMA_PORT = 11434
_LM_STUDIO = "http://127.0.0.1:1234/v1"
_TIMEOUT_SECONDS = 3


class ModelChoice(NamedTuple):
    """The fields of a profile that `init` asks for, as far as they are known."""

    model: str = ""
    base_url: str | None = None
    api_key_env: str | None = None


def model_additions(
    config: Config, flags: ModelChoice, strong: ModelChoice, questions: Questions
) -> dict[str, Any]:
    """What to add to the config. The defaults that are there stay."""
    profiles, additions = dict(config.models), dict[str, Any]()
    # A single profile is the implicit default, so adding a second must name it.
    default = config.single_default or (next(iter(profiles)) if len(profiles) == 1 else None)
    if profiles and not any(flags):
        say(f"Models: keeping {', '.join(profiles)}")
        name = default
    else:
        choice = _completed(flags, questions) if any(flags) else _ask_for_model(questions)
        name = _add(choice, profiles) if choice.model else None
        if name is None:
            say(f"Model: none yet. Start Ollama or LM Studio and run this again, or pass {_FLAGS}.")
        elif default and default != name and name not in config.models:
            say(f'The default stays {default}. To change that, set default_model = "{name}".')
    if pair := _cheap_and_strong(config, name, strong, profiles, questions):
        additions["default_models"] = pair
    new = {
        n: p.model_dump(exclude_unset=True) for n, p in profiles.items() if n not in config.models
    }
    if new and not config.single_default:
        additions["default_model"] = default or name
    return ({"models": new} if new else {}) | additions


def _cheap_and_strong(
    config: Config,
    cheap: str | None,
    strong: ModelChoice,
    profiles: dict[str, Profile],
    questions: Questions,
) -> list[str]:
    """The profiles for `default_models`, or none."""
    if any(strong) and not (strong.model and cheap):
        raise Refused("A cheap and a strong model take both --model and --strong-model.")
    if not cheap or (config.default_models and not strong.model):
        return []
    is_profile = strong.model in config.models and not strong.base_url
    if strong.model and not is_profile:
        same = profiles[cheap]
        if not (strong.base_url or strong.model.startswith(LOCAL)):
            strong = ModelChoice(
                strong.model, same.base_url, strong.api_key_env or same.api_key_env
            )
        strong = _completed(strong, questions)
    elif not strong.model and questions.confirm(
        f"Add a stronger model, for the tasks that {cheap} fails?", False
    ):
        strong = _ask_for_model(questions, other_than=profiles[cheap].model)
    if not strong.model:
        say("For a stronger model to take over when it fails, run this again with --strong-model.")
        return []
    name = strong.model if is_profile else _add(strong, profiles)
    if name == cheap:
        raise Refused(f"The strong model must be another than {cheap}.")
    if config.default_models:
        say(f"default_models stays as it is. To use {name} by default, add it there.")
        return []
    say(f"tree_search will choose between {cheap} and {name}, by what a pass costs.")
    return [cheap, name]


def _add(choice: ModelChoice, profiles: dict[str, Profile]) -> str:
    """The name of the profile for this choice, which is added unless there is one."""
    profile = _profile(choice)
    table = profile.model_dump(exclude_unset=True)
    for name, known in profiles.items():
        if all(getattr(known, key) == value for key, value in table.items()):
            say(f"Model: keeping {name}")
            return name
    name = _unused_name(profile.model, profiles)
    say(f"Model: {profile.model}" + (f" at {profile.base_url}" if profile.base_url else ""))
    profiles[name] = profile
    return name


def _ask_for_model(questions: Questions, other_than: str = "") -> ModelChoice:
    offers = list(_local_models())[:_MAX_OFFERED]
    if read_env("MULLWORK_MODEL"):
        offers.insert(0, _with_default_endpoint(ModelChoice(read_env("MULLWORK_MODEL"))))
    offers = [each for each in offers if each.model != other_than]
    labels = [
        " at ".join(filter(None, [each.model, _display_url(each.base_url)])) for each in offers
    ]
    if offers:
        picked = questions.pick("Which model?", [*labels, "another"], _FLAGS)
        if picked < len(offers):
            return offers[picked]
    suggested = _display_url(read_env("OPENAI_BASE_URL")) or (
        _OPENAI if read_env(DEFAULT_KEY) else ""
    )
    url = questions.ask("Base URL of an OpenAI-compatible endpoint, if any", suggested, _FLAGS)
    if not url or questions.assume_yes:
        return ModelChoice()
    variable = _with_default_endpoint(ModelChoice("any", url)).api_key_env or ""
    variable = questions.ask("Name of the variable that holds its key, if any", variable, _FLAGS)
    model = _ask_for_name(url, questions) if other_than else ""
    return _completed(ModelChoice(model, url, variable or None), questions)


def _ask_for_name(url: str | None, questions: Questions) -> str:
    served = [each.model for each in _models_at(url)][:_MAX_OFFERED] if url else []
    model = served[questions.pick("Which model?", served, "--model")] if served else ""
    if model := model or questions.ask("The model's name", "", "--model"):
        return model
    raise Refused("Say which model to use, with --model.")


def _completed(given: ModelChoice, questions: Questions) -> ModelChoice:
    model = given.model or read_env("MULLWORK_MODEL") or _ask_for_name(given.base_url, questions)
    choice = _with_default_endpoint(given._replace(model=model))
    if choice.base_url or model.startswith(LOCAL):
        return choice
    for each in _local_models():
        if each.model in (model, f"{model}:latest"):
            return choice._replace(base_url=each.base_url)
    raise Refused(f"No local server offers {model!r}. Say where it is, with --base-url.")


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


def _profile(choice: ModelChoice) -> Profile:
    given = {key: value for key, value in choice._asdict().items() if value}
    profile = validate(Profile, given, "The model", "key")
    variable = profile.api_key_env
    if variable and variable not in os.environ and not re.fullmatch(r"[A-Z][A-Z\d_]*", variable):
        raise Refused("Give the name of the variable that holds the key, not the key.")
    if profile.base_url and credentials(Address.parse(profile.base_url), {}):
        raise Refused(
            "The base URL has a login or a query that may be a key, and no key is written to the "
            "config. Pass --base-url without it, and name the key's variable with --api-key-env."
        )
    return profile


def _unused_name(model: str, taken: Container[str]) -> str:
    bare = model.removeprefix(LOCAL).removesuffix(":latest").rpartition("/")[2]
    name = base = re.sub(r"[^a-z\d]+", "-", bare.lower()).strip("-") or "model"
    number = 1
    while name in taken:
        number += 1
        name = f"{base}-{number}"
    return name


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
