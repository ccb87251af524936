"""An `Evaluator` of the `evaluate` library."""

import time
from contextlib import nullcontext
from pathlib import Path
from statistics import stdev
from typing import Any

import torch
from evaluate import Evaluator

from ..checkpoints import DEFAULT_MODEL
from ..checkpoints.loading import load_model
from ..core.extractors import is_absa_model
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from ..data.aliases import Source
from ..data.label_kinds import check_known_labels, table_subject
from ..data.reading import TableOptions, read_sources
from ..data.sources import opened
from .comparison import interval
from .scoring import compare_pipeline

type ModelOrPipeline = AbsaPipeline | AbsaModel | str | Path
type Device = torch.device | str | int | None


class AbsaEvaluator(Evaluator):
    """Scores a pipeline on a labelled dataset.

    Example:
        ```python
        AbsaEvaluator().compute(pipeline("absa"), "labels.csv", strategy="bootstrap")
        ```
    """

    def __init__(self) -> None:
        # The base class's `__init__` would require SciPy, for a bootstrap that this class does not use.
        self.task, self.default_metric_name = "absa", "aspects"

    def compute(
        self,
        model_or_pipeline: ModelOrPipeline = DEFAULT_MODEL,
        data: Source | str | None = None,
        subset: str | None = None,
        split: str | None = None,
        *,
        strategy: str = "simple",
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        device: Device = None,
        random_state: int = 0,
    ) -> dict[str, Any]:
        """Return the scores of `evaluate_model` and the time taken.

        Args:
            model_or_pipeline: A pipeline, a model, a bundled name, a folder or a Hub id.
            data: Anything that `read_records` takes, or a Hub dataset's id with its `subset` and `split`.
            strategy: With `bootstrap`, each value is a `score`, its `confidence_interval` and its `standard_error`.
            confidence_level: The share of the bootstrap's samples that lie in the interval.
            n_resamples: The number of those samples.
            device: Where to run a model that is not given as a pipeline.
            random_state: The seed of the bootstrap.
        """
        if data is None or strategy not in ("simple", "bootstrap"):
            raise ValueError("Give labelled records as `data`, and 'simple' or 'bootstrap' as the `strategy`.")
        absa = self.prepare_pipeline(model_or_pipeline, device=device)
        options = TableOptions(about=table_subject(absa.model.training_policy.label_kinds))
        with opened(str(data), split, subset) if isinstance(data, str | Path) else nullcontext(data) as source:
            records = read_sources(source, options=options)
        check_known_labels(records, absa.model)
        start = time.perf_counter()
        comparison = compare_pipeline(absa, records)
        timing = self._compute_time_perf(start, time.perf_counter(), len(records))
        scores: dict[str, Any] = comparison.scores()
        if strategy == "bootstrap":
            for name, values in comparison.resampled(n_resamples, random_state).items():
                spread = {"confidence_interval": interval(values, confidence_level), "standard_error": stdev(values)}
                scores[name] = {"score": scores[name], **spread}
        return scores | timing

    def prepare_pipeline(
        self, model_or_pipeline: ModelOrPipeline, *_: object, device: Device = None, **__: object
    ) -> AbsaPipeline:
        """Return a pipeline as it is, or make one for a model or for a model's name."""
        given: Any = model_or_pipeline
        if isinstance(given, str | Path):
            given = load_model(str(given))
        return AbsaPipeline(given, device=device) if is_absa_model(given) else given

    def predictions_processor(self, predictions: list[Record], *_: object) -> dict[str, list[Record]]:
        """Pass the pipeline's records on as they are, since the metric takes records."""
        return {"predictions": predictions}
