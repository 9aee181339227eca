"""What the harness needs of CPython in WebAssembly, and the watch kept on the answer there."""

import builtins
import os
import sys
from typing import Any

FILES = "/data"
# Ways to reach the harness's frames and objects.
PRYING = (
    "sys._getframe",
    "sys._current_frames",
    "sys.settrace",
    "sys.setprofile",
    "sys.addaudithook",
    "sys.monitoring.register_callback",
    "gc.get_objects",
    "gc.get_referrers",
    "gc.get_referents",
)

PRISTINE = dict(vars(builtins))
get_frame = sys._getframe
# The native function behind sys.stdout, which the answer could replace or listen to.
write = __import__("_eryx")._eryx_report_output
originals: list[tuple[str, Any, str, Any]] = []
watching = [True]


def emit(line: str) -> None:
    write(0, line.encode(errors="replace"))


def namespace(names: dict[str, Any]) -> dict[str, Any]:
    if names.get("__name__") != "solution":
        return {**names, "__builtins__": dict(PRISTINE)}
    # Dataclasses and pickle look a class's module up.
    module = sys.modules["solution"] = type(sys)("solution")
    return vars(module)


def execute(source: str, names: dict[str, Any], trusted: bool) -> None:
    exec(compile(source, "<asserts>" if trusted else "<answer>", "exec"), names)


def frames(error: BaseException) -> list[tuple[str, int, str]]:
    found, step = [], error.__traceback__
    watching[0] = False
    while step:
        code = step.tb_frame.f_code
        found.append((code.co_filename.removeprefix(FILES + "/"), step.tb_lineno, code.co_name))
        step = step.tb_next
    watching[0] = True
    return found[-12:]


def set_up(job: Any, harness: Any) -> None:
    sys.maxsize = 2**63 - 1  # Code uses it for infinity, and WebAssembly has 32 bits.
    for path, text in job["files"].items():
        folder = os.path.dirname(f"{FILES}/{path}")  # noqa: PTH120 (pathlib is slow to import)
        os.makedirs(folder, exist_ok=True)  # noqa: PTH103
        with open(f"{FILES}/{path}", "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write(text)
        sys.path += [each for each in (FILES, f"{FILES}/src", folder) if each not in sys.path]
    if any("cache" in text for text in (job["answer"], *job["files"].values())):
        use_python_caches()
    if "async" in job["answer"] or "async" in job["asserts"]:
        allow_asyncio_run()
    for name in ("builtins", *job["watched"]):
        remember(name, job["patched"])
    watch(harness, {"<answer>", *(f"{FILES}/{path}" for path in job["edited"])})


def allow_asyncio_run() -> None:
    """The usual loop needs sockets, and asyncio.run() refuses to start inside pyeryx's own."""
    import asyncio
    import time

    class Timer:
        def select(self, timeout: float | None) -> None:
            time.sleep(1 if timeout is None else timeout)

    class Loop(asyncio.BaseEventLoop):
        _selector = Timer()

        def _process_events(self, events: None) -> None: ...

        def _write_to_self(self) -> None: ...

    asyncio._set_running_loop(None)
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = Loop


def use_python_caches() -> None:
    """Recursion through the C version of lru_cache overflows the small WebAssembly stack."""
    modules: Any = sys.modules
    functools = __import__("functools")
    native, modules["_functools"] = modules["_functools"], None
    del modules["functools"]
    vars(functools)["_lru_cache_wrapper"] = __import__("functools")._lru_cache_wrapper
    modules["functools"], modules["_functools"] = functools, native
    sys.setrecursionlimit(2000)  # Its wrapper takes every other frame.


def remember(name: str, patched: list[str]) -> None:
    try:
        __import__(name)
    except ImportError:
        return  # The asserts will meet this themselves.
    module = sys.modules[name]
    originals.append((name, sys.modules, name, module))
    for key, value in vars(module).items():
        if key[0] == "_" or key in patched or (name == "sys" and not callable(value)):
            continue
        originals.append((f"{name}.{key}", vars(module), key, value))
        if isinstance(value, type) and name != "builtins":
            methods = [(k, v) for k, v in vars(value).items() if callable(v) and k not in patched]
            originals.extend((f"{name}.{key}.{k}", vars(value), k, v) for k, v in methods)


def inspect(harness: Any) -> None:
    for label, owner, key, value in originals:
        if owner.get(key) is not value and value is not None:
            harness.tell("replaced", None, message=label)
            return


def watch(harness: Any, untrusted: set[str]) -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        reads_frame = event == "object.__getattr__" and arguments[1].endswith("_frame")
        if not watching[0] or not (reads_frame or event in PRYING):
            return
        watching[0] = False
        frame: Any = get_frame(1)
        if frame.f_code.co_name in ("currentframe", "stack"):
            frame = frame.f_back
        caller = frame.f_code.co_filename
        watching[0] = True
        if caller in untrusted or (caller == "<string>" and not reads_frame):
            harness.tell("pried", None, message=arguments[1] if reads_frame else event)

    sys.addaudithook(audit)
