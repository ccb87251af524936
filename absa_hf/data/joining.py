"""Joining labelled sentences into longer texts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..core.batching import windows
from ..core.gold import is_placed
from ..core.records import Record

PASSAGE_CHARACTERS = 400


def join_records(records: Sequence[Record]) -> Record:
    """One gold record of the texts in order, which is complete for what they all are."""
    text, aspects = "", []
    for record in records:
        if text:
            text += ". " if text[-1].isalnum() else " "
        aspects += [
            _shifted(aspect, len(text)) | {"opinions": [_shifted(item, len(text)) for item in aspect["opinions"]]}
            for aspect in record["aspects"]
        ]
        text += record["text"]
    shared = {
        key: [name for name in records[0][key] if all(name in record[key] for record in records)]
        for key in ("not_mentioned", "complete")
    }
    return {"text": text, "aspects": aspects, **shared}


def joined_passages(records: Iterable[Record]) -> list[Record]:
    """Passages made of the short gold records, each from neighbours that annotate the same things.

    A record with words that have no place stays out, as they might find one in a neighbour.
    """
    alike = defaultdict(list)
    for record in records:
        if len(record["text"]) < PASSAGE_CHARACTERS // 2 and all(map(is_placed, record["aspects"])):
            alike[frozenset(record["complete"])].append(record)
    runs = (run for group in alike.values() for run in windows(group, lambda one: len(one["text"]), PASSAGE_CHARACTERS))
    return [join_records(run) for run in runs if len(run) > 1]


def _shifted(item: Record, shift: int) -> Record:
    return item if item["start"] is None else item | {"start": item["start"] + shift, "end": item["end"] + shift}
