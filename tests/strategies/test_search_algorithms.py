"""The searches on known trees, with no model. A state is its path, such as "ab"."""

import anyio
import pytest

from mullwork import Strategy
from mullwork.tree_search.algorithms.adaptive import Sample, adaptive_search
from mullwork.tree_search.algorithms.beam import beam_search
from mullwork.tree_search.algorithms.best_first import best_first_search
from mullwork.tree_search.algorithms.mcts import mcts
from mullwork.tree_search.algorithms.problem import Problem, Rollout
from scripted import solve


class Tree(Problem):
    def __init__(self, values, goal, depth=3, key=str):
        self.values, self.goal, self.depth, self.key = values, goal, depth, key
        self.expanded, self.rated, self.finished = [], [], []

    async def expand(self, ctx, state):
        self.expanded.append(state)
        return [state + letter for letter in "abc"]

    async def evaluate(self, ctx, state):
        self.rated.append(state)
        return self.values.get(state, 0.1)

    async def finish(self, ctx, state):
        self.finished.append(state)
        return Rollout(state == self.goal, self.values.get(state[:1], 0))

    def is_final(self, state):
        return len(state) == self.depth


async def searching(search, *arguments, **more):
    class Search(Strategy):
        name = "search"

        def needs_model(self):
            return False

        async def run(self, ctx):
            return str(await search(ctx, *arguments, **more))

    result = await solve(Search, None)
    assert result.status == "completed", result.detail
    return result.answer == "True"


DECOY = {"a": 0.9, "b": 0.6, "bc": 0.9}


@pytest.mark.parametrize(("width", "solved"), [(1, False), (2, True)])
async def test_a_wider_beam_gets_past_a_decoy(width, solved):
    tree = Tree(DECOY, "bca")
    assert await searching(beam_search, tree, "", width, 3) == solved
    assert len(tree.expanded) == 1 + 2 * width
    assert all(len(state) < 3 for state in tree.rated)


async def test_equal_states_are_rated_once():
    tree = Tree({}, None, key=lambda state: "".join(sorted(state)))
    await searching(beam_search, tree, "", 3, 2)
    assert sorted(tree.rated) == ["a", "aa", "ab", "ac", "b", "bb", "bc", "c", "cc"]


async def test_an_unscored_state_ranks_below_the_worst_score():
    tree = Tree({"a": None, "b": None, "c": 0.0}, None)
    await searching(beam_search, tree, "", 1, 2)
    assert tree.expanded == ["", "c"]


async def test_best_first_follows_a_sure_path_without_rating_its_siblings():
    tree = Tree({"a": 1.0, "ab": 1.0}, "abc")
    assert await searching(best_first_search, tree, "", 3, 100)
    assert tree.rated == ["a", "aa", "ab"]


async def test_best_first_backs_out_of_a_decoy_and_keeps_to_its_effort():
    assert await searching(best_first_search, Tree(DECOY, "bca"), "", 3, 100)
    tree = Tree(DECOY, None)
    assert not await searching(best_first_search, tree, "", 3, 7)
    assert len(tree.expanded) + len(tree.rated) == 7


async def test_selection_goes_by_the_ratings_and_never_tries_a_poor_step():
    tree = Tree({"a": 0.1, "b": 0.9, "c": 0.2}, None, depth=9)
    await searching(mcts, tree, "", 20, 8, 0.3)
    assert {(state[0], len(state)) for state in tree.finished} == {("b", 8)}


async def test_rewards_outweigh_a_rating_that_misled():
    class Misleading(Tree):
        async def finish(self, ctx, state):
            await super().finish(ctx, state)
            return Rollout(False, float(state[0] == "b"))

    tree = Misleading({"a": 0.9, "b": 0.6}, None, depth=9)
    await searching(mcts, tree, "", 10, 8, 0.3)
    assert "".join(state[0] for state in tree.finished) == "a" + "b" * 9


async def test_a_large_exploration_weight_spreads_the_visits():
    tree = Tree({"a": 0.1, "b": 0.9, "c": 0.2}, None, depth=9)
    await searching(mcts, tree, "", 21, 8, 100)
    assert [[state[0] for state in tree.finished].count(first) for first in "abc"] == [7, 7, 7]


async def test_finished_nodes_are_not_expanded_and_a_spent_tree_is_rolled_out_from_its_root():
    tree = Tree({}, None, depth=2)
    await searching(mcts, tree, "", 12, 4, 1.4)
    assert sorted(tree.expanded) == ["", "a", "b", "c"]
    assert (len(set(tree.finished[:9])), tree.finished[9:]) == (9, [""] * 3)


async def played(score, **settings):
    moves = []

    async def generate(ctx, move):
        moves.append(move)
        return Sample(score(move), score(move))

    await searching(adaptive_search, generate, **{"moves": 200, "width": 1, "depth": 3} | settings)
    return moves


async def test_adaptive_search_learns_whether_repairs_pay():
    useless = await played(lambda move: 0.5 if move.parent is None else 0.1)
    useful = await played(lambda move: 0.1 if move.parent is None else 0.9)
    assert sum(move.parent is not None for move in useless) < 50
    assert sum(move.parent is not None for move in useful) > 120


async def test_adaptive_search_learns_which_model_pays():
    moves = await played(lambda move: 0.9 if move.model == 1 else 0.1, models=3)
    assert sum(move.model == 1 for move in moves) > 160


async def test_adaptive_search_starts_alone_widens_on_failure_and_cancels_at_a_pass():
    running, widths = set(), []

    async def generate(ctx, move):
        running.add(move.number)
        widths.append(len(running))
        await anyio.sleep(3_600 if move.number in (4, 5) else 0.001)
        running.remove(move.number)
        return Sample(move.number, 0, solved=move.number == 6)

    assert await searching(adaptive_search, generate, moves=99, width=3, depth=3)
    assert (widths[:2], max(widths), len(widths), running) == ([1, 1], 3, 7, {4, 5})


@pytest.mark.parametrize("seed", range(8))
async def test_adaptive_search_tries_a_repair_after_three_failures_at_the_latest(seed):
    moves = await played(lambda move: 0, moves=4)
    assert any(move.parent is not None for move in moves)
