"""The config's recipes: validating and registering them, and the arguments that they preset."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import reduce
from typing import TYPE_CHECKING, Any

from pydantic import Field

from mullwork.core.registry import Registry, normalize_name
from mullwork.core.runner.strategy_runner import MAX_DEPTH, TOO_DEEP
from mullwork.core.types import Record
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Setup
from mullwork.core.types.messages import Message
from mullwork.core.types.validation import validate
from mullwork.follow_up import CHECKS, Arguments, merged
from mullwork_server.calls.common_arguments import COMMON_ARGUMENTS
from mullwork_server.config import Config, Recipe
from mullwork_server.plugins import require_not_reserved

if TYPE_CHECKING:
    from mullwork_server.services import Services


class Presets(Record):
    """The common arguments that a recipe may set."""

    system: str | None = None
    check: Check | None = None
    model: str | None = None
    tools: list[str] | None = None
    # These are about a whole run, so they apply only when the recipe is called as a tool.
    messages: list[Message] = []
    files: list[str] = []
    edit: list[str] = []
    each: str | None = None
    rows: str | None = None
    holdout: Check | None = None
    budget: Budget | None = None
    wait: float | None = Field(default=None, ge=0)


class NeedsBrokenPlugin(Refused):
    """A recipe that is sound, but uses a plug-in that did not load."""


def add_recipes(registry: Registry, config: Config, broken: Collection[str]) -> list[str]:
    """Raises Refused for a mistake. Returns a line for each recipe skipped with its plug-in."""
    for name, recipe in config.recipes.items():
        where = f"{config.path}: recipes.{name}"
        setup = _setup(recipe, where, _has_own_rows(registry, config, name))
        try:
            require_not_reserved(name)
            registry.add_recipe(name, setup)
        except Refused as refusal:
            raise Refused(f"{where}: {refusal}") from None
    absent = set(map(normalize_name, broken)) - set(map(normalize_name, registry.names))
    skipped = {}
    for name in config.recipes:
        try:
            _validate(registry, Setup(name), absent)
        except NeedsBrokenPlugin as need:
            skipped[name] = f"The recipe {name!r} was skipped. {need}"
        except Refused as refusal:
            raise Refused(f"{config.path}: recipes.{name}: {refusal}") from None
    for name in skipped:
        del registry.recipes[name]
    return list(skipped.values())


def layers_of(services: "Services", name: str) -> list[Arguments]:
    """What each recipe sets, the innermost first. None, for a name that is not a recipe's."""
    recipes = services.config.recipes
    names = services.runtime.strategies.chain(name)[0] if name in recipes else []
    return [recipes[each].arguments for each in reversed(names)]


def presets_of(services: "Services", name: str) -> Arguments:
    """Of `check` and `holdout` it has only the outermost: see `joined`."""
    return reduce(merged, layers_of(services, name), {})


def flattened(layers: Sequence[Arguments], replaced: Collection[str] = ()) -> Arguments:
    """A recipe's layers as the arguments of another tool. Checks in `replaced` are not joined."""
    whole = reduce(merged, layers)
    carried = (name for name in CHECKS if name in whole and name not in replaced)
    return whole | {name: joined(layers, name) for name in carried}


def joined(layers: Sequence[Arguments], name: str) -> Arguments:
    """One `check` or `holdout` that asks all that theirs do, for a tool without their recipe."""
    checks = [layer.get(name, {}) for layer in layers]
    # A command without `args` asks more than it does with them.
    checks = [{"args": []} | check if "command" in check else check for check in checks]
    whole: Arguments = {}
    for field, value in (pair for check in checks for pair in check.items()):
        earlier = whole.get(field, value)
        if earlier == value:
            whole[field] = value
        elif field in ("required_fields", "grounded"):
            whole[field] = [*earlier, *(each for each in value if each not in earlier)]
        elif field in ("python", "rubric"):
            whole[field] = f"{earlier}\n{value}"
        else:
            raise Refused(
                f"`{name}.{field}` is set both by a recipe and on top of it, and a tool other than "
                f"that recipe takes only one. Give one `{name}` that asks for both."
            )
    return whole


def _has_own_rows(registry: Registry, config: Config, name: str) -> bool:
    """Whether the strategy behind a recipe has an option of that name."""
    uses = {normalize_name(key): recipe.use for key, recipe in config.recipes.items()}
    while normalize_name(name) in uses:
        name = uses.pop(normalize_name(name))
    with suppress(Refused):  # An unknown name is reported later.
        return "rows" in registry.behind(name).Options.model_fields
    return False


def _setup(recipe: Recipe, where: str, has_own_rows: bool) -> Setup:
    names = COMMON_ARGUMENTS if has_own_rows else COMMON_ARGUMENTS | {"rows"}
    common = {key: value for key, value in recipe.arguments.items() if key in names}
    options = {key: value for key, value in recipe.arguments.items() if key not in common}
    for key in sorted(common.keys() - Presets.model_fields.keys()):
        raise Refused(f"{where}: `{key}` comes from each call. Put instructions in `system`.")
    for key in ("files", "edit", "tools"):
        if isinstance(common.get(key), str):
            raise Refused(f"{where}: give `{key}` as a list, in [square brackets].")
    presets = validate(Presets, common, where, "key")
    checks, holdouts = ([each] if each else [] for each in (presets.check, presets.holdout))
    return Setup(
        recipe.use, options, presets.model, presets.system, presets.tools, checks, holdouts
    )


def _validate(registry: Registry, setup: Setup, absent: set[str], depth: int = 1) -> None:
    if depth > MAX_DEPTH:
        raise Refused(f"{TOO_DEEP} Does a recipe use itself?")
    _require_known_keys(registry, setup, absent)
    strategy, _ = (registry.resolve_inner if depth > 1 else registry.resolve)(setup)
    for part in strategy.parts():
        _validate(registry, part, absent, depth + 1)


def _require_known_keys(registry: Registry, setup: Setup, absent: set[str]) -> None:
    """Unlike the strategy's own refusal, this one knows that `chek` means `check`."""
    given: Any = setup.strategy
    keys: list[str] = []
    for _ in range(len(registry.recipes) + 1):
        if not isinstance(given, str):
            return
        if normalize_name(given) in absent:
            raise NeedsBrokenPlugin(f"It needs the strategy {given!r}, which did not load.")
        name = registry.spelling(given)
        if name in registry.strategies:
            options = registry.strategies[name].Options
            fields = options.model_fields
            known = {*fields, *(field.alias or key for key, field in fields.items())}
            known |= {*Presets.model_fields, "use", "description"}
            unknown = [key for key in keys if key not in known]
            if unknown and options.model_config.get("extra") != "allow":
                raise Refused(unknown_name("key", unknown[0], known))
            return
        keys += registry.recipes[name].options
        given = registry.recipes[name].strategy
