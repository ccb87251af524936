"""The outcomes of a whole data set, and the scores, intervals and mistakes that are read off them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.records import Record, Row
from .measures import TASKS, Cell, label_scores, task_scores
from .outcomes import Outcome

type IndexedOutcome = tuple[int, Outcome]
"""An outcome, after the index of its gold record."""


class Comparison:
    """The outcomes of comparing predictions with their gold records, the `references`."""

    def __init__(self, references: Sequence[Record], outcomes: Iterable[IndexedOutcome]) -> None:
        outcomes = list(outcomes)
        # If no prediction gives a kind of label, such as stars, then the model does not have it, and is not wrong.
        attempted = {
            (outcome.task, outcome.group)
            for _, outcome in outcomes
            if outcome.predicted is not None or TASKS[outcome.task].finds
        }
        # Predictions that say nothing at all have missed the given terms.
        attempted = attempted or {("given_term", "")}
        self.references = references
        self.outcomes = [(index, outcome) for index, outcome in outcomes if (outcome.task, outcome.group) in attempted]

    def counts(self) -> dict[str, Counter[Cell]]:
        """Return each task's confusion matrix: how often each gold answer met each predicted one."""
        counts: dict[str, Counter[Cell]] = {name: Counter() for name in TASKS}
        for _, outcome in self.outcomes:
            counts[outcome.task][outcome.group, outcome.gold, outcome.predicted] += 1
        return {name: cells for name, cells in counts.items() if cells}

    def scores(self) -> dict[str, float]:
        """Return every score for which there is something to count."""
        return _named_scores(self.counts())

    def intervals(self) -> dict[str, tuple[float, float]]:
        """Return a 95% interval for each score."""
        return {name: interval(values) for name, values in self.resampled().items()}

    def resampled(self, resamples: int = 1000, seed: int = 0) -> dict[str, list[float]]:
        """Return each score's values in the samples of a bootstrap over the records."""
        if not self.outcomes:
            return {}
        # With each outcome's record and cell as a number, a sample's confusion matrices are one weighted count.
        cells = [(outcome.task, (outcome.group, outcome.gold, outcome.predicted)) for _, outcome in self.outcomes]
        cell_numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
        cell_of_outcome = np.array([cell_numbers[cell] for cell in cells])
        record_of_outcome = np.array([index for index, _ in self.outcomes])

        rng, size = np.random.default_rng(seed), len(self.references)
        values: dict[str, list[float]] = {name: [] for name in self.scores()}
        for _ in range(resamples):
            times_drawn = np.bincount(rng.integers(size, size=size), minlength=size)
            cell_counts = np.bincount(cell_of_outcome, weights=times_drawn[record_of_outcome]).tolist()
            counts: dict[str, dict[Cell, float]] = {}
            for (task, cell), count in zip(cell_numbers, cell_counts, strict=True):
                counts.setdefault(task, {})[cell] = count
            for name, value in _named_scores(counts).items():
                values[name].append(value)
        return {name: samples for name, samples in values.items() if samples}

    def details(self) -> dict[str, Any]:
        """Return the `intervals`, and each task's scores by `labels` and its `confusion`, as plain JSON types."""
        labels, confusion = {}, {}
        for task, cells in self.counts().items():
            labels[task] = [
                {"group": group, "label": label, **scores} for (group, label), scores in label_scores(cells).items()
            ]
            confusion[task] = [
                {"group": group, "gold": gold, "predicted": predicted, "count": count}
                for (group, gold, predicted), count in cells.items()
            ]
        return {"intervals": self.intervals(), "labels": labels, "confusion": confusion}

    def mistakes(self) -> Iterator[Row]:
        """Yield each wrong, missed or spurious answer, with the number of its record, counted from 1."""
        for index, outcome in sorted(self.outcomes, key=lambda pair: pair[0]):
            # A mistake in finding a term or a category is also one in its sentiment task, and is listed only there.
            if outcome.gold != outcome.predicted and outcome.task not in ("term", "category"):
                yield {
                    "record": index + 1,
                    "task": outcome.task,
                    "subject": outcome.subject,
                    "gold": outcome.gold,
                    "predicted": outcome.predicted,
                    "text": self.references[index]["text"],
                }


def interval(values: Sequence[float], level: float = 0.95) -> tuple[float, float]:
    """Return the range that holds the middle `level` of the values."""
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return low, high


def _named_scores(counts: Mapping[str, Mapping[Cell, float]]) -> dict[str, float]:
    return {
        TASKS[task].prefix + name: value
        for task, cells in counts.items()
        for name, value in task_scores(task, cells).items()
    }
