"""`pipeline("absa")`: texts in, records out, for any architecture."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from numbers import Real
from os import PathLike
from typing import Any

import torch
from transformers import AutoModel, Pipeline

from .batching import length_sorted_batches, token_budget, windows
from .inputs import REQUEST_KEYS, Request, as_terms
from .lanes import lane_count, run_batches
from .records import Record, span_of
from .runtimes import Runner, exactly, fastest

_BATCH_OPTIONS = ("batch_size", "batch_tokens")
# A stream is read this many characters ahead, with each text counting a little extra so that blank ones count too.
_WINDOW_CHARACTERS, _ROW_CHARACTERS = 200_000, 100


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

    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False  # type: ignore[assignment]
    _load_tokenizer = False  # type: ignore[assignment]

    model: Any
    default_extractor: str | None = None
    """The checkpoint that finds terms for a model that cannot. Importing `absa_hf` sets it."""
    runtimes: dict[str, Callable[[Any], Runner]] = {"torch": lambda _: fastest, "fp32": lambda _: exactly}
    """What makes each runtime's runner for a model. Importing `absa_hf` adds `int8`."""

    def __init__(self, model: Any, *args: Any, runtime: str = "torch", **kwargs: Any) -> None:
        if not hasattr(model, "assemble"):
            raise ValueError(
                f"{model.name_or_path or 'The model'} is a {type(model).__name__}, not an ABSA model. "
                "Use a checkpoint trained with absa_hf."
            )
        if runtime not in self.runtimes:
            way_out = "" if "int8" in self.runtimes else " For 'int8', install absa-hf and import it."
            raise ValueError(f"There is no runtime {runtime!r}. Use any of {', '.join(self.runtimes)}.{way_out}")
        if runtime == "int8" and kwargs.get("device") is None:
            kwargs["device"] = "cpu"  # and not a GPU, as by default
        kwargs.pop("local_files_only", None)  # `pipeline()` has used it, and hands it on all the same
        if (tokenizer := kwargs.pop("tokenizer", None)) is not None:
            model.tokenizer = tokenizer
        self._extractors: dict[Any, AbsaPipeline] = {}
        super().__init__(model, model.tokenizer, *args, **kwargs)
        self.runtime, self._runner = runtime, self.runtimes[runtime](self.model)

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        """Analyse one text or many.

        Args:
            inputs: A text or a `{"text": ..., "terms": ...}` mapping gives one record. A list, tuple, Series, column or
                table of them gives a list, and an iterator gives an iterator, both in input order. None and NaN are
                read as an empty text, and a number as its digits.
            terms: Judge these instead of finding terms. Words match each whole-word occurrence in any case, and
                `{"start": ..., "end": ...}` is that span. An input's own `terms` take their place.
            extractor: What finds the terms of raw text for a model that only judges them: a model, a pipeline, a
                folder or a Hub id. By default the bundled `en-small`.
            categories: Say which of these are discussed, and how. For the one-pass model they are any names, or a
                mapping from names to descriptions. For Hier-GCN and MAN they are some of the model's own.
            segments: For MILNET, the text's own segments, as words or offsets.
            attention: For RAM and MAN, add the weights of the words to every aspect.
            threshold: The least `detection_score`, from 0 to 1, of a found term or category. A higher one finds
                fewer, and fewer wrongly. By default the model's own.
            batch_tokens: The most tokens, with padding, in a batch.
            batch_size: The most passages in a batch.
        """
        asked, running, _ = self._sanitize_parameters(**options)
        asked = self._preprocess_params | asked
        running = {"batch_size": self._batch_size} | self._forward_params | running

        if isinstance(inputs, Set):
            raise TypeError("A set has no order to match the results to. Pass a list.")
        if hasattr(inputs, "iterrows"):  # a DataFrame would yield its column names
            inputs = inputs.to_dict("records")
        streams = isinstance(inputs, torch.utils.data.Dataset)
        if isinstance(inputs, str | bytes | Mapping) or not (streams or isinstance(inputs, Iterable)):
            return next(self._stream([self.preprocess(inputs, **asked)], **running))
        requests = self._requests(inputs, asked)
        if streams or not isinstance(inputs, Sized):
            return self._stream(requests, **running)
        return list(self._stream(list(requests), **running))  # every input is checked before any work is done

    def save_pretrained(self, save_directory: Any, **options: Any) -> None:
        """Save the model, which is all that the pipeline needs."""
        self.model.save_pretrained(save_directory, **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Push the model."""
        return self.model.push_to_hub(repo_id, **options)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = (*self.model.serves, *_BATCH_OPTIONS) + ("extractor",) * self._needs_extractor
        known += ("threshold",) * (self.model.detects or self._needs_extractor)
        if "runtime" in options:
            raise TypeError("A pipeline keeps its runtime. Give it when making one: `pipeline('absa', runtime=...)`.")
        for key, value in options.items():
            if key not in REQUEST_KEYS and key not in known:
                raise TypeError(f"The absa pipeline has no option {key!r}. Use any of {', '.join(known)}.")
            if key in _BATCH_OPTIONS and value is not None and not (isinstance(value, int) and value > 0):
                raise ValueError(f"{key}={value!r} makes no batch. Give a whole number above 0.")
        asked: dict[str, Any] = {key: as_terms(options[key]) for key in REQUEST_KEYS if options.get(key) is not None}
        asked |= {"attention": bool(options["attention"])} if "attention" in options else {}
        if (threshold := options.get("threshold")) is not None:
            if isinstance(threshold, bool) or not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
                raise ValueError(f"threshold={threshold!r} is no probability. Give a number from 0 to 1.")
            asked["threshold"] = float(threshold)
        return asked, {key: options[key] for key in (*_BATCH_OPTIONS, "extractor") if options.get(key) is not None}, {}

    def preprocess(self, input_: Any, **asked: Any) -> Request:  # type: ignore[override]
        """Check one input."""
        return self.model.request(input_, **asked)

    def get_inference_context(self) -> Any:
        """No gradients, and none of the bookkeeping for them."""
        return torch.inference_mode

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        with self.model.running(self._runner):
            return self.model(**input_tensors)

    def postprocess(self, model_outputs: Any, **batch: Any) -> list[Any]:
        """What the model found in each of the batch's `pieces`."""
        return self.model.decode(batch["pieces"], model_outputs)

    def _requests(self, inputs: Iterable[Any], asked: dict[str, Any]) -> Iterator[Request]:
        for index, item in enumerate(inputs):
            try:
                yield self.preprocess(item, **asked)
            except (TypeError, ValueError) as error:
                error.args = (f"Input {index}: {error}",)
                raise

    def _stream(self, requests: Iterable[Request], extractor: Any = None, **batching: Any) -> Iterator[Record]:
        for window in windows(requests, lambda request: len(request.text) + _ROW_CHARACTERS, _WINDOW_CHARACTERS):
            extracted = {}
            if self._needs_extractor and (raw := [index for index, one in enumerate(window) if one.spans is None]):
                texts = [window[index].text for index in raw]
                found = self._extractor(extractor)(texts, threshold=window[0].threshold, **batching)
                extracted = {index: record["aspects"] for index, record in zip(raw, found, strict=True)}
            for index, terms in extracted.items():
                window[index].spans = [(term["start"], term["end"]) for term in terms]
            for index, record in enumerate(self._answer(window, **batching)):
                if index in extracted:
                    record["complete"].insert(0, "terms")
                    scores = {span_of(term): term["detection_score"] for term in extracted[index]}
                    for aspect in filter(lambda aspect: aspect["term"], record["aspects"]):
                        aspect["detection_score"] = scores[span_of(aspect)]
                yield record

    def _answer(
        self, requests: Sequence[Request], batch_size: int | None = None, batch_tokens: int | None = None
    ) -> Iterator[Record]:
        batch_tokens = batch_tokens or token_budget(self.device) * self.model.batch_factor
        if self.model.training:  # as a Trainer leaves it
            self.model.eval()
        split = self.model.split(requests)
        pieces = [piece for own in split for piece in own]
        lengths, rows = [len(piece) for piece in pieces], [getattr(piece, "rows", 1) for piece in pieces]
        places = list(length_sorted_batches(lengths, rows, batch_tokens, batch_size))
        batches = [[pieces[index] for index in indices] for indices in places]
        findings: dict[int, Any] = {}
        lanes = lane_count(self.device, getattr(self.model.config.get_text_config(), "hidden_size", 0), len(batches))
        answers = run_batches(self.forward, map(self.model.collate, batches), lanes)
        for indices, batch, outputs in zip(places, batches, answers, strict=True):
            findings.update(zip(indices, self.postprocess(outputs, pieces=batch), strict=True))
        in_order = (findings[index] for index in range(len(pieces)))
        for request, own in zip(requests, split, strict=True):
            yield self.model.assemble(request, [next(in_order) for _ in own])

    @property
    def _needs_extractor(self) -> bool:
        return "terms" in self.model.serves and not self.model.finds_terms

    def _extractor(self, given: Any) -> AbsaPipeline:
        """The pipeline that finds terms, loaded on first use."""
        if given not in self._extractors:
            way_out = "Name the terms (`terms=`, `--terms`), or a model that finds them (`extractor=`, `--extractor`)."
            source = self.default_extractor if given is None else getattr(given, "model", given)
            if source is None:
                raise ValueError(f"The model only judges terms, and the bundled extractor needs absa-hf. {way_out}")
            model = AutoModel.from_pretrained(source) if isinstance(source, str | PathLike) else source
            if not getattr(model, "finds_terms", False):
                raise ValueError(f"The extractor, a {type(model).__name__}, does not find terms. {way_out}")
            if given is None and model.config.language != (language := self.model.config.language):
                raise ValueError(f"The model is for {language!r}, and the bundled extractor for English. {way_out}")
            like = given if isinstance(given, AbsaPipeline) else self
            own = {"threshold": like._preprocess_params.get("threshold")}
            self._extractors[given] = AbsaPipeline(model, device=like.device, runtime=like.runtime, **own)
        return self._extractors[given]
