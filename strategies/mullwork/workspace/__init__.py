"""Reading the user's files. Nothing here writes to them."""

from mullwork.workspace.decoding import Decoded, decode
from mullwork.workspace.reading import Selection, Unreadable, Workspace, with_files

__all__ = ["Decoded", "Selection", "Unreadable", "Workspace", "decode", "with_files"]
