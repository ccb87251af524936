"""Temperature scaling for the one-pass model, so that of its answers with a score of 0.9, about 90% are right."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ...core.categories import gold_categories
from ...core.gold import gold_record, gold_terms
from ...core.hooks import hooks
from ...core.pipeline_absa import AbsaPipeline
from ...core.questions import gold_question, labelled_categories
from ...core.records import Aspect, Record, RecordLike, span_of
from ...core.words import fold
from .configuration_joint import SCORES, JointConfig
from .modeling_joint import JointModel
from .temperature import tempered

MIN_JUDGEMENTS = 100
"""A temperature is fitted only to at least this many answers."""
_CANDIDATE_THRESHOLD = 0.05
"""Detection scores are collected down to here, far below the model's thresholds, so that unsure answers count too."""
_TEMPERATURES = np.geomspace(0.2, 5, 201)
_BINS = 10


class Judgement(NamedTuple):
    """One answer of the model that a gold record can check."""

    probabilities: list[float]
    right_index: int


def calibrate(model: JointModel, records: Iterable[RecordLike]) -> dict[str, float]:
    """Set the model's `temperatures` from labelled records that it has not learnt from, and return them.

    Its scores change, and its answers do not. A kind of score for which the records can check fewer than 100 answers
    stays as it is.
    """
    if not isinstance(model, JointModel):
        raise TypeError(f"Only a JointModel can be calibrated, as `import absa_hf` loads it, not {type(model)}.")
    if hooks.as_records is not None:
        records = hooks.as_records(records, model.training_policy.label_kinds)

    config, previous_temperatures = model.config, model.config.temperatures
    try:
        config.temperatures = {}
        found = judgements(AbsaPipeline(model, device=model.device), records)
    finally:
        config.temperatures = previous_temperatures

    fitted_scores = [name for name in SCORES if len(found.get(name, ())) >= MIN_JUDGEMENTS]
    if not fitted_scores:
        most = max(map(len, found.values()), default=0)
        raise ValueError(f"The records can check {most} answers of the model. Give more, to check {MIN_JUDGEMENTS}.")
    for name in fitted_scores:
        _set_temperature(config, name, round(_best_temperature(found[name]), 4))
    return config.temperatures


def judgements(absa: AbsaPipeline, records: Iterable[RecordLike]) -> dict[str, list[Judgement]]:
    """Return the pipeline's answers that the records can check, for each of the `SCORES` that has any."""
    processor, gold = absa.model.processor, [gold_record(record) for record in records]
    found: dict[str, list[Judgement]] = {}
    if "terms" in processor.supported_inputs:
        found["term_sentiment"] = _term_sentiment_judgements(absa, gold)
    if processor.finds_terms:
        found["term"] = _term_judgements(absa, [record for record in gold if "terms" in record["complete"]])
    if processor.has_open_categories:
        found["category"], found["category_sentiment"] = _category_judgements(absa, gold)
    return {name: answers for name, answers in found.items() if answers}


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """Return the expected calibration error: the gap between confidence and accuracy, over ten bins of equal width.

    The cards of the bundled models report it.
    """
    bins = np.minimum(np.multiply(confidences, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(confidences, right))).sum() / len(confidences))


def _term_sentiment_judgements(absa: AbsaPipeline, gold: Sequence[Record]) -> list[Judgement]:
    found = []
    for record, answer in zip(gold, absa([gold_question(record, ["terms"]) for record in gold]), strict=True):
        for aspect, term in zip(answer["aspects"], gold_terms(record).values(), strict=True):
            found += _sentiment_judgements(aspect, term.sentiment)
    return found


def _term_judgements(absa: AbsaPipeline, gold: Sequence[Record]) -> list[Judgement]:
    found = []
    answers = absa([record["text"] for record in gold], threshold=_CANDIDATE_THRESHOLD)
    for record, answer in zip(gold, answers, strict=True):
        terms = gold_terms(record)
        found += [_detection_judgement(aspect, span_of(aspect) in terms) for aspect in answer["aspects"]]
    return found


def _category_judgements(absa: AbsaPipeline, gold: Sequence[Record]) -> tuple[list[Judgement], list[Judgement]]:
    """Return the judgements of detecting categories, and those of their sentiment."""
    # Asking about no terms keeps the model from finding any, so that each category has its own scores.
    no_terms: dict[str, list[str]] = {"terms": []} if "terms" in absa.model.processor.supported_inputs else {}
    questions = [
        {"text": record["text"], "categories": names, **no_terms}
        for record, names in zip(gold, labelled_categories(gold), strict=True)
    ]
    detections, sentiments = [], []
    for record, answer in zip(gold, absa(questions, threshold=_CANDIDATE_THRESHOLD), strict=True):
        gold_sentiments = gold_categories(record)
        # A category may be found in several passages, and the one with the highest score stands for the record.
        by_rising_score = sorted(answer["aspects"], key=lambda aspect: aspect["detection_score"])
        best_aspects = {fold(aspect["category"] or ""): aspect for aspect in by_rising_score}
        for name, aspect in best_aspects.items():
            detections.append(_detection_judgement(aspect, name in gold_sentiments))
            sentiments += _sentiment_judgements(aspect, gold_sentiments.get(name))
    return detections, sentiments


def _detection_judgement(aspect: Aspect, is_in_gold: bool) -> Judgement:
    return Judgement([1 - aspect["detection_score"], aspect["detection_score"]], int(is_in_gold))


def _sentiment_judgements(aspect: Aspect, gold_sentiment: str | None) -> list[Judgement]:
    """Return the judgement of an aspect's sentiment, or none if the gold one is not among the model's labels."""
    scores = aspect["scores"] or {}
    if gold_sentiment is None or gold_sentiment not in scores:
        return []
    return [Judgement(list(scores.values()), list(scores).index(gold_sentiment))]


def _best_temperature(found: Sequence[Judgement]) -> float:
    """Return the temperature under which the right answers are likeliest."""
    logits = torch.tensor([judgement.probabilities for judgement in found]).clamp(min=1e-7).log()
    right = torch.tensor([judgement.right_index for judgement in found])
    return float(min(_TEMPERATURES, key=lambda value: float(functional.cross_entropy(logits / value, right))))


def _set_temperature(config: JointConfig, name: str, temperature: float) -> None:
    """Set the temperature of a score, and move its threshold, if it has one, such that the same things are found."""
    threshold_name = f"{name}_threshold"
    if hasattr(config, threshold_name):
        moved = tempered(torch.tensor(getattr(config, threshold_name)), temperature / config.temperature_of(name))
        setattr(config, threshold_name, round(float(moved), 6))
    config.temperatures = config.temperatures | {name: temperature}
