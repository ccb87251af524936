"""Reading categories off the output of the one-pass model, and giving them to its terms and opinions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from transformers.utils import ModelOutput

from ...core.records import Aspect, predicted_aspect, span_of
from ...core.words import Span
from .configuration_joint import JointConfig
from .decoding import AskedPassage, batch_category_texts
from .implicit_decoding import Sentence, merge_alike

_ONLY_LINK_THRESHOLD = 0.1
"""A category that is linked to nothing is likely to be what its sentence's opinion is about, so less will do."""


class FoundCategory(NamedTuple):
    """A category that a passage discusses."""

    aspect: Aspect
    """The category as an aspect of its own, which is reported if nothing below is."""
    term_spans: list[Span | None]
    """The offsets of the passage's terms that are linked to it."""
    opinions: list[Aspect]
    """The passage's opinions with no term that are linked to it."""


class CategoryDecoder:
    """Finds the categories of the passages of one batch."""

    def __init__(self, batch: Sequence[AskedPassage], outputs: ModelOutput, config: JointConfig) -> None:
        self.config, self.labels = config, config.labels
        self.columns = {text: column for column, text in enumerate(batch_category_texts(batch))}
        temperature = config.temperature_of("category")
        self.scores = (outputs["category_detection_logits"] / temperature).sigmoid().tolist()
        sentiment_logits = outputs["category_logits"].float() / config.temperature_of("category_sentiment")
        self.probabilities = sentiment_logits.softmax(dim=-1).tolist()
        self.term_is_linked = (outputs["tie_logits"].sigmoid() > config.tie_threshold).tolist()
        if "sentence_category_logits" in outputs:
            self.sentence_scores = (outputs["sentence_category_logits"] / temperature).sigmoid().tolist()
        if "implicit_link_logits" in outputs:
            self.opinion_links = outputs["implicit_link_logits"].sigmoid().tolist()

    def decode(
        self, row: int, asked: AskedPassage, terms: Mapping[int, Aspect], sentences: Sequence[Sentence]
    ) -> list[FoundCategory]:
        """Return the categories that one passage discusses, given its terms by their index in the output."""
        threshold = self.config.category_threshold if asked.threshold is None else asked.threshold
        found = []
        for name, text in asked.category_texts.items():
            column = self.columns[text]
            if self.scores[row][column] <= threshold:
                continue
            term_spans = [span_of(term) for index, term in terms.items() if self.term_is_linked[index][column]]
            context, opinions = asked.passage.characters, []
            if sentences:
                best = max(sentences, key=lambda sentence: self.sentence_scores[sentence.index][column])
                discussing = [
                    sentence
                    for sentence in sentences
                    if sentence is best or self.sentence_scores[sentence.index][column] > threshold
                ]
                context, opinions = best.span, self._linked_opinions(discussing, column, self.config.tie_threshold)
                if not (term_spans or opinions):
                    opinions = self._linked_opinions([best], column, _ONLY_LINK_THRESHOLD)
            aspect = predicted_aspect(self.labels, self.probabilities[row][column], context, name)
            aspect["detection_score"] = self.scores[row][column]
            found.append(FoundCategory(aspect, term_spans, opinions))
        return found

    def _linked_opinions(self, sentences: Iterable[Sentence], column: int, threshold: float) -> list[Aspect]:
        """Return the opinions of sentences that discuss a category. One with words also needs a link of its own."""
        return [
            opinion
            for sentence in sentences
            for index, opinion in sentence.opinions.items()
            if not opinion["opinions"] or self.opinion_links[index][column] > threshold
        ]


def link_categories(
    terms: Sequence[Aspect], opinions: Sequence[Aspect], categories: Sequence[FoundCategory]
) -> list[Aspect]:
    """Merge a text's terms, its opinions with no term and its categories into its aspects, in text order.

    A term or an opinion appears once for each category that it is linked to, or once with no category. A category that
    is linked to nothing appears by itself, at the end of its context.
    """
    term_at = {span_of(term): term for term in terms}
    aspects: list[Aspect] = []
    linked_spans: set[Span | None] = set()
    linked_opinions: set[int] = set()  # by their `id`, as opinions have no offsets of their own
    for category in categories:
        # A linked term may have been dropped since, for overlapping a better one.
        spans = [span for span in category.term_spans if span in term_at]
        linked = [_term_in_category(term_at[span], category.aspect) for span in spans]
        linked += merge_alike(_opinion_in_category(opinion, category) for opinion in category.opinions)
        aspects += linked or [category.aspect]
        linked_spans.update(spans)
        linked_opinions.update(map(id, category.opinions))
    aspects += [term for span, term in term_at.items() if span not in linked_spans]
    aspects += merge_alike(opinion for opinion in opinions if id(opinion) not in linked_opinions)
    return sorted(aspects, key=_text_position)


def _term_in_category(term: Aspect, category: Aspect) -> Aspect:
    """Return the term with the category's name. A given term, which has no `detection_score`, takes the category's."""
    return {"detection_score": category["detection_score"], **term, "category": category["category"]}


def _opinion_in_category(opinion: Aspect, category: FoundCategory) -> Aspect:
    """Return the opinion with the category's name and its `detection_score`.

    A whole sentence may praise one category and fault another. So if that is all that the category is linked to, the
    category's own sentiment is the better one.
    """
    if not opinion["opinions"] and not category.term_spans and len(category.opinions) == 1:
        return {**category.aspect, "context": opinion["context"]}
    return {**opinion, "category": category.aspect["category"], "detection_score": category.aspect["detection_score"]}


def _text_position(aspect: Aspect) -> Span:
    """Return where an aspect stands: at its term, or else at its first opinion words, or else after its context."""
    first_words = span_of(aspect["opinions"][0]) if aspect["opinions"] else None
    context_end = aspect["context"]["end"]
    return span_of(aspect) or first_words or (context_end, context_end)
