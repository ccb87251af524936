"""Opening a user's text file, and naming the place of a mistake in it."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .aliases import Located, Source

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark
# UTF-16 that is read as UTF-8 has a NUL beside each Latin letter. Real text has a stray one at most.
_MAX_NUL_SHARE = 0.25


class RowNumber(int):
    """The number of a row in a table that has no lines, such as a sheet. Messages call it "row", not "line"."""


def place(source: Source, line: int | None = None) -> str:
    """Return the place that a message begins with, such as "reviews.csv, line 3" or "The table, row 2"."""
    name = str(source) if isinstance(source, Path) else "The table"
    if not line:
        return name
    unit = "row" if isinstance(line, RowNumber) else "line"
    return f"{name}, {unit} {line}"


class FileFormatError(ValueError):
    """A file that cannot be read as it stands. The message names the file and, where there is one, the line."""

    def __init__(self, source: Source, line: int | None, problem: str | Exception) -> None:
        super().__init__(f"{place(source, line)}: {problem}")


def check_file(path: Path) -> None:
    """Raise `FileNotFoundError` unless the path is an ordinary file."""
    if not path.is_file():
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise FileNotFoundError(f"{path} {problem}. Give the path of a saved file.")


@contextmanager
def at_line(path: Source, line: int) -> Iterator[None]:
    """Turn a `TypeError` or `ValueError` from the block into a `FileFormatError` that names the file and line."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise FileFormatError(path, line, error) from None


def file_kind(path: Path) -> str:
    """Return the file's extension in lower case, ignoring a final `.gz`: `Reviews.CSV.gz` gives `.csv`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """Open a text file, gzipped or not, for reading. A wrong encoding or a damaged archive is a `FileFormatError`."""
    check_file(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding or DEFAULT_ENCODING, newline=newline) as file:
            yield file
    except UnicodeError as error:
        way_out = "Save it as UTF-8 text, or name its encoding, such as cp1252 or utf-16 (`--encoding`)."
        raise FileFormatError(path, None, f"It is not {encoding or 'UTF-8'} text ({error}). {way_out}") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FileFormatError(path, None, f"It is not a whole gzip file ({error}). Compress it again.") from None


def numbered_lines(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[Located[str]]:
    """Yield the number of each line, counted from 1, and the line with its ending."""
    with open_text(path, encoding, newline) as file:
        for number, line in enumerate(file, 1):
            if "\0" in line and line.count("\0") > _MAX_NUL_SHARE * len(line):
                problem = (
                    "It is not plain text. Save it as UTF-8, or name its encoding, such as utf-16-le (`--encoding`)."
                )
                raise FileFormatError(path, number, problem)
            yield number, line.removeprefix("\ufeff")  # concatenated files have a byte-order mark in each part
