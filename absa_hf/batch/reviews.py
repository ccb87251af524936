"""The reviews in a text, CSV or JSON Lines file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..core.records import RECORD_KEYS, Record, brief
from ..data.files import FileFormatError, file_kind, numbered_lines
from ..data.jsonl import read_jsonl
from ..data.tables import SEPARATORS, column_key, read_table

# The usual names of the column of reviews. One from the first group is taken before any from the second.
_TEXT_COLUMNS = (
    ("text", "reviewtext", "reviewbody", "reviewstext"),
    ("review", "reviews", "comment", "comments", "feedback", "content", "body", "sentence", "message"),
)
_TABLES, _JSON_LINES = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
_UNREADABLE = (".xlsx", ".xls", ".ods", ".parquet", ".xml", ".pdf", ".docx", ".zip")


@dataclass
class Review:
    """One row of an input file."""

    line: int
    input: Record
    """What the pipeline is given."""
    columns: Record
    """The row's other columns, under names that are free in a record."""


def read_reviews(path: Path, text_column: str | None = None, encoding: str | None = None) -> Iterator[Review]:
    """Stream a file's rows. Its extension tells its kind, and any unknown one is text with a review on each line."""
    kind, is_text = file_kind(path), partial(_names_text, text_column)
    if kind in _UNREADABLE:
        raise FileFormatError(path, None, f"Reviews cannot be read from {kind} files. Save it as CSV or JSON Lines.")
    if kind in _TABLES or (kind not in _JSON_LINES and (text_column or _has_header(path, encoding, is_text))):
        names, rows = read_table(path, is_text, encoding)
        column = _text_column(path, None, names, text_column, is_text)
        for line, row in rows:
            yield Review(line, {"text": row.pop(column)}, _passed_through(row))
    elif kind in _JSON_LINES:
        column = ""
        for line, row in read_jsonl(path, numbered_lines(path, encoding)):
            if not column or any(map(is_text, row)):  # in a later row, a missing key is null
                column = _text_column(path, line, list(row), text_column, is_text)
            asked: Record = {key: row[key] for key in ("terms", "syntax") if key in row and key != column}
            yield Review(line, {"text": row.pop(column, None), **asked}, _passed_through(row))
    else:
        waiting = []  # blank lines are kept, so that the nth record is of the nth line, except at the end of the file
        for line, text in numbered_lines(path, encoding):
            waiting.append(Review(line, {"text": text.removesuffix("\n")}, {}))
            if text.strip():
                yield from waiting
                waiting.clear()


def _has_header(path: Path, encoding: str | None, is_text: Callable[[str], bool]) -> bool:
    """Whether a text file is a table all the same, as one that Excel saves with tabs is."""
    lines = (line for _, line in numbered_lines(path, encoding) if line.strip())
    first, second = next(lines, ""), next(lines, "")
    for separator in SEPARATORS:
        names = first.split(separator)
        if 0 < len(names) - 1 <= second.count(separator) and all(len(name.split()) <= 3 for name in names):
            return any(map(is_text, names))
    return False


def _names_text(text_column: str | None, name: str) -> bool:
    if text_column is not None:
        return column_key(name) == column_key(text_column)
    return any(column_key(name) in group for group in _TEXT_COLUMNS)


def _text_column(
    path: Path, line: int | None, names: Sequence[str], text_column: str | None, is_text: Callable[[str], bool]
) -> str:
    if text_column in names:
        return str(text_column)
    found = list(filter(is_text, names))
    found = [name for name in found if column_key(name) in _TEXT_COLUMNS[0]] or found
    if len(found) == 1:
        return found[0]
    listed = ", ".join(map(brief, found or names))
    if found:
        problem = f"Any of the columns {listed} could hold the reviews."
    elif text_column is not None:
        problem = f"There is no column {text_column!r}, only {listed}."
    else:
        problem = f"None of the columns {listed} is named like a column of reviews."
    raise FileFormatError(path, line, f"{problem} Name the one to read with `--text-column`.")


def _passed_through(columns: Mapping[str, Any]) -> Record:
    """The columns, with the prefix `input_` on each that is named like a key of the record."""

    def free_name(name: str) -> str:
        if name in RECORD_KEYS:
            name = f"input_{name}"
            while name in columns:
                name = f"input_{name}"
        return name

    return {free_name(name): value for name, value in columns.items()}
