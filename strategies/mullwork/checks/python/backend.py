"""What the Python check needs to know of its sandbox. `monty/` overrides it for Python 3.11."""

import ast
import re
from collections.abc import Iterable, Sequence, Set

from mullwork.checks.python.pool import Event, SandboxJob, SandboxPool
from mullwork.checks.python.syntax import Rewritten

_IN_ANY_SANDBOX = re.compile(
    r"(?:ModuleNotFoundError|SandboxError|OSError|FileNotFoundError|PermissionError|EOFError"
    r"|Connection\w*Error|URLError|gaierror|UnsupportedOperation|ZoneInfoNotFoundError"
    r"|SyntaxError(?=: .*(?:<asserts>|\.py), line)):"
    r"|.*(?:can't start new thread|running event loop|ssize_t|C long|index-sized integer"
    r"|[Nn]etwork(?:ing)? (?:is )?(?:not |dis))"
)


class Backend:
    """pyeryx, which is CPython itself, and so runs code as it is written."""

    package = "pyeryx"
    description = "pyeryx, CPython in WebAssembly"
    name = "the sandbox"
    upgrade_hint = ""
    workaround = "Run the tests through check.command."
    engine = ""
    """The file from which the worker loads its engine, in place of pyeryx's."""

    def __init__(self, seconds: float) -> None:
        self.pool = SandboxPool(seconds, self.engine)
        self.reinstall = f"Install it again: pip install --force-reinstall {self.package}"

    def validate_asserts(
        self, nodes: Sequence[ast.AST], used: Set[str], edited_modules: Set[str], has_conftest: bool
    ) -> None:
        """Raise Refused for what the sandbox would silently get wrong. A dry run finds the rest."""

    def rewrite_asserts(self, tree: ast.Module, answer_modules: Set[str]) -> None:
        """Change the instrumented asserts, in place, into what the sandbox can run."""

    def rewrite_code(self, texts: dict[str, str]) -> tuple[dict[str, Rewritten], str | None]:
        """Each file as the sandbox gets it, and anything in them that it would not run right."""
        return {name: Rewritten(text, text) for name, text in texts.items()}, None

    def test_names(self, texts: Iterable[str]) -> list[str]:
        """The names to try on a test class, if the sandbox cannot list a class's members."""
        return []

    async def run(self, request: SandboxJob) -> list[Event]:
        """The events of a run, with a traceback for the first exception."""
        return await self.pool.run(request)

    def is_limitation(self, event: Event, sources: str) -> bool:
        """Whether the sandbox may have caused the exception, and not the answer."""
        return bool(_IN_ANY_SANDBOX.match(event.exception)) or self._lacks(event, sources)

    def _lacks(self, event: Event, sources: str) -> bool:
        return event.error == "AttributeError" and event.message.startswith("module 'os'")
