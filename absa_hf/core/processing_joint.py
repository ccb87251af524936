"""Between passages and the tensors of the one-pass model."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import PreTrainedTokenizerBase

from .configuration_joint import JointConfig
from .gold import gold_terms, masked_spans
from .layers import IGNORE
from .passages import Passage
from .records import Record
from .tagging import BEGIN, tag_labels, without_overlaps
from .terms import judged_aspect, padded, token_tensors
from .words import Span


@dataclass
class Lesson:
    """What a labelled record teaches about one passage."""

    passage: Passage
    gold: Record
    term_tags: np.ndarray
    opinion_tags: list[np.ndarray]
    """For each of the passage's terms."""

    def __len__(self) -> int:
        return len(self.passage)


def lessons(passages: Sequence[Passage], gold: Record) -> list[Lesson]:
    """The tags of a gold record's passages."""
    terms, masked = gold_terms(gold), masked_spans(gold)
    masked_starts, masked_ends = [start for start, _ in masked], [end for _, end in masked]

    def lesson(passage: Passage) -> Lesson:
        def tags(spans: Any, complete: bool, unknown: Sequence[Span] = ()) -> np.ndarray:
            return tag_labels(passage.edges, passage.term_tokens(spans), complete, passage.term_tokens(unknown))

        own = passage.spans or []
        start, end = passage.tokens.characters(passage.first, passage.end)
        unknown = masked[bisect_right(masked_ends, start) : bisect_left(masked_starts, end)]
        term_tags = tags(own, "terms" in gold["complete"], unknown)
        # The terms that begin in a window's margins are another window's to teach.
        term_tags[: passage.own.start - passage.first] = IGNORE
        term_tags[passage.own.stop - passage.first :, BEGIN] = IGNORE
        opinions = [terms[span].opinions for span in own]
        opinion_tags = [
            tags(spans - {None}, "opinions" in gold["complete"] and None not in spans) for spans in opinions
        ]
        return Lesson(passage, gold, term_tags, opinion_tags)

    return [lesson(passage) for passage in passages]


def passage_tensors(passages: Sequence[Passage], tokenizer: PreTrainedTokenizerBase) -> dict[str, torch.Tensor]:
    """The padded inputs of `JointModel.forward`. No passages give one empty row, as encoders refuse to read none."""
    opening, closing = tokenizer.cls_token_id, tokenizer.sep_token_id
    rows = [[opening, *passage.ids, closing] for passage in passages] or [[opening, closing]]
    return token_tensors(rows, tokenizer.pad_token_id) | {
        "word_edges": functional.pad(padded([passage.edges for passage in passages] or [[]], 0, np.int8), (1, 1)),
        "term_spans": padded([passage.term_tokens(lead=1) for passage in passages] or [[]], 0, trailing=(2,)),
        "search": torch.tensor([passage.spans is None for passage in passages] or [False]),
    }


def lesson_tensors(batch: Sequence[Lesson], tokenizer: PreTrainedTokenizerBase) -> dict[str, torch.Tensor]:
    """The padded inputs and tags of `JointModel.forward`."""
    inputs = passage_tensors([lesson.passage for lesson in batch], tokenizer)
    (rows, length), terms = inputs["input_ids"].shape, inputs["term_spans"].shape[1]
    term_tags = np.full((rows, length, 2), IGNORE, np.int8)
    opinion_tags = np.full((rows, terms, length, 2), IGNORE, np.int8)
    for row, lesson in enumerate(batch):
        term_tags[row, 1 : len(lesson) - 1] = lesson.term_tags
        for column, tags in enumerate(lesson.opinion_tags):
            opinion_tags[row, column, 1 : len(lesson) - 1] = tags
    arrays = {"term_tags": term_tags, "opinion_tags": opinion_tags}
    return inputs | {name: torch.from_numpy(array) for name, array in arrays.items()}


def read_aspects(passages: Sequence[Passage], outputs: Any, config: JointConfig) -> list[dict[int, Record]]:
    """The terms of each passage, with offsets into its text, by their index in the output of `JointModel.forward`."""
    opinions: list[list[tuple[int, int, float]]] = [[] for _ in range(len(outputs.logits))]
    for (term, first, end), score in zip(outputs.opinion_spans.tolist(), outputs.opinion_scores.tolist(), strict=True):
        opinions[term].append((first, end, score))

    aspects: list[dict[int, Record]] = [{} for _ in passages]
    labels = config.labels
    for term, (row, first, end), scores, detection_score, candidates in zip(
        range(len(opinions)),
        outputs.term_spans.tolist(),
        (outputs.logits.float() / config.temperature_of("term_sentiment")).softmax(dim=-1).tolist(),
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
        words = [{"text": tokens.text[start:stop], "start": start, "end": stop} for start, stop in places]
        aspects[row][term] = judged_aspect(passage, span, labels, scores, opinions=words, **found)
    return aspects
