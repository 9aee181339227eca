"""Seeing to orphaned and expired runs. Whichever process uses the store does it in passing."""

import logging
import math
import time

from mullwork.core.types.errors import JournalError
from mullwork_server.runs import patches, recovery
from mullwork_server.runs.host import Host
from mullwork_server.runs.settings import RunsConfig
from mullwork_server.store import expiry

log = logging.getLogger("mullwork")
EXPIRY_SECONDS = 60


class Upkeep:
    """A store that cannot be written to can still be read, so no failed write is raised."""

    def __init__(self, host: Host, config: RunsConfig) -> None:
        self._host = host
        self._config = config
        self._due = -math.inf

    async def recover(self, run_id: str | None = None) -> bool:
        """Deal with the runs, or this one, whose owner has died. False if it could not be done."""
        done = True
        for row in await self._host.store.read(recovery.orphans, run_id):
            try:
                await self._host.store.write(recovery.recover, row.id)
            except JournalError as error:
                log.warning("Run %s could not be recovered. %s", row.id, error)
                done = False
        return done

    async def expire_if_due(self) -> None:
        if time.monotonic() < self._due:
            return
        await self.recover()
        self._due = time.monotonic() + EXPIRY_SECONDS
        store, config = self._host.store, self._config
        try:
            if await store.write(expiry.expire, config.keep_days, config.keep_runs):
                self._due = -math.inf
            await store.read(patches.forget_expired, self._host.folder / "patches")
        except JournalError as error:
            log.warning("Old runs could not be deleted. %s", error)
