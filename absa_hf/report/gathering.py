"""One pass over the predictions, keeping a few numbers for each mention and the best quotes for each term."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..batch.flat import flat_records
from ..core.records import RECORD_KEYS, Record
from ..data.files import FileFormatError, file_kind
from ..data.rows import read_rows

WHOLE_REVIEW = "(whole review)"
QUOTES = 3
_AROUND = 140  # characters quoted on each side of a term


class Quote(NamedTuple):
    """Words of a review. `term` is what is highlighted."""

    merit: float
    review: int
    before: str
    term: str
    after: str


class Coded:
    """A long column of few distinct values."""

    def __init__(self, blanks: int = 0) -> None:
        self.ids: dict[Any, int] = defaultdict(count().__next__)
        self._codes = array("i", [self.ids[None]] * blanks if blanks else ())

    def add(self, value: Any) -> None:
        self._codes.append(self.ids[value])

    @property
    def codes(self) -> np.ndarray:
        """For each entry, its index among the `ids`."""
        return np.frombuffer(self._codes, np.int32)


class Gathered:
    """Of each review, the wanted columns; of each mention, its review, what it is about and its opinion words."""

    def __init__(self, tidier: Callable[[str], Any]) -> None:
        """`tidier` gives, for the key of each column that may be wanted, a function that tidies its values."""
        self.reviews, self.tidier = 0, tidier
        self.keys: dict[str, Any] = dict.fromkeys(RECORD_KEYS)
        """Every key that has been seen, with that function."""
        self.columns: dict[str, Coded] = {}
        self.mention_reviews, self.opinion_mentions = array("i"), array("i")
        self.subjects = Coded()
        """The category, the term and the sentiment of each mention."""
        self.opinions = Coded()
        self.quotes: dict[tuple[Any, ...], list[Quote]] = defaultdict(list)
        self.rates_everything = False

    def add(self, record: Record) -> None:
        """Take in one prediction."""
        text = record["text"]
        for key in () if record.keys() <= self.keys.keys() else [key for key in record if key not in self.keys]:
            self.keys[key] = self.tidier(key)
            if self.keys[key]:
                self.columns[key] = Coded(self.reviews)
        for key, column in self.columns.items():
            column.add(self.keys[key](record.get(key)))
        for aspect in record["aspects"] or ():
            category, term = aspect.get("category"), aspect.get("term")
            if aspect.get("sentiment") is not None and (category or term):
                subject = self._mention(category, term and term.lower(), aspect["sentiment"])
                for opinion in aspect.get("opinions") or ():
                    self.opinions.add(opinion["text"].lower())
                    self.opinion_mentions.append(len(self.mention_reviews) - 1)
                self.rates_everything |= not term and record.get("sentiment") is not None
                self._offer(subject, text, aspect, aspect.get("score") or 0.0, aspect.get("context"))
        if record.get("sentiment") is not None:
            subject = self._mention(WHOLE_REVIEW, None, record["sentiment"])
            for segment in record.get("segments") or ():
                about = WHOLE_REVIEW, None, segment["sentiment"]
                self._offer(about, text, {}, abs(segment.get("polarity") or 0.0), segment)
            if not record.get("segments"):
                self._offer(subject, text, {}, record.get("score") or 0.0, None)
        self.reviews += 1

    def _mention(self, *subject: Any) -> tuple[Any, ...]:
        self.subjects.add(subject)
        self.mention_reviews.append(self.reviews)
        return subject

    def _offer(self, subject: tuple[Any, ...], text: str, aspect: Record, score: float, context: Any) -> None:
        """Keep a quote if it is among the surest of a good length."""
        first, last = (context["start"], context["end"]) if context else (0, len(text))
        merit, kept = score - abs(last - first - 90) / 2000, self.quotes[subject]
        if len(kept) == QUOTES and merit <= kept[-1].merit:
            return
        start, end = (first, first) if aspect.get("start") is None else (aspect["start"], aspect["end"])
        left, right = max(first, start - _AROUND), min(last, end + _AROUND * (1 + (start == end)))
        before, after = "…" * (left > first) + text[left:start], text[end:right] + "…" * (right < last)
        quote = Quote(merit, self.reviews + 1, before, text[start:end], after)
        if all(other[2:] != quote[2:] for other in kept):
            kept[:] = sorted([*kept, quote], key=lambda one: -one.merit)[:QUOTES]


def read_predictions(source: Any, encoding: str | None = None) -> Iterator[Record]:
    """The records in a file that `predict` wrote, of any kind, or in a DataFrame, a dataset or any iterable."""
    source = Path(source) if isinstance(source, str | PathLike) else [source] if isinstance(source, Mapping) else source
    rows: Iterable[Record] = source
    if isinstance(source, Path) or hasattr(source, "iterrows"):
        rows = (row for _, row in read_rows(source, lambda name: name == "row", encoding, every_sheet=True)[1])
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        raise FileFormatError(source, None, "It holds no predictions. Give the output of `absa-hf predict`.")
    rows = chain([first], rows)
    if {"row", "text", "term", "category", "sentiment", "context"} <= first.keys():
        return flat_records(rows, isinstance(source, Path) and file_kind(source) in (".csv", ".tsv"))
    if not {"text", "aspects"} <= first.keys() or isinstance(first["aspects"], str):
        raise FileFormatError(source, None, "It holds no predictions. Run `absa-hf predict` on it first.")
    return rows


def column_names(keys: Iterable[str]) -> dict[str, str]:
    """The input's own columns: from the name that each had there, to its key in the records."""
    keys = [key for key in keys if key not in RECORD_KEYS]
    return {key if (plain := key.removeprefix("input_")) in keys else plain: key for key in keys}
