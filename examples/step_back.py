"""A stateless strategy: recall the principle first, and then answer."""

from mullwork import Answer, Context, Strategy, run_sync


class StepBack(Strategy):
    """Recall the general principle behind a question before answering it. Two calls."""

    name = "step_back"

    async def run(self, ctx: Context) -> Answer:
        principle = await ctx.ask(f"In one sentence, what principle decides this? {ctx.task.text}")
        return await ctx.attempt(task=ctx.task.adding(f"Use this principle: {principle.text}"))


if __name__ == "__main__":
    result = run_sync(StepBack, "A gas is heated in a sealed jar. What happens to its pressure?")
    print(result.verdict, result.answer)
