# flake8: noqa
"""Python imports this as it starts, so every version must be able to parse it."""

import os
import sys

_here = os.path.dirname(__file__)  # noqa: PTH120
if sys.version_info >= (3, 7):  # noqa: UP036
    __import__("mullwork_hook")
sys.path[:] = [folder for folder in sys.path if folder != _here]

# Now import the module that this file hides, if there is one.
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _this
