"""Fitting the thresholds that turn MILNET's polarities into labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.gold import gold_record
from ..core.modeling_milnet import MilnetModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.processing_milnet import gated_scores
from ..core.records import SENTIMENTS, normalize_label
from ..evaluation.scoring import gold_question

_CANDIDATES = 200


def fit_thresholds(model: MilnetModel, records: Iterable[Mapping[str, Any]]) -> list[float]:
    """Give the model the thresholds with the best macro-F1 on the records' labelled `segments`, and return them."""
    gold = [gold_record(record) for record in records if record.get("segments")]
    answers = AbsaPipeline(model, device=model.device)([gold_question(record, model) for record in gold])
    scores = [score for answer in answers for score in gated_scores(answer["segments"], model.config.gate)]
    labels = [normalize_label(segment.get("sentiment")) for record in gold for segment in record["segments"]]
    model.config.thresholds = best_thresholds(scores, labels)
    return model.config.thresholds


def best_thresholds(scores: Sequence[float], labels: Sequence[str | None]) -> list[float]:
    """The pair with the best macro-F1, out of a grid of the scores' quantiles."""
    if not (given := set(labels) - {None}) or not given <= set(SENTIMENTS):
        raise ValueError(f"The segments have the sentiments {sorted(map(str, given))}. Label them out of {SENTIMENTS}.")
    values = [np.sort([one for one, own in zip(scores, labels, strict=True) if own == name]) for name in SENTIMENTS]
    grid = np.quantile(scores, np.linspace(0, 1, _CANDIDATES))
    # For each gold label and each pair of thresholds, how many segments get each label.
    below = np.stack([own.searchsorted(grid) for own in values])[:, :, None]
    above = np.stack([len(own) - own.searchsorted(grid, "right") for own in values])[:, None, :]
    wanted = np.array([len(own) for own in values])[:, None, None]
    given_as = np.broadcast_arrays(below, wanted - below - above, above)
    f1 = sum(2 * own[label] / np.maximum(wanted[label] + own.sum(axis=0), 1) for label, own in enumerate(given_as))
    low, high = np.unravel_index(np.triu(f1, k=0).argmax(), (_CANDIDATES, _CANDIDATES))
    return [float(grid[low]), float(grid[high])]
