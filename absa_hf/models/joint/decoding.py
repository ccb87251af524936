"""Reading terms and their opinion words off the output of the one-pass model."""

from collections.abc import Sequence
from dataclasses import dataclass

from transformers.utils import ModelOutput

from ...core.passages import Passage
from ...core.records import Aspect, Opinion
from ...core.terms import term_aspect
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
