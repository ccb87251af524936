"""Tables for a terminal."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from ..core.batching import windows
from ..core.records import Record
from ..evaluation.measures import TASKS, Cell, label_scores
from .common import printable

if TYPE_CHECKING:
    from ..report.summary import Report

_COLOURS = {"positive": "cyan", "negative": "dark_orange"}
_MEASURES = {"f1": "F1", "macro_f1": "macro-F1", "error": "mean error"} | {
    one: one for one in ("precision", "recall", "accuracy")
}
_PAGE_ROWS, _TOPICS = 200, 10


def print_aspects(records: Iterable[Record]) -> None:
    """A row for each aspect, and one for a review that has none. Rows appear while later reviews are still read."""
    console = Console()
    rows = (row for number, record in enumerate(records, 1) for row in _aspect_rows(number, record))
    for page in windows(rows, lambda _: 1, _PAGE_ROWS):
        table = _table(
            Column("#", justify="right"),
            Column("Aspect", overflow="fold", max_width=24),
            Column("Sentiment", overflow="fold"),
            Column("Score", justify="right"),
            Column("Opinion", overflow="fold", max_width=24),
            Column("Sentence", overflow="fold"),
        )
        for row in page:
            table.add_row(*row)
        with tqdm.external_write_mode():
            console.print(table)


def print_scores(scores: Mapping[str, float], intervals: Mapping[str, tuple[float, float]] | None = None) -> None:
    """A line for each task. With `intervals`, each score is followed by its 95% interval."""

    def shown(name: str) -> str:
        form = "{:.2f}" if name == "rating_error" else "{:.1%}"
        bounds = (intervals or {}).get(name)
        return f"{form.format(scores[name]):>6}" + (f" [{', '.join(map(form.format, bounds))}]" if bounds else "")

    for task in TASKS.values():
        parts = ("precision", "recall", "f1") if task.finds else ("accuracy", "macro_f1", "error")
        if own := [
            f"{_MEASURES[part]:<9} {shown(task.prefix + part)}" for part in parts if task.prefix + part in scores
        ]:
            print(f"{task.title:<21}", "   ".join(own))
    if intervals:
        print("In brackets: 95% intervals, from a bootstrap over the records.")


def print_details(counts: Mapping[str, Mapping[Cell, int]]) -> None:
    """For each task that has labels: every gold label's scores, and what it was taken for."""
    for name, cells in counts.items():
        if name in ("term", "category", "triplet"):
            continue
        answers = sorted({predicted for *_, predicted in cells}, key=lambda label: (label is None, label))
        heads = [
            "Count",
            "Precision",
            "Recall",
            "F1",
            *(f"as {_label(one)}" if one is not None else "missed" for one in answers),
        ]
        table = _table(
            Column(TASKS[name].title), *(Column(Text(head), justify="right", overflow="fold") for head in heads)
        )
        for (group, label), row in label_scores(cells).items():
            shares = (f"{row[part]:.1%}" for part in ("precision", "recall", "f1"))
            taken = (f"{cells.get((group, label, one), 0):,}" for one in answers)
            table.add_row(Text(f"{printable(group)} {_label(label)}".strip()), f"{row['count']:,}", *shares, *taken)
        if TASKS[name].finds:
            table.add_row("spurious", "", "", "", "", *(f"{cells.get(('', None, one), 0):,}" for one in answers if one))
        _console().print(table)


def print_topics(report: Report) -> None:
    """The most mentioned topics of a report."""
    topics = report.topics()
    labels = [label for label in report.labels if topics[label].any()]
    changes = report.changes().set_index("topic")["change"] if report.date_column else None
    heads = ["Reviews", *(printable(label).capitalize() for label in labels), *["Complaints"] * (changes is not None)]
    table = _table(Column("Topic", overflow="fold"), *(Column(Text(head), justify="right") for head in heads))
    for row in topics.head(_TOPICS).to_dict("records"):
        shares = [f"{row[f'{label}_share']:.0%}" for label in labels]
        trend = [] if changes is None else [changes[row["topic"]]]
        table.add_row(Text(printable(row["topic"])), f"{row['reviews']:,}", *shares, *trend)
    print(f"{report.count:,} reviews, {len(topics):,} topics{f'; the top {_TOPICS}' * (len(topics) > _TOPICS)}:")
    _console().print(table)


def _console() -> Console:
    return Console() if sys.stdout.isatty() else Console(width=160)


def _table(*columns: Column) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


def _label(label: Any) -> str:
    return printable(label) if isinstance(label, str) else f"{label:g}"


def _verdict(item: Record, score: str = "score") -> list[Text]:
    return [Text(printable(item["sentiment"]), _COLOURS.get(item["sentiment"], "")), Text(f"{item[score]:.2f}")]


def _opening(text: str) -> str:
    return printable(text[:200]) + "…" * (len(text) > 200)


def _aspect_rows(number: int, record: Record) -> Iterator[list[Text]]:
    text, label, overall = record["text"], Text(str(number)), record.get("sentiment")
    if overall:
        stars = "" if record["rating"] is None else f"rated {record['rating']:g}"
        yield [label, Text("(overall)", "bold"), *_verdict(record), Text(stars), Text(_opening(text))]
    for segment in record.get("segments") or ():
        yield [
            label,
            Text("(segment)", "dim"),
            *_verdict(segment, "polarity"),
            Text(),
            Text(printable(segment["text"])),
        ]
    for aspect in record["aspects"]:
        term, context = printable(aspect["term"] or ""), aspect["context"]
        sentence = Text("" if overall else printable(text[context["start"] : context["end"]]))
        if term:  # a mark in the term's place keeps the blanks around it through `printable`
            before = printable(text[context["start"] : aspect["start"]] + "|")[:-1]
            after = printable("|" + text[aspect["end"] : context["end"]])[1:]
            sentence = Text.assemble(before, (term, "bold"), after)
        name = ": ".join(filter(None, [printable(aspect["category"] or ""), term]))
        opinions = printable(", ".join(opinion["text"] for opinion in aspect["opinions"]))
        yield [label, Text(name, "bold"), *_verdict(aspect), Text(opinions), sentence]
    for name in record["not_mentioned"]:
        yield [label, Text(printable(name), "dim"), Text("not mentioned", "dim")]
    if not (record["aspects"] or record["not_mentioned"] or overall):
        yield [label, Text("(none)", "dim"), Text(), Text(), Text(), Text(_opening(text), "dim")]
