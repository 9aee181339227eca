"""`mullwork worker`."""

import logging
import signal
import sys

import anyio
import click

from mullwork.core.types.errors import Refused
from mullwork_server.config.environment import read_env
from mullwork_server.runs.supervisor import Supervisor, open_supervisor
from mullwork_server.services import open_services


@click.command("worker")
def command() -> None:
    """Take runs from the PostgreSQL database at MULLWORK_DATABASE_URL."""
    if not read_env("MULLWORK_DATABASE_URL"):
        raise Refused(
            "A worker needs PostgreSQL: set MULLWORK_DATABASE_URL. "
            "On one machine no worker is needed, since `mullwork serve` does the runs itself."
        )
    logging.getLogger("mullwork").setLevel(logging.INFO)
    anyio.run(_work)


async def _work() -> None:
    async with open_services() as services, open_supervisor(services) as supervisor:
        # Fails early if the extra or database is missing.
        await supervisor.store.write(supervisor.renew)
        from mullwork_server.runs.worker import RunWorker

        stop = anyio.Event()
        async with anyio.create_task_group() as group:
            if sys.platform != "win32":
                group.start_soon(_stop_on_signal, stop, supervisor)
            await RunWorker(supervisor, services.config.runs).serve(stop)
            group.cancel_scope.cancel()


async def _stop_on_signal(stop: anyio.Event, supervisor: Supervisor) -> None:
    """The first signal starts a graceful stop. A second releases the runs at once."""
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async for _ in signals:
            if stop.is_set():
                await supervisor.drain(0)
            stop.set()
