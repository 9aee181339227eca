"""A stateful strategy: each round cuts the draft, until it is short enough."""

from pydantic import BaseModel

from mullwork import Context, StepStrategy, run_sync, user


class Shorten(StepStrategy):
    """Write a draft, and cut it until it fits a number of words."""

    name = "shorten"
    lengths: list[int] = []

    class Options(BaseModel):
        words: int = 20
        max_iterations: int = 4

    async def single_execute(self, ctx: Context) -> bool:
        reply = await ctx.ask()
        ctx.messages.append(reply.message)
        self.lengths = [*self.lengths, len(reply.text.split())]  # Each run has its own copy.
        ctx.data["lengths"] = self.lengths
        ctx.say(f"draft {len(self.lengths)} has {self.lengths[-1]} words")
        if self.lengths[-1] <= self.options.words:
            return False
        ctx.messages.append(user(f"Cut that to {self.options.words} words."))
        return True


if __name__ == "__main__":
    result = run_sync(Shorten(words=12), "Say what a hash table is.")
    print(result.data["lengths"], result.answer)
