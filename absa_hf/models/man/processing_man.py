"""The processor of MAN, which makes one row for each whole review."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from transformers.utils import ModelOutput

from ...core.categories import gold_categories, match_fixed_categories
from ...core.inputs import Request
from ...core.labels import label_id
from ...core.passages import Tokens, token_ids, word_attention
from ...core.processing_absa import AbsaProcessor
from ...core.records import NO_VERDICT, Aspect, Record, predicted_aspect, predicted_record, verdict
from ...core.stars import StarRule, has_only_stars
from ...core.tensors import Tensors, token_tensors
from ...core.words import fold
from .configuration_man import ManConfig

MAX_PAIRWISE_TOKENS = 4096
"""`pairwise` self-attention takes memory that grows with the square of a review's length."""


@dataclass
class Review:
    """A whole text."""

    request: Request
    ids: list[int]
    tokens: Tokens | None
    """The offsets of the tokens, which are needed only if the caller asks for the attention."""

    def __len__(self) -> int:
        return len(self.ids)


class ManProcessor(AbsaProcessor[ManConfig, Review, Record]):
    """Gives the model whole reviews, and reports its overall verdict and its verdict on each category."""

    supported_inputs = ("categories", "attention")
    batch_factor = 8  # An LSTM does far less work for a token than a transformer.

    def check(self, request: Request) -> Request:
        request.categories = match_fixed_categories(request, self.config.categories)
        # A text with fewer characters than the limit need not be tokenized here.
        if self.config.self_attention == "pairwise" and len(request.text) > MAX_PAIRWISE_TOKENS:
            (ids,) = token_ids(self.tokenizer, [request.text])
            if len(ids) > MAX_PAIRWISE_TOKENS:
                raise ValueError(
                    f"The text has {len(ids):,} tokens, and `pairwise` self-attention takes {MAX_PAIRWISE_TOKENS:,}. "
                    "Split it, or use a model with `diagonal`."
                )
        return request

    def split(self, requests: Sequence[Request]) -> list[list[Review]]:
        chunks = []
        all_ids = token_ids(self.tokenizer, [request.text for request in requests])
        for request, ids in zip(requests, all_ids, strict=True):
            tokens = self.tokenize([request])[0] if request.attention else None
            # A blank text gets no verdict. In training it still needs a row, to stay in step with the labels.
            chunks.append([Review(request, ids, tokens)] if ids or request.gold else [])
        return chunks

    def collate(self, chunks: Sequence[Review]) -> Tensors:
        blank_row = [self.tokenizer.pad_token_id]  # An LSTM refuses an empty row, and a batch of no rows.
        return token_tensors([review.ids or blank_row for review in chunks] or [blank_row], self.tokenizer)

    def prepare_gold(self, record: Record) -> Record:
        """Turn stars into the model's labels, and keep only the aspects of the model's categories."""
        config = self.config
        names = {fold(name) for name in config.categories}
        record = record.copy()
        record["aspects"] = [aspect for aspect in record["aspects"] if fold(aspect.get("category") or "") in names]
        if not any(map(has_only_stars, [record, *record["aspects"]])):
            return record
        if len(config.labels) != len(config.least_stars) + 1:
            raise ValueError(
                f"least_stars={config.least_stars} divides the stars into {len(config.least_stars) + 1} ranges, but "
                f"the labels are {config.labels}. Give the lowest rating of each label but the first."
            )
        return StarRule(config.star_scale, config.least_stars, config.labels).apply(record, config.categories)

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        """Return the overall `labels` `(records,)` and the `aspect_labels` `(records, aspects)`."""
        labels = self.config.labels
        overall_labels, aspect_labels = [], []
        for record in map(self.prepare_gold, records):
            sentiments = gold_categories(record)
            aspect_labels.append([label_id(sentiments.get(fold(name)), labels) for name in self.config.categories])
            overall_labels.append(label_id(record.get("sentiment"), labels))
        return {"labels": torch.tensor(overall_labels), "aspect_labels": torch.tensor(aspect_labels, dtype=torch.long)}

    def decode(self, chunks: Sequence[Review], outputs: ModelOutput) -> list[Record]:
        """Return each review's record, with its most influential aspect first."""
        labels = self.config.labels
        overall_probabilities = outputs["logits"].float().softmax(dim=-1).tolist()
        aspect_probabilities = outputs["aspect_logits"].float().softmax(dim=-1).tolist()
        influences = outputs["influence"].float().tolist()

        records: list[Record] = []
        for row, review in enumerate(chunks):
            text, asked = review.request.text, review.request.categories
            aspects: list[Aspect] = []
            for column, name in enumerate(self.config.categories):
                if asked is not None and name not in asked:
                    continue
                aspect = predicted_aspect(labels, aspect_probabilities[row][column], (0, len(text)), name)
                aspect["influence"] = influences[row][column]
                if review.tokens is not None:
                    weights = outputs["word_weights"][row, column, None]  # (1, seq)
                    aspect["attention"] = word_attention(review.tokens, range(len(review)), weights)
                aspects.append(aspect)
            aspects.sort(key=lambda aspect: -aspect["influence"])
            records.append(
                {**predicted_record(text, aspects), **NO_VERDICT, **verdict(labels, overall_probabilities[row])}
            )
        return records

    def assemble(self, request: Request, predictions: Sequence[Record]) -> Record:
        if predictions:
            return predictions[0]
        return {**predicted_record(request.text, not_mentioned=request.categories or ()), **NO_VERDICT}
