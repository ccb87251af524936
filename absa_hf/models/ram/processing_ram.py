"""The processor of RAM, which makes one row for each sentence."""

from collections.abc import Sequence

from transformers.utils import ModelOutput

from ...core.given_terms import GivenTermsProcessor, Sentence
from ...core.passages import word_attention
from ...core.records import Aspect
from ...core.tensors import Tensors, padded, token_tensors
from .configuration_ram import RamConfig


class RamProcessor(GivenTermsProcessor[RamConfig]):
    """Gives the model each sentence once, with the spans of all its terms, and can report each hop's attention."""

    supported_inputs = ("terms", "attention")

    def collate(self, chunks: Sequence[Sentence]) -> Tensors:
        # An LSTM refuses a batch of no rows, so no sentences give one row without terms.
        ids = [sentence.passage.ids for sentence in chunks] or [[self.tokenizer.pad_token_id]]
        term_spans = [sentence.terms for sentence in chunks] or [[]]
        return token_tensors(ids, self.tokenizer) | {"term_spans": padded(term_spans, 0, trailing=(2,))}

    def decode(self, chunks: Sequence[Sentence], outputs: ModelOutput) -> list[list[Aspect]]:
        predictions = super().decode(chunks, outputs)
        first_term = 0  # the index of the sentence's first term among those of the batch
        for sentence, aspects in zip(chunks, predictions, strict=True):
            if sentence.request.attention:
                passage = sentence.passage
                for term, aspect in enumerate(aspects, first_term):
                    weights = outputs["attentions"][term]  # (hops, seq)
                    aspect["attention"] = word_attention(passage.tokens, range(passage.first, passage.end), weights)
            first_term += len(aspects)
        return predictions
