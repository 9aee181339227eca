"""What a recipe sets, along with the recipes that it uses."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mullwork_server.services import Services

Arguments = dict[str, Any]


def presets_of(services: "Services", name: str) -> Arguments:
    """Nothing, for a name that is not a recipe's."""
    registry, recipes = services.runtime.strategies, services.config.recipes
    arguments: Arguments = {}
    for _ in recipes:
        if recipe := recipes.get(name):
            arguments = merged(recipe.arguments, arguments)
            name = registry.spelling(recipe.use)
    return arguments


def merged(under: Arguments, over: Arguments) -> Arguments:
    """`over` wins. A budget is merged by its parts, so that raising one lifts no other limit."""
    both = under | over
    if isinstance(under.get("budget"), dict) and isinstance(over.get("budget"), dict):
        both["budget"] = under["budget"] | over["budget"]
    return both
