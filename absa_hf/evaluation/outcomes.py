"""Comparing one prediction with its gold record, as a list of things that are right, wrong, missed or spurious."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.categories import gold_categories
from ..core.gold import GoldTerm, gold_terms, masked_spans
from ..core.records import CONFLICT, Record, normalize_label, span_of
from ..core.segments import place_segments
from ..core.words import Span, fold
from .measures import Answer

FOUND = "found"
"""The answer in a task that asks only whether something is there."""
_NO_SENTIMENT = "none"
"""The answer for something that was found, and given no sentiment."""


class Outcome(NamedTuple):
    """One comparison. `gold` is None for something spurious, and `predicted` is None for something missed."""

    task: str
    subject: str
    gold: Answer
    predicted: Answer
    group: str = ""
    """The category, in a task whose macro-F1 is computed for each category."""


def outcomes(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Yield everything on which two checked records of one text can be compared."""
    if "terms" not in prediction["complete"]:
        yield from _given_terms(prediction, reference)
    elif "terms" in reference["complete"]:
        yield from _found_terms(prediction, reference)
    yield from _categories(prediction, reference)
    if reference.get("sentiment") not in (None, CONFLICT):
        yield Outcome("overall", "", reference["sentiment"], prediction.get("sentiment"))
    if reference.get("rating") is not None:
        yield Outcome("rating", "", reference["rating"], prediction.get("rating"))
    predicted_segments = _segment_sentiments(prediction)
    for span, sentiment in _segment_sentiments(reference).items():
        yield Outcome("segment", reference["text"][slice(*span)], sentiment, predicted_segments.get(span))


def _given_terms(prediction: Record, reference: Record) -> Iterator[Outcome]:
    predicted = {span_of(aspect): aspect["sentiment"] for aspect in prediction["aspects"]}
    for span, term in gold_terms(reference).items():
        if term.sentiment is not None:
            yield Outcome("given_term", reference["text"][slice(*span)], term.sentiment, predicted.get(span))


def _found_terms(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Compare the terms, their sentiments and their opinions.

    Three things count neither for nor against a model: a term that it finds where a masked gold term may stand, the
    sentiment of a `conflict` term, and the opinions of a term if one of them could not be placed.
    """
    text, gold, masked = reference["text"], gold_terms(reference), masked_spans(reference)
    predicted = {
        span: term for span, term in gold_terms(prediction).items() if span in gold or not _within(span, masked)
    }
    compares_opinions = "opinions" in reference["complete"] and "opinions" in prediction["complete"]

    for span in sorted({*gold, *predicted}):
        words, gold_term, predicted_term = text[slice(*span)], gold.get(span), predicted.get(span)
        yield _detection("term", words, span in gold, span in predicted)
        if gold_term is not None and gold_term.sentiment is None:
            continue
        yield Outcome("term_sentiment", words, _sentiment(gold_term), _sentiment(predicted_term))
        if compares_opinions:
            yield from _triplets(text, words, gold_term, predicted_term)


def _triplets(text: str, words: str, gold: GoldTerm | None, predicted: GoldTerm | None) -> Iterator[Outcome]:
    """Compare the triplets of one term, each of which is the term, its sentiment and one of its opinions."""
    gold_opinions = gold.opinions if gold else set()
    predicted_opinions = predicted.opinions if predicted else set()
    if None in gold_opinions:
        return
    for span in sorted(gold_opinions | predicted_opinions, key=lambda span: span or ()):
        yield Outcome(
            "triplet",
            subject=f"{words}: {text[slice(*span)]}" if span else words,
            gold=_sentiment(gold) if span in gold_opinions else None,
            predicted=_sentiment(predicted) if span in predicted_opinions else None,
        )


def _categories(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Compare the categories, which a model either detects or rates whether they are mentioned or not."""
    gold = gold_categories(reference)
    detected: dict[str, set[str]] = {}
    rated: dict[str, str | None] = {}
    for aspect in prediction["aspects"]:
        name = fold(aspect.get("category") or "")
        if not name:
            continue
        if aspect.get("detection_score") is not None or "categories" in prediction["complete"]:
            detected.setdefault(name, set()).add(aspect["sentiment"] or _NO_SENTIMENT)
        else:
            rated[name] = aspect["sentiment"]

    # A prediction that is silent on categories counts as missing the ratings. If no prediction rates a category,
    # `Comparison` drops those outcomes again.
    shows_detection = bool(detected or prediction["not_mentioned"])
    if rated or not shows_detection:
        for name, sentiment in gold.items():
            if sentiment is not None:
                yield Outcome("given_category", name, sentiment, rated.get(name), group=name)

    names = {*gold, *detected}
    comparable = _decided_categories(prediction, detected, names) & _decided_categories(reference, gold, names)
    for name in sorted(comparable):
        yield from _detected_category(name, gold, detected.get(name, set()))


def _decided_categories(record: Record, present: Iterable[str], names: set[str]) -> set[str]:
    """Return those of `names` of which the record says either that they are discussed or that they are not."""
    if "categories" in record["complete"]:
        return names
    return names & {*present, *map(fold, record["not_mentioned"])}


def _detected_category(name: str, gold: Mapping[str, str | None], predicted: set[str]) -> Iterator[Outcome]:
    """Compare one category, for which different sentences may have given different `predicted` sentiments."""
    yield _detection("category", name, name in gold, bool(predicted))
    gold_sentiment = gold.get(name)
    if name in gold and gold_sentiment is None:
        return
    # The right sentiment, if it is among them, is matched with the gold one. Every further sentiment is spurious.
    sentiments = sorted(predicted, key=lambda sentiment: (sentiment != gold_sentiment, sentiment))
    yield Outcome("category_sentiment", name, gold_sentiment, sentiments[0] if sentiments else None)
    for sentiment in sentiments[1:]:
        yield Outcome("category_sentiment", name, None, sentiment)


def _detection(task: str, subject: str, is_gold: bool, is_predicted: bool) -> Outcome:
    return Outcome(task, subject, FOUND if is_gold else None, FOUND if is_predicted else None)


def _sentiment(term: GoldTerm | None) -> str | None:
    return None if term is None else term.sentiment or _NO_SENTIMENT


def _within(span: Span, regions: Sequence[Span]) -> bool:
    """Return whether a span lies inside any of the regions, which are sorted and do not overlap."""
    index = bisect_right(regions, span[0], key=lambda region: region[0]) - 1
    return index >= 0 and span[1] <= regions[index][1]


def _segment_sentiments(record: Record) -> dict[Span, str]:
    segments = record.get("segments") or []
    pairs = zip(place_segments(record["text"], segments), segments, strict=True)
    return {span: label for span, segment in pairs if (label := normalize_label(segment.get("sentiment")))}
