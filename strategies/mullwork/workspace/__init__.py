"""Reading the user's files. Nothing here writes to them."""

from mullwork.workspace.decoding import Decoded, decode
from mullwork.workspace.inputs import Inputs, with_inputs
from mullwork.workspace.reading import Selection, Unreadable, Workspace

__all__ = ["Decoded", "Inputs", "Selection", "Unreadable", "Workspace", "decode", "with_inputs"]
