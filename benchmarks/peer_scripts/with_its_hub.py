"""Calls its-hub, in its own environment."""

import asyncio
import os
from functools import partial

from exchange import serve
from its_hub import AdaptiveSelfConsistency, BetaSelfConsistency, OpenAICompatibleLanguageModel

# Mullwork's `vote` adds a line like this itself.
FORM = '\n\nReason briefly. End with a line that starts with "Answer: ", followed by your answer.'


def final(text: str) -> str:
    """A reply with no answer is returned whole, so that it matches no other."""
    return text.rpartition("Answer: ")[2].casefold()


async def answer(model, kind, task):
    algorithm = kind(consistency_space_projection_func=final)
    return final((await algorithm.ainfer(model, task + FORM, budget=40))["content"])


async def main():
    kinds = {"adaptive": AdaptiveSelfConsistency, "Beta": BetaSelfConsistency}
    url = os.environ["OPENAI_BASE_URL"]
    async with OpenAICompatibleLanguageModel(url, "none", "fake") as model:
        await serve({name: partial(answer, model, kind) for name, kind in kinds.items()})


asyncio.run(main())
