"""What a branch can still afford, and what it keeps back for later."""

import math
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any

from mullwork.core.effects.branch import Branch
from mullwork.core.journal import BUDGET_LEFT
from mullwork.core.ledger import REPLY_TOKENS, WORK_TOKENS, Tier
from mullwork.core.types.budget import Budget
from mullwork.core.types.model import Request, estimate_input, find_window


async def remaining(branch: Branch) -> Budget:
    """Journaled, so that a resumed run makes the same choices."""

    async def work() -> dict[str, Any]:
        left = asdict(branch.run.ledger.left(branch.config.tier))
        finite = {part: max(value, 0) for part, value in left.items() if value < math.inf}
        return {p: int(v) if p in ("calls", "tokens") else v for p, v in finite.items()}

    return Budget.model_construct(**await branch.once("effect", BUDGET_LEFT, None, work))


def keep_back(branch: Branch, tier: Tier, calls: int | None = None) -> AbstractContextManager[None]:
    """Reserve enough for `calls` requests about the task: by default an answer and its rubrics."""
    calls = 1 + len(branch.config.suite.rubrics) if calls is None else calls
    task = Request(messages=tuple(branch.config.task.conversation()))
    prompt = estimate_input(task) + WORK_TOKENS
    usd = (calls and branch.model.price(prompt, REPLY_TOKENS)) or 0
    return branch.run.ledger.keep_back(tier, calls, calls * (prompt + REPLY_TOKENS), calls * usd)


async def max_prompt_tokens(branch: Branch) -> float:
    model, config = branch.model, branch.config
    await find_window(model)
    limits: list[float] = [model.context_tokens - REPLY_TOKENS]
    if overflow := config.breaker.overflows.get(config.model):
        limits.append(overflow.tokens / 2)  # The window is smaller than the profile says.
    # If the budget stops a subtask, nothing reads its answer, so only the window limits it.
    if not config.in_subtask:
        left, calls = await remaining(branch), 1 + len(config.suite.rubrics)
        if left.tokens is not None:
            limits.append(left.tokens / calls - REPLY_TOKENS)
        if left.usd is not None and (a_thousand := model.price(1_000, 0)):
            reply = model.price(0, REPLY_TOKENS) or 0
            limits.append((left.usd / calls - reply) / a_thousand * 1_000)
    return min(limits)
