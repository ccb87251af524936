"""A user's table of labels as records: a row for each term or category of a text, or for each review."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..core.gold import gold_record, is_masked
from ..core.records import Record, brief
from ..core.words import PhraseFinder, fold, has_words
from .aliases import Located
from .cells import (
    SIGNED_SENTIMENTS,
    cell_text,
    is_absent,
    is_blank,
    is_sentiment,
    read_index,
    read_sentiment,
    read_stars,
)
from .columns import passed_through
from .files import place
from .table_layout import Layout, is_signed

logger = logging.getLogger(__name__)

_NO_TERM = ("", "null", "noaspectterm", "none", "n/a", "-")


class TableReader:
    """Makes records of a table's rows, and logs every row or cell that it cannot use."""

    def __init__(self, source: Any, layout: Layout, rows: Sequence[Located], labels: Mapping[Any, str]) -> None:
        self.source, self.layout, self.rows = source, layout, rows
        self.spellings: dict[tuple[str, str], str] = {}
        given = {read_sentiment(row.get(layout.roles.get("sentiment", ""))) for _, row in rows} - {None}
        verdicts = [row.get(name) for _, row in rows for name in layout.categories]
        self.category_labels = dict(SIGNED_SENTIMENTS) if is_signed(verdicts) else {}
        self.category_labels |= {"-": "negative"} if "+" in map(cell_text, verdicts) else {}
        self.category_labels |= {read_sentiment(cell): name for cell, name in labels.items()}
        self.labels: dict[Any, str | None] = {
            "-": "negative" if "positive" in given and "negative" not in given else None
        }
        if "-1" in given and given <= {"-1", "0", "1"}:
            self.labels |= SIGNED_SENTIMENTS
        self.labels |= {fold(read_sentiment(cell) or ""): name for cell, name in labels.items()}
        if numbers := sorted(one for one in given - self.labels.keys() if one and one.isdecimal()):
            message = "The labels %s stay numbers, as their order is not stated. To name them: --labels %s=negative,..."
            self.report(None, message % (", ".join(numbers), numbers[0]))

    def records(self, partial: bool) -> Iterator[Located]:
        """In order of their first rows. Unless `partial`, they are complete for what the table has columns for."""
        roles, records, text, complete = self.layout.roles, {}, "", self._complete(partial)
        for line, row in self.rows:
            cell = row.get(roles["text"])
            if has_words(own := cell if isinstance(cell, str) else cell_text(cell)):
                text = own
            elif not self._goes_on(text, row):
                self.report(line, "Not used: the row has no text.")
                continue
            # Copies that differ in their blanks are one text, as long as that moves no offset.
            alike = re.sub(r"\s", " ", text.rstrip()) if "start" in roles else " ".join(text.split())
            key = alike if self.layout.lists_aspects else line
            if key not in records:
                used = {*roles.values(), *self.layout.categories}
                others = passed_through({name: cell for name, cell in row.items() if name not in used})
                records[key] = line, {"text": text, "aspects": [], "complete": complete, **others}
            self._add(records[key][1], line, row)
        return iter(records.values())

    def report(self, line: int | None, problem: str) -> None:
        """Tell the user."""
        logger.warning("%s: %s", place(self.source, line), problem)

    def _goes_on(self, text: str, row: Record) -> bool:
        """Whether a row with no text is of the `text` above, as below a merged cell."""
        term, category = (cell_text(row.get(self.layout.roles.get(role, ""))) for role in ("term", "category"))
        return bool(PhraseFinder(text).find(term) if term.lower() not in _NO_TERM else text and category)

    def _complete(self, partial: bool) -> list[str]:
        roles, wide = self.layout.roles, self.layout.categories
        first = next((row[name] for _, row in self.rows for name in wide if not is_blank(row.get(name))), None)
        judged = is_sentiment(first) or read_sentiment(first) in self.category_labels
        columns = {
            "terms": "term" in roles or "start" in roles,
            "opinions": "opinion" in roles,
            "categories": ("category" in roles and "sentiment" in roles) or judged,  # stars are no mention
        }
        return [name for name, there in columns.items() if there and not partial]

    def _add(self, record: Record, line: int, row: Record) -> None:
        cells = {role: row.get(name) for role, name in self.layout.roles.items()}

        def attempt(read: Callable[[Any], Any], role: str, cell: Any) -> Any:
            try:
                return read(cell)
            except ValueError as error:
                self.report(line, f"The {role} is not used: {error}")

        sentiment, rating = self._sentiment(cells.get("sentiment")), attempt(self._stars, "rating", cells.get("rating"))
        if not self.layout.lists_aspects:
            record.update(sentiment=sentiment, rating=rating)
            for name, category in self.layout.categories.items():
                if verdict := attempt(self._verdict, f"cell under {brief(name)}", row.get(name)):
                    record["aspects"].append({"category": category, **verdict})
            if sentiment is None and is_blank(cells.get("rating")) and not record["aspects"] and not record["complete"]:
                self.report(line, "The row has no label, and teaches nothing.")
            return

        term, category = cell_text(cells.get("term")), cell_text(cells.get("category"))
        aspect: Record = {
            "term": None if term.lower() in _NO_TERM else term,
            "category": None if is_blank(category) else self._spelt("category", category),
            "sentiment": sentiment,
            "opinions": [one for one in re.split(r"\s*[;|]\s*", cell_text(cells.get("opinion"))) if not is_blank(one)],
        }
        record["rating"] = record.get("rating") if rating is None else rating
        aspect["rating"] = attempt(self._stars, "rating", cells.get("aspect rating"))
        if aspect["category"] and not aspect["term"] and is_absent(cells.get("sentiment")):
            return record.setdefault("not_mentioned", []).append(aspect["category"])
        numbers = [attempt(read_index, role, cells.get(role)) for role in ("start", "end", "ordinal")]
        aspect |= attempt(lambda _: _offsets(record["text"], aspect["term"], *numbers), "place", None) or {}
        if aspect["term"] or aspect["category"] or "start" in aspect:
            if is_masked(gold_record({"text": record["text"], "aspects": [aspect]})["aspects"][0]):
                count = len(PhraseFinder(record["text"]).find(term))
                cause = f"occurs {count} times in the text; give its `start`" if count else "is not a word of the text"
                self.report(line, f"The term is not used: {brief(term)} {cause}.")
            elif sentiment is None and aspect.get("rating") is None and "sentiment" in cells:
                self.report(
                    line, f"{brief(aspect['term'] or category)} has no sentiment, and counts only as mentioned."
                )
            record["aspects"].append(aspect)
        elif sentiment is not None:
            self.report(line, f"The sentiment {brief(sentiment)} is not used: the row has no term or category.")

    def _verdict(self, cell: Any) -> Record | None:
        """A cell in a category's own column."""
        if is_sentiment(cell) or read_sentiment(cell) in self.category_labels:
            return {"sentiment": self.category_labels.get(read_sentiment(cell), read_sentiment(cell))}
        stars, (low, high) = None if is_blank(cell) else read_stars(cell), self.layout.scale or (1, 5)
        if stars is None or (stars < low and stars in (0, -1)):  # as exports write "not rated"
            return None
        if not low <= stars <= high:
            raise ValueError(f"{stars:g} is not on the scale of {low:g} to {high:g}.")
        return {"rating": stars}

    def _stars(self, cell: Any) -> float | None:
        if (stars := read_stars(cell)) in self.layout.strays:
            raise ValueError("{:g} is not on the scale of {:g} to {:g}.".format(stars, *self.layout.scale or (1, 5)))
        return stars

    def _sentiment(self, cell: Any) -> str | None:
        label = read_sentiment(cell)
        return label and self.labels.get(fold(label), self._spelt("sentiment", label))

    def _spelt(self, kind: str, name: str) -> str:
        """A label or a category as it is first spelt."""
        return self.spellings.setdefault((kind, fold(" ".join(name.split()))), name)


def _offsets(text: str, term: str | None, start: int | None, end: int | None, ordinal: int | None) -> Record:
    if start is not None and start >= 0:
        end = start + len(term) if term else end
        held = text[start:end] if end else ""
        if (term or end) and (not has_words(held) or (term and held.lower() != term.lower())):
            raise ValueError(f"at {start} the text has {brief(held)}, so the term is looked for by its words.")
        return {"start": start, "end": end} if held else {}
    if ordinal is None or not term:
        return {}
    # SetFit counts every match of the characters, even inside a word. Where that lands inside one, words were counted.
    words, matches = PhraseFinder(text).find(term), [one.span() for one in re.finditer(re.escape(term), text)]
    for spans in (matches, words):
        if 0 <= ordinal < len(spans) and spans[ordinal] in words:
            return {"term": None, "start": spans[ordinal][0], "end": spans[ordinal][1]}
    raise ValueError(f"{brief(term)} has no occurrence {ordinal}, counting from 0.")
