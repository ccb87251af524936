"""`read_records`: any supported file or table of labelled texts, as records."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from datasets import ClassLabel, Dataset

from ..core.gold import gold_record, gold_terms, is_masked
from ..core.records import RECORD_KEYS, Record, RecordLike, Row, brief
from ..core.sentences import encodable
from ..core.training_policy import LabelKind
from .aliases import Located, Source, Table
from .columns import is_label_name, is_named
from .files import FileFormatError, at_line, file_kind, numbered_lines, place
from .formats import choose_reader
from .jsonl import read_jsonl
from .label_kinds import table_subject
from .label_studio import is_label_studio, label_studio_rows
from .labelled_tables import LabelNames, TableOptions, table_records
from .rows import TYPED_KINDS, is_dataframe, read_rows, refuse_unreadable
from .schema import to_dataset
from .table_layout import ChosenColumns

logger = logging.getLogger(__name__)

# A row that has a list under one of these keys is a record already, and no row of a table.
_LIST_KEYS = ("aspects", "segments", "complete", "not_mentioned")
_UNLABELLED_CLASS = -1  # how `datasets` marks an example without a label, as in a hidden test set

type GivenSource = str | PathLike[str] | Table
"""A source as a user gives it, where a path may be a string."""


class _Unchecked(NamedTuple):
    """The records of one source, before `gold_record` has checked them."""

    records: Sequence[Located[RecordLike]]
    from_table: bool = False
    """They were made from a table's rows, whose reader has logged each term that it could not place."""


def read_records(
    paths: GivenSource | Iterable[GivenSource],
    *,
    encoding: str | None = None,
    columns: ChosenColumns | None = None,
    labels: LabelNames | None = None,
    partial: bool = False,
    sheet: str | None = None,
) -> Dataset:
    """Return the labelled records of a file, a DataFrame or a dataset, or of a list of those, as one dataset.

    It has the schema of `features`. `docs/records.md` lists the formats, and `docs/tables.md` the columns of a table.
    What cannot be used is logged.

    Args:
        encoding: The encoding of text files. By default UTF-8.
        columns: A table's own name for any of `text`, `term`, `category`, `sentiment`, `start`, `end`, `ordinal`,
            `opinion` and `rating`; and under `aspects`, a list of the columns that each rate a category.
        labels: Names for the values of the sentiment column, such as `{0: "negative", 1: "positive"}`.
        partial: The table labels only some of each text's terms or categories.
        sheet: The sheet of a workbook, if several could be meant.

    Raises:
        ValueError: For a bad record, naming its file and line.
    """
    return to_dataset(read_sources(paths, encoding, TableOptions(columns or {}, labels or {}, partial, sheet)))


def read_sources(
    paths: GivenSource | Iterable[GivenSource], encoding: str | None = None, options: TableOptions | None = None
) -> list[Record]:
    """Return the records of whatever `read_records` takes, as a list."""
    return [record for source in _list_sources(paths) for record in read_file(source, encoding, options=options)]


def as_records[Data](data: Data, label_kinds: Sequence[LabelKind]) -> Data | list[Record]:
    """Return the records of a DataFrame, or of a dataset that is a table of labels. Anything else is returned as it is.

    Args:
        label_kinds: What the model learns from, which decides where a table could be read in two ways.
    """
    if is_dataframe(data) or (isinstance(data, Dataset) and _has_label_columns(data)):
        return read_file(data, options=TableOptions(about=table_subject(label_kinds)))
    return data


def read_file(
    source: Source, encoding: str | None = None, assume_complete: bool = False, options: TableOptions | None = None
) -> list[Record]:
    """Return the checked records of one path, or of one table in memory.

    With `assume_complete`, JSON Lines records that have no `complete` count like a user's table: as listing all their
    terms, opinions and categories, if the file has any.
    """
    unchecked = _read_unchecked(source, encoding, options or TableOptions())
    records, without_complete = [], []
    for line, given in unchecked.records:
        with at_line(source, line):
            record = gold_record(given)
            _check_encodable(given)
        records.append((line, record))
        if given.get("complete") is None:
            without_complete.append(record)
    if assume_complete:
        _assume_complete(source, without_complete)
    if not unchecked.from_table:
        _report_masked_terms(source, records)
    return [record for _, record in records]


def _list_sources(paths: GivenSource | Iterable[GivenSource]) -> list[Source]:
    """Return one source, or several, as a list. A list of dictionaries is one source: a table's rows."""
    if isinstance(paths, str | PathLike):
        return [Path(paths)]
    if is_dataframe(paths) or hasattr(paths, "column_names"):
        return [paths]
    items = list(paths)
    if items and isinstance(items[0], Mapping):
        return [items]
    return [Path(item) if isinstance(item, str | PathLike) else item for item in items]


def _has_label_columns(dataset: Dataset) -> bool:
    """Return whether a dataset is a table with columns such as `term` or `label`, and no dataset of records."""
    names = set(dataset.column_names)
    return names.isdisjoint(_LIST_KEYS) and any(map(is_label_name, names - set(RECORD_KEYS)))


def _read_unchecked(source: Source, encoding: str | None, options: TableOptions) -> _Unchecked:
    """Read a source with the reader that its format calls for."""
    is_text = partial(is_named, "text", options.columns.get("text"))
    if isinstance(source, Path) and file_kind(source) not in (*TYPED_KINDS, ".csv"):
        refuse_unreadable(source)
        lines = list(numbered_lines(source, encoding))
        reader = choose_reader(source, lines, is_text, encoding)
        if reader is read_jsonl:
            return _records_from_rows(source, None, list(read_jsonl(source, lines)), options, is_jsonl=True)
        if reader is not None:
            # A published format is complete only for what its reader says, so nothing is left to assume.
            return _Unchecked([(line, {"complete": []} | record) for line, record in reader(source, lines)])

    names, stream = read_rows(source, is_text, encoding, options.sheet)
    rows = list(stream)
    if isinstance(source, Dataset):
        _name_class_labels(source, rows)
    return _records_from_rows(source, names, rows, options, is_jsonl=False)


def _records_from_rows(
    source: Source, names: list[str] | None, rows: list[Located[Row]], options: TableOptions, is_jsonl: bool
) -> _Unchecked:
    """Return the records in rows that may be Label Studio's tasks, records already, or the rows of a labelled table."""
    if is_label_studio(rows):
        rows = label_studio_rows(source, rows, options.columns.get("text"))
        names, options = None, replace(options, columns={})  # the new rows have the usual names
    if not rows:
        raise FileFormatError(source, None, "It has no rows to use. Give a table with a labelled text in each row.")
    names = names or list(dict.fromkeys(name for _, row in rows for name in row))

    has_record_lists = any(isinstance(row.get(key), list) for _, row in rows for key in _LIST_KEYS)
    if has_record_lists or (is_jsonl and not _is_jsonl_table(names, options)):
        return _Unchecked(rows)
    return _Unchecked(table_records(source, names, rows, options), from_table=True)


def _is_jsonl_table(names: list[str], options: TableOptions) -> bool:
    """Return whether JSON Lines with these keys are a labelled table, as `{"text": ..., "term": ...}` is."""
    has_labels = bool(options.columns) or any(map(is_label_name, names))
    has_only_record_keys = set(names) <= {"id", *RECORD_KEYS}
    return has_labels and not has_only_record_keys


def _name_class_labels(dataset: Dataset, rows: list[Located[Row]]) -> None:
    """Replace the numbers in the dataset's `ClassLabel` columns by their names, in place."""
    for name, feature in dataset.features.items():
        if isinstance(feature, ClassLabel):
            for _, row in rows:
                row[name] = None if row[name] in (None, _UNLABELLED_CLASS) else feature.int2str(row[name])


def _check_encodable(record: RecordLike) -> None:
    """Refuse a record that cannot be written as UTF-8, and so cannot enter a dataset."""
    written = json.dumps(record, ensure_ascii=False, default=str)
    if encodable(written) != written:
        raise ValueError("The record holds half of an emoji (a lone surrogate). Remove it.")


def _assume_complete(source: Source, records: list[Record]) -> None:
    """Mark the records, in place, as complete for each kind of annotation that any of them has."""
    terms = [term for record in records for term in gold_terms(record).values()]
    aspects = [aspect for record in records for aspect in record["aspects"]]
    has_categories = any(aspect.get("category") and aspect["sentiment"] for aspect in aspects)
    # A file that names the absent categories has not judged those that it leaves out.
    names_absent_categories = any(record["not_mentioned"] for record in records)
    has_annotation = {
        "terms": bool(terms),
        "opinions": any(term.opinions for term in terms),
        "categories": has_categories and not names_absent_categories,
    }
    if complete := [annotation for annotation, is_present in has_annotation.items() if is_present]:
        for record in records:
            record["complete"] = list(complete)
        message = "%s: %d records have no `complete`, and are taken to list all %s. If they do not, pass --partial."
        logger.warning(message, place(source), len(records), " and ".join(complete))


def _report_masked_terms(source: Source, records: list[Located[Record]]) -> None:
    """Log how many terms could not be placed in their texts, if any."""
    terms = [(line, aspect) for line, record in records for aspect in record["aspects"] if aspect["term"] is not None]
    if masked := [(line, aspect["term"]) for line, aspect in terms if is_masked(aspect)]:
        first_line, first_term = masked[0]
        logger.warning(
            "%s: masked %d of %d terms, which are absent from their text or occur twice; the first is %s on line %d.",
            place(source),
            len(masked),
            len(terms),
            brief(first_term),
            first_line,
        )
