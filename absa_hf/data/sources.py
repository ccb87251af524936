"""What a name on the command line stands for: a file, standard input, or a dataset on the Hub."""

import gzip
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .files import FileFormatError, file_kind
from .rows import JSON_KINDS, TYPED_KINDS

_OPENINGS = {rb"PAR1": ".parquet", rb"PK\x03": ".xlsx", rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"])': ".json"}
_FILE_KINDS = (*JSON_KINDS, *TYPED_KINDS, ".csv", ".tsv", ".txt", ".xml", ".xls", ".atepc")


@contextmanager
def opened(name: str, split: str | None = None, subset: str | None = None) -> Iterator[Any]:
    """A path or a dataset that can be read more than once. `-` and other pipes are copied to a temporary file."""
    path = Path(name)
    if name == "-" or path.is_fifo():
        with TemporaryDirectory() as folder:
            copy = _spooled(path, Path(folder, "input"))
            try:
                yield copy
            except FileFormatError as error:
                raise ValueError(str(error).replace(str(copy), "standard input" if name == "-" else name)) from None
    elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not path.parent.exists() and file_kind(path) not in _FILE_KINDS:
        yield _hub_dataset(name, split, subset)
    else:
        yield path


def _spooled(path: Path, copy: Path) -> Path:
    """The copy, under the extension that its first bytes suggest."""
    with copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer if str(path) == "-" else path.open("rb"), file)
    with copy.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    with gzip.open(copy) if zipped else copy.open("rb") as content:
        opening = content.read(200)
    kind = next((kind for pattern, kind in _OPENINGS.items() if re.match(pattern, opening)), "")
    return copy.rename(copy.with_name(f"input{kind}{'.gz' * zipped}"))


def _hub_dataset(name: str, split: str | None, subset: str | None) -> Any:
    import datasets

    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    try:
        splits = datasets.load_dataset(name, subset)
    except OSError as error:
        raise OSError(f"{name} is no file here, and no dataset that the Hub gives: {error}") from None
    if split not in splits and (split is not None or len(splits) > 1):
        raise ValueError(f"{name} has the splits {', '.join(splits)}. Name one with `--split`.")
    return splits[split or next(iter(splits))]
