"""Reads one column of a CSV or TSV file of replies."""

import csv
import io
import re
from collections.abc import Iterator

from hardwall.core.schema.faults import first_few
from hardwall.core.values import show

# Spreadsheets write semicolons where the comma is the decimal mark.
DELIMITERS = ",;\t|"
FENCE = re.compile(r" *(```+|~~~+) *(csv|tsv|text)? *", re.IGNORECASE)
REPLY_COLUMNS = {"output", "reply", "replies", "response", "answer", "respuesta", "salida"}

Row = tuple[int, list[str]]
"""The number that a spreadsheet shows beside a row, and its cells."""


def looks_like_table(text: str) -> bool:
    """Whether rows of one width name a column of replies, or hold an object in a cell."""
    for _, rows in _readings(text, DELIMITERS):
        if len(rows) > 1 and min(widths := {len(cells) for _, cells in rows}) == max(widths) > 1:
            cells = (cell.strip() for _, cells in rows for cell in cells)
            if _reply_places(rows[0][1], "") or any(c[:1] + c[-1:] == "{}" for c in cells):
                return True
    return False


def column_cells(text: str, column: str, usual_delimiter: str) -> list[tuple[int, str]]:
    """Each row's number and reply. `column` is a heading, a number if there are none, or blank."""
    refusals = []
    readings = list(_readings(text, usual_delimiter + DELIMITERS))
    for _, rows in readings:
        try:
            if (cells := _cells_under(rows, column)) is not None:
                return cells
        except ValueError as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    if usual_delimiter not in dict(readings):
        raise ValueError("a cell's quotes are not closed. Save it again from a spreadsheet")
    headings = max((rows[0][1] for _, rows in readings), key=len)
    raise ValueError(
        f"it is a table with no column {show(column) if column else 'named for replies'}. Its "
        f"first row has {first_few(headings)}. Give --column a heading or, if there are none, a "
        "number"
    )


def _readings(text: str, delimiters: str) -> Iterator[tuple[str, list[Row]]]:
    """The rows that are not blank, for each delimiter under which the quotes are in order."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for delimiter in dict.fromkeys(delimiters):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        try:
            rows = [row for row in enumerate(reader, start=1) if any(map(str.strip, row[1]))]
        except csv.Error:
            continue
        # A table copied from a chat keeps its Markdown fence.
        rows = [row for row in rows if not (len(row[1]) == 1 and FENCE.fullmatch(row[1][0]))]
        if rows:
            yield delimiter, rows


def _reply_places(cells: list[str], column: str) -> list[int]:
    wanted = {column.strip().casefold()} if column else REPLY_COLUMNS
    return [place for place, cell in enumerate(cells) if cell.strip().casefold() in wanted]


def _cells_under(rows: list[Row], column: str) -> list[tuple[int, str]] | None:
    """None if no row has the column. What stands above its heading is taken for a title."""
    if column.isdecimal():
        place, headings, width = int(column) - 1, [], len(rows[0][1])
        if not 0 <= place < width:
            return None
    else:
        start = next((n for n, row in enumerate(rows) if _reply_places(row[1], column)), None)
        if start is None:
            return None
        headings, rows = rows[start][1], rows[start + 1 :]
        place, *others = _reply_places(headings, column)
        if others:
            names = first_few([headings[each] for each in [place, *others]])
            raise ValueError(f"the columns {names} may each hold replies. Name one with --column")
        width = len(headings)
    for number, cells in rows:
        if any(cells[width:]):
            raise ValueError(f"row {number} has too many cells. Put its reply in double quotes")
    return [(number, "".join(row[place : place + 1])) for number, row in rows if row != headings]
