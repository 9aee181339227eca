"""The strategies and recipes to compare, as they are written on the command line."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mullwork.core.registry import Registry
from mullwork.core.types.errors import Refused
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of, is_open
from mullwork_server.calls.common_arguments import CommonArguments
from mullwork_server.compare.cases import Case

MAX_CONTENDERS = 24
"""With the two baselines, each has a letter in the chart."""
_MAY_DIFFER = ("model", "system", "tools")
"""The common arguments that a contender may set. The rest define the case."""
_SPEC = re.compile(r"\s*([^\s:{]*)[\s:]*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Contender:
    """A strategy or recipe with its options, and its label in the report."""

    label: str
    tool: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def is_one_call(self) -> bool:
        return self.tool == "retry" and self.options.get("max_attempts") == 1

    def on(self, models: str) -> "Contender":
        """With this model, or with this set if there are commas."""
        option = {"models": _names_in(models)} if "," in models else {"model": models}
        label = f"{self.label} {next(iter(option))}={models}"
        return Contender(label, self.tool, self.options | option)


ONE_CALL = Contender("one call", "retry", {"max_attempts": 1})
RETRY = Contender("retry", "retry")


def contenders_for(
    specs: Sequence[str], cases: Sequence[Case], registry: Registry, models: Sequence[str] = ()
) -> list[Contender]:
    """The two baselines, and then the chosen ones: by default those that suit the cases."""
    checked = any(case.arguments.get("check") for case in cases)
    are_rivals = len(models) > 1 or any("," in each for each in models)
    usual = ["tree_search"] if are_rivals else ["self_correct", "tree_search"]
    specs = specs or (usual if checked else ["vote"])
    given = [each for spec in specs for each in _parse_spec(spec, registry)]
    chosen = {
        each.label: each for each in (_on_each(given, models, registry) if are_rivals else given)
    }
    chosen.pop(RETRY.label, None)
    if len(chosen) > MAX_CONTENDERS:
        raise Refused(f"At most {MAX_CONTENDERS} strategies can be compared at once.")
    return [ONE_CALL, RETRY, *chosen.values()]


def baseline_model(models: Sequence[str]) -> str | None:
    """The first that `--model` names."""
    return next((name for each in models for name in _names_in(each)), None)


def _on_each(
    given: Sequence[Contender], models: Sequence[str], registry: Registry
) -> Iterator[Contender]:
    """One call by each further model, and each strategy on each model or set."""
    names = dict.fromkeys(name for each in models for name in _names_in(each))
    yield from map(ONE_CALL.on, list(names)[1:])
    free = [each for each in given if not each.options.keys() & {"model", "models"}]
    take_sets = [each for each in free if "models" in fields_of(registry.behind(each.tool).Options)]
    for choice in models:
        if "," in choice and not take_sets:
            raise Refused(f"--model {choice[:100]} is a set. Add -s tree_search, which takes one.")
        yield from (each.on(choice) for each in (take_sets if "," in choice else free))
    yield from (each for each in given if each not in free)


def _names_in(models: str) -> list[str]:
    return [name.strip() for name in models.split(",") if name.strip()]


def _parse_spec(spec: str, registry: Registry) -> Iterator[Contender]:
    parts = _SPEC.fullmatch(re.sub(r"\A[\w\s,-]+\Z", _trim_commas, spec))
    assert parts
    options = _options(spec, parts[2].strip())
    for name in parts[1].strip(",").split(","):
        tool = registry.spelling(name)
        own = registry.behind(tool).Options
        if fixed := sorted(options.keys() & fields_of(CommonArguments).keys() - set(_MAY_DIFFER)):
            raise Refused(f"--strategy {tool}: `{fixed[0]}` must be the same for every strategy.")
        fields = fields_of(own) | {key: fields_of(CommonArguments)[key] for key in _MAY_DIFFER}
        try:
            read = ArgumentCoercer(registry).arguments(options, fields, open_ended=is_open(own))
        except Refused as refusal:
            raise Refused(f"--strategy {tool}: {refusal}") from None
        words = (f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in options.items())
        yield Contender(" ".join([tool, *words]), tool, read)


def _trim_commas(names: re.Match[str]) -> str:
    return re.sub(r"\s*,\s*", ",", names[0])


def _options(spec: str, text: str) -> dict[str, Any]:
    try:
        if text.startswith("{"):
            return dict(json.loads(text))
        return dict(word.split("=", 1) for word in shlex.split(text))
    except ValueError:
        raise Refused(
            f"--strategy {spec[:100]!r} cannot be read. Write a name, and then key=value pairs "
            'or a JSON object, as in "tree_search algorithm=tot".'
        ) from None
