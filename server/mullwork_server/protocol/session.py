"""The services of one stdio client, which follow its roots if it started us somewhere else."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio
from anyio.abc import TaskGroup, TaskStatus
from mcp import MCPError, types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from mullwork.core.types.errors import background_tasks
from mullwork_server.config.workspaces import current_folder, place
from mullwork_server.protocol.request import RequestContext
from mullwork_server.runs.service import Runs, open_runs
from mullwork_server.services import Services, open_services

ROOTS_SECONDS = 5


class Session:
    """`services` and `runs` are replaced at most once, before the first call uses them."""

    def __init__(self, services: Services, runs: Runs, group: TaskGroup | None = None) -> None:
        """With no `group` they are never replaced, as for the many clients of HTTP."""
        self.services, self.runs = services, runs
        self._group = group
        self._settling = anyio.Lock()

    async def settle(self, ctx: RequestContext) -> None:
        if self._group is None:
            return
        async with self._settling:
            if self._group and (folder := await self._folder_elsewhere(ctx)):
                await self._group.start(self._reopen, folder)
            self._group = None

    async def _folder_elsewhere(self, ctx: RequestContext) -> Path | None:
        roots, here = await _roots(ctx), current_folder()
        if not roots or (here and any(here.is_relative_to(root) for root in roots)):
            return None
        placed = ((root, place(self.services.config, root)) for root in roots)
        return next((root for root, at in placed if at.folder and not at.project), roots[0])

    async def _reopen(self, folder: Path, *, task_status: TaskStatus[None]) -> None:
        async with (
            open_services(self.services.config, quiet=True, session=folder) as self.services,
            open_runs(self.services) as self.runs,
        ):
            task_status.started()
            await anyio.sleep(math.inf)


@asynccontextmanager
async def open_session() -> AsyncIterator[Session]:
    async with (
        open_services(session=current_folder()) as services,
        open_runs(services) as runs,
        background_tasks() as group,
    ):
        yield Session(services, runs, group)


async def _roots(ctx: RequestContext) -> list[Path]:
    """The stateless protocol has deprecated them, and cannot ask for them in mid-call."""
    from urllib.request import url2pathname

    offered = ctx.session.client_capabilities
    if not offered or offered.roots is None or ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return []
    with suppress(MCPError, ValueError), anyio.move_on_after(ROOTS_SECONDS):
        listed = await ctx.session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        folders = (Path(url2pathname(urlsplit(str(root.uri)).path)) for root in listed.roots)
        return [folder.resolve() for folder in folders if folder.is_dir()]
    return []
