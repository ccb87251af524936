"""Scoring a model, or predictions that are at hand, against gold records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..core.categories import category_names, knows_absence
from ..core.gold import gold_record, gold_terms
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record, brief
from ..core.stars import least_stars, polarity_label, star_polarity, star_scale
from ..core.words import fold
from .measures import TASKS, Cell, label_scores, task_scores
from .outcomes import Outcome, outcomes

Records = Iterable[Mapping[str, Any]]


class Comparison:
    """The outcomes of each gold record, and what can be read off them."""

    def __init__(self, references: Sequence[Record], found: Iterable[tuple[int, Outcome]]) -> None:
        found = list(found)
        # A kind of label that the predictions never give, such as stars, is not one that they get wrong.
        answered = {(one.task, one.group) for _, one in found if one.predicted is not None or TASKS[one.task].finds}
        answered = answered or {("given_term", "")}
        self.references = references
        self.outcomes = [(index, one) for index, one in found if (one.task, one.group) in answered]

    def counts(self) -> dict[str, Counter[Cell]]:
        """For each task, how often each gold label met each predicted one: its confusion matrix."""
        counts: dict[str, Counter[Cell]] = {name: Counter() for name in TASKS}
        for _, one in self.outcomes:
            counts[one.task][one.group, one.gold, one.predicted] += 1
        return {name: cells for name, cells in counts.items() if cells}

    def scores(self) -> dict[str, float]:
        """Every score that there is something to count for."""
        return _named_scores(self.counts())

    def intervals(self) -> dict[str, tuple[float, float]]:
        """A 95% interval for each score."""
        return {name: interval(values) for name, values in self.resampled().items()}

    def resampled(self, resamples: int = 1000, seed: int = 0) -> dict[str, list[float]]:
        """Each score in each sample of a bootstrap over the records."""
        cells: dict[tuple[str, Cell], int] = {}
        keys = ((one.task, (one.group, one.gold, one.predicted)) for _, one in self.outcomes)
        columns = np.array([cells.setdefault(key, len(cells)) for key in keys], int)
        rows, size = np.array([index for index, _ in self.outcomes], int), len(self.references)
        rng, samples = np.random.default_rng(seed), []
        for _ in range(resamples if cells else 0):
            times = np.bincount(rng.integers(size, size=size), minlength=size)
            counts: dict[str, dict[Cell, float]] = {}
            for (task, cell), count in zip(cells, np.bincount(columns, times[rows]).tolist(), strict=True):
                counts.setdefault(task, {})[cell] = count
            samples.append(_named_scores(counts))
        values = {name: [sample[name] for sample in samples if name in sample] for name in self.scores()}
        return {name: own for name, own in values.items() if own}

    def details(self) -> dict[str, Any]:
        """The `intervals`, and for each task the scores of its `labels` and its `confusion`, as plain JSON types."""
        labels, confusion = {}, {}
        for task, cells in self.counts().items():
            labels[task] = [{"group": key[0], "label": key[1], **row} for key, row in label_scores(cells).items()]
            confusion[task] = [
                dict(zip(("group", "gold", "predicted", "count"), (*cell, count), strict=True))
                for cell, count in cells.items()
            ]
        return {"intervals": self.intervals(), "labels": labels, "confusion": confusion}

    def mistakes(self) -> Iterator[Record]:
        """Each wrong, missed or spurious answer, with the number of its record from 1."""
        for index, one in sorted(self.outcomes, key=lambda pair: pair[0]):
            if one.gold != one.predicted and one.task not in ("term", "category"):  # their sentiment tasks repeat them
                fields = {"task": one.task, "subject": one.subject, "gold": one.gold, "predicted": one.predicted}
                yield {"record": index + 1, **fields, "text": self.references[index]["text"]}


def interval(values: Sequence[float], level: float = 0.95) -> tuple[float, float]:
    """The range of the middle `level` of the values."""
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return low, high


def evaluate_model(model: AbsaModel, records: Records, *, progress: bool = False) -> dict[str, float]:
    """Every score of `score` that the model and the records allow, measured through the pipeline."""
    return compare_pipeline(AbsaPipeline(model, device=model.device), records, progress).scores()


def score(predictions: Records, references: Records) -> dict[str, float]:
    """Score predicted records against gold ones. `docs/evaluation.md` defines the scores.

    What a prediction finds is scored over the references that are complete for it, and what it was asked about is
    scored as a classification. A score with nothing to count is left out.
    """
    return compare(predictions, references).scores()


def compare(predictions: Records, references: Records) -> Comparison:
    """The outcomes of predictions that are in the order of their references."""
    predicted, gold = ([gold_record(record) for record in records] for records in (predictions, references))
    if len(predicted) != len(gold):
        raise ValueError(f"There are {len(predicted)} predictions for {len(gold)} references. Give one for each.")
    gold = _stars_as_sentiments(predicted, gold)
    pairs = list(enumerate(zip(predicted, gold, strict=True)))
    for index, (prediction, reference) in pairs:
        if prediction["text"] != reference["text"]:
            raise ValueError(
                f"Prediction {index} is of {brief(prediction['text'])}, but its reference of "
                f"{brief(reference['text'])}. Give both in the same order."
            )
    return Comparison(gold, ((index, one) for index, pair in pairs for one in outcomes(*pair)))


def compare_pipeline(absa: AbsaPipeline, records: Records, progress: bool = False) -> Comparison:
    """The outcomes of asking about what the records label and, for a model that finds terms, of their raw texts."""
    from ..data.reading import as_records  # which imports `datasets`

    model = absa.model
    gold = [model.as_gold(gold_record(record)) for record in as_records(records, model.table_subject())]

    def run(inputs: dict[int, Any], title: str) -> Iterator[tuple[int, Outcome]]:
        answers = tqdm(absa(iter(inputs.values())), title, len(inputs), leave=False, disable=None if progress else True)
        for index, answer in zip(inputs, answers, strict=True):
            yield from ((index, one) for one in outcomes(answer, gold[index]))

    questions = {index: gold_question(record, model) for index, record in enumerate(gold)}
    raw = {index: {"text": one["text"]} for index, one in enumerate(gold) if "terms" in one["complete"]}
    if getattr(model.config, "finds_categories", False) and knows_absence(gold):
        for index, (record, names) in enumerate(zip(gold, labelled_categories(gold), strict=True)):
            if names:  # the gold terms would give them away
                question = raw.setdefault(index, {"text": record["text"]}) if model.finds_terms else questions[index]
                question["categories"] = names
    found = [pair for pair in run(questions, "Labelled") if pair[1].task != "given_term" or "terms" in model.serves]
    if model.finds_terms:
        found = [(index, one) for index, one in found if "category" not in one.task] + list(run(raw, "Raw text"))
    return Comparison(gold, found)


def labelled_categories(gold: Sequence[Record]) -> Iterator[list[str]]:
    """For each gold record, the categories that it says are discussed or are not."""
    every = category_names(record for record in gold if "categories" in record["complete"])
    for record in gold:
        names = [*category_names([record]), *record["not_mentioned"], *every * ("categories" in record["complete"])]
        yield list({fold(name): name for name in names}.values())


def gold_question(record: Record, model: AbsaModel) -> Record:
    """The input that asks a model about a gold record's terms or segments."""
    asked = {
        "terms": [{"start": start, "end": end} for start, end in gold_terms(record)],
        "segments": record.get("segments"),
    }
    served = {key: value for key, value in asked.items() if key in model.serves}
    return {"text": record["text"], "syntax": record.get("syntax"), **served}


def _stars_as_sentiments(predicted: list[Record], gold: list[Record]) -> list[Record]:
    """Beside verdicts on whole reviews, the gold stars as sentiments. With no `neutral`, the middle is negative."""
    verdicts = [record for record in predicted if record.get("sentiment")]
    stars = {
        item["rating"] for record in gold for item in (record, *record["aspects"]) if item.get("rating") is not None
    }
    if not (verdicts and stars):
        return gold
    scale = star_scale(stars) if max(stars) > 5 or min(stars) < 1 else (1, 5)
    neutral = any(
        one["sentiment"] == "neutral" or (one.get("scores") or {}).get("neutral") is not None for one in verdicts
    )

    def judged(item: Record) -> Record:
        if item.get("sentiment") or item.get("rating") is None:
            return item
        label = polarity_label(star_polarity(item["rating"], scale))
        return item | {"sentiment": label if neutral or item["rating"] >= least_stars(scale)[1] else "negative"}

    rated = {fold(aspect.get("category") or "") for record in verdicts for aspect in record["aspects"]}
    return [
        judged(record)
        | {"aspects": [judged(one) if fold(one.get("category") or "") in rated else one for one in record["aspects"]]}
        for record in gold
    ]


def _named_scores(counts: Mapping[str, Mapping[Cell, float]]) -> dict[str, float]:
    return {
        TASKS[task].prefix + name: value
        for task, cells in counts.items()
        for name, value in task_scores(task, cells).items()
    }
