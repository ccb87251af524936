"""Records as a flat table with a row for each aspect or segment, and such a table as records again."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from ..core.records import RECORD_KEYS, Record
from ..data.cells import read_index
from ..data.columns import passed_through
from .writers import FORMULA

_ALWAYS = ("text", "term", "start", "end", "category", "sentiment", "score", "opinions", "context")
_IF_ANY = (
    "detection_score",
    "influence",
    "polarity",
    "overall_sentiment",
    "overall_score",
    "predicted_rating",
    "not_mentioned",
)
_OURS = {"row", *_ALWAYS, *_IF_ANY}
_SEPARATOR = "; "


def flat_rows(number: int, record: Record, columns: Record) -> Iterator[Record]:
    """The rows of one review, each with its number and the input's other `columns`. There is at least one."""
    text = record["text"]
    shared = {"row": number, **passed_through(columns, _OURS), "text": text}
    if "sentiment" in record:
        shared |= {"overall_sentiment": record["sentiment"], "overall_score": record["score"]}
    if record.get("rating") is not None:
        shared["predicted_rating"] = record["rating"]
    if record["not_mentioned"]:
        shared["not_mentioned"] = _SEPARATOR.join(record["not_mentioned"])
    for aspect in record["aspects"]:
        context = text[aspect["context"]["start"] : aspect["context"]["end"]]
        own = {key: value for key, value in aspect.items() if key in _OURS}
        opinions = _SEPARATOR.join(opinion["text"] for opinion in aspect["opinions"])
        yield shared | own | {"opinions": opinions or None, "context": None if "influence" in aspect else context}
    for segment in record.get("segments") or ():
        own = {key: segment[key] for key in ("start", "end", "sentiment", "polarity")}
        yield shared | own | {"context": segment["text"]}
    if not (record["aspects"] or record.get("segments")):
        yield shared


def column_order(found: list[str]) -> list[str]:
    """The row's number, the input's columns, and then ours."""
    return ["row", *(name for name in found if name not in _OURS), *_ALWAYS, *(one for one in _IF_ANY if one in found)]


def flat_records(rows: Iterable[Record], guarded: bool) -> Iterator[Record]:
    """What a report needs of the records that a flat table was made from. In CSV, formulas are `guarded`."""

    def cell(value: Any) -> Any:
        if guarded and value.startswith("'") and FORMULA.match(value[1:]):
            return value[1:]
        return None if value == "" else value

    seen: set[Any] = set()
    for number, group in groupby(rows, key=lambda row: row["row"]):
        if number in seen:
            raise ValueError(f"The rows of review {number} are not together. Sort the table by its column `row`.")
        seen.add(number)
        own = [{name: cell(value) for name, value in row.items()} for row in group]
        first, text = own[0], str(own[0]["text"] or "")
        columns = {name: value for name, value in first.items() if name not in _OURS}
        record = {
            "text": text,
            "sentiment": first.get("overall_sentiment"),
            "score": _number(first.get("overall_score")),
        }
        items = [_item(text, row) for row in own if row["sentiment"] is not None]
        record["aspects"] = [item for item in items if "polarity" not in item]
        record["segments"] = [item for item in items if "polarity" in item]
        yield record | passed_through(columns, RECORD_KEYS)


def _number(cell: Any) -> float:
    return float(str(cell or 0).replace(",", "."))  # as Excel saves it in much of the world


def _item(text: str, row: Record) -> Record:
    item: Record = {key: None if row[key] is None else str(row[key]) for key in ("term", "category", "sentiment")}
    item |= {
        "start": read_index(row.get("start")),
        "end": read_index(row.get("end")),
        "score": _number(row.get("score")),
    }
    if row.get("polarity") is not None:
        return item | {"polarity": _number(row["polarity"])}
    context = str(row["context"] or text)
    start = max(text.find(context, max((item["end"] or 0) - len(context), 0)), 0)
    opinions = [{"text": words} for words in str(row.get("opinions") or "").split(_SEPARATOR) if words]
    return item | {"opinions": opinions, "context": {"start": start, "end": start + len(context)}}
