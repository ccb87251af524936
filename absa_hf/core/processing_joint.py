"""Between passages and the tensors of the one-pass model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from .passages import Passage
from .records import Record, gold_terms, masked_spans, predicted_aspect
from .tagging import IGNORE, tag_labels, without_overlaps
from .words import Span


@dataclass
class Lesson:
    """What a labelled record teaches about one passage."""

    passage: Passage
    sentiments: list[int]
    """For each of the passage's terms."""
    term_tags: np.ndarray
    opinion_tags: list[np.ndarray]
    """For each of the passage's terms."""

    def __len__(self) -> int:
        return len(self.passage)


def lessons(passages: Sequence[Passage], gold: Record, labels: Sequence[str]) -> list[Lesson]:
    """The labels of a gold record's passages."""
    terms, masked = gold_terms(gold), masked_spans(gold)
    label_ids: dict[str | None, int] = {None: IGNORE} | {label: index for index, label in enumerate(labels)}
    for term in terms.values():
        if term["sentiment"] not in label_ids:
            raise ValueError(
                f"The sentiment {term['sentiment']!r} is not among the model's labels, {list(labels)}. Correct it, or "
                "build the model from records that include it."
            )

    def lesson(passage: Passage) -> Lesson:
        tokens, own = passage.tokens, [terms[span] for span in passage.spans or []]
        edges = tokens.edges[passage.first : passage.end]

        def tags(spans: Any, complete: bool, unknown: Sequence[Span] = ()) -> np.ndarray:
            inside = [[np.subtract(tokens.covering(span), passage.first) for span in group] for group in (spans, unknown)]
            return tag_labels(edges, inside[0], complete, inside[1])

        term_tags = tags(passage.spans, "terms" in gold["complete"], masked)
        # The terms that begin in a window's margins are another window's to teach.
        term_tags[: passage.own.start - passage.first] = IGNORE
        term_tags[passage.own.stop - passage.first :, 0] = IGNORE
        opinion_tags = [
            tags(term["opinions"] - {None}, "opinions" in gold["complete"] and None not in term["opinions"])
            for term in own
        ]
        return Lesson(passage, [label_ids[term["sentiment"]] for term in own], term_tags, opinion_tags)

    return [lesson(passage) for passage in passages]


def passage_tensors(passages: Sequence[Passage], tokenizer: PreTrainedTokenizerBase) -> dict[str, torch.Tensor]:
    """The padded inputs of `JointModel.forward`. No passages give one empty row, as encoders refuse to read none."""
    shape = (len(passages) or 1, max(map(len, passages), default=2))
    opening, closing = tokenizer.cls_token_id, tokenizer.sep_token_id
    input_ids = np.full(shape, tokenizer.pad_token_id, np.int64)
    input_ids[:, :2] = opening, closing
    lengths = np.array([len(passage) for passage in passages] or [2])
    word_edges = np.zeros(shape, np.int8)
    term_spans = np.zeros((shape[0], max((len(passage.spans or ()) for passage in passages), default=0), 2), np.int64)
    for row, passage in enumerate(passages):
        tokens, shift, length = passage.tokens, passage.first - 1, len(passage)
        input_ids[row, :length] = [opening, *tokens.ids[passage.first : passage.end], closing]
        word_edges[row, 1 : length - 1] = tokens.edges[passage.first : passage.end]
        for column, span in enumerate(passage.spans or ()):
            first, end = tokens.covering(span)
            term_spans[row, column] = first - shift, end - shift
    arrays = {
        "input_ids": input_ids,
        "attention_mask": (np.arange(shape[1]) < lengths[:, None]).astype(np.int64),
        "word_edges": word_edges,
        "term_spans": term_spans,
        "search": np.array([passage.spans is None for passage in passages] or [False]),
    }
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def lesson_tensors(batch: Sequence[Lesson], tokenizer: PreTrainedTokenizerBase) -> dict[str, torch.Tensor]:
    """The padded inputs and labels of `JointModel.forward`."""
    inputs = passage_tensors([lesson.passage for lesson in batch], tokenizer)
    (rows, length), terms = inputs["input_ids"].shape, inputs["term_spans"].shape[1]
    labels = np.full((rows, terms), IGNORE, np.int64)
    term_tags = np.full((rows, length, 2), IGNORE, np.int8)
    opinion_tags = np.full((rows, terms, length, 2), IGNORE, np.int8)
    for row, lesson in enumerate(batch):
        labels[row, : len(lesson.sentiments)] = lesson.sentiments
        term_tags[row, 1 : len(lesson) - 1] = lesson.term_tags
        for column, tags in enumerate(lesson.opinion_tags):
            opinion_tags[row, column, 1 : len(lesson) - 1] = tags
    arrays = {"labels": labels, "term_tags": term_tags, "opinion_tags": opinion_tags}
    return inputs | {name: torch.from_numpy(array) for name, array in arrays.items()}


def read_aspects(passages: Sequence[Passage], outputs: Any, labels: Sequence[str]) -> list[list[Record]]:
    """The aspects of each passage, with offsets into its text, from the output of `JointModel.forward`."""
    opinions: list[list[tuple[int, int, float]]] = [[] for _ in range(len(outputs.logits))]
    for (term, first, end), score in zip(outputs.opinion_spans.tolist(), outputs.opinion_scores.tolist(), strict=True):
        opinions[term].append((first, end, score))

    aspects: list[list[Record]] = [[] for _ in passages]
    for (row, first, end), scores, detection_score, candidates in zip(
        outputs.term_spans.tolist(),
        outputs.logits.float().softmax(dim=-1).tolist(),
        outputs.detection_scores.tolist(),
        opinions,
        strict=True,
    ):
        passage = passages[row]
        tokens, shift = passage.tokens, passage.first - 1
        if passage.spans is not None:
            span, found = passage.spans[len(aspects[row])], {}
        elif first + shift in passage.own:
            span, found = tokens.characters(first + shift, end + shift), {"detection_score": detection_score}
        else:
            continue
        places = [tokens.characters(first + shift, end + shift) for first, end, _ in candidates]
        if len(places) > 1:
            places = [places[index] for index in without_overlaps(places, [score for *_, score in candidates])]
        best = max(scores)
        aspects[row].append(
            predicted_aspect(
                term=tokens.text[span[0] : span[1]],
                start=span[0],
                end=span[1],
                sentiment=labels[scores.index(best)],
                score=best,
                scores=dict(zip(labels, scores, strict=True)),
                opinions=[{"text": tokens.text[start:stop], "start": start, "end": stop} for start, stop in places],
                context=passage.context(span),
                **found,
            )
        )
    return aspects
