"""The reviews in a file or a dataset."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..core.records import Record
from ..data.columns import find_column, is_named, passed_through
from ..data.files import FileFormatError, file_kind, numbered_lines
from ..data.rows import JSON_KINDS, TYPED_KINDS, read_rows, refuse_unreadable
from ..data.tables import SEPARATORS

_REQUESTS = ("terms", "syntax", "segments")
_NAME = re.compile(r'"?(?:[A-Za-z_][\w ()/:?-]*)?"?')


@dataclass
class Review:
    """One row of an input."""

    line: int
    input: Record
    """What the pipeline is given."""
    columns: Record
    """The row's other columns, under names that are free in a record."""


def read_reviews(
    source: Any, text_column: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> Iterator[Review]:
    """Stream the rows of a dataset or a file. A file of no known kind is text, with a review on each line."""
    is_text = partial(is_named, "text", text_column)
    if isinstance(source, Path) and file_kind(source) not in (*JSON_KINDS, *TYPED_KINDS, ".csv", ".tsv"):
        refuse_unreadable(source)
        if file_kind(source) == ".xml":
            raise FileFormatError(source, None, "Reviews cannot be read from XML. Save it as CSV or JSON Lines.")
        if not (text_column or _has_header(source, encoding, is_text)):
            yield from _lines(source, encoding)
            return
    names, rows = read_rows(source, is_text, encoding, sheet)
    column = None if names is None else find_column(source, names, "text", text_column)
    others: set[str] = set()  # in JSON, a row may spell its text's key anew, but never take another column for it
    for line, row in rows:
        if names is None and column not in row:
            fresh = [key for key in row if key not in others]
            if column is None or any(map(is_text, fresh)):
                column = find_column(source, fresh, "text", text_column, line)
        # Only JSON asks row by row; in a later row, a missing key is null.
        asked = {key: row[key] for key in _REQUESTS if key in row and key != column} if names is None else {}
        text = row.pop(str(column), None)
        others.update(row if names is None else ())
        if isinstance(text, date | time | timedelta):  # which Excel makes of a review such as "10/10"
            text = str(text)
        yield Review(line, {"text": text, **asked}, passed_through(row))


def _lines(path: Path, encoding: str | None) -> Iterator[Review]:
    waiting = []  # blank lines are kept, so that the nth record is of the nth line, except at the end of the file
    for line, text in numbered_lines(path, encoding):
        waiting.append(Review(line, {"text": text.removesuffix("\n")}, {}))
        if text.strip():
            yield from waiting
            waiting.clear()


def _has_header(path: Path, encoding: str | None, is_text: Callable[[str], bool]) -> bool:
    """Whether a text file is a table all the same, as one that Excel saves with tabs is. A title may come first.

    With no extension, as on standard input, a lone usual name or a row of any names is a header too.
    """
    lines = (line for _, line in numbered_lines(path, encoding) if line.strip())
    head, unnamed = [next(lines, "") for _ in range(4)], not file_kind(path)
    if unnamed and is_text(head[0]) and head[0].rstrip()[-1] not in ".!?":
        return True
    for index, (first, second) in enumerate(pairwise(head)):
        for separator in SEPARATORS:
            names = first.rstrip("\n").split(separator)
            tight = all(_NAME.fullmatch(name) for name in names)  # unlike prose, with no blank after a separator
            short = all(len(name.split()) <= (8 if tight else 3) for name in names)
            above = [line.strip(f"{separator}\n").count(separator) for line in head[:index]]
            if short and 0 < len(names) - 1 <= second.count(separator):
                if any(map(is_text, names)) and max(above, default=0) < (len(names) - 1 if tight else 1):
                    return True
                if unnamed and tight and not index and 2 <= len(names) - 1 == second.count(separator):
                    return True
    return False
