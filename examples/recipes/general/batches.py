"""From runs of records to the tensors of a training step, in which each record teaches only what its set knows."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched

import torch
from torch.nn import functional

from absa_hf.core.batching import length_sorted_batches
from absa_hf.core.category_layers import ABSENT
from absa_hf.core.gold import gold_record
from absa_hf.core.layers import IGNORE
from absa_hf.core.passages import token_ids
from absa_hf.core.records import span_of
from absa_hf.core.tensors import Tensors
from absa_hf.core.words import fold
from absa_hf.models.joint.labelling import batch_category_names
from absa_hf.models.joint.processing_joint import JointProcessor
from absa_hf.models.joint.tagging import BEGIN

from .drawing import Run
from .source import Source

SORTED_RUNS = 160
"""So many runs are sorted by length together, and cut into batches."""


def likely_terms(sources: Iterable[Source]) -> set[str]:
    """Return the words that begin a term in a third or more of their occurrences, in the sets that mark all terms."""
    records = [record for source in sources if source.terms == "all" for record in source.records]
    records = [record for record in records if "terms" in record["complete"]]
    said = Counter(word for record in records for word in re.findall(r"\w+", record["text"].lower()))
    terms = [aspect["term"] for record in records for aspect in record["aspects"] if aspect["term"]]
    marked = Counter(term.lower().split()[0] for term in terms)
    return {word for word, count in marked.items() if word in said and 3 * count >= said[word]}


class Batcher:
    """Makes batches for one model.

    Args:
        unsure_words: Words that may be terms. Where a set marks only judged terms, leaving them out teaches nothing.
    """

    def __init__(self, processor: JointProcessor, batch_tokens: int, unsure_words: set[str]) -> None:
        self.processor, self.batch_tokens = processor, batch_tokens
        spellings = [form for word in sorted(unsure_words) for form in (f" {word}", word.title(), f" {word.title()}")]
        single_tokens = [row[0] for row in token_ids(processor.tokenizer, spellings) if len(row) == 1]
        self.is_unsure = torch.zeros(len(processor.tokenizer), dtype=torch.bool)
        self.is_unsure[single_tokens] = True

    def batches(self, runs: Iterable[Run], rng: random.Random) -> Iterator[Tensors]:
        """Yield batches of runs of like length."""
        for group in batched(runs, SORTED_RUNS, strict=False):
            longest_texts = [max((record["text"] for record in run), key=len) for run in group]
            lengths = [min(len(ids), 128) + 2 for ids in token_ids(self.processor.tokenizer, longest_texts)]
            batches = list(length_sorted_batches(lengths, [len(run) for run in group], self.batch_tokens))
            for indices in rng.sample(batches, len(batches)):
                yield self.collate([record for index in indices for record in group[index]])

    def collate(self, records: list[dict]) -> Tensors:
        """Return the model's arguments, and the `soft_` targets and `neutral_offsets` of `fitting.joint_loss`."""
        records = [gold_record(record) for record in records]
        batch = self.processor.encode_labelled(records)
        self._apply_conventions(batch, [record["convention"] for record in records])
        self._soften_terms(batch, records)
        if "category_labels" in batch:
            self._soften_categories(batch, records)
        return batch

    def _apply_conventions(self, batch: Tensors, conventions: list[dict]) -> None:
        """Take out the labels that a record's set does not really give."""

        def rows_where(key: str, value: object) -> torch.Tensor:
            is_so = torch.tensor([convention[key] == value for convention in conventions])
            return is_so.repeat_interleave(batch["passage_counts"])

        batch["term_tags"][rows_where("terms", "not")] = IGNORE
        begins = batch["term_tags"][..., BEGIN]
        begins[rows_where("terms", "judged")[:, None] & self.is_unsure[batch["input_ids"]] & (begins == 0)] = IGNORE
        batch["implicit_tags"][rows_where("implicit_words", False)] = IGNORE

        stretch_rows = (batch["sentence_spans"][..., 1] > 0).nonzero()[:, 0]
        has_opinion, is_unused = batch["implicit_detection_labels"], rows_where("sentences", "not")[stretch_rows]
        has_opinion[is_unused | (rows_where("sentences", "some")[stretch_rows] & (has_opinion == 0))] = IGNORE
        batch["implicit_labels"][is_unused] = IGNORE
        offsets = torch.tensor([convention["neutral_offset"] for convention in conventions], dtype=torch.float)
        batch["neutral_offsets"] = offsets.repeat_interleave(batch["term_counts"])

    def _soften_terms(self, batch: Tensors, records: list[dict]) -> None:
        """Replace the terms' labels by probabilities: a teacher's `scores`, or else all on the gold sentiment."""
        names, rows = self.processor.config.labels, []
        for record, gold_labels in zip(records, batch["labels"].tolist(), strict=True):
            scores_at = {span_of(aspect): aspect.get("scores") for aspect in record["aspects"] if span_of(aspect)}
            for span, gold in zip(sorted(scores_at), gold_labels, strict=False):
                scores = scores_at[span] or {name: float(index == gold) for index, name in enumerate(names)}
                rows.append([scores[name] for name in names])
        batch["soft_labels"] = torch.tensor(rows).view(len(rows), len(names))
        batch["labels"].fill_(IGNORE)

    def _soften_categories(self, batch: Tensors, records: list[dict]) -> None:
        """Replace the categories' labels by probabilities: a teacher's `category_scores`, or else the gold ones."""
        config, labels = self.processor.config, batch.pop("category_labels")
        columns = {fold(name): column for column, name in enumerate(batch_category_names(records, config))}
        presence = (labels != ABSENT).float().masked_fill(labels == IGNORE, IGNORE)
        sentiments = functional.one_hot(labels.clamp(min=0), len(config.labels)).float() * (labels >= 0)[..., None]
        presence_array, sentiments_array = presence.numpy(), sentiments.numpy()
        for row, record in enumerate(records):
            for name, (probability, *scores) in record.get("category_scores", {}).items():
                presence_array[row, columns[fold(name)]] = probability
                sentiments_array[row, columns[fold(name)]] = [probability * score for score in scores]
        batch["soft_presence"], batch["soft_category_labels"] = presence, sentiments

        # Where only the category teacher found a category, nobody has said which term or opinion it belongs to.
        is_unlinked = (labels == ABSENT) & (presence > 0.3)
        batch["link_labels"][is_unlinked.repeat_interleave(batch["term_counts"], dim=0)] = IGNORE
        stretch_counts = (batch["sentence_spans"][..., 1] > 0).sum(dim=1)
        by_row = is_unlinked.repeat_interleave(batch["passage_counts"], dim=0)
        batch["implicit_link_labels"][by_row.repeat_interleave(stretch_counts, dim=0)] = IGNORE
