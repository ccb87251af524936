"""One prediction as highlighted text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from ..core.records import Record
from .templating import render


class Html(str):
    """HTML that a notebook shows as such."""

    def _repr_html_(self) -> str:
        return str(self)


def highlight(record: Mapping[str, Any]) -> Html:
    """A prediction for a notebook: terms, opinions and segments marked in the text, and any weights of the words.

    RAM and MAN give those weights when the pipeline is called with `attention=True`.
    """
    if not isinstance(record, Mapping) or "text" not in record:
        raise TypeError("`highlight` shows one record. Give it one of the pipeline's results.")
    text, aspects = record["text"], record.get("aspects") or []
    marks = [one | {"kind": "segment"} for one in record.get("segments") or ()]
    for aspect in aspects:
        marks += [one | {"kind": "opinion", "sentiment": aspect["sentiment"]} for one in aspect.get("opinions") or ()]
    marks += [aspect | {"kind": "term"} for aspect in aspects if aspect.get("start") is not None]
    weighted = [(aspect, list(_weighted(text, aspect["attention"]))) for aspect in aspects if aspect.get("attention")]
    labels = sorted({mark["sentiment"] for mark in (*marks, *aspects)} - {None})
    values = {"record": record, "runs": list(_runs(text, marks)), "weighted": weighted, "labels": labels}
    return Html(
        render(
            "highlight.html.jinja",
            **values,
            listed=[one for one in aspects if one.get("category") or one.get("start") is None],
        )
    )


def _runs(text: str, marks: Sequence[Record]) -> Iterator[tuple[str, Record | None, bool]]:
    """The whole text in pieces, each with the last of the marks that cover it, and whether that ends there."""
    cuts = sorted({0, len(text), *(mark[edge] for mark in marks for edge in ("start", "end"))})
    places = {cut: index for index, cut in enumerate(cuts)}
    owners = {piece: mark for mark in marks for piece in range(places[mark["start"]], places[mark["end"]])}
    for piece, (start, end) in enumerate(pairwise(cuts)):
        yield text[start:end], owners.get(piece), piece in owners and owners[piece]["end"] == end


def _weighted(text: str, words: Sequence[Record]) -> Iterator[tuple[str, str, float, float]]:
    """What precedes each word, the word, its mean weight, and that as a share of the highest."""
    weights = [sum(word["weights"]) / len(word["weights"]) for word in words]
    position, highest = words[0]["start"], max(weights) or 1.0
    for word, weight in zip(words, weights, strict=True):
        yield text[position : word["start"]], word["text"], weight, weight / highest
        position = word["end"]
