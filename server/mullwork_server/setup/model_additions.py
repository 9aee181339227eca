"""The profiles and the default models that `init` adds to the config."""

import os
import re
from collections.abc import Container
from typing import Any

from mullwork.core.types.errors import Refused
from mullwork.core.types.validation import validate
from mullwork.models import Profile
from mullwork.models.http.address import Address
from mullwork.models.http.redaction import credentials
from mullwork.models.pricing import Pricing
from mullwork.models.profile import LOCAL
from mullwork_server.config import Config
from mullwork_server.config.environment import read_env
from mullwork_server.setup.model_choice import FLAGS, ModelChoice, ask_for_model, completed
from mullwork_server.setup.questions import Questions, say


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
        choice = completed(flags, questions) if any(flags) else ask_for_model(questions)
        name = _add(choice, profiles) if choice.model else None
        if name is None:
            say(f"Model: none yet. Start Ollama or LM Studio and run this again, or pass {FLAGS}.")
        elif default and default != name and name not in config.models:
            say(f'The default stays {default}. To change that, set default_model = "{name}".')
    # Whoever names a model by flags is not asked about another.
    asking = Questions(assume_yes=True) if any(flags) else questions
    if pair := _cheap_and_strong(config, name, strong, profiles, asking):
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
    offer = f"Add a stronger model, for the tasks that {cheap} fails?"
    is_profile = strong.model in config.models and not strong.base_url
    if strong.model and not is_profile:
        same = profiles[cheap]
        if not (strong.base_url or strong.model.startswith(LOCAL)):
            strong = ModelChoice(
                strong.model, same.base_url, strong.api_key_env or same.api_key_env
            )
        strong = completed(strong, questions, "--strong-base-url")
    elif not strong.model and questions.confirm(offer, False):
        strong = ask_for_model(questions, other_than=profiles[cheap].model)
    if not strong.model:
        say("For a stronger model to take over when it fails, run this again with --strong-model.")
        return []
    name = strong.model if is_profile else _add(strong, profiles)
    if name == cheap:
        raise Refused(f"The strong model must be another than {cheap}.")
    if config.default_models:
        if name not in config.default_models:
            say(f"default_models stays as it is. To use {name} by default, add it there.")
        return []
    say(f"tree_search will choose between {cheap} and {name}, by what a pass costs.")
    for unpriced in (each for each in (cheap, name) if not _has_price(profiles[each])):
        say(
            f"No price is known for {unpriced}, so it may be asked when the other is cheaper. "
            f"Under [models.{unpriced}], add its dollars for a million tokens: "
            "prices = {input = 0.25, output = 2}"
        )
    return [cheap, name]


def _has_price(profile: Profile) -> bool:
    if profile.is_local or profile.prices:
        return True
    url = profile.base_url or read_env("OPENAI_BASE_URL")
    return bool(url) and Pricing(profile.model, Address.parse(url), None).max_cost(1, 1) is not None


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
