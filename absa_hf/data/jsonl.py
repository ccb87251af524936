"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.records import Record, brief
from .files import FileFormatError

Located = tuple[int, Record]
"""A record, and the line of its file on which it begins."""


def read_jsonl(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Located]:
    """The object on each line that is not blank. NaN, which Python writes for a missing value, is null."""
    decoder = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name)
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = decoder.decode(line.strip())
        except (ValueError, RecursionError) as error:
            problem = f"{brief(line.strip())} is not JSON ({getattr(error, 'msg', error)})."
            raise FileFormatError(path, number, f"{problem} Put one whole object on each line.") from None
        if not isinstance(record, dict):
            raise FileFormatError(path, number, f'{brief(record)} is no object. Write {{"text": ...}} on each line.')
        yield number, record
