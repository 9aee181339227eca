"""Columns of text, one line a row."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rich.text import Text


def table_lines(
    headings: Sequence[str], rows: Iterable[Sequence[Text]], numeric: Collection[str]
) -> Iterator[Text]:
    """The `numeric` columns are aligned to the right."""
    table = [[Text(heading, "dim") for heading in headings], *rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*table, strict=True)]
    for row in table:
        for heading, cell, width in zip(headings, row, widths, strict=True):
            cell.align("right" if heading in numeric else "left", width)
        line = Text("  ").join(row)
        line.rstrip()
        yield line
