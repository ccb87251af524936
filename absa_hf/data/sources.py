"""What a name on the command line stands for: a file, standard input, or a dataset on the Hub."""

import gzip
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from .files import FileFormatError, file_kind
from .rows import JSON_KINDS, TYPED_KINDS

if TYPE_CHECKING:
    from datasets import Dataset

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_FILE_KINDS = (*JSON_KINDS, *TYPED_KINDS, ".csv", ".tsv", ".txt", ".xml", ".xls", ".atepc")

_GZIP_SIGNATURE = b"\x1f\x8b"
_SIGNATURES = {
    ".parquet": rb"PAR1",
    ".xlsx": rb"PK\x03",
    ".json": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[{"])',  # any byte-order mark, then {" or [{ or ["
}
_SIGNATURE_BYTES = 200  # enough to get past the blanks at the start of indented JSON


@contextmanager
def opened(name: str, split: str | None = None, subset: str | None = None) -> Iterator[Path | Dataset]:
    """Yield the path or the Hub dataset that a name stands for, in a form that can be read more than once.

    Standard input (`-`) and other pipes are copied to a temporary file, which lasts as long as the block.
    """
    path = Path(name)
    if name == "-" or path.is_fifo():
        with TemporaryDirectory() as folder:
            copy = _copy_pipe(path, Path(folder))
            try:
                yield copy
            except FileFormatError as error:  # the user does not know the temporary file by its name
                pipe_name = "standard input" if name == "-" else name
                raise ValueError(str(error).replace(str(copy), pipe_name)) from None
    elif _is_hub_name(name):
        yield _load_hub_dataset(name, split, subset)
    else:
        yield path


def _is_hub_name(name: str) -> bool:
    """Return whether a name has the form `owner/dataset`, and is not more likely a path such as `data/reviews.csv`."""
    path = Path(name)
    return bool(_HUB_NAME.fullmatch(name)) and not path.parent.exists() and file_kind(path) not in _FILE_KINDS


def _copy_pipe(pipe: Path, folder: Path) -> Path:
    """Copy a pipe to a file in `folder`, and return its path, which has the extension that the content suggests."""
    copy = folder / "input"
    with copy.open("wb") as file:
        shutil.copyfileobj(sys.stdin.buffer if str(pipe) == "-" else pipe.open("rb"), file)
    return copy.rename(folder / f"input{_guess_extension(copy)}")


def _guess_extension(path: Path) -> str:
    """Return the extension that a file's first bytes suggest, such as `.json.gz`. Text and CSV have none."""
    with path.open("rb") as file:
        is_gzipped = file.read(len(_GZIP_SIGNATURE)) == _GZIP_SIGNATURE
    with gzip.open(path) if is_gzipped else path.open("rb") as content:
        first_bytes = content.read(_SIGNATURE_BYTES)
    kind = next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, first_bytes)), "")
    return f"{kind}.gz" if is_gzipped else kind


def _load_hub_dataset(name: str, split: str | None, subset: str | None) -> Dataset:
    """Return one split of a dataset on the Hub. The split has to be named only if there are several."""
    import datasets

    if not sys.stderr.isatty():
        datasets.disable_progress_bars()
    try:
        splits = datasets.load_dataset(name, subset)
    except OSError as error:
        raise OSError(f"{name} is no file here, and no dataset that the Hub gives: {error}") from None
    if split is None and len(splits) == 1:
        split = next(iter(splits))
    if split not in splits:
        raise ValueError(f"{name} has the splits {', '.join(splits)}. Name one with `--split`.")
    return splits[split]
