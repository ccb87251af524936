"""`pipeline("absa")`: texts in, records out, for any architecture."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import chain
from os import PathLike
from typing import Any, Unpack, cast, overload

import torch
from huggingface_hub import CommitInfo
from transformers import Pipeline
from transformers.utils import ModelOutput

from .batching import length_sorted_batches, token_budget, windows
from .extractors import is_absa_model, load_extractor, mark_as_extracted
from .inputs import Request, RequestOptions, TextInput
from .modeling_absa import AbsaModel
from .pipeline_options import (
    BATCH_OPTIONS,
    BatchOptions,
    CallOptions,
    Extractor,
    check_option_names,
    request_options,
    run_options,
)
from .records import Aspect, Record, span_of
from .runtimes import Runner, run_auto, run_fp32
from .tensors import Tensors
from .workers import choose_schedule, run_batches

_READ_AHEAD_CHARACTERS = 200_000
"""A stream is read this far ahead, and the chunks of all those texts are sorted into batches."""
_CHARACTERS_PER_INPUT = 100
"""Each input counts this much on top of its length, so that a stream of blank texts is not read without end."""


class AbsaPipeline(Pipeline):
    """Aspect-based sentiment analysis with any `absa_hf` model.

    Example:
        ```python
        absa = pipeline("absa")
        absa("The curry was superb but our waiter was rude.")
        absa(["Great screen.", "The battery dies by noon."], terms=["battery"])
        ```

    Args:
        runtime: How the encoder runs. `torch` is fp32 on a CPU and half precision on a GPU, and `fp32` is plain
            torch everywhere. `int8` is the fastest on a CPU, and needs the `onnx` extra.
    """

    # The model brings its tokenizer, so `pipeline()` has nothing else to load.
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_tokenizer = False  # type: ignore[assignment]

    model: AbsaModel
    runtimes: dict[str, Callable[[AbsaModel], Runner]] = {"torch": lambda _: run_auto, "fp32": lambda _: run_fp32}
    """For each runtime's name, the function that makes a model's runner. Importing `absa_hf` adds `int8`."""

    def __init__(self, model: AbsaModel, *args: Any, runtime: str = "torch", **kwargs: Any) -> None:
        if not is_absa_model(model):
            raise ValueError(
                f"{model.name_or_path or 'The model'} is a {type(model).__name__}, not an ABSA model. "
                "Use a checkpoint trained with absa_hf."
            )
        if runtime not in self.runtimes:
            way_out = "" if "int8" in self.runtimes else " For 'int8', install absa-hf and import it."
            raise ValueError(f"There is no runtime {runtime!r}. Use any of {', '.join(self.runtimes)}.{way_out}")
        if runtime == "int8" and kwargs.get("device") is None:
            kwargs["device"] = "cpu"  # The default would be a GPU, if there is one.
        kwargs.pop("local_files_only", None)  # `pipeline()` has used it already, and hands it on all the same.
        if (tokenizer := kwargs.pop("tokenizer", None)) is not None:
            model.tokenizer = tokenizer
        self._extractors: dict[Extractor | None, AbsaPipeline] = {}
        super().__init__(model, model.tokenizer, *args, **kwargs)  # type: ignore[arg-type]
        self.runtime = runtime
        self._runner = self.runtimes[runtime](self.model)

    @overload  # type: ignore[override]
    def __call__(self, inputs: TextInput, **options: Unpack[CallOptions]) -> Record: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(self, inputs: Collection[TextInput], **options: Unpack[CallOptions]) -> list[Record]: ...  # type: ignore[overload-overlap]

    @overload
    def __call__(
        self, inputs: Iterable[TextInput] | torch.utils.data.Dataset, **options: Unpack[CallOptions]
    ) -> Iterator[Record]: ...

    def __call__(self, inputs: Any, **options: Unpack[CallOptions]) -> Record | list[Record] | Iterator[Record]:
        """Analyse one text or many.

        Args:
            inputs: A text or a `{"text": ..., "terms": ...}` mapping gives one record. A list, tuple, Series, column or
                table of them gives a list, and an iterator gives an iterator, both in input order. None and NaN are
                read as an empty text, and a number as its digits.
            terms: Judge these instead of finding terms. Words match each whole-word occurrence in any case, and
                `{"start": ..., "end": ...}` is that span. An input's own `terms` take their place.
            extractor: What finds the terms of raw text for a model that only judges them: a model, a pipeline, a
                folder or a Hub id. By default it is the bundled `en-small`.
            categories: Say which of these are discussed, and how. For the default model they are any names, or a
                mapping from names to descriptions. A model with a fixed set of categories takes some of those.
            segments: For a model that judges segments, use these, given as words or offsets, instead of finding them.
            attention: For a model that has attention weights to show, add those of the words to every aspect.
            threshold: The lowest `detection_score`, from 0 to 1, at which a found term or category is reported. A
                higher one finds fewer, and is wrong less often. By default it is the model's.
            batch_tokens: The most tokens in a batch, padding included.
            batch_size: The most passages in a batch.
        """
        request_kwargs, run_kwargs, _ = self._sanitize_parameters(**options)
        request_kwargs = cast(RequestOptions, self._preprocess_params | request_kwargs)
        run_kwargs = {"batch_size": self._batch_size} | self._forward_params | run_kwargs

        if isinstance(inputs, Set):
            raise TypeError("A set has no order to match the results to. Pass a list.")
        if hasattr(inputs, "iterrows"):  # Iterating over a DataFrame would give its column names.
            inputs = inputs.to_dict("records")
        if isinstance(inputs, torch.utils.data.Dataset):  # It is streamed, as by any other pipeline.
            inputs = iter(inputs)
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable):
            return next(self._stream([self.preprocess(cast(TextInput, inputs), **request_kwargs)], **run_kwargs))
        if not isinstance(inputs, Sized):
            return self._stream(self._requests(inputs, request_kwargs), **run_kwargs)
        requests = list(self._requests(inputs, request_kwargs))  # Every input is checked before any work is done.
        return list(self._stream(requests, **run_kwargs))

    def save_pretrained(self, save_directory: str | PathLike[str], **options: Any) -> None:
        """Save the model, which is all that the pipeline needs."""
        self.model.save_pretrained(save_directory, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> CommitInfo:
        """Push the model."""
        return self.model.push_to_hub(repo_id, **options)

    def _sanitize_parameters(self, **options: object) -> tuple[RequestOptions, dict[str, Any], dict[str, Any]]:
        """Check the options, and sort them into those for `preprocess`, for running, and for `postprocess`."""
        processor = self.model.processor
        known = [*processor.supported_inputs, *BATCH_OPTIONS]
        if self._needs_extractor:
            known += ["extractor", "threshold"]
        elif processor.has_detection_scores:
            known.append("threshold")
        check_option_names(options, known)
        return request_options(options), run_options(options), {}

    def preprocess(self, input_: TextInput, **options: Unpack[RequestOptions]) -> Request:  # type: ignore[override]
        """Check one input, and return it as a request."""
        return self.model.processor.read_request(input_, **options)

    def get_inference_context(self) -> type[torch.inference_mode]:
        """Return inference mode, which is a little faster than the stock `no_grad`."""
        return torch.inference_mode

    def _forward(self, input_tensors: Tensors, **_: Any) -> ModelOutput:  # type: ignore[override]
        with self.model.use_runner(self._runner):
            return self.model(**input_tensors)

    def postprocess(self, model_outputs: ModelOutput, chunks: Sequence[Sized]) -> list[Any]:  # type: ignore[override]
        """Return the prediction for each chunk of a batch."""
        return self.model.processor.decode(chunks, model_outputs)

    def _requests(self, inputs: Iterable[TextInput], options: RequestOptions) -> Iterator[Request]:
        for index, item in enumerate(inputs):
            try:
                yield self.preprocess(item, **options)
            except (TypeError, ValueError) as error:
                error.args = (f"Input {index}: {error}",)
                raise

    def _stream(
        self, requests: Iterable[Request], extractor: Extractor | None = None, **batching: Unpack[BatchOptions]
    ) -> Iterator[Record]:
        """Yield the record for each request, in order, reading only a limited way ahead."""
        for group in windows(
            requests, lambda request: len(request.text) + _CHARACTERS_PER_INPUT, _READ_AHEAD_CHARACTERS
        ):
            extracted = self._extract_terms(group, extractor, **batching) if self._needs_extractor else {}
            for index, record in enumerate(self._predict_records(group, **batching)):
                if index in extracted:
                    mark_as_extracted(record, extracted[index])
                yield record

    def _predict_records(self, requests: Sequence[Request], **batching: Unpack[BatchOptions]) -> Iterator[Record]:
        """Run the chunks of all the requests together, and yield a record for each request."""
        processor = self.model.processor
        chunks_by_request = processor.split(requests)
        predictions = iter(self._predict_chunks(list(chain.from_iterable(chunks_by_request)), **batching))
        for request, chunks in zip(requests, chunks_by_request, strict=True):
            yield processor.assemble(request, [next(predictions) for _ in chunks])

    def _predict_chunks(
        self, chunks: Sequence[Sized], batch_size: int | None = None, batch_tokens: int | None = None
    ) -> list[Any]:
        """Run the chunks in batches of similar length, and return their predictions in the order of the chunks."""
        if self.model.training:  # A Trainer leaves it so.
            self.model.eval()
        processor = self.model.processor
        max_tokens = batch_tokens or token_budget(self.device) * processor.batch_factor
        lengths, rows = [len(chunk) for chunk in chunks], [processor.count_rows(chunk) for chunk in chunks]
        batch_indices = list(length_sorted_batches(lengths, rows, max_tokens, batch_size))
        batches = [[chunks[index] for index in indices] for indices in batch_indices]

        hidden_size = getattr(self.model.config.get_text_config(), "hidden_size", 0)
        schedule = choose_schedule(self.device, hidden_size, len(batches))
        batch_outputs = run_batches(self.forward, map(processor.collate, batches), schedule)

        predictions: dict[int, Any] = {}
        for indices, batch, outputs in zip(batch_indices, batches, batch_outputs, strict=True):
            predictions.update(zip(indices, self.postprocess(outputs, batch), strict=True))
        return [predictions[index] for index in range(len(chunks))]

    @property
    def _needs_extractor(self) -> bool:
        processor = self.model.processor
        return "terms" in processor.supported_inputs and not processor.finds_terms

    def _extract_terms(
        self, requests: Sequence[Request], extractor: Extractor | None, **batching: Unpack[BatchOptions]
    ) -> dict[int, list[Aspect]]:
        """Give each request that names no terms those that the extractor finds, and return them by its index."""
        indices = [index for index, request in enumerate(requests) if request.spans is None]
        if not indices:
            return {}
        texts = [requests[index].text for index in indices]
        records = self._extractor_pipeline(extractor)(texts, threshold=requests[0].threshold, **batching)
        extracted = {index: record["aspects"] for index, record in zip(indices, records, strict=True)}
        for index, terms in extracted.items():
            requests[index].spans = [span for term in terms if (span := span_of(term))]
        return extracted

    def _extractor_pipeline(self, extractor: Extractor | None) -> AbsaPipeline:
        """Return the pipeline that finds terms, which is loaded on first use."""
        if extractor not in self._extractors:
            model = load_extractor(extractor, self.model.config.language)
            # An extractor that is a pipeline keeps its device, runtime and threshold. Any other takes this pipeline's.
            template = cast(AbsaPipeline, extractor) if isinstance(extractor, Pipeline) else self
            threshold = template._preprocess_params.get("threshold")
            self._extractors[extractor] = AbsaPipeline(
                model, device=template.device, runtime=template.runtime, threshold=threshold
            )
        return self._extractors[extractor]
