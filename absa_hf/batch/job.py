"""Predicting a whole file, and writing the records."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from ..data.files import at_line
from .reviews import Review


def check_reviews(path: Path, reviews: Iterable[Review], check: Callable[[Record], Any]) -> int:
    """Count the reviews, so that a bad row is named before the long work begins and not in the middle of it."""
    count = 0
    for review in reviews:
        with at_line(path, review.line):
            check(review.input)
        count += 1
    return count


def predict_reviews(absa: AbsaPipeline, reviews: Iterable[Review], **options: Any) -> Iterator[Record]:
    """A record for each review, in order, with the review's other columns."""
    ahead, behind = tee(reviews)
    for record, review in zip(absa((review.input for review in ahead), **options), behind, strict=True):
        yield record | review.columns


def write_jsonl(records: Iterable[Record], file: BinaryIO) -> None:
    """One line of UTF-8 JSON for each record."""
    # JSON allows these three raw, but many programs take them for the end of a line.
    line_ends = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    for record in records:
        line = json.dumps(record, ensure_ascii=False)
        file.write((line if line.isascii() else line.translate(line_ends)).encode(errors="backslashreplace") + b"\n")


def save_jsonl(records: Iterable[Record], path: Path) -> None:
    """Write the records to a file that gets its name only once it is whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        partial = Path(folder, "partial")
        with partial.open("wb") as file:
            write_jsonl(records, file)
        partial.replace(path)
