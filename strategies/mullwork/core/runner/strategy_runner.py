"""Setting a strategy up: finding it, validating what it names, and giving it a branch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from mullwork.core.effects.branch import Branch, BranchConfig, RunState
from mullwork.core.effects.check_run import run_baseline
from mullwork.core.effects.shell_tools import SHELL_TOOLS
from mullwork.core.prompts import Prompt
from mullwork.core.registry import Runtime
from mullwork.core.runner.kept_state import keep_state, opening_state
from mullwork.core.runner.strategy_loop import StrategyLoop
from mullwork.core.strategy import Strategy
from mullwork.core.types import ids
from mullwork.core.types.attempt import UNREAD, Attempt
from mullwork.core.types.check import Check, Suite
from mullwork.core.types.errors import (
    AlreadyPasses,
    BudgetExhausted,
    Refused,
)
from mullwork.core.types.job import Setup, States
from mullwork.core.types.model import find_window
from mullwork.core.types.task import Task

MAX_DEPTH = 6
"""How deep strategies may nest, the innermost `react` included."""
TOO_DEEP = f"Strategies nest more than {MAX_DEPTH} deep. Use fewer inner strategies."
_BASELINE = Prompt(__file__, "baseline.j2")


@dataclass
class StrategyRunner:
    """Validates and starts the strategies of one run, the outermost and those inside it."""

    runtime: Runtime
    top_ups: int
    """How often the run has been resumed with more budget."""
    kept: States
    _optimizing: bool = False
    """The check may pass before any edit, since the aim is a better figure."""

    async def validate(
        self,
        run: RunState,
        setup: Setup,
        task: Task,
        model: str | None = None,
        checks: Sequence[Check] = (),
        depth: int = 0,
    ) -> None:
        """Raise Refused if this setup, or one that it names, could not run."""
        strategy, setup = self._resolve(setup, depth)
        model, checks = setup.model or model, (*checks, *setup.checks)
        if setup.checks:
            await self.runtime.checks.build(checks, task)
        if setup.tools:
            await self.runtime.tools.select(setup.tools)
        if command := strategy.improves():
            run.require_commands().require(command)
            if not task.is_editing:
                raise Refused("`optimize` needs `edit`: the files that may be changed.")
            if not await self.runtime.checks.build(checks, task):
                raise Refused(
                    "`optimize` needs a `check`, or the fastest answer would be a wrong one."
                )
            self._optimizing = True
        if strategy.needs_model():
            run.model(model)
        for part in strategy.parts():
            await self.validate(run, part, task, model, checks, depth + 1)

    async def run(self, parent: Branch, setup: Setup) -> Attempt:
        """Run a strategy on the parent's task, in a branch of its own."""
        strategy, setup = self._resolve(setup, parent.config.depth)
        config = await self._configure(parent, setup, strategy.gives_answer())
        state = opening_state(parent, f"{setup.name}/{strategy.name}".lstrip("/"), self.kept)
        branch = Branch(parent.run, replace(config, strategy=state), state.id)
        if strategy.needs_model():
            await find_window(branch.model)
        if strategy.category == "rag":
            branch.messages = config.task.but(messages=(), files=()).conversation()
        loop = StrategyLoop(branch, strategy)
        try:
            attempt = await loop.run()
        except BudgetExhausted:
            await loop.wrap_up(ids.WRAP_UP.format(top_ups=self.top_ups))
            raise
        finally:
            parent.inner_data = state.data
            keep_state(branch, self.kept)
        own = {key: value for key, value in state.data.items() if key != UNREAD}
        return config.log.amend(attempt, data=attempt.data | own) if own else attempt

    def _resolve(self, setup: Setup, depth: int) -> tuple[Strategy, Setup]:
        if depth >= MAX_DEPTH:
            raise Refused(TOO_DEEP)
        registry = self.runtime.strategies
        return registry.resolve_inner(setup) if depth else registry.resolve(setup)

    async def _configure(self, parent: Branch, setup: Setup, is_checked: bool) -> BranchConfig:
        config, runtime = parent.config, self.runtime
        task = config.task.but(system=setup.system) if setup.system else config.task
        checks, suite = (*config.checks, *setup.checks), config.suite
        if setup.checks or not config.depth:
            if is_checked:
                suite = await runtime.checks.build(
                    checks,
                    config.original_task,
                    also_shape=config.holdouts,
                    shared=parent.run.baselines,
                )
            before = await self._baseline(parent, suite)
            if copy := config.copy:
                # Unlike the requirements, the briefing reaches a plan and its steps too.
                about = partial(copy.copies.briefing, task)
                briefing = await parent.once("effect", "what the model is told", None, about)
                task = task.but(briefing=_joined(briefing, before), requirements=suite.requirements)
            else:
                task = task.but(requirements=_joined(before, suite.requirements))
        tools = config.tools if setup.tools is None else await runtime.tools.select(setup.tools)
        if config.copy and setup.tools is None and not config.depth:
            tools = SHELL_TOOLS
        return replace(
            config,
            task=task,
            model=setup.model or config.model,
            tools=tools,
            checks=checks,
            holdouts=config.holdouts if is_checked else (),
            suite=suite,
            depth=config.depth + 1,
        )

    async def _baseline(self, branch: Branch, suite: Suite) -> str:
        """How the check's command fails before any edit, for the prompt."""
        before = await run_baseline(branch, suite)
        if before and not before.passed:
            return (
                _BASELINE.render(output=before.output) if before.must_fail or before.output else ""
            )
        if before is None or self._optimizing or not before.must_fail:
            return ""
        raise AlreadyPasses(
            "The command already passes before any edit, so it cannot tell a right answer from a "
            "wrong one. Select a failing test with check.args; or set check.expect to "
            '"reproduce" for a bug that has no test yet, or to "keep" for a refactor.'
        )


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
