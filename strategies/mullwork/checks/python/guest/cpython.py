"""What the harness needs of CPython in WebAssembly, and the audit of the answer there."""

import builtins
import marshal
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from typing import Any

FILES = "/data/workspace"
# Ways to reach the harness's frames and objects.
INTROSPECTION = (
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
paths: dict[str, str] = {}
"""Where the answer is kept as a file, for tests that look at its source or its frames."""
PYTEST = ""
"""The bytecode of pytest and of what it imports, if the asserts may have tests."""


def emit(line: str) -> None:
    write(0, line.encode(errors="replace"))


def answer_namespace(job: Any) -> dict[str, Any]:
    module = type(sys)([*job["answer_modules"], "solution"][0])
    file = module.__name__.rpartition(".")[2] + ".py"
    is_taken = job["edited"] != ["<answer>"] or file in job["files"]
    paths["<answer>"] = f"{FILES}/{'_answer.py' if is_taken else file}"
    # The real builtins, so that a test can patch input() or open().
    names = vars(module)
    names.update(__file__=paths["<answer>"], __builtins__=vars(builtins))
    is_a_file = any("solution" in path.removesuffix(".py").split("/") for path in job["files"])
    for name in job["answer_modules"] + ([] if is_a_file else ["solution"]):
        sys.modules[name] = child = module
        while "." in name:
            name, _, attribute = name.rpartition(".")
            setattr(sys.modules.setdefault(name, type(sys)(name)), attribute, child)
            child = sys.modules[name]
    return names


def asserts_namespace(job: Any, answer: dict[str, Any]) -> dict[str, Any]:
    class Module(type(sys)):  # type: ignore[misc]
        def __setattr__(self, name: str, value: Any) -> None:
            """As in one file, to patch one of the answer's names here patches it for the answer."""
            if name in answer and answer[name] is vars(self).get(name):
                answer[name] = value
            super().__setattr__(name, value)

    sys.modules["__main__"] = Module("__main__")
    names = vars(sys.modules["__main__"])
    names.update(namespace(), __file__=f"{FILES}/test_asserts.py")
    return names


def namespace() -> dict[str, Any]:
    return {"__builtins__": dict(PRISTINE)}


def execute(source: str, names: dict[str, Any], name: str) -> None:
    exec(compile(source, paths.get(name, name), "exec"), names)


def tested(value: Any) -> Any:
    return value


def frames(error: BaseException) -> list[tuple[str, int, str]]:
    found, step = [], error.__traceback__
    watching[0] = False
    while step:
        code = step.tb_frame.f_code
        name = "<answer>" if code.co_filename == paths["<answer>"] else code.co_filename
        found.append((name.removeprefix(FILES + "/"), step.tb_lineno, code.co_name))
        step = step.tb_next
    watching[0] = True
    return found[-12:]


def enter_workspace(files: dict[str, str]) -> None:
    # pathlib is slow to import.
    folders = {path: os.path.dirname(f"{FILES}/{path}") for path in files}  # noqa: PTH120
    for folder in (FILES, "/data/tmp", *folders.values()):
        if not os.path.isdir(folder):  # noqa: PTH112
            os.makedirs(folder)  # noqa: PTH103
    for path, text in files.items():
        with open(f"{FILES}/{path}", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
            file.write(text)
    os.chdir(FILES)
    os.environ["TMPDIR"] = "/data/tmp"
    sys.dont_write_bytecode = True
    with_modules = [folder for path, folder in folders.items() if path.endswith(".py")]
    sys.path[:] = dict.fromkeys([FILES, f"{FILES}/src", *sys.path, *with_modules])
    stream: Any = type(sys.stdout)
    stream.isatty = lambda _: False


class Precompiled:
    """Imports modules from bytecode, since compiling pytest takes ten times as long as a check."""

    def __init__(self, packed: str) -> None:
        import binascii
        import zlib

        self.modules = marshal.loads(zlib.decompress(binascii.a2b_base64(packed)))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.modules:
            return None
        origin, folders, _ = self.modules[name]
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        spec.submodule_search_locations, spec.has_location = folders, True
        return spec

    def create_module(self, spec: Any) -> None: ...

    def exec_module(self, module: Any) -> None:
        exec(marshal.loads(self.modules[module.__name__][2]), vars(module))


def compile_pytest(folders: list[str]) -> str:
    """What `Precompiled` takes: all that gets compiled in a run of pytest with no tests."""
    import binascii
    import zlib

    modules, get_code = {}, SourceFileLoader.get_code

    def record(loader: Any, name: str) -> Any:
        code = get_code(loader, name)
        package = [loader.path.rpartition("/")[0]] if loader.is_package(name) else None
        modules[name] = (loader.path, package, marshal.dumps(code))
        return code

    SourceFileLoader.get_code = record  # type: ignore[method-assign, assignment]
    sys.path += folders
    for name in ("unittest.mock", "packaging.version"):
        __import__(name)
    globals()["run_pytest"]()
    return binascii.b2a_base64(zlib.compress(marshal.dumps(modules), 1)).decode()


def set_up(job: Any, harness: Any) -> None:
    sys.maxsize = 2**63 - 1  # Code uses it for infinity, and WebAssembly has 32 bits.
    enter_workspace({**job["files"], paths["<answer>"].removeprefix(FILES + "/"): job["answer"]})
    if PYTEST:
        sys.meta_path.insert(0, Precompiled(PYTEST))
    if any("cache" in text for text in (job["answer"], *job["files"].values())):
        use_python_caches()
    if any("sync" in text for text in (job["answer"], job["asserts"], *job["files"].values())):
        allow_asyncio_run()
    for name in {"builtins", *job["watched"]} - set(job["edited_modules"]):
        remember(name, job["patched"])
    for name in job["edited_modules"]:
        if name in sys.stdlib_module_names:
            prefer_edited(name, bool(PYTEST))
    watch(harness, {paths["<answer>"], *(f"{FILES}/{path}" for path in job["edited"])})


def prefer_edited(name: str, needs_pytest: bool) -> None:
    """An edited `queue.py` is what the asserts mean by `queue`, but not what pytest means."""
    path, sys.path = sys.path, [each for each in sys.path if not each.startswith(FILES)]
    if needs_pytest:
        __import__("pytest")
        vars(sys.meta_path[0])["modules"].pop(name, None)
    sys.modules.pop(name, None)
    own = [each for each in path if each not in sys.path]
    first = [each for each in own if os.path.isfile(f"{each}/{name}.py")]  # noqa: PTH113
    sys.path = list(dict.fromkeys([*first, *path]))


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
        is_setting = name == "sys" and (key.endswith("hook") or not callable(value))
        if key[0] == "_" or key in patched or is_setting:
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
        if not watching[0] or not (reads_frame or event in INTROSPECTION):
            return
        watching[0] = False
        frame: Any = get_frame(1)
        if frame.f_code.co_name in ("currentframe", "stack"):
            frame = frame.f_back
        caller = frame.f_code.co_filename
        watching[0] = True
        if caller in untrusted or (caller == "<string>" and not reads_frame):
            harness.tell("introspected", None, message=arguments[1] if reads_frame else event)

    sys.addaudithook(audit)
