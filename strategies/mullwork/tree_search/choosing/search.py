"""The search: one attempt at a time, since any in flight at the first pass would be wasted."""

from collections import Counter
from itertools import count

from mullwork.core.context import Context
from mullwork.core.ledger import Amount
from mullwork.core.types.attempt import Attempt
from mullwork.core.types.budget import Budget
from mullwork.core.types.track_record import ModelSet
from mullwork.tree_search.algorithms.problem import MAX_GIVE_UPS, Move
from mullwork.tree_search.attempts import Attempts
from mullwork.tree_search.choosing.chooser import Chooser
from mullwork.tree_search.choosing.options import Option


class CheapestPass:
    """Makes attempts until one passes, and adds each to the track record."""

    def __init__(self, ctx: Context, models: ModelSet, attempts: Attempts, depth: int) -> None:
        """`depth` counts an attempt and its repairs."""
        self._models = models
        self._attempts = attempts
        self._chooser = Chooser(models, ctx.random, depth)
        self._failed: list[Attempt] = []
        self._give_ups = Counter[str]()
        self._numbers = count()

    async def search(self, ctx: Context, moves: float) -> bool:
        """Whether an attempt passed."""
        self._note_unpriced(ctx)
        while self._chooser.in_play and len(self._failed) < moves:
            option = self._chooser.choose(moves - len(self._failed), await self._left(ctx))
            if any(await ctx.map(self._play, [option])):
                return True
        return False

    def note_too_dear(self, ctx: Context) -> None:
        """For when the search ends with no pass."""
        for option in self._chooser.too_dear:
            ctx.note(
                f"{option.quote.name} had no turn: its attempt would cost about "
                f"${option.cost.usd:.2g}, which is more than budget.usd left."
            )

    async def _play(self, ctx: Context, option: Option) -> bool:
        """Whether the move passed."""
        chooser, quote = self._chooser, option.quote
        move = Move(
            number=next(self._numbers),
            parent=option.parent.sample.state if option.parent else None,
            sibling=option.sibling,
            model=self._models.quotes.index(quote),
            earlier=() if option.parent else tuple(self._failed),
            has_stand_in=len(chooser.in_play) > 1,
            share=option.share,
            why=option.why,
        )
        attempt, tally, down, stop = await self._attempts.turn(ctx, move)
        if tally and tally.tokens < option.cost.tokens * tally.work and tally.cut_short:
            tally = None  # It was stopped too early to show that the estimate is low.
        seen = quote.observation(option.move, chooser.failures, tally) if tally else None
        seen = seen and await ctx.add_to_record(self._models.kind, seen)
        if stop:
            raise stop
        if attempt and attempt.accepted:
            return True
        if down or attempt is None:
            chooser.drop(quote)
            return False
        chooser.failed(option, await self._attempts.sample(ctx, move, attempt), seen)
        self._failed.append(attempt)
        self._give_ups[quote.key] += attempt.gave_up
        if self._give_ups[quote.key] >= MAX_GIVE_UPS:
            chooser.drop(quote)
        return False

    async def _left(self, ctx: Context) -> Amount:
        """One model has no rival to save anything for."""
        is_a_set = len(self._models.quotes) > 1
        return Amount.allowed_by(await ctx.remaining() if is_a_set else Budget())

    def _note_unpriced(self, ctx: Context) -> None:
        quotes, record = self._models.quotes, self._models.record
        unpriced = [
            quote
            for quote in quotes
            if (quote.is_guess or quote.usd is None)
            and not any(tally.usd for tally in record.of(quote.key).ever.values())
        ]
        for quote in (quote for quote in unpriced if quote.is_guess):
            ctx.note(
                f"No price is known for {quote.name}, so it is taken to be "
                f"{'the dearest' if quote.usd else 'free'}. Set `prices` in its profile."
            )
        if len(unpriced) == len(quotes) > 1:
            ctx.note(
                "No price is known for these models, so the one that passes in the fewest tokens "
                "goes first, even if it is the dearest. Set `prices` in their profiles."
            )
