"""Joining labelled sentences into longer texts, so that a model trained on sentences also learns to read reviews."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy

from ..core.batching import windows
from ..core.gold import is_placed
from ..core.records import Aspect, Opinion, Record

PASSAGE_CHARACTERS = 400
"""A passage ends with the sentence that brings it to this length, which is that of a short review."""
# A longer text would leave little room for a neighbour.
_MAX_JOINED_CHARACTERS = PASSAGE_CHARACTERS // 2


def join_records(records: Sequence[Record]) -> Record:
    """Return one gold record that has the texts of all `records` in order, with their aspects moved to match.

    Its `complete` and `not_mentioned` hold only what all the records have there.
    """
    text = ""
    aspects = []
    for record in records:
        if text:
            text += ". " if text[-1].isalnum() else " "
        for aspect in record["aspects"]:
            shifted = _shifted(aspect, len(text))
            shifted["opinions"] = [_shifted(opinion, len(text)) for opinion in aspect["opinions"]]
            aspects.append(shifted)
        text += record["text"]
    return {
        "text": text,
        "aspects": aspects,
        "not_mentioned": _common_names([record["not_mentioned"] for record in records]),
        "complete": _common_names([record["complete"] for record in records]),
    }


def joined_passages(records: Iterable[Record]) -> list[Record]:
    """Return passages that each join several short gold records which are complete for the same annotations.

    A record with a term or an opinion that has no offsets is left out, as its words might be found in a neighbour.
    """
    groups = defaultdict(list)
    for record in records:
        if len(record["text"]) < _MAX_JOINED_CHARACTERS and all(map(is_placed, record["aspects"])):
            groups[frozenset(record["complete"])].append(record)
    passages = []
    for group in groups.values():
        for neighbours in windows(group, lambda record: len(record["text"]), PASSAGE_CHARACTERS):
            if len(neighbours) > 1:
                passages.append(join_records(neighbours))
    return passages


def _shifted[Item: (Aspect, Opinion)](item: Item, shift: int) -> Item:
    """Return a copy of an aspect or an opinion with its offsets, if it has any, moved right by `shift`."""
    shifted = copy(item)
    if item["start"] is not None and item["end"] is not None:
        shifted["start"], shifted["end"] = item["start"] + shift, item["end"] + shift
    return shifted


def _common_names(name_lists: list[list[str]]) -> list[str]:
    """Return the names that are in every list, in the order of the first."""
    return [name for name in name_lists[0] if all(name in names for names in name_lists)]
