"""Reading opinions that name no term off the output of the one-pass model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from transformers.utils import ModelOutput

from ...core.passages import Passage
from ...core.records import Aspect, opinion_spans, predicted_aspect, span_of
from ...core.words import Span, overlap
from .configuration_joint import JointConfig
from .tagging import without_overlaps


@dataclass
class Sentence:
    """A sentence of a passage, with the opinions that name no term in it."""

    index: int
    """Its index among the stretches of the model's output."""
    span: Span
    opinions: dict[int, Aspect] = field(default_factory=dict)
    """Its opinions by their index among those stretches. One that has no words has the sentence's own index."""


def list_sentences(passages: Sequence[Passage]) -> list[list[Sentence]]:
    """Return the sentences of each passage, numbered through the batch as the model's output has them."""
    sentences, count = [], 0
    for passage in passages:
        spans = [passage.tokens.characters(first, end) for first, end in passage.sentences]
        sentences.append([Sentence(count + index, span) for index, span in enumerate(spans)])
        count += len(spans)
    return sentences


class ImplicitDecoder:
    """Decides which opinions that name no term to report, for the passages of one batch.

    Only a sentence that holds an opinion has any. Its tagged words are reported unless they are a term's opinion. If
    neither they nor a term account for the opinion, the sentence is reported as a whole.

    Args:
        threshold: The caller's lowest `detection_score`, if there is one.
    """

    def __init__(self, outputs: ModelOutput, config: JointConfig, threshold: float | None) -> None:
        self.labels = config.labels
        self.sentence_threshold = config.implicit_threshold if threshold is None else threshold
        self.words_threshold = threshold or 0
        self.scores = outputs["implicit_scores"].tolist()
        logits = outputs["implicit_logits"].float() / config.temperature_of("implicit_sentiment")
        self.probabilities = logits.softmax(dim=-1).tolist()
        self.tagged_by_row: dict[int, dict[int, Span]] = {}
        first_tagged = len(self.scores) - len(outputs["implicit_spans"])
        for index, (row, first, end) in enumerate(outputs["implicit_spans"].tolist(), first_tagged):
            self.tagged_by_row.setdefault(row, {})[index] = first, end

    def add_opinions(self, row: int, passage: Passage, sentences: Sequence[Sentence], terms: Sequence[Aspect]) -> None:
        """Fill in the `opinions` of the sentences of one passage, given the terms that were found in it."""
        term_opinions = [span for term in terms for span in opinion_spans(term)]
        judged_terms = [span for term in terms if term["sentiment"] != "neutral" and (span := span_of(term))]
        tagged = self._tagged_words(row, passage, term_opinions)

        for sentence in sentences:
            sentence_score = self.scores[sentence.index]
            if sentence_score < self.sentence_threshold:
                continue
            is_accounted_for = _overlaps(sentence.span, [*term_opinions, *judged_terms])
            for index, span in tagged.items():
                score = self.scores[index] if is_accounted_for else sentence_score
                if sentence.span[0] <= span[0] < sentence.span[1] and score >= self.words_threshold:
                    aspect = self._aspect(index, passage.context(span), score)
                    aspect["opinions"] = [{"text": passage.tokens.text[slice(*span)], "start": span[0], "end": span[1]}]
                    sentence.opinions[index] = aspect
            if not (is_accounted_for or sentence.opinions):
                sentence.opinions[sentence.index] = self._aspect(sentence.index, sentence.span, sentence_score)

    def _tagged_words(self, row: int, passage: Passage, term_opinions: Sequence[Span]) -> dict[int, Span]:
        """Return the offsets of a passage's tagged words by their index, without overlaps."""
        shift = passage.first - 1  # from a position in the row, which begins with a special token, to one in the text
        spans = {
            index: passage.tokens.characters(first + shift, end + shift)
            for index, (first, end) in self.tagged_by_row.get(row, {}).items()
        }
        indices = [index for index, span in spans.items() if not _overlaps(span, term_opinions)]
        kept = without_overlaps([spans[index] for index in indices], [self.scores[index] for index in indices])
        return {indices[position]: spans[indices[position]] for position in kept}

    def _aspect(self, index: int, context: Span, detection_score: float) -> Aspect:
        aspect = predicted_aspect(self.labels, self.probabilities[index], context)
        aspect["detection_score"] = detection_score
        return aspect


def merge_alike(opinions: Iterable[Aspect]) -> list[Aspect]:
    """Make one aspect of those that share a sentence, a sentiment and a category, with the words of them all."""
    merged: dict[tuple[int, str | None, str | None], Aspect] = {}
    for aspect in opinions:
        key = aspect["context"]["start"], aspect["sentiment"], aspect["category"]
        if key in merged:
            surer = max(merged[key], aspect, key=lambda candidate: candidate["score"] or 0)
            words = sorted([*merged[key]["opinions"], *aspect["opinions"]], key=lambda opinion: opinion["start"] or 0)
            aspect = {**surer, "opinions": words}
        merged[key] = aspect
    return list(merged.values())


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(overlap(span, other) for other in others)
