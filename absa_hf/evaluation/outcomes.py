"""One prediction beside its gold record, as a list of things that are right, wrong, missed or spurious."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..core.categories import gold_categories
from ..core.gold import gold_terms, masked_spans
from ..core.records import CONFLICT, Record, normalize_label, span_of
from ..core.segments import place_segments
from ..core.words import Span, fold

FOUND = "found"
"""The label in a task that asks only whether something is there."""


class Outcome(NamedTuple):
    """One comparison. `gold` is None for something spurious, and `predicted` for something missed."""

    task: str
    subject: str
    gold: Any
    predicted: Any
    group: str = ""
    """The category, in a task whose macro-F1 is taken for each."""


def outcomes(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Everything on which two checked records of one text can be compared."""
    if "terms" not in prediction["complete"]:
        yield from _given_terms(prediction, reference)
    elif "terms" in reference["complete"]:
        yield from _found_terms(prediction, reference)
    yield from _categories(prediction, reference)
    if reference.get("sentiment") not in (None, CONFLICT):
        yield Outcome("overall", "", reference["sentiment"], prediction.get("sentiment"))
    if reference.get("rating") is not None:
        yield Outcome("rating", "", reference["rating"], prediction.get("rating"))
    answers = _segments(prediction)
    for span, sentiment in _segments(reference).items():
        yield Outcome("segment", reference["text"][slice(*span)], sentiment, answers.get(span))


def _given_terms(prediction: Record, reference: Record) -> Iterator[Outcome]:
    answers = {span_of(aspect): aspect["sentiment"] for aspect in prediction["aspects"]}
    for span, term in gold_terms(reference).items():
        if term.sentiment is not None:
            yield Outcome("given_term", reference["text"][slice(*span)], term.sentiment, answers.get(span))


def _found_terms(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Less what counts neither way: a masked term, the sentiment of a conflict, and an opinion with no place."""
    text, wanted, masked = reference["text"], gold_terms(reference), masked_spans(reference)
    with_opinions = "opinions" in reference["complete"] and "opinions" in prediction["complete"]

    def maybe_masked(start: int, end: int) -> bool:
        last = bisect_right(masked, start, key=lambda span: span[0]) - 1
        return last >= 0 and end <= masked[last][1]

    found = {span: term for span, term in gold_terms(prediction).items() if span in wanted or not maybe_masked(*span)}
    for span in sorted({*wanted, *found}):
        words, gold, answer = text[slice(*span)], wanted.get(span), found.get(span)
        yield Outcome("term", words, gold and FOUND, answer and FOUND)
        if gold and gold.sentiment is None:
            continue
        label, answered = gold and gold.sentiment, answer and (answer.sentiment or "none")
        yield Outcome("term_sentiment", words, label, answered)
        gold_places, places = gold.opinions if gold else set(), answer.opinions if answer else set()
        if with_opinions and None not in gold_places:
            for place in sorted(gold_places | places, key=lambda place: place or ()):
                subject = f"{words}: {text[slice(*place)]}" if place else words
                yield Outcome(
                    "triplet", subject, label if place in gold_places else None, answered if place in places else None
                )


def _categories(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Detection counts where both records speak of a category. One that is rated, mentioned or not, is classified."""
    wanted = gold_categories(reference)
    found: dict[str, set[str]] = {}
    rated: dict[str, str] = {}
    for aspect in prediction["aspects"]:
        if name := fold(aspect.get("category") or ""):
            if aspect.get("detection_score") is None and "categories" not in prediction["complete"]:
                rated[name] = aspect["sentiment"]
            else:
                found.setdefault(name, set()).add(aspect["sentiment"] or "none")
    for name, sentiment in wanted.items():
        if sentiment is not None and (rated or not (found or prediction["not_mentioned"])):
            yield Outcome("given_category", name, sentiment, rated.get(name), name)

    names = {*wanted, *found}
    for record, listed in [(prediction, set(found)), (reference, set(wanted))]:
        if "categories" not in record["complete"]:
            names &= {*listed, *map(fold, record["not_mentioned"])}
    for name in sorted(names):
        yield Outcome("category", name, FOUND if name in wanted else None, FOUND if name in found else None)
        gold = wanted.get(name)
        if gold is not None or name not in wanted:
            labels = sorted(found.get(name, ()), key=lambda label: (label != gold, label))
            yield Outcome("category_sentiment", name, gold, labels[0] if labels else None)
            yield from (Outcome("category_sentiment", name, None, label) for label in labels[1:])


def _segments(record: Record) -> dict[Span, str]:
    segments = record.get("segments") or []
    pairs = zip(place_segments(record["text"], segments), segments, strict=True)
    return {span: label for span, segment in pairs if (label := normalize_label(segment.get("sentiment")))}
