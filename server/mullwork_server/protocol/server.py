"""The MCP server: which handler answers which method, and what stdio and HTTP share."""

import re
import signal
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import CacheHint, Server
from mcp.server.apps import EXTENSION_ID as APPS

from mullwork.catalog import built_in_registry
from mullwork_server.calls.schemas import strategy_schema
from mullwork_server.protocol import listing, prompts, resources, tools
from mullwork_server.protocol.replies import refusal
from mullwork_server.protocol.request import Permissions, RequestContext, RequestScope
from mullwork_server.protocol.session import Session
from mullwork_server.protocol.tasks import RunTasks, add_tasks
from mullwork_server.services import UNLISTED

NAME = "mullwork"
_UNTIL_RESTART = CacheHint(ttl_ms=60_000, scope="private")
"""The lists change only with the config, and differ from token to token."""
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE_OR_PAIR = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.I
)


def build_server(
    session: Session,
    permissions_of: Callable[[RequestContext], Permissions] = lambda ctx: Permissions(),
) -> Server[Any]:
    services = session.services
    strategy_tools = cache(lambda: listing.strategy_tools(services))

    def scope_of(ctx: RequestContext) -> RequestScope:
        return RequestScope(session.services, session.runs, permissions_of(ctx))

    async def list_tools(ctx: RequestContext, params: object) -> types.ListToolsResult:
        permissions = scope_of(ctx).permissions
        granted = [tool for name, tool in strategy_tools().items() if permissions.allows(name)]
        return types.ListToolsResult(
            tools=[*granted, *listing.run_tools(services.config.runs.wait)]
        )

    async def call_tool(ctx: RequestContext, params: types.CallToolRequestParams) -> Any:
        await session.settle(ctx)
        return await tools.call_tool(ctx, scope_of(ctx), params)

    async def list_resources(ctx: RequestContext, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=resources.resources_for(scope_of(ctx)))

    async def list_templates(
        ctx: RequestContext, params: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=resources.templates())

    async def read_resource(
        ctx: RequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        contents = await resources.read(scope_of(ctx), params.uri)
        return types.ReadResourceResult(contents=[contents])

    async def list_prompts(ctx: RequestContext, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=prompts.prompts_for(scope_of(ctx).listed))

    async def get_prompt(
        ctx: RequestContext, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        return prompts.prompt_text(scope_of(ctx).listed, params.name, params.arguments or {})

    async def complete(
        ctx: RequestContext, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        return types.CompleteResult(completion=await resources.complete(scope_of(ctx), params))

    server = Server[Any](
        NAME,
        version=version(NAME),
        title="Mullwork",
        instructions=listing.instructions_for(services),
        cache_hints={
            "tools/list": _UNTIL_RESTART,
            "prompts/list": _UNTIL_RESTART,
            "resources/list": _UNTIL_RESTART,
            "resources/templates/list": _UNTIL_RESTART,
        },
        # No argument is mirrored in a header. Without this, each HTTP call lists the tools first.
        get_tool_input_schema=lambda name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_completion=complete,
    )
    server.extensions[APPS] = {}
    add_tasks(server, RunTasks(scope_of))
    return server


def broken_server(problem: str) -> Server[Any]:
    """Answers every call with the problem. If it exited, a host would not show why."""
    message = f"Mullwork cannot run. {problem} Fix that, then restart the server."

    async def list_tools(ctx: RequestContext, params: object) -> types.ListToolsResult:
        paid = [
            listing.paid_tool(name, listing.purpose_of(strategy), strategy_schema(strategy))
            for name, strategy in built_in_registry().strategies.items()
            if name not in UNLISTED
        ]
        return types.ListToolsResult(
            tools=[tool.model_copy(update={"meta": None}) for tool in paid + listing.run_tools()]
        )

    async def refuse(ctx: RequestContext, params: object) -> types.CallToolResult:
        return refusal(message)

    return Server[Any](
        NAME,
        version=version(NAME),
        instructions=f"Tell the user: {message}",
        on_list_tools=list_tools,
        on_call_tool=refuse,
    )


@contextmanager
def stop_signals() -> Iterator[AsyncIterator[object]]:
    """Each SIGTERM or SIGINT. On Windows there are none, and Ctrl-C cancels the event loop."""
    if sys.platform == "win32":
        send, receive = anyio.create_memory_object_stream[object]()
        with send, receive:
            yield receive
    else:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            yield signals


def fix_surrogate_escapes(message: bytes) -> bytes:
    """Replace lone surrogates, for which the SDK's JSON parser would refuse the whole message.

    JavaScript makes them by cutting a string.
    """
    if not _SURROGATE_ESCAPE.search(message):
        return message
    return _ESCAPE_OR_PAIR.sub(lambda found: rb"\ufffd" if found[1] else found[0], message)
