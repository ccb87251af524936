"""Opening a user's text file, and naming the place of a mistake in it."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without a byte-order mark


class RowNumber(int):
    """The place of a row in a table that has no lines."""


def place(source: Any, line: int | None = None) -> str:
    """A file, or a table in memory, and a line or row of it."""
    name = str(source) if isinstance(source, Path) else "The table"
    return f"{name}, {'row' if isinstance(line, RowNumber) else 'line'} {line}" if line else name


class FileFormatError(ValueError):
    """A file that cannot be read as it stands. The message names the file and, where there is one, the line."""

    def __init__(self, source: Any, line: int | None, problem: object) -> None:
        super().__init__(f"{place(source, line)}: {problem}")


def check_file(path: Path) -> None:
    """Name a path at which there is no file."""
    if not path.is_file():
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise FileNotFoundError(f"{path} {problem}. Give the path of a saved file.")


@contextmanager
def at_line(path: Any, line: int) -> Iterator[None]:
    """Give the block's complaint about a value its place."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise FileFormatError(path, line, error) from None


def file_kind(path: Path) -> str:
    """The file's extension in lower case, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[TextIO]:
    """A text file, gzipped or not, for reading."""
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


def numbered_lines(path: Path, encoding: str | None = None, newline: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line, with its ending, and its number from 1."""
    with open_text(path, encoding, newline) as file:
        for number, line in enumerate(file, 1):
            if "\0" in line and line.count("\0") * 4 > len(line):
                problem = (
                    "It is not plain text. Save it as UTF-8, or name its encoding, such as utf-16-le (`--encoding`)."
                )
                raise FileFormatError(path, number, problem)
            yield number, line.removeprefix("\ufeff")
