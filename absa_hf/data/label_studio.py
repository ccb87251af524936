"""Label Studio's JSON and JSON-MIN exports, as the rows of a labelled table.

In Label Studio's words, a *task* is a text, an *annotation* is one person's work on it, and that is a list of
*results*. A result is a *region* (a span of the text with labels or choices), a relation between two regions, or a
choice or rating for the whole text. JSON keeps this nesting. JSON-MIN has one flat object for each annotation.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..core.records import Row
from .aliases import Located, Source
from .cells import is_sentiment
from .columns import column_key, require_column
from .files import at_line, place

logger = logging.getLogger(__name__)

# Labels that only say that a region is a term, and so are neither its sentiment nor its category.
_TERM_LABELS = ("aspect", "term", "aspectterm", "target", "asp")

type Task = dict[str, Any]
type Result = dict[str, Any]


class _Region(NamedTuple):
    """A span of the text, merged from all the results that share its id."""

    span: dict[str, Any]
    """Its `start`, `end` and `text`."""
    names: list[str]
    """Its labels and choices."""

    @property
    def is_opinion(self) -> bool:
        """Whether it marks opinion words, and not a term."""
        return any("opinion" in name.lower() for name in self.names)


def is_label_studio(rows: Sequence[Located[Row]]) -> bool:
    """Return whether the rows are tasks with annotations (JSON), or have a list of labelled regions (JSON-MIN)."""
    return any(
        (isinstance(row.get("data"), dict) and "annotations" in row) or any(map(_is_region_list, row.values()))
        for _, row in rows
    )


def label_studio_rows(source: Source, tasks: Sequence[Located[Task]], text_column: str | None) -> list[Located[Row]]:
    """Return a row for each term, or one row for a task that has no term. Tasks that cannot be used are logged."""
    annotated = []
    for number, task in _last_entries(source, tasks):
        fields = task["data"] if isinstance(task.get("data"), dict) else task
        text = fields[require_column(source, list(fields), "text", text_column, number)]
        with at_line(source, number):
            results = _json_results(task, place(source, number)) if "annotations" in task else _json_min_results(task)
        if results is not None:
            annotated.append((number, text, results))

    all_regions = (result for _, _, results in annotated for result in results if _is_region(result))
    has_usual_sentiments = any(is_sentiment(name) for region in all_regions for name in _names(region))
    rows = []
    for number, text, results in annotated:
        with at_line(source, number):
            for labels in _label_rows(results, has_usual_sentiments, place(source, number)):
                rows.append((number, {"text": text, **labels}))
    return _rename_lone_label(rows)


def _last_entries(source: Source, tasks: Sequence[Located[Task]]) -> Iterator[Located[Task]]:
    """Yield one entry for each task. JSON-MIN has one for each annotation, and one with no annotator if it has none."""
    last_numbers = {task.get("id", number): number for number, task in tasks}
    names_annotators = any("annotator" in task for _, task in tasks)
    for number, task in tasks:
        if "annotator" in task and last_numbers[task.get("id", number)] != number:
            logger.warning("%s: Not used: the task has a later annotation.", place(source, number))
        elif names_annotators and "annotator" not in task:
            logger.warning("%s: Not used: the task has no annotation.", place(source, number))
        else:
            yield number, task


def _json_results(task: Task, where: str) -> list[Result] | None:
    """Return the results of a task's ground truth, or else of its last annotation, or None if it has no annotation."""
    annotations = [annotation for annotation in task["annotations"] or [] if not annotation.get("was_cancelled")]
    if not annotations:
        logger.warning("%s: Not used: the task was skipped or has no annotation.", where)
        return None
    if len(annotations) > 1:
        message = "%s: Of %d annotations, only the ground truth, or else the last, is used."
        logger.warning(message, where, len(annotations))
    ground_truths = [annotation for annotation in annotations if annotation.get("ground_truth")]
    return (ground_truths or annotations)[-1].get("result") or []


def _json_min_results(task: Task) -> list[Result]:
    """Return the regions of a JSON-MIN entry as results.

    The sentiments that were chosen for the regions stand apart from them, under another key and in the same order.
    """
    regions = [region for cell in task.values() if _is_region_list(cell) for region in cell]
    if not regions:
        return []
    for cell in task.values():
        choices = cell if isinstance(cell, list) else [cell]
        if not (choices and all(isinstance(choice, str) and is_sentiment(choice) for choice in choices)):
            continue
        if len(choices) == len(regions):
            regions = [region | {"choices": [choice]} for region, choice in zip(regions, choices, strict=True)]
        elif not all(any(map(is_sentiment, region["labels"])) for region in regions):
            raise ValueError(f"It has {len(regions)} regions and {len(choices)} sentiments. Export it as JSON.")
    return [{"id": index, "value": region} for index, region in enumerate(regions)]


def _label_rows(results: list[Result], has_usual_sentiments: bool, where: str) -> Iterator[Row]:
    """Yield the label cells of one task: a row for each term or, without terms, one row of labels on the whole text."""
    regions = _merge_regions(results)
    text_labels = _whole_text_labels(results, where)
    opinions = {key: region for key, region in regions.items() if region.is_opinion}
    terms = {key: region for key, region in regions.items() if not region.is_opinion}
    relations = [{result.get("from_id"), result.get("to_id")} for result in results if result.get("type") == "relation"]
    if not terms:
        yield text_labels
        return

    rating = next((label for label in text_labels.values() if not isinstance(label, str)), None)
    for key, term in terms.items():
        sentiment, category = _sentiment_and_category(term.names, has_usual_sentiments)
        related = [opinions[opinion_key] for opinion_key in sorted(opinions) if {key, opinion_key} in relations]
        yield {
            "term": term.span.get("text"),
            "start": term.span["start"],
            "end": term.span["end"],
            "sentiment": sentiment,
            "rating": rating,
            "category": category,
            "opinion": "|".join(opinion.span.get("text", "") for opinion in related),
        }
    if choices := [label for label in text_labels.values() if isinstance(label, str)]:
        logger.warning("%s: The choices %s for the whole text are not used, as it has terms.", where, choices)


def _merge_regions(results: list[Result]) -> dict[Any, _Region]:
    """Return the regions by their ids. A region's labels and its choices come as separate results with the same id."""
    regions: dict[Any, _Region] = {}
    for result in filter(_is_region, results):
        span = result["value"]
        key = result.get("id", (span["start"], span["end"]))
        regions.setdefault(key, _Region(span, [])).names.extend(_names(result))
    return regions


def _whole_text_labels(results: list[Result], where: str) -> Row:
    """Return the ratings and choices for the whole text, as columns that are named like their controls in the form."""
    labels = {}
    for result in results:
        value, names = _value(result), _names(result)
        if not _is_region(result) and ("rating" in value or names):
            labels[result.get("from_name") or "label"] = value["rating"] if "rating" in value else names[0]
            if len(names) > 1:
                logger.warning("%s: Of the choices %s for the whole text, only the first is used.", where, names)
    return labels


def _sentiment_and_category(names: list[str], has_usual_sentiments: bool) -> tuple[str | None, str | None]:
    """Return which of a term's labels and choices is its sentiment, and which its category.

    Args:
        has_usual_sentiments: Some region of the file is positive, negative or the like. If none is, the file has
            sentiments of its own, and the last name is taken for one.
    """
    names = [name for name in names if column_key(name) not in _TERM_LABELS]
    sentiment = next(filter(is_sentiment, names), None)
    if sentiment is None and names and not has_usual_sentiments:
        sentiment = names[-1]
    category = next((name for name in names if name != sentiment), None)
    return sentiment, category


def _rename_lone_label(rows: list[Located[Row]]) -> list[Located[Row]]:
    """Return the rows with their only label column, if they have just one, called `label`, whatever its control is."""
    label_columns = {name for _, row in rows for name in row} - {"text"}
    if len(label_columns) != 1:
        return rows
    (name,) = label_columns
    return [(number, {"text": row["text"], "label": row.get(name)}) for number, row in rows]


def _is_region_list(cell: object) -> bool:
    if not isinstance(cell, list):
        return False
    return any(isinstance(item, dict) and "start" in item and "labels" in item for item in cell)


def _is_region(result: Result) -> bool:
    return _value(result).get("start") is not None


def _names(result: Result) -> list[str]:
    """Return the labels and the choices of a result."""
    value = _value(result)
    return [*(value.get("labels") or []), *(value.get("choices") or [])]


def _value(result: Result) -> dict[str, Any]:
    return result.get("value") or {}
