"""Calls sagewai, in its own environment."""

import asyncio
import os
from collections.abc import Callable
from functools import partial

from exchange import serve
from sagewai.core.lats import LATSStrategy
from sagewai.core.planning import PlanningStrategy
from sagewai.core.tree_of_thoughts import TreeOfThoughtsStrategy
from sagewai.engines.universal import UniversalAgent

STRATEGIES = {
    "ToT": partial(TreeOfThoughtsStrategy, branches=3, max_depth=3, top_k=2),
    "LATS": partial(LATSStrategy, n_samples=3, max_depth=4, max_iterations=5),
    "plan_then_act": partial(PlanningStrategy, mode="plan_then_act", max_steps=5),
    "plan_act_reflect": partial(PlanningStrategy, mode="plan_act_reflect", max_steps=5),
}


async def answer(strategy: Callable[[], object], task: str) -> str:
    url = os.environ["OPENAI_BASE_URL"]
    agent = UniversalAgent("peer", "openai/fake", api_base=url, api_key="none", strategy=strategy())
    return await agent.chat(task)


asyncio.run(serve({name: partial(answer, strategy) for name, strategy in STRATEGIES.items()}))
