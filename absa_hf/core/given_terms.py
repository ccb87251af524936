"""What the architectures share that judge given terms and find none."""

from collections.abc import Sequence
from dataclasses import dataclass

from transformers.utils import ModelOutput

from .configuration_absa import AbsaConfig, Settings
from .inputs import Request
from .passages import Passage, cut_passages
from .processing_absa import AbsaProcessor
from .records import Aspect, Record, predicted_record
from .sentences import sentence_starts
from .tensors import Tensors
from .terms import term_aspect, term_labels
from .training_policy import TrainingPolicy
from .words import Span

_MULTI_SENTENCE_SHARE = 0.25
"""If more than this share of the training texts have several sentences, as tweets do, the model reads such runs."""


@dataclass
class Sentence:
    """A sentence, or a window of a long one, that holds at least one term."""

    request: Request
    passage: Passage
    terms: list[Span]
    """The tokens of its terms in text order, counted from the passage's first token."""

    def __len__(self) -> int:
        return len(self.passage)


class GivenTermsProcessor[Config: AbsaConfig](AbsaProcessor[Config, Sentence, list[Aspect]]):
    """Cuts a text into the sentences that hold its terms. For raw text, an extractor finds those first.

    The configuration needs `passage_tokens` and `join_sentences`, and the model's `logits` are `(terms, num_labels)`.
    A subclass implements `collate`.
    """

    supported_inputs: tuple[str, ...] = ("terms",)

    def split(self, requests: Sequence[Request]) -> list[list[Sentence]]:
        if any(request.spans is None for request in requests):
            raise ValueError(
                f"This {self.config.model_type} model judges given terms. Give each input its `terms`, or use the "
                "pipeline."
            )
        size, limit, join = self.config.passage_tokens, self.config.token_limit, self.config.join_sentences
        chunks = []
        for request, tokens in zip(requests, self.tokenize(requests), strict=True):
            passages = cut_passages(tokens, request.spans, size, margin=size // 4, limit=limit, join=join)
            chunks.append([Sentence(request, passage, passage.term_tokens()) for passage in passages if passage.spans])
        return chunks

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        return term_labels(records, self.config.labels)

    def decode(self, chunks: Sequence[Sentence], outputs: ModelOutput) -> list[list[Aspect]]:
        labels = self.config.labels
        probabilities = iter(outputs["logits"].float().softmax(dim=-1).tolist())  # a row for each term of the batch
        return [
            [term_aspect(sentence.passage, span, labels, next(probabilities)) for span in sentence.passage.spans or ()]
            for sentence in chunks
        ]

    def assemble(self, request: Request, predictions: Sequence[list[Aspect]]) -> Record:
        aspects = [aspect for sentence_aspects in predictions for aspect in sentence_aspects]
        return predicted_record(request.text, aspects, request.not_mentioned)


class GivenTermsPolicy[Config: AbsaConfig](TrainingPolicy[Config]):
    """Takes `join_sentences` from the training data, besides the labels."""

    def settings_for(self, records: Sequence[Record]) -> Settings:
        multi_sentence = sum(len(sentence_starts(record["text"])) > 1 for record in records)
        join_sentences = multi_sentence > _MULTI_SENTENCE_SHARE * len(records)
        return super().settings_for(records) | {"join_sentences": join_sentences}
