"""Turning the rows of a user's labelled table into records. `table_layout.py` shows the two shapes of table."""

import logging
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.gold import gold_record, is_masked
from ..core.records import Row, brief
from ..core.training_policy import LabelKind
from ..core.words import PhraseFinder, fold, has_words
from .aliases import Located, RawAspect, RawRecord, Source
from .cells import (
    SIGNED_SENTIMENTS,
    are_signed_sentiments,
    cell_text,
    is_absent,
    is_blank,
    is_sentiment,
    read_index,
    read_sentiment,
    read_stars,
)
from .columns import passed_through
from .files import FileFormatError, place
from .table_layout import DEFAULT_SCALE, UNRATED_STARS, ChosenColumns, Layout, table_layout

logger = logging.getLogger(__name__)

_NO_TERM = ("", "null", "noaspectterm", "none", "n/a", "-")
_OPINION_SEPARATOR = re.compile(r"\s*[;|]\s*")

type LabelNames = Mapping[Any, str]
"""The user's names for the values of a sentiment column, such as `{0: "negative", 1: "positive"}`."""


@dataclass
class TableOptions:
    """How to read a labelled table. `read_records` describes the first four options."""

    columns: ChosenColumns = field(default_factory=dict)
    labels: LabelNames = field(default_factory=dict)
    partial: bool = False
    sheet: str | None = None
    about: LabelKind | None = None
    """What the model learns from: "terms", "categories" or "reviews". It decides where a table is ambiguous."""


def table_records(
    source: Source, names: list[str], rows: Sequence[Located[Row]], options: TableOptions
) -> list[Located[RawRecord]]:
    """Return the records of a labelled table, and log how its columns are read and what cannot be used."""
    layout = table_layout(source, names, [row for _, row in rows], options.columns, options.about, bool(options.labels))
    if layout.roles.keys() == {"text"} and not layout.categories:
        problem = f"None of the columns {', '.join(map(brief, names))} is named like one of labels."
        way_out = "Name it with `--term-column`, `--category-column`, `--sentiment-column` or `--rating-column`."
        raise FileFormatError(source, None, f"{problem} {way_out}")

    reader = _TableReader(source, layout, rows, options.labels)
    reader.report_columns(names)
    complete = [] if options.partial else reader.annotations()
    records = reader.records(complete)
    if records and complete:
        reader.report(None, f"Taken to list all {' and '.join(complete)} of each text. If it does not, pass --partial.")
    return records


class _TableReader:
    """Makes records of a table's rows, and logs every row or cell that it cannot use."""

    def __init__(self, source: Source, layout: Layout, rows: Sequence[Located[Row]], label_names: LabelNames) -> None:
        self.source = source
        self.layout = layout
        self.rows = rows
        self.first_spellings: dict[tuple[str, str], str] = {}
        self.category_cells = [row.get(name) for _, row in rows for name in layout.categories]
        self.category_meanings = _category_meanings(self.category_cells, label_names)

        labels = {label for _, row in rows if (label := read_sentiment(self._cell(row, "sentiment")))}
        self.sentiment_meanings = _sentiment_meanings(labels, label_names)
        if numbers := sorted(label for label in labels - self.sentiment_meanings.keys() if label.isdecimal()):
            problem = f"The labels {', '.join(numbers)} stay numbers, as their order is not stated."
            self.report(None, f"{problem} To name them: --labels {numbers[0]}=negative,...")

    def report(self, line: int | None, message: str) -> None:
        """Log a message about a line, or about the whole table."""
        logger.warning("%s: %s", place(self.source, line), message)

    def report_columns(self, names: list[str]) -> None:
        """Log which column is read as what, and which are not read as labels."""
        roles, categories = self.layout.roles, self.layout.categories
        uses = [f"{brief(name)} as the {role}" for role, name in roles.items()]
        if categories:
            uses.append(f"{', '.join(map(brief, categories))} as categories (to choose others: --aspect-columns)")
        self.report(None, f"Reading {len(self.rows):,} rows, with {'; '.join(uses)}.")

        if unused := [name for name in names if name not in self.layout.used_columns]:
            message = f"Not read as labels: {', '.join(map(brief, unused))}."
            if not self.layout.lists_aspects:
                message += " If any rates a category, list all that do in --aspect-columns."
            self.report(None, message)

    def annotations(self) -> list[str]:
        """Return which of terms, opinions and categories the table has columns for."""
        roles = self.layout.roles
        # Category columns count only if they hold sentiments. A guest may give stars for what the text never mentions.
        first_cell = next((cell for cell in self.category_cells if not is_blank(cell)), None)
        has_columns = {
            "terms": "term" in roles or "start" in roles,
            "opinions": "opinion" in roles,
            "categories": ("category" in roles and "sentiment" in roles) or self._is_category_sentiment(first_cell),
        }
        return [annotation for annotation, is_present in has_columns.items() if is_present]

    def records(self, complete: list[str]) -> list[Located[RawRecord]]:
        """Return the records in the order of their first rows, each marked as `complete` for the given annotations."""
        roles, used_columns, lists_aspects = self.layout.roles, self.layout.used_columns, self.layout.lists_aspects
        records: dict[Hashable, Located[RawRecord]] = {}
        text = ""
        for line, row in self.rows:
            text_cell = row.get(roles["text"])
            row_text = text_cell if isinstance(text_cell, str) else cell_text(text_cell)  # offsets count its blanks
            if has_words(row_text):
                text = row_text
            elif not self._continues(text, row):
                self.report(line, "Not used: the row has no text.")
                continue

            key = self._text_key(text) if lists_aspects else line
            if key not in records:
                other_columns = passed_through({name: cell for name, cell in row.items() if name not in used_columns})
                records[key] = line, {"text": text, "aspects": [], "complete": complete, **other_columns}
            _, record = records[key]
            cells = {role: row.get(name) for role, name in roles.items()}
            if lists_aspects:
                self._add_aspect(record, line, cells)
            else:
                self._add_review_labels(record, line, cells, row)
        return list(records.values())

    def _cell(self, row: Row, role: str) -> object:
        return row.get(self.layout.roles.get(role, ""))

    def _continues(self, text: str, row: Row) -> bool:
        """Return whether a row that has no text belongs to the `text` above it, as rows below a merged cell do."""
        if term := _read_term(self._cell(row, "term")):
            return bool(PhraseFinder(text).find(term))
        return bool(text and cell_text(self._cell(row, "category")))

    def _text_key(self, text: str) -> str:
        """Return what the rows of one text share. Copies may differ in their blanks, if that moves no stated offset."""
        if "start" in self.layout.roles:
            return re.sub(r"\s", " ", text.rstrip())
        return " ".join(text.split())

    def _add_review_labels(self, record: RawRecord, line: int, cells: Row, row: Row) -> None:
        """Give a record the labels of its row in a table of whole reviews. `cells` are the row's cells by role."""
        record["sentiment"] = self._read_sentiment(cells.get("sentiment"))
        record["rating"] = self._read_or_report(line, "rating", self._read_rating, cells.get("rating"))
        for name, category in self.layout.categories.items():
            if verdict := self._read_or_report(line, f"cell under {brief(name)}", self._read_verdict, row.get(name)):
                record["aspects"].append({"category": category, **verdict})

        # An unreadable rating has been reported already. In a complete record, having no aspects is itself a label.
        has_overall_label = record["sentiment"] is not None or not is_blank(cells.get("rating"))
        if not (has_overall_label or record["aspects"] or record["complete"]):
            self.report(line, "The row has no label, and teaches nothing.")

    def _add_aspect(self, record: RawRecord, line: int, cells: Row) -> None:
        """Add to a record what one of its rows says in a table of aspects. `cells` are the row's cells by role."""
        overall_rating = self._read_or_report(line, "rating", self._read_rating, cells.get("rating"))
        if overall_rating is not None or "rating" not in record:
            record["rating"] = overall_rating
        aspect: RawAspect = {
            "term": _read_term(cells.get("term")),
            "category": self._read_category(cells.get("category")),
            "sentiment": self._read_sentiment(cells.get("sentiment")),
            "opinions": _read_opinions(cells.get("opinion")),
            "rating": self._read_or_report(line, "rating", self._read_rating, cells.get("aspect rating")),
        }
        if aspect["category"] and not aspect["term"] and is_absent(cells.get("sentiment")):
            record.setdefault("not_mentioned", []).append(aspect["category"])
            return

        aspect |= self._locate_term(record["text"], aspect["term"], line, cells)
        if aspect["term"] or aspect["category"] or "start" in aspect:
            self._report_weak_aspect(record["text"], aspect, line, cells)
            record["aspects"].append(aspect)
        elif aspect["sentiment"] is not None:
            sentiment = brief(aspect["sentiment"])
            self.report(line, f"The sentiment {sentiment} is not used: the row has no term or category.")

    def _locate_term(self, text: str, term: str | None, line: int, cells: Row) -> RawAspect:
        """Return the offsets that a row states for its term, or nothing if it states none or wrong ones."""
        start = self._read_or_report(line, "start", read_index, cells.get("start"))
        end = self._read_or_report(line, "end", read_index, cells.get("end"))
        ordinal = self._read_or_report(line, "ordinal", read_index, cells.get("ordinal"))
        try:
            if start is not None and start >= 0:  # exports write -1 for a term that has no place
                return _offsets_from_start(text, term, start, end)
            if ordinal is not None and term:
                return _offsets_from_ordinal(text, term, ordinal)
        except ValueError as error:
            self.report(line, f"The place is not used: {error}")
        return {}

    def _report_weak_aspect(self, text: str, aspect: RawAspect, line: int, cells: Row) -> None:
        """Log an aspect whose term cannot be placed in the text, or whose sentiment is missing."""
        (checked,) = gold_record({"text": text, "aspects": [aspect]})["aspects"]
        if is_masked(checked):
            count = len(PhraseFinder(text).find(aspect["term"]))
            cause = f"occurs {count} times in the text; give its `start`" if count else "is not a word of the text"
            self.report(line, f"The term is not used: {brief(aspect['term'])} {cause}.")
        elif "sentiment" in cells and aspect["sentiment"] is None and aspect["rating"] is None:
            name = aspect["term"] or cell_text(cells.get("category"))
            self.report(line, f"{brief(name)} has no sentiment, and counts only as mentioned.")

    def _read_or_report[Value](
        self, line: int, description: str, read: Callable[[object], Value], cell: object
    ) -> Value | None:
        """Return `read(cell)`. If the cell cannot be read, log the reason and return None."""
        try:
            return read(cell)
        except ValueError as error:
            self.report(line, f"The {description} is not used: {error}")
            return None

    def _is_category_sentiment(self, cell: object) -> bool:
        return is_sentiment(cell) or read_sentiment(cell) in self.category_meanings

    def _read_verdict(self, cell: object) -> RawAspect | None:
        """Return the sentiment or the rating in a category's column, or None if the category is not rated."""
        if self._is_category_sentiment(cell):
            label = read_sentiment(cell)
            return {"sentiment": self.category_meanings.get(label, label)}
        stars = None if is_blank(cell) else read_stars(cell)
        low, high = self.layout.scale or DEFAULT_SCALE
        if stars is None or (stars < low and stars in UNRATED_STARS):
            return None
        if not low <= stars <= high:
            raise self._off_scale_error(stars)
        return {"rating": stars}

    def _read_rating(self, cell: object) -> float | None:
        stars = read_stars(cell)
        if stars is not None and stars in self.layout.strays:
            raise self._off_scale_error(stars)
        return stars

    def _off_scale_error(self, stars: float) -> ValueError:
        low, high = self.layout.scale or DEFAULT_SCALE
        return ValueError(f"{stars:g} is not on the scale of {low:g} to {high:g}.")

    def _read_sentiment(self, cell: object) -> str | None:
        label = read_sentiment(cell)
        if label is None:
            return None
        return self.sentiment_meanings.get(fold(label), self._first_spelling("sentiment", label))

    def _read_category(self, cell: object) -> str | None:
        return None if is_blank(cell) else self._first_spelling("category", cell_text(cell))

    def _first_spelling(self, role: str, name: str) -> str:
        """Return a sentiment or a category as the table first spells it, so that "Food" and "food" are one."""
        return self.first_spellings.setdefault((role, fold(" ".join(name.split()))), name)


def _sentiment_meanings(labels: set[str], label_names: LabelNames) -> dict[str, str | None]:
    """Return the sentiment for each sign or number in the sentiment column, given all the `labels` in that column."""
    # A dash is negative only where the column has positives and no other way to say negative. Otherwise it is a gap.
    dash_is_negative = "positive" in labels and "negative" not in labels
    meanings: dict[str, str | None] = {"-": "negative" if dash_is_negative else None}
    if "-1" in labels and labels.issubset(SIGNED_SENTIMENTS):
        meanings.update(SIGNED_SENTIMENTS)
    for value, name in label_names.items():
        meanings[fold(read_sentiment(value) or "")] = name
    return meanings


def _category_meanings(cells: list[object], label_names: LabelNames) -> dict[str | None, str]:
    """Return the sentiment for each sign or number in the category columns, given all the `cells` in those."""
    meanings: dict[str | None, str] = {}
    if are_signed_sentiments(cells):
        meanings.update(SIGNED_SENTIMENTS.items())
    if "+" in map(cell_text, cells):
        meanings["-"] = "negative"
    for value, name in label_names.items():
        meanings[read_sentiment(value)] = name
    return meanings


def _read_term(cell: object) -> str | None:
    term = cell_text(cell)
    return None if term.lower() in _NO_TERM else term


def _read_opinions(cell: object) -> list[str]:
    return [opinion for opinion in _OPINION_SEPARATOR.split(cell_text(cell)) if not is_blank(opinion)]


def _offsets_from_start(text: str, term: str | None, start: int, end: int | None) -> RawAspect:
    """Return checked offsets. A term's length overrides `end`, since some tools count the end inclusively."""
    if term:
        end = start + len(term)
    if not end:
        return {}
    found = text[start:end]
    if not has_words(found) or (term and found.lower() != term.lower()):
        raise ValueError(f"at {start} the text has {brief(found)}, so the term is looked for by its words.")
    return {"start": start, "end": end}


def _offsets_from_ordinal(text: str, term: str, ordinal: int) -> RawAspect:
    """Return the offsets of one occurrence of a term, counted from 0.

    SetFit counts every match of the characters, even "rice" in "price". If that count lands inside a word, the table
    must have counted whole words instead.
    """
    word_spans = PhraseFinder(text).find(term)
    character_spans = [match.span() for match in re.finditer(re.escape(term), text)]
    for spans in (character_spans, word_spans):
        if 0 <= ordinal < len(spans) and spans[ordinal] in word_spans:
            start, end = spans[ordinal]
            return {"term": None, "start": start, "end": end}  # the term is then taken from the text, as spelt there
    raise ValueError(f"{brief(term)} has no occurrence {ordinal}, counting from 0.")
