"""Tables: reading CSV, TSV, xlsx and JSONL as people save them, and writing a batch's results."""

from mullwork.workspace.tables.reading import read_table
from mullwork.workspace.tables.table import Location, Row, Table, listed

__all__ = ["Location", "Row", "Table", "listed", "read_table"]
