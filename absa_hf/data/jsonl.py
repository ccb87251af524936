"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.records import Row, brief
from .aliases import Located
from .files import FileFormatError


def read_jsonl(path: Path, lines: Iterable[Located[str]]) -> Iterator[Located[Row]]:
    """Yield the object on each line that is not blank. NaN, which Python writes for a missing value, becomes None."""
    decoder = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else name)
    for number, line in lines:
        if not line.strip():
            continue
        try:
            row = decoder.decode(line.strip())
        except (ValueError, RecursionError) as error:
            problem = f"{brief(line.strip())} is not JSON ({getattr(error, 'msg', error)})."
            raise FileFormatError(path, number, f"{problem} Put one whole object on each line.") from None
        if not isinstance(row, dict):
            raise FileFormatError(path, number, f'{brief(row)} is no object. Write {{"text": ...}} on each line.')
        yield number, row
