"""The reviews in a file or a dataset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from ..core.records import Row
from ..data.aliases import Located, Source
from ..data.columns import is_named, passed_through, require_column
from ..data.files import FileFormatError, file_kind, numbered_lines
from ..data.headers import has_header
from ..data.rows import JSON_KINDS, TYPED_KINDS, read_rows, refuse_unreadable

_TABLE_KINDS = (*JSON_KINDS, *TYPED_KINDS, ".csv", ".tsv")
# The keys of a JSON row that the pipeline is given along with the text.
_PIPELINE_KEYS = ("terms", "syntax", "segments")


@dataclass
class Review:
    """One row of an input."""

    line: int
    input: dict[str, Any]
    """What the pipeline is given: the `text` and, from JSON, any `terms`, `syntax` or `segments`."""
    columns: Row
    """The row's other columns, renamed where they would clash with the keys of a record."""


def read_reviews(
    source: Source, text_column: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> Iterator[Review]:
    """Yield the reviews of a dataset or a file, one at a time.

    A file of no known kind is read as text with a review on each line, unless it begins with a table's header.
    """
    if isinstance(source, Path) and _is_plain_text(source, text_column, encoding):
        yield from _reviews_from_lines(source, encoding)
        return
    names, rows = read_rows(source, partial(is_named, "text", text_column), encoding, sheet)
    if names is None:
        yield from _reviews_from_objects(source, rows, text_column)
        return
    column = require_column(source, names, "text", text_column)
    for line, row in rows:
        text = _pop_text(row, column)
        yield Review(line, {"text": text}, passed_through(row))


def _is_plain_text(path: Path, text_column: str | None, encoding: str | None) -> bool:
    """Return whether a file has a review on each line, and is no table. Raise an error if it can be neither."""
    kind = file_kind(path)
    if kind in _TABLE_KINDS:
        return False
    refuse_unreadable(path)
    if kind == ".xml":
        raise FileFormatError(path, None, "Reviews cannot be read from XML. Save it as CSV or JSON Lines.")
    if text_column:
        return False
    lines = (line for _, line in numbered_lines(path, encoding))
    return not has_header(lines, partial(is_named, "text", text_column), has_extension=bool(kind))


def _reviews_from_lines(path: Path, encoding: str | None) -> Iterator[Review]:
    """Yield a review for each line. Blank lines count, so that line n gives record n, except at the end of the file."""
    pending = []
    for line, text in numbered_lines(path, encoding):
        pending.append(Review(line, {"text": text.removesuffix("\n")}, {}))
        if text.strip():
            yield from pending
            pending.clear()


def _reviews_from_objects(source: Source, rows: Iterable[Located[Row]], text_column: str | None) -> Iterator[Review]:
    """Yield the reviews of rows that each have their own keys, as in JSON.

    A later row may spell the text's key differently, or lack it, which makes its text None. A key that an earlier row
    had beside its text is never taken for the text.
    """
    is_text = partial(is_named, "text", text_column)
    text_key: str | None = None
    other_keys: set[str] = set()
    for line, row in rows:
        if text_key is None or text_key not in row:
            new_keys = [key for key in row if key not in other_keys]
            if text_key is None or any(map(is_text, new_keys)):
                text_key = require_column(source, new_keys, "text", text_column, line)
        text = _pop_text(row, text_key)
        other_keys.update(row)
        pipeline_fields = {key: row[key] for key in _PIPELINE_KEYS if key in row}
        yield Review(line, {"text": text, **pipeline_fields}, passed_through(row))


def _pop_text(row: Row, column: str) -> object:
    """Remove the text from a row and return it. A date, which Excel makes of a review like "10/10", becomes text."""
    text = row.pop(column, None)
    return str(text) if isinstance(text, date | time | timedelta) else text
