"""The scores, computed from confusion matrices."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import mean
from typing import Any, NamedTuple


class Task(NamedTuple):
    """Something that is scored."""

    title: str
    prefix: str
    """The names of its scores begin with this."""
    finds: bool = False
    """Whether the model has to find the things. Otherwise they are given, and it only labels them."""


TASKS = {
    "given_term": Task("Given terms", ""),
    "term": Task("Terms", "term_", finds=True),
    "term_sentiment": Task("Term + sentiment", "term_sentiment_", finds=True),
    "triplet": Task("Triplets", "triplet_", finds=True),
    "category": Task("Categories", "category_", finds=True),
    "category_sentiment": Task("Category + sentiment", "category_sentiment_", finds=True),
    "given_category": Task("Rated categories", "category_"),
    "overall": Task("Overall", "overall_"),
    "rating": Task("Stars", "rating_"),
    "segment": Task("Segments", "segment_"),
}

type Answer = Any
"""A sentiment, a number of stars, or `FOUND`. None stands for something that is not there."""

type Cell = tuple[str, Answer, Answer]
"""A cell of a confusion matrix: a group (a category, or ""), the gold answer and the predicted one."""


def task_scores(name: str, counts: Mapping[Cell, float]) -> dict[str, float]:
    """Return a task's scores, by their names without its prefix. With nothing to count there are none."""
    counts = {cell: count for cell, count in counts.items() if count}
    if not counts:
        return {}
    right = sum(count for (_, gold, predicted), count in counts.items() if gold == predicted)
    gold_total = sum(count for (_, gold, _), count in counts.items() if gold is not None)
    predicted_total = sum(count for (_, _, predicted), count in counts.items() if predicted is not None)

    if TASKS[name].finds:
        return _precision_recall_f1(right, predicted_total, gold_total)
    if name == "rating":
        error = sum(abs(gold - rating) * count for (_, gold, rating), count in counts.items() if rating is not None)
        return {"accuracy": right / gold_total, "error": error / max(predicted_total, 1)}
    f1s_by_group: dict[str, list[float]] = {}
    for (group, _), scores in label_scores(counts).items():
        f1s_by_group.setdefault(group, []).append(scores["f1"])
    return {"accuracy": right / gold_total, "macro_f1": mean(map(mean, f1s_by_group.values()))}


def label_scores(counts: Mapping[Cell, float]) -> dict[tuple[str, Answer], dict[str, float]]:
    """Return the precision, the recall, the F1 and the gold `count` of each label of each group."""
    gold_counts: dict[tuple[str, Answer], float] = defaultdict(int)
    predicted_counts: dict[tuple[str, Answer], float] = defaultdict(int)
    for (group, gold, predicted), count in counts.items():
        gold_counts[group, gold] += count
        predicted_counts[group, predicted] += count

    scores = {}
    for group, label in sorted(key for key in {*gold_counts, *predicted_counts} if key[1] is not None):
        right, gold_count = counts.get((group, label, label), 0), gold_counts[group, label]
        scores[group, label] = _precision_recall_f1(right, predicted_counts[group, label], gold_count)
        scores[group, label]["count"] = gold_count
    return scores


def _precision_recall_f1(right: float, predicted: float, gold: float) -> dict[str, float]:
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(gold, 1),
        "f1": 2 * right / (predicted + gold),
    }
