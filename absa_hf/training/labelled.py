"""Reading the data of a run, and saying what was read."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.gold import gold_terms, is_masked
from ..core.modeling_absa import AbsaModel
from ..core.records import CONFLICT, Record, brief
from ..core.words import fold
from ..data.arguments import LabelArguments, split_commas
from ..data.columns import ROLES
from ..data.reading import TableOptions, read_file
from ..data.sources import opened
from ..data.splits import hold_out, without_texts
from .arguments import DataArguments

logger = logging.getLogger(__name__)

_NO_LABEL = ("no sentiment", CONFLICT, "masked")
_NEEDED = {
    "terms": "term with a sentiment",
    "categories": "category with a sentiment",
    "reviews": "review with a rating or a sentiment",
}


def read_labelled(names: Sequence[str], options: LabelArguments, architecture: type[AbsaModel]) -> list[Record]:
    """The records of some files or Hub datasets."""
    columns: dict[str, Any] = {role: name for role in ROLES if (name := getattr(options, f"{role}_column"))}
    if options.aspect_columns is not None:
        columns["aspects"] = [] if options.aspect_columns == "none" else split_commas(options.aspect_columns)
    labels = [pair.partition("=") for pair in split_commas(options.labels or "")]
    if not all(name.strip() for *_, name in labels):
        raise ValueError(f"--labels {options.labels} leaves a value unnamed. Write it like 0=negative,1=positive.")
    named = {value: name.strip() for value, _, name in labels}
    table = TableOptions(columns, named, options.partial, options.sheet, architecture.table_subject())
    records = []
    for name in names:
        with opened(name, options.split, options.subset) as source:
            records += read_file(source, options.encoding, not options.partial, table)
    return records


def read_splits(options: DataArguments, architecture: type[AbsaModel], seed: int) -> tuple[list[Record], list[Record]]:
    """The training and the dev records, which share no text. Their counts for each label are logged."""
    if not options.train:
        raise ValueError("There is nothing to train on. Name a labelled file with --train.")
    records = read_labelled(options.train, options, architecture)
    check_labelled(records, architecture, "")
    if options.dev is None:
        train, dev = hold_out(records, seed)
    else:
        dev = read_labelled([options.dev], options, architecture)
        train = without_texts(records, dev)
        if len(train) < len(records):
            logger.warning(f"Left out {len(records) - len(train):,} training records whose text is in {options.dev}.")
    for name, part in [("Training", train), ("Dev", dev)]:
        check_labelled(part, architecture, f"{name.lower()} ")
        kinds = [f"{kind}: {_listing(counts)}" for kind in architecture.learns if (counts := label_counts(part, kind))]
        logger.warning(f"{name}: {len(part):,} records; {'; '.join(kinds)}.")
    return train, dev


def check_labelled(records: Sequence[Record], architecture: type[AbsaModel], role: str) -> None:
    """Refuse records that have nothing for the architecture to learn."""
    present = [kind for kind in _NEEDED if label_counts(records, kind).keys() - _NO_LABEL]
    needed = [
        kind for kind in architecture.learns if kind == architecture.learns[0] or "reviews" not in architecture.learns
    ]
    if not any(kind in present for kind in needed):
        instead = f"They label only {' and '.join(present)}: choose another architecture, or name the columns."
        raise ValueError(
            f"The {len(records):,} {role}records have no {_NEEDED[architecture.learns[0]]}, which "
            f"{architecture.__name__} needs. {instead if present else 'Label some, or name their column.'}"
        )


def check_labels(records: Sequence[Record], model: AbsaModel) -> None:
    """Refuse sentiments that the model does not have, and so could never get right."""
    kinds = [kind for kind in model.learns if kind in model.serves]
    labels = {
        label for record in records for kind in kinds for label in _labels(record, kind) if isinstance(label, str)
    }
    if "reviews" in model.learns and (known := getattr(model.config, "categories", None)):
        names = {aspect["category"] for record in records for aspect in record["aspects"] if aspect.get("category")}
        if others := sorted(name for name in names if fold(name) not in set(map(fold, known))):
            logger.warning(f"Not scored: the categories {others}, as the model rates only {known}.")
    if unknown := sorted(labels - {*_NO_LABEL, *model.config.labels}):
        raise ValueError(
            f"The records have the sentiments {unknown}, and the model only {model.config.labels}. "
            "Use the model's names (for a table, with --labels), or leave those without a sentiment."
        )


def label_counts(records: Sequence[Record], kind: str) -> Counter[Any]:
    """How many terms, categories or reviews have each sentiment or rating."""
    return Counter(label for record in records for label in _labels(record, kind))


def _labels(record: Record, kind: str) -> Iterator[Any]:
    if kind == "terms":
        yield from (term.sentiment or "no sentiment" for term in gold_terms(record).values())
        yield from ("masked" for aspect in record["aspects"] if is_masked(aspect))
        return
    for item in [record] if kind == "reviews" else [one for one in record["aspects"] if one.get("category")]:
        stars = item.get("rating")
        yield (
            stars
            if stars is not None and not (kind != "reviews" and item["sentiment"])
            else item.get("sentiment") or "no sentiment"
        )


def _listing(counts: Counter[Any]) -> str:
    words = [(one if one.isprintable() else brief(one), n) for one, n in counts.most_common() if isinstance(one, str)]
    stars = [(f"rated {one:g}", counts[one]) for one in sorted(one for one in counts if not isinstance(one, str))]
    return ", ".join(f"{count:,} {label}" for label, count in stars + words)
