"""What a recipe sets, along with the recipes that it uses."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mullwork_server.services import Services

Arguments = dict[str, Any]


@dataclass(frozen=True)
class Presets:
    arguments: Arguments = field(default_factory=dict)
    holdouts: tuple[Arguments, ...] = ()
    """Every recipe's holdout: these add up, while other arguments replace one another."""


def presets_of(services: "Services", name: str) -> Presets:
    """Nothing, for a name that is not a recipe's."""
    registry, recipes = services.runtime.strategies, services.config.recipes
    arguments: Arguments = {}
    holdouts = []
    for _ in recipes:
        if recipe := recipes.get(name):
            arguments = merged(recipe.arguments, arguments)
            holdouts += [recipe.arguments["holdout"]] if "holdout" in recipe.arguments else []
            name = registry.spelling(recipe.use)
    return Presets(arguments, tuple(holdouts))


def merged(under: Arguments, over: Arguments) -> Arguments:
    """`over` wins. A budget is merged by its parts, so that raising one lifts no other limit."""
    both = under | over
    if isinstance(under.get("budget"), dict) and isinstance(over.get("budget"), dict):
        both["budget"] = under["budget"] | over["budget"]
    return both
