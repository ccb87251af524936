"""An `Evaluator` of the `evaluate` library."""

import time
from contextlib import nullcontext
from pathlib import Path
from statistics import stdev
from typing import Any

from evaluate import Evaluator

from ..checkpoints import DEFAULT_MODEL
from ..checkpoints.loading import load_model
from ..core.pipeline_absa import AbsaPipeline
from ..data.reading import TableOptions, read_sources
from ..data.sources import opened
from ..training.labelled import check_labels
from .scoring import compare_pipeline, interval


class AbsaEvaluator(Evaluator):
    """Scores a pipeline on a labelled dataset.

    Example:
        ```python
        AbsaEvaluator().compute(pipeline("absa"), "labels.csv", strategy="bootstrap")
        ```
    """

    def __init__(self) -> None:
        self.task, self.default_metric_name = "absa", "aspects"  # the base class would ask for SciPy, for its bootstrap

    def compute(
        self,
        model_or_pipeline: Any = DEFAULT_MODEL,
        data: Any = None,
        subset: str | None = None,
        split: str | None = None,
        *,
        strategy: str = "simple",
        confidence_level: float = 0.95,
        n_resamples: int = 1000,
        device: Any = None,
        random_state: int = 0,
    ) -> dict[str, Any]:
        """The scores of `evaluate_model` and the time taken.

        Args:
            model_or_pipeline: A pipeline, a model, a bundled name, a folder or a Hub id.
            data: Anything that `read_records` takes, or a Hub dataset's id with its `subset` and `split`.
            strategy: With `bootstrap`, each value is a `score`, its `confidence_interval` and its `standard_error`.
        """
        if data is None or strategy not in ("simple", "bootstrap"):
            raise ValueError("Give labelled records as `data`, and 'simple' or 'bootstrap' as the `strategy`.")
        absa = self.prepare_pipeline(model_or_pipeline, device=device)
        with opened(str(data), split, subset) if isinstance(data, str | Path) else nullcontext(data) as source:
            records = read_sources(source, options=TableOptions(about=absa.model.table_subject()))
        check_labels(records, absa.model)
        start = time.perf_counter()
        comparison = compare_pipeline(absa, records)
        timing = self._compute_time_perf(start, time.perf_counter(), len(records))
        scores: dict[str, Any] = comparison.scores()
        if strategy == "bootstrap":
            for name, values in comparison.resampled(n_resamples, random_state).items():
                spread = {"confidence_interval": interval(values, confidence_level), "standard_error": stdev(values)}
                scores[name] = {"score": scores[name], **spread}
        return scores | timing

    def prepare_pipeline(self, model_or_pipeline: Any, *_: Any, device: Any = None, **__: Any) -> Any:
        """A pipeline as it is, or one for a model or its name."""
        model = load_model(str(model_or_pipeline)) if isinstance(model_or_pipeline, str | Path) else model_or_pipeline
        return AbsaPipeline(model, device=device) if hasattr(model, "assemble") else model

    def predictions_processor(self, predictions: Any, *_: Any) -> dict[str, Any]:
        """The pipeline's records are what the metric takes."""
        return {"predictions": predictions}
