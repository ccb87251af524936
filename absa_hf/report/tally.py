"""One pass over the predictions, which keeps a few integers for each mention so that millions fit in memory."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..core.records import RECORD_KEYS, RecordLike
from .quotes import Quote, offer_quote

WHOLE_REVIEW = "(whole review)"
"""The category under which a verdict on the whole text is counted."""

type Subject = tuple[str | None, str | None, str]
"""What a mention says: its category, its term in lower case, and its sentiment."""

type Cleaner = Callable[[object], str | None]
"""A function that turns a cell of the input into the text that is kept of it."""


class CodedColumn[Value: Hashable]:
    """A long column with few distinct values, stored as an integer code for each entry."""

    def __init__(self, values: Iterable[Value] = ()) -> None:
        self._code_of: dict[Value, int] = defaultdict(count().__next__)  # A new value gets the next code.
        self._codes = array("i", map(self._code_of.__getitem__, values))

    def append(self, value: Value) -> None:
        """Add an entry."""
        self._codes.append(self._code_of[value])

    @property
    def distinct(self) -> list[Value]:
        """The distinct values, in the order of their codes."""
        return list(self._code_of)

    @property
    def codes(self) -> np.ndarray:
        """For each entry, the index of its value in `distinct`."""
        return np.frombuffer(self._codes, np.int32)


class Tally:
    """What a report keeps of its records. A mention is an aspect with a sentiment, or a verdict on a whole text.

    Args:
        cleaner_for: Returns the `Cleaner` for a key of the records, or None if the report does not need that column.

    Attributes:
        input_keys: The keys of the records that come from the input and not from the model, in order of appearance.
        columns: For those of them that are needed, each review's cleaned cell.
        subjects: The subject of each mention.
        mention_reviews: The index of each mention's review.
        opinions: The words of each opinion, in lower case.
        opinion_mentions: The index of each opinion's mention.
        quotes: The best quotes of each subject.
        rates_everything: Whether categories come with a verdict on the whole text, in which case the model has rated
            them whether the review mentions them or not.
    """

    def __init__(self, cleaner_for: Callable[[str], Cleaner | None]) -> None:
        self.review_count = 0
        self.input_keys: list[str] = []
        self.columns: dict[str, CodedColumn[str | None]] = {}
        self.subjects: CodedColumn[Subject] = CodedColumn()
        self.mention_reviews = array("i")
        self.opinions: CodedColumn[str] = CodedColumn()
        self.opinion_mentions = array("i")
        self.quotes: dict[Subject, list[Quote]] = defaultdict(list)
        self.rates_everything = False
        self._cleaner_for = cleaner_for
        self._cleaners: dict[str, Cleaner] = {}
        self._seen_keys = set(RECORD_KEYS)

    def add_all(self, records: Iterable[RecordLike], progress: bool = False) -> None:
        """Count every record. With `progress`, a terminal shows how many have been read."""
        records = tqdm(records, unit=" reviews", leave=False, disable=None if progress else True)
        for number, record in enumerate(records, 1):
            try:
                self._add_record(record)
            except (AttributeError, KeyError, TypeError) as error:
                raise ValueError(
                    f"Record {number} is no prediction ({error!r}). Run `absa-hf predict` again."
                ) from None

    def _add_record(self, record: RecordLike) -> None:
        text = record["text"]
        if not self._seen_keys.issuperset(record.keys()):
            self._add_new_keys(record)
        for key, column in self.columns.items():
            column.append(self._cleaners[key](record.get(key)))
        has_overall_verdict = record.get("sentiment") is not None
        for aspect in record["aspects"] or ():
            self._add_aspect(text, aspect, has_overall_verdict)
        if has_overall_verdict:
            self._add_overall_verdict(text, record)
        self.review_count += 1

    def _add_new_keys(self, record: RecordLike) -> None:
        """Start a column for each needed key that no earlier record had. It is blank in those records."""
        for key in record:
            if key in self._seen_keys:
                continue
            self._seen_keys.add(key)
            self.input_keys.append(key)
            if cleaner := self._cleaner_for(key):
                self._cleaners[key] = cleaner
                self.columns[key] = CodedColumn(None for _ in range(self.review_count))

    def _add_aspect(self, text: str, aspect: Mapping[str, Any], has_overall_verdict: bool) -> None:
        category, term, sentiment = aspect.get("category"), aspect.get("term"), aspect.get("sentiment")
        if sentiment is None or not (category or term):
            return
        subject = (category, term.lower() if term else term, sentiment)
        mention = len(self.mention_reviews)
        self.subjects.append(subject)
        self.mention_reviews.append(self.review_count)
        for opinion in aspect.get("opinions") or ():
            self.opinions.append(opinion["text"].lower())
            self.opinion_mentions.append(mention)
        if has_overall_verdict and not term:
            self.rates_everything = True
        confidence = aspect.get("score") or 0.0
        offer_quote(self.quotes[subject], self.review_count + 1, text, confidence, aspect.get("context"), aspect)

    def _add_overall_verdict(self, text: str, record: RecordLike) -> None:
        """Count the verdict as a mention. Its quotes are the record's segments if it has any, or else its text."""
        subject = (WHOLE_REVIEW, None, record["sentiment"])
        self.subjects.append(subject)
        self.mention_reviews.append(self.review_count)
        number = self.review_count + 1
        if not record.get("segments"):
            offer_quote(self.quotes[subject], number, text, record.get("score") or 0.0, passage=None)
            return
        for segment in record["segments"]:
            quotes = self.quotes[WHOLE_REVIEW, None, segment["sentiment"]]
            offer_quote(quotes, number, text, abs(segment.get("polarity") or 0.0), passage=segment)
