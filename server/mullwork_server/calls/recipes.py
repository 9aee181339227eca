"""What a recipe sets, along with the recipes that it uses."""

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from mullwork.core.types.errors import Refused

if TYPE_CHECKING:
    from mullwork_server.services import Services

Arguments = dict[str, Any]
CHECKS = ("check", "holdout")
"""The arguments that add to a recipe's, where the others replace them."""


def layers_of(services: "Services", name: str) -> list[Arguments]:
    """What each recipe sets, the innermost first. None, for a name that is not a recipe's."""
    registry, recipes = services.runtime.strategies, services.config.recipes
    layers: list[Arguments] = []
    for _ in recipes:
        if recipe := recipes.get(name):
            layers.insert(0, recipe.arguments)
            name = registry.spelling(recipe.use)
    return layers


def presets_of(services: "Services", name: str) -> Arguments:
    """Of `check` and `holdout` it has only the outermost: see `joined`."""
    return reduce(merged, layers_of(services, name), {})


def merged(under: Arguments, over: Arguments) -> Arguments:
    """`over` wins. A budget is merged by its parts, so that raising one lifts no other limit."""
    both = under | over
    if isinstance(under.get("budget"), dict) and isinstance(over.get("budget"), dict):
        both["budget"] = under["budget"] | over["budget"]
    return both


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
