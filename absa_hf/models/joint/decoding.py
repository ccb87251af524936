"""Reading aspects off the output of the one-pass model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from transformers.utils import ModelOutput

from ...core.passages import Passage
from ...core.records import Aspect, Opinion, predicted_aspect, span_of
from ...core.terms import term_aspect
from ...core.words import Span
from .configuration_joint import JointConfig
from .tagging import without_overlaps


@dataclass
class AskedPassage:
    """A passage, with what the caller asks about it besides its terms."""

    passage: Passage
    category_texts: dict[str, str]
    """The text that the encoder reads for each category, by the category's name."""
    threshold: float | None
    """The caller's threshold, which is the same for a whole batch."""

    def __len__(self) -> int:
        return len(self.passage)


class FoundCategory(NamedTuple):
    """A category that a passage discusses."""

    aspect: Aspect
    """The category as an aspect without a term."""
    term_spans: list[Span | None]
    """The offsets of the passage's terms that are linked to it."""


def batch_category_texts(batch: Sequence[AskedPassage]) -> list[str]:
    """Return the texts of the categories that any passage is asked about, in the order of the category logits."""
    return list(dict.fromkeys(text for asked in batch for text in asked.category_texts.values()))


def decode_terms(passages: Sequence[Passage], outputs: ModelOutput, config: JointConfig) -> list[dict[int, Aspect]]:
    """Return the terms of each passage, with offsets into its text, by their index in the output."""
    labels = config.labels
    probabilities = (outputs["logits"].float() / config.temperature_of("term_sentiment")).softmax(dim=-1).tolist()
    detection_scores = outputs["detection_scores"].tolist()
    opinion_candidates = _opinions_by_term(outputs)

    aspects: list[dict[int, Aspect]] = [{} for _ in passages]
    for term, (row, first, end) in enumerate(outputs["term_spans"].tolist()):
        passage = passages[row]
        shift = passage.first - 1  # from a position in the row, which begins with a special token, to one in the text
        if passage.spans is not None:
            span = passage.spans[len(aspects[row])]  # Given terms come back in order, and keep their exact offsets.
        elif first + shift in passage.assigned:
            span = passage.tokens.characters(first + shift, end + shift)
        else:
            continue  # It begins in the margin of a window, and the neighbouring window reports it.
        aspect = term_aspect(passage, span, labels, probabilities[term])
        aspect["opinions"] = _best_opinions(passage, opinion_candidates[term], shift)
        if passage.spans is None:
            aspect["detection_score"] = detection_scores[term]
        aspects[row][term] = aspect
    return aspects


def _opinions_by_term(outputs: ModelOutput) -> list[list[tuple[int, int, float]]]:
    """Return the first token, the end and the score of each term's opinions."""
    candidates: list[list[tuple[int, int, float]]] = [[] for _ in range(len(outputs["logits"]))]
    spans, scores = outputs["opinion_spans"].tolist(), outputs["opinion_scores"].tolist()
    for (term, first, end), score in zip(spans, scores, strict=True):
        candidates[term].append((first, end, score))
    return candidates


def _best_opinions(passage: Passage, candidates: Sequence[tuple[int, int, float]], shift: int) -> list[Opinion]:
    spans = [passage.tokens.characters(first + shift, end + shift) for first, end, _ in candidates]
    if len(spans) > 1:
        spans = [spans[index] for index in without_overlaps(spans, [score for _, _, score in candidates])]
    return [{"text": passage.tokens.text[start:end], "start": start, "end": end} for start, end in spans]


def decode_categories(
    batch: Sequence[AskedPassage], terms: Sequence[Mapping[int, Aspect]], outputs: ModelOutput, config: JointConfig
) -> list[list[FoundCategory]]:
    """Return the categories that each passage discusses, given its `terms` as `decode_terms` returns them."""
    if "category_logits" not in outputs:
        return [[] for _ in batch]
    labels = config.labels
    columns = {text: column for column, text in enumerate(batch_category_texts(batch))}
    detection_scores = (outputs["category_detection_logits"] / config.temperature_of("category")).sigmoid().tolist()
    sentiment_logits = outputs["category_logits"].float() / config.temperature_of("category_sentiment")
    probabilities = sentiment_logits.softmax(dim=-1).tolist()
    is_linked = (outputs["tie_logits"].sigmoid() > config.tie_threshold).tolist()

    categories: list[list[FoundCategory]] = [[] for _ in batch]
    for row, asked in enumerate(batch):
        threshold = config.category_threshold if asked.threshold is None else asked.threshold
        for name, text in asked.category_texts.items():
            column = columns[text]
            if detection_scores[row][column] > threshold:
                aspect = predicted_aspect(labels, probabilities[row][column], asked.passage.characters, name)
                aspect["detection_score"] = detection_scores[row][column]
                term_spans = [span_of(term) for index, term in terms[row].items() if is_linked[index][column]]
                categories[row].append(FoundCategory(aspect, term_spans))
    return categories


def link_categories(terms: Sequence[Aspect], categories: Sequence[FoundCategory]) -> list[Aspect]:
    """Merge a text's terms and categories into its aspects, in text order.

    A term appears once for each category that it is linked to, or once with no category. A category that is linked to
    no term appears by itself, at the end of its passage.
    """
    term_at = {span_of(term): term for term in terms}
    aspects: list[Aspect] = []
    linked_spans = set()
    for category in categories:
        # A linked term may have been dropped since, for overlapping a better one.
        spans = [span for span in category.term_spans if span in term_at]
        if spans:
            aspects += [_term_in_category(term_at[span], category.aspect) for span in spans]
            linked_spans.update(spans)
        else:
            aspects.append(category.aspect)
    aspects += [term for span, term in term_at.items() if span not in linked_spans]
    return sorted(aspects, key=_text_position)


def _term_in_category(term: Aspect, category: Aspect) -> Aspect:
    """Return the term with the category's name. A given term, which has no `detection_score`, takes the category's."""
    return {"detection_score": category["detection_score"], **term, "category": category["category"]}


def _text_position(aspect: Aspect) -> Span:
    context_end = aspect["context"]["end"]
    return span_of(aspect) or (context_end, context_end)
