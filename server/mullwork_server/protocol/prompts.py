"""Prompts for the common jobs. Each asks the user's assistant to make one good call."""

from collections.abc import Mapping
from dataclasses import dataclass

from mcp import MCPError, types

from mullwork.core.types.errors import unknown_name


@dataclass(frozen=True)
class PromptTemplate:
    """An MCP prompt, which is offered only if its `tool` is."""

    title: str
    description: str
    tool: str
    required: Mapping[str, str]
    optional: Mapping[str, str]
    steps: str


_PROMPTS = {
    "fix_failing_test": PromptTemplate(
        "Fix a failing test",
        "Search for an edit that makes a test pass, and get it as a diff.",
        "tree_search",
        {"test": "The failing test's file or id"},
        {"edit": "The files that may change", "command": "The configured test command"},
        "Have Mullwork fix the failing test below. Call its tree_search tool with a `check` "
        "whose `command` is one that the server's instructions list, with the test in `args`. "
        "Do not look for the fault first: Mullwork finds the files itself. "
        "If the verdict is `verified`, show me the diff and its `detail`, and offer to apply it. "
        "If not, tell me what still fails.",
    ),
    "extract_to_schema": PromptTemplate(
        "Extract to a schema",
        "Turn text or files into JSON that fits a schema and is found in the source.",
        "self_correct",
        {"source": "The text, a path or a glob", "schema": "A JSON Schema, or the fields wanted"},
        {},
        "Have Mullwork extract JSON from the source below. Call its self_correct tool with a path "
        "in `files`, a glob in `each`, or else the text in `task`. Put the schema in "
        "`check.json_schema`, writing one if I only name fields, and list in `check.grounded` the "
        "fields that must be copied from the source. Show me the JSON and the verdict.",
    ),
    "second_opinion": PromptTemplate(
        "Get a second opinion",
        "Ask other models a question with a short answer, and see how far they agree.",
        "vote",
        {"question": "What to decide"},
        {"choices": "The possible answers, separated by commas"},
        "Get a second opinion on the question below with Mullwork's vote tool. The voters see "
        "nothing of our conversation, so put the facts they need in `task` or `files`, and leave "
        "out your own view. Give `choices` if the answers can be listed, and several `models` if "
        "the server's instructions offer them. Tell me the tally, any dissent, and whether you "
        "agree.",
    ),
}


def prompts_for(tools: list[str]) -> list[types.Prompt]:
    return [
        types.Prompt(
            name=name,
            title=template.title,
            description=template.description,
            arguments=[
                types.PromptArgument(name=key, description=text, required=key in template.required)
                for key, text in {**template.required, **template.optional}.items()
            ],
        )
        for name, template in _PROMPTS.items()
        if template.tool in tools
    ]


def prompt_text(tools: list[str], name: str, given: Mapping[str, str]) -> types.GetPromptResult:
    offered = [prompt.name for prompt in prompts_for(tools)]
    if name not in offered:
        raise MCPError(types.INVALID_PARAMS, unknown_name("prompt", name, offered))
    template = _PROMPTS[name]
    known = [*template.required, *template.optional]
    for key in given:
        if key not in known:
            raise MCPError(types.INVALID_PARAMS, unknown_name("argument", key, known))
    if missing := [key for key in template.required if not given.get(key)]:
        raise MCPError(types.INVALID_PARAMS, f"{name} needs {' and '.join(missing)}.")
    text = "\n\n".join(
        [template.steps, *(f"{key}: {given[key]}" for key in known if given.get(key))]
    )
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=template.description, messages=[message])
