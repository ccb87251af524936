"""Between categories that are named in free text and the tensors of the one-pass model."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase

from .categories import ABSENT, category_labels
from .configuration_joint import JointConfig
from .layers import IGNORE
from .passages import Passage, token_ids
from .processing_joint import Lesson
from .records import Record, brief, predicted_aspect, span_of
from .terms import token_tensors
from .words import fold

MAX_NAME_TOKENS = 100


@lru_cache(maxsize=1024)  # every text asks for the same ones
def wording(name: str, description: str | None = None) -> str:
    """What the encoder reads for a category. A code such as FOOD#STYLE_OPTIONS becomes words."""
    words = " ".join(re.sub("[#_]", " ", name).lower().split())
    return f"{words}: {description}" if description else words


def name_tensors(wordings: Sequence[str], tokenizer: PreTrainedTokenizerBase) -> dict[str, torch.Tensor]:
    """The `category_ids` and the `category_mask`. A blank goes first, as before a word within a sentence."""
    rows = token_ids(tokenizer, [f" {words}" for words in wordings])
    for words, ids in zip(wordings, rows, strict=True):
        if not 0 < len(ids) <= MAX_NAME_TOKENS:
            raise ValueError(f"The category {brief(words)} has {len(ids)} tokens. Give it 1 to {MAX_NAME_TOKENS}.")
    rows = [[tokenizer.cls_token_id, *row, tokenizer.sep_token_id] for row in rows]
    return dict(
        zip(("category_ids", "category_mask"), token_tensors(rows, tokenizer.pad_token_id).values(), strict=True)
    )


def batch_wordings(passages: Sequence[Passage]) -> list[str]:
    """The categories that any of the passages is asked about, in the order of the logits."""
    return list(dict.fromkeys(words for passage in passages for words in (passage.categories or {}).values()))


def category_lessons(
    batch: Sequence[Lesson], tokenizer: PreTrainedTokenizerBase, config: JointConfig
) -> dict[str, torch.Tensor]:
    """The names of the categories that the batch's records speak of, and the labels for them."""
    records, counts = [], []
    for lesson in batch:
        if lesson.passage.own.start == 0:
            records.append(lesson.gold)
            counts.append(0)
        counts[-1] += 1
    # A complete record denies the categories of the training data, and not whatever else is in the batch.
    records = [_with_denials(record, config.categories) for record in records]
    named = (name for one in records for name in (*one["not_mentioned"], *(a.get("category") for a in one["aspects"])))
    if not (names := list({fold(name): name for name in named if name}.values())):
        return {}
    labels = category_labels(records, names, config.labels)

    ties, keys = [], [fold(name) for name in names]
    passages = iter(batch)
    for record, count, row in zip(records, counts, labels.tolist(), strict=True):
        tied: dict[Any, set[str]] = {}
        for aspect in record["aspects"]:
            tied.setdefault(span_of(aspect), set()).update([fold(aspect["category"])] if aspect.get("category") else ())
        for span in (span for _ in range(count) for span in next(passages).passage.spans or ()):
            own = tied[span]  # a term with no category may yet belong to one that the record discusses
            ties.append(
                [
                    IGNORE if one == IGNORE or not (own or one == ABSENT) else key in own
                    for key, one in zip(keys, row, strict=True)
                ]
            )
    return name_tensors([wording(name) for name in names], tokenizer) | {
        "category_labels": labels,
        "passage_counts": torch.tensor(counts),
        "tie_labels": torch.tensor(ties, dtype=torch.long).view(len(ties), len(names)),
    }


def _with_denials(record: Record, categories: Sequence[str]) -> Record:
    denied = categories if "categories" in record["complete"] else ()
    return record | {"not_mentioned": [*record["not_mentioned"], *denied], "complete": []}


def read_categories(
    passages: Sequence[Passage], terms: Sequence[Mapping[int, Record]], outputs: Any, config: JointConfig
) -> list[list[Record]]:
    """The categories that each passage discusses. Their `terms` are the spans of those that are tied to them.

    Args:
        terms: The aspects of each passage, by their index in the outputs.
    """
    columns = {words: index for index, words in enumerate(batch_wordings(passages))}
    chances = (outputs.category_detection_logits / config.temperature_of("category")).sigmoid().tolist()
    scores = (outputs.category_logits.float() / config.temperature_of("category_sentiment")).softmax(dim=-1)
    scores, tied = scores.tolist(), (outputs.tie_logits.sigmoid() > config.tie_threshold).tolist()
    labels, threshold, found = config.labels, config.category_threshold, []
    for row, passage in enumerate(passages):
        (start, end), least = passage.tokens.characters(passage.first, passage.end), passage.least(threshold)
        found.append(
            [
                predicted_aspect(labels, scores[row][column], (0, 0), name)
                | {"context": {"start": start, "end": end}, "detection_score": chances[row][column]}
                | {"terms": [span_of(term) for index, term in terms[row].items() if tied[index][column]]}
                for name, words in (passage.categories or {}).items()
                if chances[row][column := columns[words]] > least
            ]
        )
    return found


def with_categories(terms: Sequence[Record], categories: Sequence[Record]) -> list[Record]:
    """In text order: each term once for each of its categories or with none, and each category that has no term."""
    places, aspects, tied = {span_of(term): term for term in terms}, [], set()
    for category in categories:
        spans = [span for span in category["terms"] if span in places]
        sureness = {"detection_score": category["detection_score"]}  # unless the term was found, and has its own
        own = [sureness | places[span] | {"category": category["category"]} for span in spans]
        aspects += own or [{key: value for key, value in category.items() if key != "terms"}]
        tied.update(spans)
    aspects += [term for span, term in places.items() if span not in tied]
    return sorted(aspects, key=lambda one: span_of(one) or (one["context"]["end"],) * 2)
