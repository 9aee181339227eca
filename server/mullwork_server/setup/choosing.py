"""Choosing a new user's model, as a profile that holds no key."""

import os
import re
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
from mullwork_server.setup.discovery import local_urls, served_at
from mullwork_server.setup.questions import Questions, say

_OPENAI = "https://api.openai.com/v1"
_MOST_OFFERED = 30
_FLAGS = "--model and --base-url"


class Choice(NamedTuple):
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None


def model_additions(config: Config, flags: Choice, questions: Questions) -> dict[str, Any]:
    """What to add to the config. A default model that is there stays the default."""
    if config.models and not any(flags):
        say(f"Models: keeping {', '.join(config.models)}")
        return {}
    choice = _completed(flags, questions) if any(flags) else _offer(questions)
    if not choice.model:
        say(f"Model: none yet. Start Ollama or LM Studio and run this again, or pass {_FLAGS}.")
        return {}
    profile = _profile(choice)
    table = profile.model_dump(exclude_unset=True)
    for name, known in config.models.items():
        if all(getattr(known, key) == value for key, value in table.items()):
            say(f"Model: keeping {name}")
            return {}
    name = _free_name(profile.model, config)
    say(f"Model: {profile.model}" + (f" at {profile.base_url}" if profile.base_url else ""))
    additions: dict[str, Any] = {"models": {name: table}}
    # A profile that is alone is the default without saying so.
    default = config.default_model or (
        next(iter(config.models)) if len(config.models) == 1 else name
    )
    if not config.default_model:
        additions["default_model"] = default
    if default != name:
        say(f'The default stays {default}. To change that, set default_model = "{name}".')
    return additions


def _offer(questions: Questions) -> Choice:
    offers = [Choice(*served) for url in local_urls() for served in served_at(url)][:_MOST_OFFERED]
    if read_env("MULLWORK_MODEL"):
        offers.insert(0, _from_environment(Choice(read_env("MULLWORK_MODEL"))))
    labels = [" at ".join(filter(None, [each.model, _shown(each.base_url)])) for each in offers]
    if offers:
        picked = questions.pick("Which model?", [*labels, "another"], _FLAGS)
        if picked < len(offers):
            return offers[picked]
    suggested = _shown(read_env("OPENAI_BASE_URL")) or (_OPENAI if read_env(DEFAULT_KEY) else "")
    url = questions.ask("Base URL of an OpenAI-compatible endpoint, if any", suggested, _FLAGS)
    if not url or questions.assume_yes:
        return Choice()
    variable = _from_environment(Choice("any", url)).api_key_env or ""
    variable = questions.ask("Name of the variable that holds its key, if any", variable, _FLAGS)
    return _completed(Choice(None, url, variable or None), questions)


def _completed(given: Choice, questions: Questions) -> Choice:
    model = given.model or read_env("MULLWORK_MODEL")
    if not model and given.base_url:
        served = [each.model for each in served_at(given.base_url)][:_MOST_OFFERED]
        model = served[questions.pick("Which model?", served, "--model")] if served else ""
    model = model or questions.ask("The model's name", "", "--model")
    if not model:
        raise Refused("Say which model to use, with --model.")
    choice = _from_environment(given._replace(model=model))
    if choice.base_url or model.startswith(LOCAL):
        return choice
    for url in local_urls():
        for each in served_at(url):
            if each.model in (model, f"{model}:latest"):
                return choice._replace(base_url=each.base_url)
    raise Refused(f"No local server offers {model!r}. Say where it is, with --base-url.")


def _from_environment(choice: Choice) -> Choice:
    """Fill in the default endpoint. Its key goes to no other."""
    if (choice.model or "").startswith(LOCAL):
        return choice
    default = read_env("OPENAI_BASE_URL") or (_OPENAI if read_env(DEFAULT_KEY) else None)
    url = choice.base_url or default
    keyed = url and _shown(url) == _shown(default if read_env(DEFAULT_KEY) else _OPENAI)
    return Choice(choice.model, url, choice.api_key_env or (DEFAULT_KEY if keyed else None))


def _shown(url: str | None) -> str:
    try:
        return str(Address.parse(url or ""))
    except ValueError:
        return ""


def _profile(choice: Choice) -> Profile:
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


def _free_name(model: str, config: Config) -> str:
    bare = model.removeprefix(LOCAL).removesuffix(":latest").rpartition("/")[2]
    name = wish = re.sub(r"[^a-z\d]+", "-", bare.lower()).strip("-") or "model"
    number = 1
    while name in config.models:
        number += 1
        name = f"{wish}-{number}"
    return name
