"""Records as a flat table with a row for each aspect or segment, and such a table as records again."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from ..core.records import RECORD_KEYS, Offsets, Record, RecordLike, Row
from ..data.cells import read_index
from ..data.columns import passed_through
from .values import FORMULA

_FIXED_COLUMNS = ("text", "term", "start", "end", "category", "sentiment", "score", "opinions", "context")
"""Every table has these, even if they are empty."""
_OPTIONAL_COLUMNS = (
    "detection_score",
    "influence",
    "polarity",
    "overall_sentiment",
    "overall_score",
    "predicted_rating",
    "not_mentioned",
)
"""A table has each of these only if some row fills it."""
_PREDICTION_COLUMNS = {"row", *_FIXED_COLUMNS, *_OPTIONAL_COLUMNS}
_LIST_SEPARATOR = "; "


def flat_rows(number: int, record: Record, columns: Mapping[str, Any]) -> Iterator[Row]:
    """Yield the rows of one review: one for each aspect and segment, or a single row if it has neither.

    Every row repeats the review's `number`, its text and the input's other `columns`.
    """
    text = record["text"]
    review_cells = _review_cells(number, record, columns)
    for aspect in record["aspects"]:
        row = review_cells | {key: value for key, value in aspect.items() if key in _PREDICTION_COLUMNS}
        row["opinions"] = _LIST_SEPARATOR.join(opinion["text"] for opinion in aspect["opinions"]) or None
        context = text[aspect["context"]["start"] : aspect["context"]["end"]]
        # A model that judges whole reviews would otherwise repeat the review in every row's context.
        row["context"] = None if record.get("sentiment") and context == text else context
        yield row
    for segment in record.get("segments") or ():
        yield review_cells | {
            "start": segment["start"],
            "end": segment["end"],
            "sentiment": segment["sentiment"],
            "polarity": segment["polarity"],
            "context": segment["text"],
        }
    if not (record["aspects"] or record.get("segments")):
        yield review_cells


def column_order(found: list[str]) -> list[str]:
    """Return the columns of a flat table in order: the review's number, the input's columns, the predictions."""
    input_columns = [name for name in found if name not in _PREDICTION_COLUMNS]
    optional_columns = [name for name in _OPTIONAL_COLUMNS if name in found]
    return ["row", *input_columns, *_FIXED_COLUMNS, *optional_columns]


def flat_records(rows: Iterable[RecordLike], guarded: bool) -> Iterator[RecordLike]:
    """Yield the records that a flat table was made from, with only the keys that a report needs.

    Args:
        guarded: Whether the table is CSV, in which an apostrophe was put before each formula.
    """
    seen: set[object] = set()
    for number, review_rows in groupby(rows, key=lambda row: row["row"]):
        if number in seen:
            raise ValueError(f"The rows of review {number} are not together. Sort the table by its column `row`.")
        seen.add(number)
        yield _read_record([_restore_cells(row, guarded) for row in review_rows])


def _review_cells(number: int, record: Record, columns: Mapping[str, Any]) -> Row:
    """Return the cells that are the same in all rows of a review."""
    cells: Row = {"row": number, **passed_through(columns, _PREDICTION_COLUMNS), "text": record["text"]}
    if "sentiment" in record:
        cells["overall_sentiment"] = record["sentiment"]
        cells["overall_score"] = record["score"]
    if record.get("rating") is not None:
        cells["predicted_rating"] = record["rating"]
    if record["not_mentioned"]:
        cells["not_mentioned"] = _LIST_SEPARATOR.join(record["not_mentioned"])
    return cells


def _restore_cells(row: RecordLike, guarded: bool) -> Row:
    """Copy a row, with None for each empty cell and without the apostrophes that guard formulas."""
    restored = dict(row)
    for name, cell in row.items():
        if cell == "":
            restored[name] = None
        elif guarded and cell.startswith("'") and FORMULA.match(cell[1:]):
            restored[name] = cell[1:]
    return restored


def _read_record(rows: list[Row]) -> RecordLike:
    first = rows[0]
    text = str(first["text"] or "")
    overall = {"sentiment": first.get("overall_sentiment"), "score": _read_number(first.get("overall_score"))}
    aspects, segments = [], []
    for row in rows:
        if row["sentiment"] is None:
            continue
        item = _read_item(row)
        if row.get("polarity") is not None:  # Only a segment has one.
            item["polarity"] = _read_number(row["polarity"])
            segments.append(item)
        else:
            item["opinions"] = _read_opinions(row.get("opinions"))
            item["context"] = _find_context(text, str(row["context"] or text), item["end"])
            aspects.append(item)
    input_columns = {name: cell for name, cell in first.items() if name not in _PREDICTION_COLUMNS}
    return {
        "text": text,
        **overall,
        "aspects": aspects,
        "segments": segments,
        **passed_through(input_columns, RECORD_KEYS),
    }


def _read_item(row: Row) -> dict[str, Any]:
    """Return the keys that are read in the same way for an aspect and for a segment."""
    item: dict[str, Any] = {}
    for key in ("term", "category", "sentiment"):
        item[key] = None if row[key] is None else str(row[key])
    item["start"] = read_index(row.get("start"))
    item["end"] = read_index(row.get("end"))
    item["score"] = _read_number(row.get("score"))
    return item


def _read_number(cell: object) -> float:
    """Read a number, which Excel may have saved again with a decimal comma. An empty cell is 0."""
    return float(str(cell or 0).replace(",", "."))


def _read_opinions(cell: object) -> list[dict[str, str]]:
    return [{"text": words} for words in str(cell or "").split(_LIST_SEPARATOR) if words]


def _find_context(text: str, context: str, term_end: int | None) -> Offsets:
    """Return the offsets of the first occurrence of `context` that reaches the end of the term."""
    earliest_start = max((term_end or 0) - len(context), 0)
    start = max(text.find(context, earliest_start), 0)
    return {"start": start, "end": start + len(context)}
