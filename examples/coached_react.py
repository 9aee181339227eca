"""A ReAct subclass that tells the model what to do after a tool fails."""

from mullwork import Context, ReAct, ToolResult, as_tool, run_sync


class CoachedReAct(ReAct):
    """ReAct with advice after each tool error."""

    name = "coached_react"

    def append_error(self, ctx: Context, result: ToolResult) -> None:
        advice = f"{result.text}\nChange the arguments, or answer without this tool."
        self.append_result(ctx, result.model_copy(update={"text": advice}))


@as_tool(read_only=True)
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 17, "desk": 4}[item]


if __name__ == "__main__":
    result = run_sync(CoachedReAct, "How many lamps are in stock?", tools=[stock])
    print(result.verdict, result.answer)
