"""A trial is one contender on one case. All are built and vetted before any model call."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mullwork.core.ledger import Amount
from mullwork.core.runner.run import Run
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Job
from mullwork.core.types.validation import validate
from mullwork_server.calls.arguments import call_from
from mullwork_server.calls.coercion import Reading, fields_of, is_open, strategy_behind
from mullwork_server.calls.common import Common
from mullwork_server.calls.recipes import CHECKS, joined, layers_of, presets_of
from mullwork_server.compare.cases import OWN_KEYS, Case, Cases, refusal
from mullwork_server.compare.contenders import ONE_CALL, Contender
from mullwork_server.compare.identity import Identities, parts_of
from mullwork_server.compare.spending import most_spent
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services

USUAL_CALLS = 10
"""`retry` makes as many attempts as `calls` allows only if that is given, so it always is."""
_LENT = ("system", "messages", "files", "edit", "tools", "model", "check", "holdout")


@dataclass(frozen=True)
class Trial:
    case: Case
    contender: Contender
    job: Job
    arguments: dict[str, Any]
    key: str
    """Equal only for the same work."""
    checks: tuple[Check, ...]
    """What its answer is held to, holdouts included."""
    most: Amount
    """What it can spend. `usd` is infinite if a model's price is not known."""


class Planner:
    def __init__(
        self,
        services: Services,
        runs: Runs,
        contenders: Sequence[Contender],
        budget: Budget,
        model: str | None,
    ) -> None:
        self._services = services
        self._runs = runs
        self._contenders = contenders
        self._budget = budget
        self._model = {"model": model} if model else {}
        self._identities = Identities(services)
        self._repeats = Counter[str]()
        registry = services.runtime.strategies
        self._options = {c.tool: strategy_behind(registry, c.tool).Options for c in contenders}
        self._lent = _shared_presets(services, contenders)

    async def plan(self, cases: Cases) -> list[Trial]:
        """Case by case, so that a comparison that is stopped has whole pairs. Raises Refused."""
        count, kept = len(cases.sound) * len(self._contenders), self._services.config.runs.keep_runs
        if count > kept:
            raise Refused(
                f"That takes {count:,} runs, and only {kept:,} are kept, so it could not be "
                "resumed. Use fewer cases or strategies, or raise runs.keep_runs in the config."
            )
        trials, faults = [], dict(cases.faults)
        for case in cases.sound:
            try:
                self._require_known_keys(case)
                trials += [await self._trial(case, each) for each in self._contenders]
            except Refused as fault:
                faults[case.place] = str(fault).removeprefix(f"{ONE_CALL.tool}: ")
        if faults:
            raise refusal(cases.file, faults)
        return trials

    def _require_known_keys(self, case: Case) -> None:
        known = {*fields_of(Common), *OWN_KEYS} - {"each", "from_run", "wait"}
        known.update(name for options in self._options.values() for name in fields_of(options))
        unknown = [key for key in case.arguments if key not in known]
        if unknown and not any(map(is_open, self._options.values())):
            raise Refused(unknown_name("key", unknown[0], known))

    async def _trial(self, case: Case, contender: Contender) -> Trial:
        services = self._services
        call = await call_from(
            services, self._runs, Caller(), contender.tool, self._arguments(case, contender)
        )
        # The note also keeps two like cases from joining one run.
        note = f"From a comparison: {contender.label} on {case.id}."
        changes = {"budget": self._budget_for(case), "notes": (*call.job.notes, note)}
        job = call.job.model_copy(update=changes)
        await Run(job, services.runtime).validate()
        parts = parts_of(services, job)
        given = [*parts[0].setup.checks, *parts[0].setup.holdouts]
        checks = tuple(check for check in given if check != Check())
        if not checks and case.expected is None:
            raise Refused("Nothing tells if it is solved. Add `check`, `holdout` or `expected`.")
        identity = self._identities.of(job, parts)
        self._repeats[identity] += 1
        key = f"{identity}-{self._repeats[identity]}"
        single = contender is ONE_CALL and not (job.tools or any(c.rubric for c in checks))
        most = most_spent(job, services.runtime, [part.model for part in parts], single)
        return Trial(case, contender, job, call.arguments, key, checks, most)

    def _arguments(self, case: Case, contender: Contender) -> dict[str, Any]:
        """A case may hold options, such as `choices`. Each goes to the strategies that have it."""
        options, common = self._options[contender.tool], fields_of(Common)
        shared = {key: value for key, value in case.arguments.items() if key in common}
        own = {
            key: value
            for key, value in case.arguments.items()
            if key not in common and (key in fields_of(options) or is_open(options))
        }
        given = self._read(shared)
        if contender.tool not in self._services.config.recipes:
            given = _over(self._lent, given)
        return given | own | self._model | contender.options

    def _budget_for(self, case: Case) -> Budget:
        """The same for every contender, whatever budget a recipe has."""
        given = self._read({"budget": case.arguments.get("budget")}).get("budget", {})
        calls = min(USUAL_CALLS, self._services.runtime.default_budget.calls or USUAL_CALLS)
        return self._budget.over(validate(Budget, given, "budget").over(Budget(calls=calls)))

    def _read(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return Reading(self._services.runtime.strategies).arguments(arguments, fields_of(Common))


def _shared_presets(services: Services, contenders: Sequence[Contender]) -> dict[str, Any]:
    """What all the chosen recipes set alike. Without it, a baseline would have another task."""
    recipes = services.config.recipes
    presets = [_whole_presets(services, c.tool) for c in contenders if c.tool in recipes]
    return {
        key: value
        for key, value in (presets[0] if presets else {}).items()
        if key in _LENT and all(other.get(key) == value for other in presets)
    }


def _whole_presets(services: Services, recipe: str) -> dict[str, Any]:
    presets, layers = presets_of(services, recipe), layers_of(services, recipe)
    return presets | {key: joined(layers, key) for key in CHECKS if key in presets}


def _over(lent: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A recipe's check adds to a call's, so a baseline must be held to both."""
    both = lent | given
    for key in CHECKS:
        if key in lent and isinstance(given.get(key), dict):
            both[key] = joined([lent, given], key)
    return both
