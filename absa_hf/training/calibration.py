"""Making the one-pass model's scores mean what they say."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ..core.categories import gold_categories
from ..core.configuration_joint import SCORES
from ..core.gold import gold_record, gold_terms
from ..core.layers import tempered
from ..core.modeling_joint import JointModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record, span_of
from ..core.words import fold
from ..data.reading import as_records
from ..evaluation.scoring import gold_question, labelled_categories

Judgement = tuple[list[float], int]
"""The probability of each answer, and the index of the right one."""

LEAST_JUDGEMENTS = 100
_LEAST_DETECTION, _BINS = 0.05, 10
_FACTORS = np.geomspace(0.2, 5, 201)


def calibrate(model: JointModel, records: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Set the model's `temperatures` from labelled records that it has not learnt from, and return them.

    Its scores change and its answers do not. A kind of score that they can check too seldom stays as it is.
    """
    if not isinstance(model, JointModel):
        raise TypeError(f"Only a JointModel can be calibrated, as `import absa_hf` loads it, not {type(model)}.")
    config, earlier = model.config, model.config.temperatures
    try:
        config.temperatures = {}
        found = judgements(AbsaPipeline(model, device=model.device), as_records(records, model.table_subject()))
    finally:
        config.temperatures = earlier
    if not (enough := [name for name in SCORES if len(found[name]) >= LEAST_JUDGEMENTS]):
        most = max(map(len, found.values()))
        raise ValueError(f"The records can check {most} answers of the model. Give more, to check {LEAST_JUDGEMENTS}.")
    for name in enough:
        temperature = round(_best_temperature(found[name]), 4)
        if hasattr(config, setting := f"{name}_threshold"):
            moved = tempered(torch.tensor(getattr(config, setting)), temperature / config.temperature_of(name))
            setattr(config, setting, round(float(moved), 6))
        config.temperatures = config.temperatures | {name: temperature}
    return config.temperatures


def judgements(absa: AbsaPipeline, records: Iterable[Mapping[str, Any]]) -> dict[str, list[Judgement]]:
    """For each of the `SCORES`, what the pipeline says wherever the records tell whether it is right."""
    model, gold = absa.model, [gold_record(record) for record in records]
    found: dict[str, list[Judgement]] = defaultdict(list)

    def judge(name: str, aspect: Record, sentiment: str | None) -> None:
        if sentiment in model.config.labels:
            found[name].append((list(aspect["scores"].values()), model.config.labels.index(sentiment)))

    def detect(name: str, aspect: Record, right: bool) -> None:
        found[name].append(([1 - aspect["detection_score"], aspect["detection_score"]], int(right)))

    termed = gold if model.config.judges_terms else []
    for record, answer in zip(termed, absa([gold_question(record, model) for record in termed]), strict=True):
        for aspect, term in zip(answer["aspects"], gold_terms(record).values(), strict=True):
            judge("term_sentiment", aspect, term.sentiment)

    marked = [record for record in gold if "terms" in record["complete"] and model.finds_terms]
    for record, answer in zip(marked, absa([one["text"] for one in marked], threshold=_LEAST_DETECTION), strict=True):
        terms = gold_terms(record)
        for aspect in answer["aspects"]:
            detect("term", aspect, span_of(aspect) in terms)

    for_categories = gold if model.config.finds_categories else []
    pairs = zip(for_categories, labelled_categories(for_categories), strict=True)
    questions = [gold_question(record | {"aspects": []}, model) | {"categories": names} for record, names in pairs]
    for record, answer in zip(for_categories, absa(questions, threshold=_LEAST_DETECTION), strict=True):
        wanted, rising = gold_categories(record), sorted(answer["aspects"], key=lambda one: one["detection_score"])
        for name, aspect in {fold(aspect["category"]): aspect for aspect in rising}.items():  # its surest passage
            detect("category", aspect, name in wanted)
            judge("category_sentiment", aspect, wanted.get(name))
    return found


def calibration_error(chances: Sequence[float], right: Sequence[bool]) -> float:
    """The expected calibration error: the gap between score and share right, averaged over ten bins of equal width."""
    bins = np.minimum(np.multiply(chances, _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, np.subtract(chances, right))).sum() / len(chances))


def _best_temperature(found: Sequence[Judgement]) -> float:
    """That under which the right answers are likeliest."""
    logits = torch.tensor([chances for chances, _ in found]).clamp(min=1e-7).log()
    right = torch.tensor([index for _, index in found])
    return float(min(_FACTORS, key=lambda factor: float(torch.nn.functional.cross_entropy(logits / factor, right))))
