"""The processor of Hier-GCN, which makes one row for each sentence."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional
from transformers.utils import ModelOutput

from ...core.categories import match_fixed_categories
from ...core.category_layers import category_labels
from ...core.inputs import Request
from ...core.passages import Passage, cut_passages
from ...core.processing_absa import AbsaProcessor
from ...core.records import Aspect, Record, predicted_aspect, predicted_record
from ...core.tensors import Tensors, token_tensors, with_special_tokens
from .configuration_hier_gcn import HierGcnConfig


@dataclass
class AskedSentence:
    """A sentence, or a window of a long one, with the caller's threshold, which is the same for a whole batch."""

    passage: Passage
    threshold: float | None

    def __len__(self) -> int:
        return len(self.passage)


class HierGcnProcessor(AbsaProcessor[HierGcnConfig, AskedSentence, list[Aspect]]):
    """Cuts a text into sentences, and reports the categories that the model finds in each."""

    supported_inputs = ("categories",)
    has_detection_scores = True

    def check(self, request: Request) -> Request:
        request.categories = match_fixed_categories(request, self.config.categories)
        return request

    def split(self, requests: Sequence[Request]) -> list[list[AskedSentence]]:
        size, limit = self.config.passage_tokens, self.config.token_limit
        chunks = []
        for request, tokens in zip(requests, self.tokenize(requests), strict=True):
            passages = cut_passages(tokens, None, size, margin=size // 8, limit=limit, join=False)
            chunks.append([AskedSentence(passage, request.threshold) for passage in passages])
        return chunks

    def collate(self, chunks: Sequence[AskedSentence]) -> Tensors:
        return token_tensors(self._rows(chunks), self.tokenizer)

    def collate_labelled(self, requests: Sequence[Request]) -> Tensors:
        """Add the `sentence_counts`, since a record's labels are learnt by pooling over its sentences."""
        rows_by_record = [self._rows(sentences) for sentences in self.split(requests)]
        inputs = token_tensors([row for rows in rows_by_record for row in rows], self.tokenizer)
        return inputs | {"sentence_counts": torch.tensor([len(rows) for rows in rows_by_record])}

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        return {"labels": category_labels(records, self.config.categories, self.config.labels)}

    def decode(self, chunks: Sequence[AskedSentence], outputs: ModelOutput) -> list[list[Aspect]]:
        config, labels = self.config, self.config.labels
        logits = outputs["logits"].float()  # (sentences, categories, num_labels)
        probabilities = logits.softmax(dim=-1)
        detection_scores = self._detection_scores(outputs["detection_logits"].float(), logits, probabilities)

        threshold = config.threshold if chunks[0].threshold is None else chunks[0].threshold
        is_reported = detection_scores > threshold  # (sentences, categories, num_labels)
        if config.variant != "cartesian" or config.one_sentiment:
            is_reported &= functional.one_hot(probabilities.argmax(dim=-1), len(labels)).bool()

        places = is_reported.nonzero()  # the sentence, the category and the label of each aspect
        reported_probabilities = probabilities[places[:, 0], places[:, 1]].tolist()
        reported_scores = detection_scores[is_reported].tolist()
        aspects: list[list[Aspect]] = [[] for _ in chunks]
        for index, (row, category, label) in enumerate(places.tolist()):
            context, scores = chunks[row].passage.characters, reported_probabilities[index]
            aspect = predicted_aspect(labels, scores, context, config.categories[category])
            # With `cartesian`, a category can be reported with a sentiment that is not its likeliest.
            aspect.update(
                {"sentiment": labels[label], "score": scores[label], "detection_score": reported_scores[index]}
            )
            aspects[row].append(aspect)
        return aspects

    def assemble(self, request: Request, predictions: Sequence[list[Aspect]]) -> Record:
        aspects = [aspect for sentence_aspects in predictions for aspect in sentence_aspects]
        if request.categories is None:
            return predicted_record(request.text, aspects, complete=["categories"])
        found = {aspect["category"] for aspect in aspects}
        return predicted_record(
            request.text,
            [aspect for aspect in aspects if aspect["category"] in request.categories],
            not_mentioned=[name for name in request.categories if name not in found],
        )

    def _rows(self, sentences: Sequence[AskedSentence]) -> list[list[int]]:
        # An encoder refuses a batch of no rows, so no sentences give one empty row.
        return with_special_tokens([sentence.passage.ids for sentence in sentences] or [[]], self.tokenizer)

    def _detection_scores(
        self, detection_logits: torch.Tensor, logits: torch.Tensor, probabilities: torch.Tensor
    ) -> torch.Tensor:
        """Return the score that is compared with the threshold for each pair of a category and a sentiment."""
        if self.config.variant == "cartesian":
            return logits.sigmoid()
        if self.config.variant == "add-one":  # The sentiment has to beat "absent" by itself.
            return (detection_logits[..., None] + probabilities.log()).sigmoid()
        return detection_logits.sigmoid()[..., None].expand_as(logits)
