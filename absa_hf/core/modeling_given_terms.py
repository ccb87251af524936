"""The base of the architectures that judge given terms and find none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from transformers.utils import ModelOutput

from .inputs import Request
from .modeling_absa import AbsaModel
from .passages import Passage, cut_passages, tokenize
from .records import Record, predicted_record
from .sentences import sentence_starts
from .terms import judged_aspect
from .words import Span


@dataclass
class Sentence:
    """A sentence, or a window of a long one, with its terms in text order."""

    request: Request
    passage: Passage
    terms: list[Span]
    """Their tokens, counted from the passage's first."""
    rows: int = 1
    """How many rows of a batch it fills."""

    def __len__(self) -> int:
        return len(self.passage)


class GivenTermsModel(AbsaModel):
    """Judges each term within its sentence. On raw text, the pipeline gets the terms from an extractor.

    Its configuration has `passage_tokens` and `join_sentences`, and its `logits` are `(terms, num_labels)`.
    """

    serves: tuple[str, ...] = ("terms",)

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        """Besides the labels: a model that is taught on texts of several sentences, such as tweets, reads such runs."""
        several = sum(len(sentence_starts(record["text"])) > 1 for record in records)
        return super().settings_for(records) | {"join_sentences": several > len(records) / 4}

    def split(self, requests: Sequence[Request]) -> list[list[Sentence]]:
        config = self.config
        cutting = config.passage_tokens, config.passage_tokens // 4, self.token_limit, config.join_sentences
        if any(request.spans is None for request in requests):
            raise ValueError(
                f"{type(self).__name__} judges given terms. Give each input its `terms`, or use the pipeline."
            )
        pieces = []
        tokenized = tokenize(self.tokenizer, [request.text for request in requests], config.language)
        for request, tokens in zip(requests, tokenized, strict=True):
            passages = cut_passages(tokens, request.spans, *cutting)
            pieces.append([Sentence(request, passage, passage.term_tokens()) for passage in passages if passage.spans])
        return pieces

    def decode(self, pieces: Sequence[Sentence], outputs: ModelOutput) -> list[list[Record]]:
        scores, labels = iter(outputs["logits"].float().softmax(dim=-1).tolist()), self.config.labels
        return [
            [judged_aspect(piece.passage, span, labels, next(scores)) for span in piece.passage.spans or ()]
            for piece in pieces
        ]

    def assemble(self, request: Request, findings: Sequence[list[Record]]) -> Record:
        return predicted_record(
            request.text, [aspect for found in findings for aspect in found], request.not_mentioned, []
        )
