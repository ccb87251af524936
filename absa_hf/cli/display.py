"""Tables for a terminal."""

from collections.abc import Iterable, Iterator, Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text
from tqdm import tqdm

from ..core.batching import windows
from ..core.records import Record
from .common import printable

_COLOURS = {"positive": "cyan", "negative": "dark_orange"}
_PAGE_ROWS = 200


def print_aspects(records: Iterable[Record]) -> None:
    """A row for each aspect, and one for a review that has none. Rows appear while later reviews are still read."""
    console = Console()
    rows = (row for number, record in enumerate(records, 1) for row in _aspect_rows(number, record))
    for page in windows(rows, lambda _: 1, _PAGE_ROWS):
        table = Table(
            Column("#", justify="right"),
            Column("Aspect", overflow="fold", max_width=24),
            Column("Sentiment", overflow="fold"),
            Column("Score", justify="right"),
            Column("Opinion", overflow="fold", max_width=24),
            Column("Sentence", overflow="fold"),
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for row in page:
            table.add_row(*row)
        with tqdm.external_write_mode():
            console.print(table)


def print_scores(scores: Mapping[str, float]) -> None:
    """The scores of `evaluate_model`, in percent."""
    if "accuracy" in scores:
        print(f"{'Given terms':<17} accuracy  {scores['accuracy']:6.1%}   macro-F1 {scores['macro_f1']:6.1%}")
    for name, title in [("term", "Terms"), ("term_sentiment", "Term + sentiment"), ("triplet", "Triplets")]:
        if f"{name}_f1" in scores:
            precision, recall, f1 = (scores[f"{name}_{part}"] for part in ("precision", "recall", "f1"))
            print(f"{title:<17} precision {precision:6.1%}   recall   {recall:6.1%}   F1 {f1:6.1%}")


def _aspect_rows(number: int, record: Record) -> Iterator[list[Text]]:
    text, label = record["text"], Text(str(number))
    for aspect in record["aspects"]:
        term, sentiment, context = printable(aspect["term"]), aspect["sentiment"], aspect["context"]
        # A mark in the term's place keeps the blanks around it through `printable`.
        before = printable(text[context["start"] : aspect["start"]] + "|")[:-1]
        after = printable("|" + text[aspect["end"] : context["end"]])[1:]
        yield [
            label,
            Text(term, "bold"),
            Text(printable(sentiment), _COLOURS.get(sentiment, "")),
            Text(f"{aspect['score']:.2f}"),
            Text(printable(", ".join(opinion["text"] for opinion in aspect["opinions"]))),
            Text.assemble(before, (term, "bold"), after),
        ]
    for name in record["not_mentioned"]:
        yield [label, Text(printable(name), "dim"), Text("not mentioned", "dim")]
    if not (record["aspects"] or record["not_mentioned"]):
        opening = printable(text[:200]) + "…" * (len(text) > 200)
        yield [label, Text("(none)", "dim"), Text(), Text(), Text(), Text(opening, "dim")]
