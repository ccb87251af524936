"""One prediction as highlighted text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..core.records import NO_TERM, Aspect, RecordLike, WordAttention, context_span, has_term, opinion_spans, span_of
from ..core.words import Span
from .renderer import render

type Mark = dict[str, Any]
"""Offsets with a `sentiment`. Its `kind` is `segment`, `term`, `opinion`, or `evidence` of an aspect with no term."""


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

    An aspect with no term is marked at its opinion words or, if it has none, at its sentence.

    If the pipeline was called with `attention=True`, the words are also shaded by their weights for each aspect.
    """
    if not isinstance(record, Mapping) or "text" not in record:
        raise TypeError("`highlight` shows one record. Give it one of the pipeline's results.")
    text = record["text"]
    aspects = record.get("aspects") or []
    marks = _marks(record, aspects)
    weighted = [(aspect, _weighted_words(text, aspect["attention"])) for aspect in aspects if aspect.get("attention")]
    labels = sorted({label for item in (*marks, *aspects) if (label := item.get("sentiment"))})
    runs = list(_runs(text, marks))
    # The marks show neither a category nor an aspect that has no place or is covered, so those are listed below.
    shown = {run.mark.get("aspect") for run in runs if run.mark and run.ends_mark}
    listed = [
        aspect
        for index, aspect in enumerate(aspects)
        if aspect.get("category") or not (span_of(aspect) or index in shown)
    ]
    values = {"runs": runs, "listed": listed, "weighted": weighted, "labels": labels, "no_term": NO_TERM}
    return Html(render("highlight.html.jinja", record=record, **values))


def _marks(record: RecordLike, aspects: Sequence[Aspect]) -> list[Mark]:
    """Return the segments, the sentences, the opinions and the terms, in that order, as a later mark covers others."""
    sentences, opinions, terms = [], [], []
    for index, aspect in enumerate(aspects):
        spans = opinion_spans(aspect)
        if has_term(aspect):
            opinions += [_mark("opinion", span, aspect) for span in spans]
            if term := span_of(aspect):
                terms.append(_mark("term", term, aspect))
        elif spans:
            opinions += [_mark("evidence", span, aspect) | {"aspect": index} for span in spans]
        # A category that comes with a verdict on the whole text is rated on all of it, and has no sentence to mark.
        elif (sentence := context_span(aspect)) and not (aspect.get("category") and record.get("sentiment")):
            sentences.append(_mark("evidence", sentence, aspect) | {"aspect": index})
    segments = [{**segment, "kind": "segment"} for segment in record.get("segments") or ()]
    return [*segments, *sentences, *opinions, *terms]


def _mark(kind: str, span: Span, aspect: Aspect) -> Mark:
    return {"kind": kind, "start": span[0], "end": span[1], "sentiment": aspect.get("sentiment")}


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
