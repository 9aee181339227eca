"""The server's tool calls without MCP, in this process, with a temporary SQLite store."""

import math
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness import isolated_env

from mullwork.core.result import Result
from mullwork_server.calls.arguments import call_from
from mullwork_server.runs.service import Runs, open_runs
from mullwork_server.runs.settings import Caller
from mullwork_server.services import Services, open_services


@dataclass(frozen=True)
class LocalServer:
    services: Services
    runs: Runs
    workspace: Path

    async def call(self, tool: str, **arguments: Any) -> Result:
        call = await call_from(self.services, self.runs, Caller(), tool, arguments)
        started = await self.runs.start(call.job, Caller(), call.arguments)
        result = await self.runs.wait(started.run_id, Caller(), math.inf)
        if result.status != "completed":
            raise RuntimeError(f"{tool} ended as {result.status}: {result.detail}")
        return result


@asynccontextmanager
async def local_server(variables: dict[str, str], config: str = "") -> AsyncIterator[LocalServer]:
    with tempfile.TemporaryDirectory() as folder:
        (workspace := Path(folder, "workspace")).mkdir()
        env = isolated_env(Path(folder), config) | {"MULLWORK_WORKSPACE": str(workspace)}
        with patch.dict(os.environ, {**env, **variables}, clear=True):
            async with open_services() as services, open_runs(services) as runs:
                yield LocalServer(services, runs, workspace)
