import asyncio
import signal
import subprocess
import sys
import threading

import anyio
import pytest

from mullwork import Refused, run_sync
from mullwork.testing import FakeModel


async def test_run_sync_works_while_a_loop_is_running():
    first = run_sync("react", "t", model=FakeModel("42"), check={"regex": "42"})
    assert run_sync("react", "u", from_run=first).verdict == "verified"
    with pytest.raises(Refused, match="Unknown strategy"):
        run_sync("reakt", "t")


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pthread_kill.")
def test_an_interrupt_cancels_the_run_in_the_other_thread():
    cancelled = []

    async def interrupt(request):
        await anyio.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            await anyio.sleep_forever()
        finally:
            cancelled.append(True)

    async def cell():
        with pytest.raises(KeyboardInterrupt):
            run_sync("react", "t", model=FakeModel(interrupt), budget={"seconds": 3_600})

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # As a kernel has it.
    loop = asyncio.new_event_loop()
    try:
        loop.run_until_complete(cell())
    finally:
        loop.close()
        signal.signal(signal.SIGINT, before)
    assert cancelled == [True]


def test_importing_the_library_leaves_heavy_packages_for_later():
    code = "import sys, mullwork; print({'mcp', 'httpx2', 'snowballstemmer'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
