"""Load a model once, off the event loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from importlib.util import find_spec
from typing import Generic, TypeVar

import anyio

from mullwork.core.types.errors import FatalModelError, MullworkError, Refused

T = TypeVar("T")


def require_extra(name: str, extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise Refused(
            f"{name} needs the `{extra}` extra. In the checkout: pip install '.[{extra}]'"
        )


class BackgroundLoader(Generic[T]):
    """Runs `load` in a thread that outlives a cancelled caller, so no download starts twice."""

    def __init__(self, name: str, load: Callable[[], T]) -> None:
        self._name = name
        self._load = load
        self._future: Future[T] | None = None

    @property
    def loaded(self) -> T | None:
        future = self._future
        return future.result() if future and future.done() and not future.exception() else None

    async def result(self) -> T:
        if self._future is None or (self._future.done() and self._future.exception()):
            self._future = Future()
            threading.Thread(target=self._run, args=(self._future,), daemon=True).start()
        future = self._future
        while not future.done():  # a thread for each waiter would starve the pool
            await anyio.sleep(0.05)
        return future.result()

    def forget(self) -> None:
        self._future = None

    def _run(self, future: Future[T]) -> None:
        try:
            future.set_result(self._load())
        except MullworkError as error:
            future.set_exception(FatalModelError(f"{self._name} cannot be loaded. {error}"))
        except Exception as error:  # the hub, the disk and llama.cpp each raise their own kinds
            reason = " ".join(f"{type(error).__name__}: {error}".split())[:400]
            fix = "Check the name, the network and the free disk space."
            message = f"{self._name} cannot be loaded ({reason}). {fix}"
            future.set_exception(FatalModelError(message))
