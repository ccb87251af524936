"""The scores, from counts of outcomes."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import mean
from typing import Any, NamedTuple


class Task(NamedTuple):
    """Something that is scored: labels for what is given, or things to find."""

    title: str
    prefix: str
    """Of its scores' names."""
    finds: bool = False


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

Cell = tuple[str, Any, Any]
"""A group, a gold label and a predicted one."""


def task_scores(name: str, counts: Mapping[Cell, float]) -> dict[str, float]:
    """A task's scores, by their names without its prefix. With nothing to count there are none."""
    counts = {cell: count for cell, count in counts.items() if count}
    right = sum(count for (_, gold, predicted), count in counts.items() if gold == predicted)
    wanted, found = (sum(count for cell, count in counts.items() if cell[side] is not None) for side in (1, 2))
    if not counts:
        return {}
    if TASKS[name].finds:
        return _precision_recall_f1(right, found, wanted)
    if name == "rating":
        error = sum(abs(gold - rating) * count for (_, gold, rating), count in counts.items() if rating is not None)
        return {"accuracy": right / wanted, "error": error / max(found, 1)}
    f1s: dict[str, list[float]] = {}
    for (group, _), row in label_scores(counts).items():
        f1s.setdefault(group, []).append(row["f1"])
    return {"accuracy": right / wanted, "macro_f1": mean(map(mean, f1s.values()))}


def label_scores(counts: Mapping[Cell, float]) -> dict[tuple[str, Any], dict[str, float]]:
    """The precision, recall, F1 and gold `count` of each label of each group."""
    wanted: dict[Any, float] = defaultdict(int)
    found: dict[Any, float] = defaultdict(int)
    for (group, gold, predicted), count in counts.items():
        wanted[group, gold] += count
        found[group, predicted] += count
    return {
        key: _precision_recall_f1(counts.get((*key, key[1]), 0), found[key], wanted[key]) | {"count": wanted[key]}
        for key in sorted(key for key in {*wanted, *found} if key[1] is not None)
    }


def _precision_recall_f1(right: float, found: float, wanted: float) -> dict[str, float]:
    return {"precision": right / max(found, 1), "recall": right / max(wanted, 1), "f1": 2 * right / (found + wanted)}
