"""From a model's reply to a diff of the editable files."""

from mullwork.workspace.edits.patch import file_bytes
from mullwork.workspace.edits.prepare import edit_requirements, patch_bytes, prepare_edits

__all__ = ["edit_requirements", "file_bytes", "patch_bytes", "prepare_edits"]
