"""Fitting the thresholds that turn MILNET's polarities into labels."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...core.gold import gold_record
from ...core.pipeline_absa import AbsaPipeline
from ...core.questions import gold_question
from ...core.records import SENTIMENTS, RecordLike, normalize_label
from .modeling_milnet import MilnetModel
from .polarity import gated_scores

_GRID_SIZE = 200


def fit_thresholds(model: MilnetModel, records: Iterable[RecordLike]) -> list[float]:
    """Give the model the thresholds with the best macro-F1 on the records' labelled `segments`, and return them."""
    gold = [gold_record(record) for record in records if record.get("segments")]
    questions = [gold_question(record, model.processor.supported_inputs) for record in gold]
    answers = AbsaPipeline(model, device=model.device)(questions)
    scores = [score for answer in answers for score in gated_scores(answer["segments"], model.config.gate)]
    labels = [normalize_label(segment.get("sentiment")) for record in gold for segment in record["segments"]]
    model.config.thresholds = best_thresholds(scores, labels)
    return model.config.thresholds


def best_thresholds(scores: Sequence[float], labels: Sequence[str | None]) -> list[float]:
    """Return the pair of thresholds with the best macro-F1, out of a grid of the scores' quantiles."""
    given_labels = {label for label in labels if label is not None}
    if not given_labels or not given_labels <= set(SENTIMENTS):
        raise ValueError(f"The segments have the sentiments {sorted(given_labels)}. Label them out of {SENTIMENTS}.")
    grid = np.quantile(scores, np.linspace(0, 1, _GRID_SIZE))
    scores_by_label = [
        np.sort([score for score, label in zip(scores, labels, strict=True) if label == sentiment])
        for sentiment in SENTIMENTS
    ]
    # This is a confusion matrix for every pair of thresholds: (gold, predicted, lower threshold, upper threshold).
    confusion = np.stack([_predicted_counts(sorted_scores, grid) for sorted_scores in scores_by_label])
    gold_counts, predicted_counts = confusion.sum(axis=1), confusion.sum(axis=0)
    summed_f1 = sum(
        2 * confusion[label, label] / np.maximum(gold_counts[label] + predicted_counts[label], 1)
        for label in range(len(SENTIMENTS))
    )
    # Only the upper triangle has the lower threshold below the upper one.
    lower, upper = np.unravel_index(np.triu(summed_f1).argmax(), (_GRID_SIZE, _GRID_SIZE))
    return [float(grid[lower]), float(grid[upper])]


def _predicted_counts(sorted_scores: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Count the scores that each pair of thresholds makes negative, neutral and positive, `(3, grid, grid)`."""
    negative = sorted_scores.searchsorted(grid)[:, None]
    positive = len(sorted_scores) - sorted_scores.searchsorted(grid, side="right")[None, :]
    neutral = len(sorted_scores) - negative - positive
    return np.stack(np.broadcast_arrays(negative, neutral, positive))
