"""Label Studio's JSON and JSON-MIN exports, as the rows of a table."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.records import Record
from .aliases import Located
from .cells import is_sentiment
from .columns import column_key, find_column
from .files import at_line, place

logger = logging.getLogger(__name__)

_TERM_LABELS = ("aspect", "term", "aspectterm", "target", "asp")


def is_label_studio(rows: Sequence[Located]) -> bool:
    """Whether the rows are tasks with annotations, or have a list of labelled regions."""
    return any(
        (isinstance(row.get("data"), dict) and "annotations" in row) or any(map(_is_regions, row.values()))
        for _, row in rows
    )


def label_studio_rows(source: Any, tasks: Sequence[Located], text_column: str | None) -> list[Located]:
    """A row for each labelled region, or for a task that has none."""
    rows, annotated = [], []
    for number, task in _one_each(source, tasks):
        data = task["data"] if isinstance(task.get("data"), dict) else task
        text = data[str(find_column(source, list(data), "text", text_column, number))]
        with at_line(source, number):
            if (results := _results(source, number, task)) is not None:
                annotated.append((number, text, results))
    regions = (one for *_, results in annotated for one in results if _is_region(one))
    usual = any(is_sentiment(name) for region in regions for name in _names(region))
    for number, text, results in annotated:
        with at_line(source, number):
            rows += [(number, {"text": text, **row}) for row in _rows(results, usual, place(source, number))]
    if len(verdicts := {name for _, row in rows for name in row} - {"text"}) == 1:
        (name,) = verdicts
        return [(number, {"text": row["text"], "label": row.get(name)}) for number, row in rows]
    return rows


def _one_each(source: Any, tasks: Sequence[Located]) -> Iterator[Located]:
    """JSON-MIN has an entry for each annotation, and one with no annotator for a task that has none."""
    last = {task.get("id", number): number for number, task in tasks}
    signed = any("annotator" in task for _, task in tasks)
    for number, task in tasks:
        if "annotator" in task and last[task.get("id", number)] != number:
            logger.warning("%s: Not used: the task has a later annotation.", place(source, number))
        elif signed and "annotator" not in task:
            logger.warning("%s: Not used: the task has no annotation.", place(source, number))
        else:
            yield number, task


def _is_regions(cell: Any) -> bool:
    return isinstance(cell, list) and any(isinstance(one, dict) and {"start", "labels"} <= one.keys() for one in cell)


def _results(source: Any, number: int, task: Record) -> list[Record] | None:
    """Those of the task's annotation, or None if nobody has annotated it."""
    if "annotations" not in task:
        regions = [region for cell in task.values() if _is_regions(cell) for region in cell]
        for cell in task.values():  # the regions' choices stand apart from them, in the same order
            choices = cell if isinstance(cell, list) else [cell]
            if regions and choices and all(isinstance(one, str) and is_sentiment(one) for one in choices):
                if len(choices) == len(regions):
                    regions = [region | {"choices": [one]} for region, one in zip(regions, choices, strict=True)]
                elif not all(any(map(is_sentiment, region["labels"])) for region in regions):
                    raise ValueError(f"It has {len(regions)} regions and {len(choices)} sentiments. Export it as JSON.")
        return [{"id": index, "value": region} for index, region in enumerate(regions)]
    annotations = [one for one in task["annotations"] or [] if not one.get("was_cancelled")]
    if not annotations:
        logger.warning("%s: Not used: the task was skipped or has no annotation.", place(source, number))
        return None
    if len(annotations) > 1:
        message = "%s: Of %d annotations, only the ground truth, or else the last, is used."
        logger.warning(message, place(source, number), len(annotations))
    return max(reversed(annotations), key=lambda one: bool(one.get("ground_truth"))).get("result") or []


def _is_region(result: Record) -> bool:
    return (result.get("value") or {}).get("start") is not None


def _names(result: Record) -> list[str]:
    return [name for key in ("labels", "choices") for name in (result.get("value") or {}).get(key) or []]


def _rows(results: list[Record], usual: bool, where: str) -> Iterator[Record]:
    """A region's labels and choices are its sentiment and its category. An "opinion" belongs to its related term.

    Args:
        usual: Whether any region of the file has a usual sentiment. If so, no other name is taken for one.
    """
    regions: dict[Any, Record] = {}
    whole: Record = {}
    for result in results:
        value, names = result.get("value") or {}, _names(result)
        if _is_region(result):
            region = regions.setdefault(result.get("id", (value["start"], value["end"])), value | {"names": []})
            region["names"] += names
        elif "rating" in value or names:
            whole[result.get("from_name") or "label"] = value["rating"] if "rating" in value else names[0]
            if len(names) > 1:
                logger.warning("%s: Of the choices %s for the whole text, only the first is used.", where, names)
    opinions = {key for key, region in regions.items() if any("opinion" in one.lower() for one in region["names"])}
    links = [{one.get("from_id"), one.get("to_id")} for one in results if one.get("type") == "relation"]

    for key, region in regions.items():
        if key not in opinions:
            names = [name for name in region["names"] if column_key(name) not in _TERM_LABELS]
            sentiment = next(filter(is_sentiment, names), names[-1] if names and not usual else None)
            related = [regions[other].get("text", "") for other in sorted(opinions) if {key, other} in links]
            yield {
                **{"term": region.get("text"), "start": region["start"], "end": region["end"], "sentiment": sentiment},
                **{"rating": next((one for one in whole.values() if not isinstance(one, str)), None)},
                **{"category": next((name for name in names if name != sentiment), None), "opinion": "|".join(related)},
            }
    if not regions.keys() - opinions:  # several verdicts on the whole text are columns, named like their controls
        yield whole
    elif choices := [one for one in whole.values() if isinstance(one, str)]:
        logger.warning("%s: The choices %s for the whole text are not used, as it has terms.", where, choices)
