"""Calls treequest, in its own environment."""

import asyncio
from functools import partial

import numpy
import treequest
from exchange import serve
from trees import MAX_CALLS, Tree


async def search(prior, task):
    tree, algorithm = Tree(*task), treequest.ABMCTSA(dist_type=prior)
    numpy.random.seed(task[1])
    actions = {str(model): partial(tree.generate, model=model) for model in range(tree.models)}
    state = algorithm.init_tree()
    while tree.calls < MAX_CALLS and not tree.solved_by:
        state = algorithm.step(state, actions, inplace=True)
    return tree.solved_by, tree.calls


asyncio.run(serve({prior: partial(search, prior) for prior in ("gaussian", "beta")}))
