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


ONE_CALL = Contender("one call", "retry", {"max_attempts": 1})
RETRY = Contender("retry", "retry")


def contenders_for(
    specs: Sequence[str], cases: Sequence[Case], registry: Registry
) -> list[Contender]:
    """The two baselines, and then the chosen ones: by default those that suit the cases."""
    checked = any(case.arguments.get("check") for case in cases)
    specs = specs or (["self_correct", "tree_search"] if checked else ["vote"])
    chosen = {each.label: each for spec in specs for each in _parse_spec(spec, registry)}
    chosen.pop(RETRY.label, None)
    if len(chosen) > MAX_CONTENDERS:
        raise Refused(f"At most {MAX_CONTENDERS} strategies can be compared at once.")
    return [ONE_CALL, RETRY, *chosen.values()]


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
