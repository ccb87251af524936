"""Turning gold records into the one-pass model's training targets."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from ...core.category_layers import ABSENT, category_labels
from ...core.gold import GoldTerm, gold_terms, masked_spans
from ...core.layers import IGNORE
from ...core.passages import Passage
from ...core.records import Record, span_of
from ...core.tensors import Tensors
from ...core.words import Span, fold
from .category_texts import category_tensors, category_text
from .configuration_joint import JointConfig
from .tagging import BEGIN, tag_labels


@dataclass
class LabelledPassage:
    """A passage of a gold record, with the tags `(tokens, 2)` of its terms and of each term's opinions."""

    passage: Passage
    term_tags: np.ndarray
    opinion_tags: list[np.ndarray]


def label_passages(passages: Sequence[Passage], gold: Record) -> list[LabelledPassage]:
    """Tag the terms and the opinions in the passages of a gold record."""
    terms, masked = gold_terms(gold), masked_spans(gold)
    return [
        LabelledPassage(
            passage,
            _term_tags(passage, "terms" in gold["complete"], masked),
            [_opinion_tags(passage, terms[span], "opinions" in gold["complete"]) for span in passage.spans or ()],
        )
        for passage in passages
    ]


def _term_tags(passage: Passage, is_complete: bool, masked: Sequence[Span]) -> np.ndarray:
    start, end = passage.characters
    first_masked = bisect_right(masked, start, key=lambda span: span[1])
    last_masked = bisect_left(masked, end, key=lambda span: span[0])
    unknown = passage.token_spans(masked[first_masked:last_masked])
    tags = tag_labels(passage.edges, passage.term_tokens(), is_complete, unknown)
    # A term that begins in a window's margin is taught by the window that its first token is assigned to.
    tags[: passage.assigned.start - passage.first] = IGNORE
    tags[passage.assigned.stop - passage.first :, BEGIN] = IGNORE
    return tags


def _opinion_tags(passage: Passage, term: GoldTerm, is_complete: bool) -> np.ndarray:
    placed = [span for span in term.opinions if span is not None]
    # An opinion that could not be placed may be anywhere, so then no word is a negative example.
    all_are_placed = len(placed) == len(term.opinions)
    return tag_labels(passage.edges, passage.token_spans(placed), is_complete and all_are_placed)


def tag_tensors(batch: Sequence[LabelledPassage], inputs: Tensors) -> Tensors:
    """Return the `term_tags` and the `opinion_tags` of a batch, padded like its `inputs`."""
    rows, length = inputs["input_ids"].shape
    max_terms = inputs["term_spans"].shape[1]
    term_tags = np.full((rows, length, 2), IGNORE, np.int8)
    opinion_tags = np.full((rows, max_terms, length, 2), IGNORE, np.int8)
    for row, labelled in enumerate(batch):
        tokens = slice(1, len(labelled.passage) - 1)  # between the two special tokens
        term_tags[row, tokens] = labelled.term_tags
        for term, tags in enumerate(labelled.opinion_tags):
            opinion_tags[row, term, tokens] = tags
    return {"term_tags": torch.from_numpy(term_tags), "opinion_tags": torch.from_numpy(opinion_tags)}


def category_targets(
    records: Sequence[Record], passage_counts: Sequence[int], tokenizer: PreTrainedTokenizerBase, config: JointConfig
) -> Tensors:
    """Return the category fields of `JointTargets`, for all the categories that any record of the batch labels."""
    records = [_with_absent_categories(record, config.categories) for record in records]
    names = list({fold(name): name for record in records for name in _labelled_names(record)}.values())
    if not names:
        return {}
    labels = category_labels(records, names, config.labels)  # (records, categories)

    link_labels = []
    for record, record_labels in zip(records, labels.tolist(), strict=True):
        label_by_name = dict(zip(map(fold, names), record_labels, strict=True))
        for term_categories in _categories_of_terms(record):
            link_labels.append([_link_label(name, label, term_categories) for name, label in label_by_name.items()])

    category_ids, category_mask = category_tensors([category_text(name) for name in names], tokenizer)
    return {
        "category_ids": category_ids,
        "category_mask": category_mask,
        "category_labels": labels,
        "passage_counts": torch.tensor(passage_counts),
        "link_labels": torch.tensor(link_labels, dtype=torch.long).view(len(link_labels), len(names)),
    }


def _with_absent_categories(record: Record, training_categories: Sequence[str]) -> Record:
    """Replace `complete` by a list of absent categories.

    A complete record is a negative example of the categories of its training data. It says nothing of other categories
    in the same batch, which may come from another data set.
    """
    explicit = record.copy()
    if "categories" in record["complete"]:
        explicit["not_mentioned"] = [*record["not_mentioned"], *training_categories]
    explicit["complete"] = []
    return explicit


def _labelled_names(record: Record) -> list[str]:
    names = [*record["not_mentioned"], *(aspect.get("category") for aspect in record["aspects"])]
    return [name for name in names if name]


def _categories_of_terms(record: Record) -> list[set[str]]:
    """Return the folded names of the categories of each of the record's terms, in text order."""
    categories: dict[Span, set[str]] = {span: set() for span in gold_terms(record)}
    for aspect in record["aspects"]:
        span, name = span_of(aspect), aspect.get("category")
        if span and name:
            categories[span].add(fold(name))
    return list(categories.values())


def _link_label(name: str, category_label: int, term_categories: Collection[str]) -> int:
    """Return whether a term belongs to a category, as 1, 0 or `IGNORE`, given the record's label for the category."""
    if category_label == IGNORE:
        return IGNORE
    if not term_categories and category_label != ABSENT:
        return IGNORE  # A term that was given no category may still belong to one that the record discusses.
    return int(name in term_categories)
