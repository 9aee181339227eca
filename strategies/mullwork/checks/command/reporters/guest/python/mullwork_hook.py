# flake8: noqa
"""Attaches a reporter to pytest or unittest if one is used.

This folder runs in the project's own interpreter, which may be as old as 3.7.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # Importing typing would slow every process.
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)  # noqa: PTH120
_REPORTERS = {"_pytest.config": "mullwork_pytest", "unittest.runner": "mullwork_unittest"}


class _AfterImport:
    """Waits for a runner to be imported."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in _REPORTERS else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_attach(module: Any) -> None:
                execute(module)
                sys.path.insert(0, _HERE)
                try:
                    __import__(_REPORTERS[name]).attach(module)
                finally:
                    sys.path.remove(_HERE)

            spec.loader.exec_module = execute_and_attach
        return spec


sys.meta_path.insert(0, _AfterImport())
