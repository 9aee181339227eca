"""Planning the trials. All are built and validated before any model call."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

from mullwork.core.ledger import Amount
from mullwork.core.registry import Runtime
from mullwork.core.runner.batch import task_for
from mullwork.core.runner.run import Run, limits_of
from mullwork.core.types.budget import Budget
from mullwork.core.types.check import Check
from mullwork.core.types.errors import Refused, unknown_name
from mullwork.core.types.job import Item, Job
from mullwork.core.types.model import Model
from mullwork.core.types.validation import validate
from mullwork.follow_up import CHECKS
from mullwork_server.calls.arguments import call_from
from mullwork_server.calls.coercion import ArgumentCoercer, fields_of, is_open
from mullwork_server.calls.common_arguments import COMMON_ARGUMENTS, CommonArguments
from mullwork_server.compare.cases import Case, CaseFile, refusal
from mullwork_server.compare.contenders import ONE_CALL, Contender
from mullwork_server.compare.identity import strategies_in, trial_hash
from mullwork_server.recipes import flattened, joined, layers_of
from mullwork_server.runs.service import Runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services

DEFAULT_CALLS = 10
"""Every trial gets an explicit `calls` limit, since only then does `retry` use all of it."""
_SHARED_PRESET_KEYS = ("system", "messages", "files", "edit", "tools", "model", "check", "holdout")


@dataclass(frozen=True)
class Trial:
    """One contender on one case."""

    case: Case
    contender: Contender
    job: Job
    arguments: dict[str, Any]
    key: str
    """The `trial_hash`, and a counter that tells identical cases apart."""
    checks: tuple[Check, ...]
    """What its answer must pass, holdouts included."""
    max_spend: Amount
    """`usd` is infinite if a model's price is not known."""
    extra: dict[str, Any]
    """The case's columns that are no argument. No model sees them."""


class TrialPlanner:
    """Builds a trial for each case and contender, with the same task and budget for all."""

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
        self._repeats = Counter[str]()
        registry = services.runtime.strategies
        self._options = {c.tool: registry.behind(c.tool).Options for c in contenders}
        self._presets = _shared_presets(services, contenders)

    async def plan(self, cases: CaseFile) -> list[Trial]:
        """Ordered by case, so that a stopped comparison has complete pairs. Raises Refused."""
        count, kept = len(cases.valid) * len(self._contenders), self._services.config.runs.keep_runs
        if count > kept:
            raise Refused(
                f"That takes {count:,} runs, and only {kept:,} are kept, so it could not be "
                "resumed. Use fewer cases or strategies, or raise runs.keep_runs in the config."
            )
        trials, errors = [], dict(cases.errors)
        for case in cases.valid:
            try:
                self._refuse_typos(case)
                trials += [await self._trial(case, each) for each in self._contenders]
            except Refused as error:
                errors[case.location] = str(error).removeprefix(f"{ONE_CALL.tool}: ")
        if errors:
            raise refusal(cases.file, errors)
        return trials

    @cached_property
    def _known(self) -> set[str]:
        known = {*COMMON_ARGUMENTS, "id", "expected", "accepted", "tolerance"}
        return known.union(*map(fields_of, self._options.values())) - {"each", "from_run", "wait"}

    def _extra(self, case: Case) -> dict[str, Any]:
        if any(map(is_open, self._options.values())):
            return {}
        return {key: value for key, value in case.arguments.items() if key not in self._known}

    def _refuse_typos(self, case: Case) -> None:
        """A misspelt `check` must not pass for an extra column."""
        for key in self._extra(case):
            if get_close_matches(key[:100].lower(), self._known, 1, cutoff=0.8):
                raise Refused(unknown_name("key", key.lower(), self._known))
        if "task" not in case.arguments:
            raise Refused(
                "`task` is required. Add it to each case, or give one for all with --task."
            )

    async def _trial(self, case: Case, contender: Contender) -> Trial:
        services = self._services
        call = await call_from(
            services, self._runs, Caller(), contender.tool, self._arguments(case, contender)
        )
        # The note also keeps two identical cases from being joined into one run.
        note = f"From a comparison: {contender.label} on {case.id}."
        changes = {
            "budget": self._budget_for(case),
            "notes": (*call.job.notes, note),
            "isolated": True,
            "task": task_for(call.job.task, Item(path="row", row=case.row))
            if case.row
            else call.job.task,
        }
        job = call.job.model_copy(update=changes)
        await Run(job, services.runtime).validate()
        parts = strategies_in(services, job)
        given = [*parts[0].setup.checks, *parts[0].setup.holdouts]
        checks = tuple(check for check in given if check != Check())
        if not checks and not case.expected:
            raise Refused("Nothing tells if it is solved. Add `check`, `holdout` or `expected`.")
        identity = trial_hash(services, job)
        self._repeats[identity] += 1
        key = f"{identity}-{self._repeats[identity]}"
        single = contender.is_one_call and not (job.tools or any(c.rubric for c in checks))
        max_spend = _max_spend(job, services.runtime, [part.model for part in parts], single)
        return Trial(
            case, contender, job, call.arguments, key, checks, max_spend, self._extra(case)
        )

    def _arguments(self, case: Case, contender: Contender) -> dict[str, Any]:
        """A case may hold options, such as `choices`. Each goes to the strategies that have it."""
        options, common = self._options[contender.tool], COMMON_ARGUMENTS
        shared = {key: value for key, value in case.arguments.items() if key in common}
        own = {
            key: value
            for key, value in case.arguments.items()
            if key not in common and (key in fields_of(options) or is_open(options))
        }
        given = self._read(shared)
        if contender.tool not in self._services.config.recipes:
            given = _with_presets(self._presets, given)
        return given | own | self._model | contender.options

    def _budget_for(self, case: Case) -> Budget:
        """The same for every contender, whatever budget a recipe has."""
        given = self._read({"budget": case.arguments.get("budget")}).get("budget", {})
        calls = min(DEFAULT_CALLS, self._services.runtime.default_budget.calls or DEFAULT_CALLS)
        return self._budget.over(validate(Budget, given, "budget").over(Budget(calls=calls)))

    def _read(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return ArgumentCoercer(self._services.runtime.strategies).arguments(
            arguments, fields_of(CommonArguments)
        )


def _shared_presets(services: Services, contenders: Sequence[Contender]) -> dict[str, Any]:
    """Presets that all the chosen recipes agree on. Baselines need them to get the same task."""
    recipes = services.config.recipes
    presets = [flattened(layers_of(services, c.tool)) for c in contenders if c.tool in recipes]
    return {
        key: value
        for key, value in (presets[0] if presets else {}).items()
        if key in _SHARED_PRESET_KEYS and all(other.get(key) == value for other in presets)
    }


def _with_presets(presets: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A recipe's check adds to a call's, so a baseline must pass both."""
    both = presets | given
    for key in CHECKS:
        if key in presets and isinstance(given.get(key), dict):
            both[key] = joined([presets, given], key)
    return both


def _max_spend(job: Job, runtime: Runtime, models: Sequence[Model | None], single: bool) -> Amount:
    """`single` says that the job makes one call, whatever its budget."""
    limits = limits_of(job, runtime)
    tokens = limits.tokens or math.inf
    prices = [_max_price(model, tokens) for model in models if model]
    usd = max(prices, default=0)
    if usd < math.inf and limits.usd is not None:  # The limit binds only models with a price.
        usd = min(usd, limits.usd)
    return Amount(calls=1 if single else limits.calls or math.inf, tokens=tokens, usd=usd)


def _max_price(model: Model, tokens: float) -> float:
    if tokens == math.inf:
        return math.inf
    read, written = model.price(int(tokens), 0), model.price(0, int(tokens))
    return math.inf if read is None or written is None else max(read, written)
