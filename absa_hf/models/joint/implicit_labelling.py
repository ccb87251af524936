"""Turning gold records into the training targets for opinions that name no term."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.gold import agreed_sentiment, implicit_aspects, is_placed
from ...core.labels import label_id
from ...core.layers import IGNORE
from ...core.passages import Passage
from ...core.records import Aspect, Record, context_span, opinion_spans, span_of
from ...core.words import Span, fold, overlap
from .tagging import BEGIN, tag_labels


class Stretch(NamedTuple):
    """A sentence, or the words of an opinion that names no term, with its labels."""

    tokens: Span
    """Its tokens in the passage's row, which begins with a special token."""
    has_opinion: int
    sentiment: int
    categories: set[str] | None
    """The folded names of an opinion's categories. It is None for a sentence, which is not linked to any."""


@dataclass
class ImplicitLabels:
    """The tags `(tokens, 2)` of a passage's opinions that name no term, and its stretches."""

    tags: np.ndarray
    stretches: list[Stretch]


def has_implicit_opinion(record: Record) -> bool:
    """Return whether a record that lists all its terms also has an opinion that names none."""
    return "terms" in record["complete"] and any(aspect["sentiment"] for aspect in implicit_aspects(record))


def label_implicit(passage: Passage, gold: Record, labels: Sequence[str]) -> ImplicitLabels:
    """Label the sentences of a passage, and the words of its opinions that name no term."""
    stretches, unknown = [], []
    is_whole_text = passage.sentences == [(0, len(passage.tokens.ids))]
    for first, end in passage.sentences:
        sentence = passage.tokens.characters(first, end)
        inside, maybe_inside = _aspects_in(sentence, gold, is_whole_text)
        if any(aspect["term"] is None and not opinion_spans(aspect) for aspect in [*inside, *maybe_inside]):
            unknown.append((first - passage.first, end - passage.first))  # Any of its words may carry that opinion.
        opinionated = [aspect for aspect in inside if _is_opinionated(aspect)]
        sentiment = None if maybe_inside else agreed_sentiment(opinionated)
        has_opinion = 1 if opinionated else _label_without_opinion(gold, inside, maybe_inside)
        tokens = first - passage.first + 1, end - passage.first + 1
        stretches.append(Stretch(tokens, has_opinion, label_id(sentiment, labels), None))

    aspects_by_words = _implicit_words(passage, gold)
    for tokens, aspects in zip(passage.token_spans(aspects_by_words, lead=1), aspects_by_words.values(), strict=True):
        categories = {fold(name) for aspect in aspects if (name := aspect.get("category"))}
        stretches.append(Stretch(tokens, IGNORE, label_id(agreed_sentiment(aspects), labels), categories))

    is_complete = {"terms", "opinions"} <= set(gold["complete"]) and all(map(is_placed, gold["aspects"]))
    tags = tag_labels(passage.edges, passage.token_spans(aspects_by_words), is_complete, unknown)
    if len(passage.assigned) < len(passage.ids):  # An opinion may cross the edge of a window, and be left out above.
        tags[tags[:, BEGIN] == 0, BEGIN] = IGNORE
    return ImplicitLabels(tags, stretches)


def _aspects_in(sentence: Span, gold: Record, is_whole_text: bool) -> tuple[list[Aspect], list[Aspect]]:
    """Return the aspects that stand in a sentence, and those that may, since the record does not say just where."""
    if is_whole_text:
        return gold["aspects"], []
    inside, maybe_inside = [], []
    for aspect in gold["aspects"]:
        term = span_of(aspect)
        words = opinion_spans(aspect) or ([term] if term else [])
        context = context_span(aspect) or (0, len(gold["text"]))
        if words:
            if any(overlap(sentence, span) for span in words):
                inside.append(aspect)
        elif sentence[0] <= context[0] and context[1] <= sentence[1]:
            inside.append(aspect)
        elif overlap(sentence, context):
            maybe_inside.append(aspect)
    return inside, maybe_inside


def _is_opinionated(aspect: Aspect) -> bool:
    """Return whether an aspect is more than a mention. A neutral one is only if it has opinion words."""
    return aspect["sentiment"] not in (None, "neutral") or bool(aspect["opinions"])


def _label_without_opinion(gold: Record, inside: Sequence[Aspect], maybe_inside: Sequence[Aspect]) -> int:
    """Return 0 if the record would have labelled any opinion of this sentence, and otherwise `IGNORE`."""
    if "terms" not in gold["complete"] or maybe_inside:
        return IGNORE
    # Where opinion words are not marked, a neutral term may be a lukewarm opinion as well as a mere mention.
    are_mentions = "opinions" in gold["complete"] and all(aspect["term"] for aspect in inside)
    return 0 if not inside or are_mentions else IGNORE


def _implicit_words(passage: Passage, gold: Record) -> dict[Span, list[Aspect]]:
    """Return the aspects with no term by the offsets of their opinion words, where those lie whole in the passage."""
    start, end = passage.characters
    aspects_by_words: dict[Span, list[Aspect]] = {}
    for aspect in gold["aspects"]:
        if aspect["term"] is None:
            for span in opinion_spans(aspect):
                if start <= span[0] and span[1] <= end:
                    aspects_by_words.setdefault(span, []).append(aspect)
    return aspects_by_words
