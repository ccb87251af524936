"""One prediction as highlighted text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.records import Aspect, RecordLike, Segment, WordAttention
from .renderer import render

type Mark = dict[str, Any]
"""A segment, an opinion or a term, with its offsets, its `sentiment`, and which of the three it is as `kind`."""


class Html(str):
    """A string that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


class _Run(NamedTuple):
    """A stretch of the text in which no mark begins or ends."""

    words: str
    mark: Mark | None
    ends_mark: bool


class _WeightedWord(NamedTuple):
    """A word with the attention on it."""

    gap: str
    """The text between the previous word and this one."""
    word: str
    weight: float
    """The mean over the hops."""
    share: float
    """The weight as a share of the highest."""


def highlight(record: RecordLike) -> Html:
    """Return a prediction as HTML for a notebook, with its terms, opinions and segments marked in the text.

    If the pipeline was called with `attention=True`, the words are also shaded by their weights for each aspect.
    """
    if not isinstance(record, Mapping) or "text" not in record:
        raise TypeError("`highlight` shows one record. Give it one of the pipeline's results.")
    text = record["text"]
    aspects = record.get("aspects") or []
    marks = _marks(record.get("segments") or [], aspects)
    weighted = [(aspect, _weighted_words(text, aspect["attention"])) for aspect in aspects if aspect.get("attention")]
    labels = sorted({item["sentiment"] for item in (*marks, *aspects)} - {None})
    # The marks show neither a category nor a term that has no offsets, so those are listed below the text.
    listed = [aspect for aspect in aspects if aspect.get("category") or aspect.get("start") is None]
    runs = list(_runs(text, marks))
    return Html(
        render("highlight.html.jinja", record=record, runs=runs, listed=listed, weighted=weighted, labels=labels)
    )


def _marks(segments: Sequence[Segment], aspects: Sequence[Aspect]) -> list[Mark]:
    """Return the segments, the opinions and the terms, in that order, because a later mark covers an earlier one."""
    marks: list[Mark] = [{**segment, "kind": "segment"} for segment in segments]
    for aspect in aspects:
        for opinion in aspect.get("opinions") or ():
            marks.append({**opinion, "kind": "opinion", "sentiment": aspect["sentiment"]})
    marks += [{**aspect, "kind": "term"} for aspect in aspects if aspect.get("start") is not None]
    return marks


def _runs(text: str, marks: Sequence[Mark]) -> Iterator[_Run]:
    """Cut the text wherever a mark begins or ends, and give each run the last of the marks that cover it."""
    cuts = sorted({0, len(text), *(mark[edge] for mark in marks for edge in ("start", "end"))})
    run_at = {cut: index for index, cut in enumerate(cuts)}
    top_marks: dict[int, Mark] = {}
    for mark in marks:
        for index in range(run_at[mark["start"]], run_at[mark["end"]]):
            top_marks[index] = mark
    for index, (start, end) in enumerate(pairwise(cuts)):
        top_mark = top_marks.get(index)
        yield _Run(text[start:end], top_mark, ends_mark=top_mark is not None and top_mark["end"] == end)


def _weighted_words(text: str, words: Sequence[WordAttention]) -> list[_WeightedWord]:
    weights = [sum(word["weights"]) / len(word["weights"]) for word in words]
    highest = max(weights) or 1.0
    weighted = []
    previous_end = words[0]["start"]
    for word, weight in zip(words, weights, strict=True):
        weighted.append(_WeightedWord(text[previous_end : word["start"]], word["text"], weight, weight / highest))
        previous_end = word["end"]
    return weighted
