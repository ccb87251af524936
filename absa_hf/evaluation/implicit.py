"""Scoring implicit opinions, which are those that name no term, such as "Never again"."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ..core.gold import implicit_aspects
from ..core.records import CONFLICT, Aspect, Record, has_term
from .outcomes import Outcome


def marking_indices(records: Sequence[Record]) -> list[int]:
    """Return the indices of the records that list all their implicit opinions, even if they have none.

    One record cannot show that. So those that are `complete` for the same annotations, which have to include terms, are
    taken for one data set and judged together.
    """
    groups: dict[frozenset[str], list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        if "terms" in record["complete"]:
            groups[frozenset(record["complete"])].append(index)
    marking = [
        indices
        for complete, indices in groups.items()
        if _marks_implicit([aspect for index in indices for aspect in records[index]["aspects"]], complete)
    ]
    return sorted(index for indices in marking for index in indices)


def implicit_outcomes(prediction: Record, reference: Record) -> Iterator[Outcome]:
    """Compare the sets of sentiments that the implicit opinions of one text have."""
    gold, predicted = _evidence_by_sentiment(reference), _evidence_by_sentiment(prediction)
    if None in gold or CONFLICT in gold:  # Any answer might be right.
        return
    evidence = predicted | gold
    right = [(sentiment, sentiment) for sentiment in gold if sentiment in predicted]
    missed = [sentiment for sentiment in gold if sentiment not in predicted]
    spurious = [sentiment for sentiment in predicted if sentiment and sentiment not in gold]
    # Pairing the missed with the spurious changes no score, and shows a wrong sentiment as one mistake.
    for gold_sentiment, predicted_sentiment in (*right, *zip_longest(missed, spurious)):
        subject = ", ".join(evidence[gold_sentiment or predicted_sentiment])
        yield Outcome("implicit_sentiment", subject, gold_sentiment, predicted_sentiment)


def _marks_implicit(aspects: Sequence[Aspect], complete: frozenset[str]) -> bool:
    """Return whether any of a data set's aspects is an implicit opinion, as opposed to a category of a whole text."""
    implicit = [aspect for aspect in aspects if not has_term(aspect) and aspect["sentiment"]]
    if any(aspect["opinions"] or not aspect.get("category") for aspect in implicit):
        return True
    # SemEval-2016 gives every term a category, so a category without a term has an implicit one. SemEval-2014 lists
    # its terms and its categories apart, so there it says nothing.
    terms = [aspect for aspect in aspects if has_term(aspect)]
    return bool(implicit and terms) and "categories" in complete and all(term.get("category") for term in terms)


def _evidence_by_sentiment(record: Record) -> dict[str | None, list[str]]:
    """Return the opinion words of a record's implicit opinions, under each sentiment that those have."""
    evidence: dict[str | None, list[str]] = {}
    for aspect in implicit_aspects(record):
        evidence.setdefault(aspect["sentiment"], []).extend(opinion["text"] for opinion in aspect["opinions"])
    return evidence
