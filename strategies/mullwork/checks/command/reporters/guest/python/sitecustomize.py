# flake8: noqa
"""Python imports this as it starts. It attaches a reporter to pytest or unittest if one is used.

This folder runs in the project's own interpreter, which may be as old as 3.7.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import PathFinder
from typing import Any

_HERE = os.path.dirname(__file__)  # noqa: PTH120
_REPORTERS = {"_pytest.config": "mullwork_pytest", "unittest.runner": "mullwork_unittest"}


def _load(name: str, folders: list[str]) -> Any:
    spec = PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        return None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _AfterImport:
    """Waits for a runner to be imported, since importing it here would slow every process."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name, path) if name in _REPORTERS else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_attach(module: Any) -> None:
                execute(module)
                _load("mullwork_report", [_HERE])
                _load(_REPORTERS[name], [_HERE]).attach(module)

            spec.loader.exec_module = execute_and_attach
        return spec


sys.meta_path.insert(0, _AfterImport())
sys.path[:] = [folder for folder in sys.path if folder != _HERE]
_load("sitecustomize", sys.path)  # The one that this file hides.
