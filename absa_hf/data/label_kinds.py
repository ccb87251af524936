"""Which labels some records have, and whether those suit a model."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from ..core.gold import gold_terms, is_masked
from ..core.modeling_absa import AbsaModel
from ..core.records import CONFLICT, Record, brief
from ..core.training_policy import LabelKind
from ..core.words import fold

logger = logging.getLogger(__name__)

type Label = str | float
"""A sentiment, a rating, or one of the `_NO_LABEL`."""

_NO_SENTIMENT, _MASKED = "no sentiment", "masked"
_NO_LABEL = {_NO_SENTIMENT, CONFLICT, _MASKED}
_EXAMPLE_OF: dict[LabelKind, str] = {
    "terms": "term with a sentiment",
    "categories": "category with a sentiment",
    "reviews": "review with a rating or a sentiment",
}


def table_subject(label_kinds: Sequence[LabelKind]) -> LabelKind | None:
    """Return what a table that could be read in two ways is about, for a model that learns these kinds of label.

    For a model that learns both terms and categories it is None, which leaves the decision to the table's cells.
    """
    return None if "terms" in label_kinds and "categories" in label_kinds else label_kinds[0]


def check_has_labels(records: Sequence[Record], architecture: type[AbsaModel], role: str = "") -> None:
    """Refuse records that have nothing for the architecture to learn. Their `role`, such as "dev", is for the error."""
    learnt_kinds = architecture.training_policy.label_kinds
    sufficient_kinds: Sequence[LabelKind] = ["reviews"] if "reviews" in learnt_kinds else learnt_kinds
    present_kinds = [kind for kind in _EXAMPLE_OF if label_counts(records, kind).keys() - _NO_LABEL]
    if any(kind in present_kinds for kind in sufficient_kinds):
        return
    way_out = "Label some, or name their column."
    if present_kinds:
        way_out = f"They label only {' and '.join(present_kinds)}: choose another architecture, or name the columns."
    noun = f"{role} records" if role else "records"
    raise ValueError(
        f"The {len(records):,} {noun} have no {_EXAMPLE_OF[sufficient_kinds[0]]}, which {architecture.__name__} needs. "
        f"{way_out}"
    )


def check_known_labels(records: Sequence[Record], model: AbsaModel) -> None:
    """Refuse sentiments that the model does not have, and so could never get right."""
    learnt_kinds = model.training_policy.label_kinds
    if "reviews" in learnt_kinds and model.config.known_categories:
        _warn_of_unrated_categories(records, model.config.known_categories)

    judged_kinds = [kind for kind in learnt_kinds if kind in model.processor.supported_inputs]
    sentiments = {label for kind in judged_kinds for label in label_counts(records, kind) if isinstance(label, str)}
    if unknown := sorted(sentiments - _NO_LABEL - set(model.config.labels)):
        raise ValueError(
            f"The records have the sentiments {unknown}, and the model only {model.config.labels}. "
            "Use the model's names (for a table, with --labels), or leave those without a sentiment."
        )


def label_counts(records: Sequence[Record], kind: LabelKind) -> Counter[Label]:
    """Count how many terms, categories or reviews have each sentiment or rating."""
    labels_of = {"terms": _term_labels, "categories": _category_labels, "reviews": _review_labels}[kind]
    return Counter(label for record in records for label in labels_of(record))


def describe_counts(counts: Counter[Label]) -> str:
    """Return `label_counts` as text: the ratings from the lowest, and then the sentiments from the commonest."""
    ratings = sorted(label for label in counts if not isinstance(label, str))
    parts = [f"{counts[rating]:,} rated {rating:g}" for rating in ratings]
    for label, count in counts.most_common():
        if isinstance(label, str):
            parts.append(f"{count:,} {label if label.isprintable() else brief(label)}")
    return ", ".join(parts)


def _warn_of_unrated_categories(records: Sequence[Record], known: list[str]) -> None:
    known_names = set(map(fold, known))
    names = {name for record in records for aspect in record["aspects"] if (name := aspect.get("category"))}
    if others := sorted(name for name in names if fold(name) not in known_names):
        logger.warning(f"Not scored: the categories {others}, as the model rates only {known}.")


def _term_labels(record: Record) -> Iterator[Label]:
    yield from (term.sentiment or _NO_SENTIMENT for term in gold_terms(record).values())
    yield from (_MASKED for aspect in record["aspects"] if is_masked(aspect))


def _category_labels(record: Record) -> Iterator[Label]:
    """Yield each category's sentiment or, failing that, its rating."""
    for aspect in record["aspects"]:
        if aspect.get("category"):
            rating = aspect.get("rating")
            yield aspect["sentiment"] or (_NO_SENTIMENT if rating is None else rating)


def _review_labels(record: Record) -> Iterator[Label]:
    """Yield the review's rating or, failing that, its sentiment."""
    rating = record.get("rating")
    yield (record.get("sentiment") or _NO_SENTIMENT) if rating is None else rating
