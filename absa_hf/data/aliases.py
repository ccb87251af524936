"""The type aliases that the readers share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.records import RecordLike

if TYPE_CHECKING:  # both are slow to import, and predicting from a file needs neither
    from datasets import Dataset
    from pandas import DataFrame

type Table = DataFrame | Dataset | Iterable[RecordLike | str]
"""Rows that are already in memory."""

type Source = Path | Table
"""Anything that rows or records are read from."""

type Located[Item] = tuple[int, Item]
"""The number of the line or row where an item begins, counted from 1, and the item."""

type Lines = Sequence[Located[str]]
"""All the lines of a text file, with their endings."""

type RawRecord = dict[str, Any]
"""A record as a reader builds it. `gold_record` later checks it and fills in the missing keys and offsets."""

type RawAspect = dict[str, Any]
"""An aspect of a `RawRecord`. Its opinions may be bare words or bare offsets."""
