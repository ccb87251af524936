"""The base class of the processors, which stand between records and a model's tensors."""

from collections.abc import Iterable, Sequence, Sized
from itertools import chain
from typing import Any, Unpack

from transformers import PreTrainedTokenizerBase
from transformers.utils import ModelOutput

from .configuration_absa import AbsaConfig
from .inputs import Request, RequestOptions, TextInput, gold_request, options_in_input, read_request
from .passages import Tokens, tokenize
from .records import Record, RecordLike
from .tensors import Tensors


class AbsaProcessor[Config: AbsaConfig = Any, Chunk: Sized = Any, ChunkPrediction = Any]:
    """Turns requests into a model's tensors, and its outputs into records.

    A chunk is what the model reads at once, such as a passage, a sentence or a whole review. Its `len` is its number
    of tokens. The pipeline sorts the chunks of many texts by length into batches, and calls four methods:

    1. `split` cuts each request into chunks.
    2. `collate` turns a batch of chunks into the arguments of the model's `forward`.
    3. `decode` reads a prediction for each chunk off the model's output.
    4. `assemble` makes one record of the predictions for a request's chunks.

    Training also needs `label_tensors`.

    Attributes:
        supported_inputs: Which of `terms`, `categories`, `segments` and `attention` a caller may ask for.
        finds_terms: Whether the model finds terms in raw text. If it only judges them, the pipeline uses an extractor.
        has_open_categories: Whether it judges any category that a caller names, and not only a fixed set.
        has_detection_scores: Whether what it finds has a `detection_score`, so that a caller may set a `threshold`.
        batch_factor: How many times more tokens its batches should hold than those of a transformer encoder.
    """

    supported_inputs: tuple[str, ...] = ()
    finds_terms = False
    has_open_categories = False
    has_detection_scores = False
    batch_factor = 1

    def __init__(self, config: Config, tokenizer: PreTrainedTokenizerBase) -> None:
        self.config = config
        self.tokenizer = tokenizer

    def split(self, requests: Sequence[Request]) -> list[list[Chunk]]:
        """Return the chunks of each request. A request may have none."""
        raise NotImplementedError

    def collate(self, chunks: Sequence[Chunk]) -> Tensors:
        """Return the arguments of `forward` for a batch of chunks, which may be empty."""
        raise NotImplementedError

    def decode(self, chunks: Sequence[Chunk], outputs: ModelOutput) -> list[ChunkPrediction]:
        """Return what the model predicted for each chunk of a batch."""
        raise NotImplementedError

    def assemble(self, request: Request, predictions: Sequence[ChunkPrediction]) -> Record:
        """Return the record that answers a request, from the predictions for its chunks in text order."""
        raise NotImplementedError

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        """Return the `labels` of gold records. They have a row for each record, which a `Trainer` takes for granted."""
        raise NotImplementedError

    def check(self, request: Request) -> Request:
        """Refuse or complete a request before any work is done on it."""
        return request

    def count_rows(self, chunk: Chunk) -> int:
        """Return how many rows of a batch a chunk fills."""
        return 1

    def collate_labelled(self, requests: Sequence[Request]) -> Tensors:
        """Return the arguments of `forward`, except the `label_tensors`, for requests that hold gold records."""
        return self._collate_requests(requests)

    def prepare_gold(self, record: Record) -> Record:
        """Return a gold record as the model is to be scored on it, for example with its stars as sentiments."""
        return record

    def read_request(self, item: TextInput, **options: Unpack[RequestOptions]) -> Request:
        """Check one input of the pipeline. What the input itself asks for takes the place of the `options`."""
        options |= options_in_input(item)
        for key in options:
            if key not in self.supported_inputs and key != "threshold":
                instead = " or ".join(f"`{name}=`" for name in self.supported_inputs) or "the text alone"
                raise ValueError(
                    f"This {self.config.model_type} model cannot serve `{key}`. Leave it out, or use {instead}."
                )
        return self.check(read_request(item, **options))

    def encode(self, inputs: Iterable[TextInput]) -> Tensors:
        """Return the arguments of `forward` for inputs of the pipeline, as one batch."""
        return self._collate_requests([self.read_request(item) for item in inputs])

    def encode_labelled(self, records: Iterable[RecordLike]) -> Tensors:
        """Return the arguments of `forward`, with the labels, for a batch of training records."""
        requests = [self.check(gold_request(record)) for record in records]
        gold = [request.gold for request in requests if request.gold is not None]
        return self.collate_labelled(requests) | self.label_tensors(gold)

    def tokenize(self, requests: Sequence[Request]) -> list[Tokens]:
        """Return the tokens of each request's whole text, with their offsets, words and sentences."""
        return tokenize(self.tokenizer, [request.text for request in requests], self.config.language)

    def _collate_requests(self, requests: Sequence[Request]) -> Tensors:
        return self.collate(list(chain.from_iterable(self.split(requests))))
