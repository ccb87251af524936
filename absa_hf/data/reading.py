"""`read_records`: any supported file or table of labelled texts, as records."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from datasets import ClassLabel, Dataset

from ..core.gold import gold_record, gold_terms, is_masked
from ..core.records import RECORD_KEYS, Record, brief
from ..core.sentences import encodable
from .aliases import Located
from .columns import ROLES, is_named
from .files import FileFormatError, at_line, file_kind, numbered_lines, place
from .json_arrays import find_json_array
from .jsonl import read_jsonl
from .label_studio import is_label_studio, label_studio_rows
from .labelled_tables import TableReader
from .placeholders import PLACEHOLDER, TAGGED_WORD, read_atepc, read_placeholders
from .rows import JSON_KINDS, TYPED_KINDS, read_rows, refuse_unreadable
from .schema import to_dataset
from .semeval import read_arts, read_xml
from .sentence_labels import CATEGORY_CELL, SPOT_HEADER, SPOT_SEGMENT, read_category_lines, read_spot
from .table_layout import table_layout
from .tuples import ACOS_QUAD, read_acos, read_tuples

logger = logging.getLogger(__name__)

Reader = Callable[[Path, Sequence[tuple[int, str]]], Iterator[Located]]
_LISTS = ("aspects", "segments", "complete", "not_mentioned")


@dataclass
class TableOptions:
    """How to read a table. `read_records` describes the options, and `table_layout` what it is `about`."""

    columns: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[Any, str] = field(default_factory=dict)
    partial: bool = False
    sheet: str | None = None
    about: str | None = None


def read_records(
    paths: Any,
    *,
    encoding: str | None = None,
    columns: Mapping[str, Any] | None = None,
    labels: Mapping[Any, str] | None = None,
    partial: bool = False,
    sheet: str | None = None,
) -> Dataset:
    """The labelled records of a file, a DataFrame or a dataset, or of a list of those, with the schema of `features`.

    `docs/records.md` lists the formats, and `docs/tables.md` the columns of a table. What cannot be used is logged.

    Args:
        encoding: Of text files. By default UTF-8.
        columns: A table's own name for any of `text`, `term`, `category`, `sentiment`, `start`, `end`, `ordinal`,
            `opinion` and `rating`; and under `aspects`, a list of the columns that each rate a category.
        labels: Names for the values of the sentiment column, such as `{0: "negative", 1: "positive"}`.
        partial: The table labels only some of each text's terms or categories.
        sheet: The sheet of a workbook, if several could be meant.

    Raises:
        ValueError: For a bad record, naming its file and line.
    """
    return to_dataset(read_sources(paths, encoding, TableOptions(columns or {}, labels or {}, partial, sheet)))


def read_sources(paths: Any, encoding: str | None = None, options: TableOptions | None = None) -> list[Record]:
    """The records of whatever `read_records` takes."""
    one = isinstance(paths, str | PathLike) or hasattr(paths, "iterrows") or hasattr(paths, "column_names")
    sources = [paths] if one else list(paths)
    if sources and isinstance(sources[0], Mapping):
        sources = [sources]
    sources = [Path(source) if isinstance(source, str | PathLike) else source for source in sources]
    return [record for source in sources for record in read_file(source, encoding, options=options)]


def as_records(data: Any, about: str | None) -> Any:
    """A DataFrame, or a dataset that is a table of labels, as records. Anything else stays as it is."""
    names = set(getattr(data, "column_names", None) or ())
    is_table = (
        isinstance(data, Dataset)
        and not names & {*_LISTS}
        and any(is_named(role, None, name) for role in ROLES[1:] for name in names - {*RECORD_KEYS})
    )
    return read_file(data, options=TableOptions(about=about)) if is_table or hasattr(data, "iterrows") else data


def read_file(
    source: Any, encoding: str | None = None, assume_complete: bool = False, options: TableOptions | None = None
) -> list[Record]:
    """The checked records of one path, or of one table in memory.

    With `assume_complete`, JSON Lines records that have no `complete` count like a user's table: as listing all their
    terms, opinions and categories, if the file has any.
    """
    located, is_table = _located(source, encoding, options or TableOptions())
    records, masked, unstated = [], [], []
    for number, given in located:
        with at_line(source, number):
            records.append(record := gold_record(given))
            if encodable(written := json.dumps(given, ensure_ascii=False, default=str)) != written:
                raise ValueError("The record holds half of an emoji (a lone surrogate). Remove it.")
        unstated += [record] * (given.get("complete") is None)
        masked += [(number, aspect["term"]) for aspect in record["aspects"] if is_masked(aspect)]
    if assume_complete:
        _assume_complete(source, unstated)
    if masked and not is_table:
        logger.warning(
            "%s: masked %d of %d terms, which are absent from their text or occur twice; the first is %s on line %d.",
            place(source),
            len(masked),
            sum(aspect["term"] is not None for record in records for aspect in record["aspects"]),
            brief(masked[0][1]),
            masked[0][0],
        )
    return records


def _located(source: Any, encoding: str | None, options: TableOptions) -> tuple[Iterable[Located], bool]:
    """The records as they are given, and whether they were made of a table's rows."""
    is_text = partial(is_named, "text", options.columns.get("text"))
    reader, names = None, None
    if isinstance(source, Path) and file_kind(source) not in (*TYPED_KINDS, ".csv"):
        refuse_unreadable(source)
        lines = list(numbered_lines(source, encoding))
        reader = _reader(source, [line.strip() for _, line in lines if line.strip()], is_text, encoding)
    if reader is None:
        names, stream = read_rows(source, is_text, encoding, options.sheet)
        rows = _with_label_names(source, list(stream))
    else:
        rows = list(reader(source, lines))
        if reader is not read_jsonl:
            return [(line, {"complete": []} | record) for line, record in rows], False

    if is_label_studio(rows):
        rows, names = label_studio_rows(source, rows, options.columns.get("text")), None
        options = TableOptions({}, options.labels, options.partial, about=options.about)
    names = names or list(dict.fromkeys(name for _, row in rows for name in row))
    if not rows:
        raise FileFormatError(source, None, "It has no rows to use. Give a table with a labelled text in each row.")
    listed = any(isinstance(row.get(key), list) for _, row in rows for key in _LISTS)
    labelled = options.columns or any(is_named(role, None, name) for role in ROLES[1:] for name in names)
    if listed or (reader is not None and not (labelled and set(names) - {"id", *RECORD_KEYS})):
        return rows, False
    return _table_records(source, names, rows, options), True


def _table_records(source: Any, names: list[str], rows: list[Located], options: TableOptions) -> list[Located]:
    layout = table_layout(source, names, [row for _, row in rows], options.columns, options.about, bool(options.labels))
    if len(layout.roles) == 1 and not layout.categories:
        problem = f"None of the columns {', '.join(map(brief, names))} is named like one of labels."
        way_out = "Name it with `--term-column`, `--category-column`, `--sentiment-column` or `--rating-column`."
        raise FileFormatError(source, None, f"{problem} {way_out}")
    reader = TableReader(source, layout, rows, options.labels)
    used = [f"{brief(name)} as the {role}" for role, name in layout.roles.items()]
    if layout.categories:
        used.append(f"{', '.join(map(brief, layout.categories))} as categories (to choose others: --aspect-columns)")
    reader.report(None, f"Reading {len(rows):,} rows, with {'; '.join(used)}.")
    if others := [name for name in names if name not in {*layout.roles.values(), *layout.categories}]:
        way_out = "" if layout.lists_aspects else " If any rates a category, list all that do in --aspect-columns."
        reader.report(None, f"Not read as labels: {', '.join(map(brief, others))}.{way_out}")
    records = list(reader.records(options.partial))
    if records and (complete := records[0][1]["complete"]):
        reader.report(None, f"Taken to list all {' and '.join(complete)} of each text. If it does not, pass --partial.")
    return records


def _with_label_names(source: Any, rows: list[Located]) -> list[Located]:
    """A dataset's class numbers as their names."""
    features = source.features if isinstance(source, Dataset) else {}
    for name, feature in features.items():
        for _, row in rows if isinstance(feature, ClassLabel) else ():
            row[name] = None if row[name] in (None, -1) else feature.int2str(row[name])
    return rows


def _assume_complete(source: Any, records: list[Record]) -> None:
    terms = [term for record in records for term in gold_terms(record).values()]
    aspects = (aspect for record in records for aspect in record["aspects"])
    present = {
        "terms": bool(terms),
        "opinions": any(term.opinions for term in terms),
        "categories": any(aspect.get("category") and aspect["sentiment"] for aspect in aspects)
        and not any(record["not_mentioned"] for record in records),
    }
    if complete := [name for name, there in present.items() if there]:
        for record in records:
            record["complete"] = list(complete)
        message = "%s: %d records have no `complete`, and are taken to list all %s. If they do not, pass --partial."
        logger.warning(message, place(source), len(records), " and ".join(complete))


def _reader(path: Path, lines: list[str], is_text: Callable[[str], bool], encoding: str | None) -> Reader | None:
    """The reader that a text file's content calls for, or None for a table."""
    if not lines:
        raise FileFormatError(path, None, "The file is empty. Give one that holds records.")
    first, kind = lines[0], file_kind(path)
    if kind in JSON_KINDS and find_json_array(path, is_text, encoding):
        return None
    if kind in (".jsonl", ".ndjson"):
        return read_jsonl
    if re.match(r"<(\?xml|!|sentences|Reviews)", first) or (kind == ".xml" and first.startswith("<")):
        return read_xml
    if first in ("{", "[") or re.match(r'\[\s*\{|\{\s*"[^"]*"\s*:\s*\{.*"polarity"', first):
        return read_arts
    if first.startswith('{"') or re.match(r"\{\s+\"", first):
        return read_jsonl
    if kind == ".atepc" or all(map(TAGGED_WORD.fullmatch, lines[:5])):
        return read_atepc
    if SPOT_HEADER.fullmatch(first) and SPOT_SEGMENT.fullmatch("".join(lines[1:2])):
        return read_spot
    for line in lines[:20]:
        if re.search(r"####\s*\[", line):
            return read_tuples
        if PLACEHOLDER in line:
            return read_placeholders
        if "\t" in line and ACOS_QUAD.search(line):
            return read_acos
        if "\t" in line and all(map(CATEGORY_CELL.fullmatch, line.split("\t")[1:])):
            return read_category_lines
    if kind == ".tsv" or any(is_text(cell) for line in lines[:9] for cell in re.split("[,;\t|]", line)):
        return None
    raise FileFormatError(
        path,
        None,
        f"It begins with {brief(first)}, which is in no known format. Give a table, JSON Lines, SemEval or MAMS XML, "
        f"the three-line {PLACEHOLDER} form, .atepc, ARTS, SPOT, or a triplet, quad or category file.",
    )
