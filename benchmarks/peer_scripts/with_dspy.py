"""Calls dspy, in its own environment."""

import asyncio
import logging
import os
from functools import partial

import dspy
from exchange import serve

URL = os.environ["OPENAI_BASE_URL"]
logging.getLogger("dspy").setLevel(logging.ERROR)  # Refine warns of its own inputs at each try.
dspy.configure(
    lm=dspy.LM("openai/fake", api_base=URL, api_key="none", model_type="chat", cache=False)
)


def reward(arguments, prediction):
    return float("Answer: right" in prediction.answer)


async def answer(kind, task):
    module = kind(dspy.Predict("task -> answer"), N=5, reward_fn=reward, threshold=1.0)
    return (await asyncio.to_thread(module, task=task)).answer


asyncio.run(serve({kind.__name__: partial(answer, kind) for kind in (dspy.BestOfN, dspy.Refine)}))
