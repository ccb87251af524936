"""Printing predictions, scores and reports as tables in a terminal."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from ..core.records import Aspect, Record
from ..evaluation.measures import TASKS, Cell, Task, label_scores
from .common import printable

if TYPE_CHECKING:
    from ..report.summary import Report

_COLOURS = {"positive": "cyan", "negative": "dark_orange"}
_MEASURE_TITLES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "error": "mean error",
}
_RETRIEVAL_MEASURES = ("precision", "recall", "f1")
_CLASSIFICATION_MEASURES = ("accuracy", "macro_f1", "error")
_TASKS_WITHOUT_LABELS = ("term", "category", "triplet")  # An item is found or not, so there is no confusion matrix.

_PAGE_ROWS = 200  # A table is printed only when it is complete, so a long stream is cut into tables of this size.
_NAME_WIDTH = 24  # The widest that an aspect or an opinion may be, which leaves room for the sentence.
_PREVIEW_CHARACTERS = 200  # A whole review is cut to this length.
_TOP_TOPICS = 10  # The terminal gives an overview, and the page has more.
_PIPED_WIDTH = 160  # Without a terminal, rich would fold a table at 80 characters.


def print_aspects(records: Iterable[Record]) -> None:
    """Print a row for each aspect, and one for a review that has none. Rows appear while later reviews are read."""
    console = Console()
    rows = (row for number, record in enumerate(records, 1) for row in _review_rows(number, record))
    for page in batched(rows, _PAGE_ROWS, strict=False):
        table = _table(
            Column("#", justify="right"),
            Column("Aspect", overflow="fold", max_width=_NAME_WIDTH),
            Column("Sentiment", overflow="fold"),
            Column("Score", justify="right"),
            Column("Opinion", overflow="fold", max_width=_NAME_WIDTH),
            Column("Sentence", overflow="fold"),
        )
        for row in page:
            table.add_row(*row)
        with tqdm.external_write_mode():
            console.print(table)


def print_scores(scores: Mapping[str, float], intervals: Mapping[str, tuple[float, float]] | None = None) -> None:
    """Print a line of scores for each task. With `intervals`, each score is followed by its 95% interval."""
    intervals = intervals or {}
    for task in TASKS.values():
        parts = []
        for measure in _RETRIEVAL_MEASURES if task.finds else _CLASSIFICATION_MEASURES:
            name = task.prefix + measure
            if name in scores:
                parts.append(f"{_MEASURE_TITLES[measure]:<9} {_score_text(name, scores[name], intervals.get(name))}")
        if parts:
            print(f"{task.title:<21}", "   ".join(parts))
    if intervals:
        print("In brackets: 95% intervals, from a bootstrap over the records.")


def print_details(counts: Mapping[str, Mapping[Cell, int]]) -> None:
    """Print for each task that has labels the scores of every gold label, and what it was predicted as."""
    for name, cells in counts.items():
        if name not in _TASKS_WITHOUT_LABELS:
            _console().print(_confusion_table(TASKS[name], cells))


def print_topics(report: Report) -> None:
    """Print the most mentioned topics of a report, with the share of each sentiment and any trend."""
    topics = report.topics()
    labels = [label for label in report.labels if topics[label].any()]
    headers = ["Reviews", *(printable(label).capitalize() for label in labels)]
    changes = None
    if report.date_column:
        changes = report.changes().set_index("topic")["change"]
        headers.append("Complaints")

    table = _table(Column("Topic", overflow="fold"), *(Column(Text(header), justify="right") for header in headers))
    for row in topics.head(_TOP_TOPICS).to_dict("records"):
        cells = [f"{row['reviews']:,}", *(f"{row[f'{label}_share']:.0%}" for label in labels)]
        if changes is not None:
            cells.append(changes[row["topic"]])
        table.add_row(Text(printable(row["topic"])), *cells)

    heading = f"{report.count:,} reviews, {len(topics):,} topics"
    if len(topics) > _TOP_TOPICS:
        heading += f"; the top {_TOP_TOPICS}"
    print(f"{heading}:")
    _console().print(table)


def _console() -> Console:
    return Console() if sys.stdout.isatty() else Console(width=_PIPED_WIDTH)


def _table(*columns: Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _score_text(name: str, score: float, interval: tuple[float, float] | None) -> str:
    template = "{:.2f}" if name == "rating_error" else "{:.1%}"  # That error is in stars, and all else is a share.
    text = f"{template.format(score):>6}"
    if interval:
        text += f" [{', '.join(map(template.format, interval))}]"
    return text


def _confusion_table(task: Task, cells: Mapping[Cell, int]) -> Table:
    """Return a table with a row for each gold label and, after its scores, a column for each predicted label."""
    # None stands for an item that was missed, and comes last.
    predicted_labels = sorted({predicted for _, _, predicted in cells}, key=lambda label: (label is None, label))
    headers = ["Count", "Precision", "Recall", "F1"]
    headers += ["missed" if label is None else f"as {_label_text(label)}" for label in predicted_labels]
    table = _table(Column(task.title), *(Column(Text(header), justify="right", overflow="fold") for header in headers))
    for (group, gold), scores in label_scores(cells).items():
        name = Text(f"{printable(group)} {_label_text(gold)}".strip())
        shares = [f"{scores[measure]:.1%}" for measure in _RETRIEVAL_MEASURES]
        confusions = [f"{cells.get((group, gold, predicted), 0):,}" for predicted in predicted_labels]
        table.add_row(name, f"{scores['count']:,}", *shares, *confusions)
    if task.finds:
        spurious = [f"{cells.get(('', None, predicted), 0):,}" for predicted in predicted_labels if predicted]
        table.add_row("spurious", "", "", "", "", *spurious)
    return table


def _label_text(label: str | float) -> str:
    """Return a sentiment or a number of stars as text."""
    return printable(label) if isinstance(label, str) else f"{label:g}"


def _review_rows(number: int, record: Record) -> Iterator[list[Text]]:
    """Yield the rows of one review. The cells are `Text`, so that rich reads no markup in a review."""
    text = record["text"]
    index = Text(str(number))
    has_overall_verdict = bool(record.get("sentiment"))
    if has_overall_verdict:
        verdict = _verdict_cells(record["sentiment"], record["score"])
        stars = "" if record["rating"] is None else f"rated {record['rating']:g}"
        yield [index, Text("(overall)", "bold"), *verdict, Text(stars), Text(_preview(text))]
    for segment in record.get("segments") or ():
        verdict = _verdict_cells(segment["sentiment"], segment["polarity"])
        yield [index, Text("(segment)", "dim"), *verdict, Text(), Text(printable(segment["text"]))]
    for aspect in record["aspects"]:
        # A verdict on the whole text comes with aspects that are rated on the whole text, which is shown above.
        yield [index, *_aspect_cells(text, aspect, shows_context=not has_overall_verdict)]
    for name in record["not_mentioned"]:
        yield [index, Text(printable(name), "dim"), Text("not mentioned", "dim")]
    if not (record["aspects"] or record["not_mentioned"] or has_overall_verdict):
        yield [index, Text("(none)", "dim"), Text(), Text(), Text(), Text(_preview(text), "dim")]


def _aspect_cells(text: str, aspect: Aspect, shows_context: bool) -> list[Text]:
    term = printable(aspect["term"] or "")
    category = printable(aspect["category"] or "")
    start, end = aspect["context"]["start"], aspect["context"]["end"]
    if term:
        # `printable` strips a text, so a bar stands in for the term to keep the blanks next to it.
        before = printable(text[start : aspect["start"]] + "|").removesuffix("|")
        after = printable("|" + text[aspect["end"] : end]).removeprefix("|")
        sentence = Text.assemble(before, (term, "bold"), after)
    elif shows_context:
        sentence = Text(printable(text[start:end]))
    else:
        sentence = Text()
    name = ": ".join(part for part in (category, term) if part)
    opinions = printable(", ".join(opinion["text"] for opinion in aspect["opinions"]))
    return [Text(name, "bold"), *_verdict_cells(aspect["sentiment"], aspect["score"]), Text(opinions), sentence]


def _verdict_cells(sentiment: str | None, score: float | None) -> list[Text]:
    label = sentiment or ""
    return [Text(printable(label), _COLOURS.get(label, "")), Text(f"{score:.2f}")]


def _preview(text: str) -> str:
    preview = printable(text[:_PREVIEW_CHARACTERS])
    return f"{preview}…" if len(text) > _PREVIEW_CHARACTERS else preview
