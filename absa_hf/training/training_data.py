"""The training and the dev records of a run."""

import logging
from collections.abc import Sequence

from ..core.modeling_absa import AbsaModel
from ..core.records import Record
from ..data.label_files import read_labelled
from ..data.label_kinds import check_has_labels, describe_counts, label_counts
from ..data.splits import hold_out, without_texts
from .arguments import DataArguments

logger = logging.getLogger(__name__)


def read_splits(options: DataArguments, architecture: type[AbsaModel], seed: int) -> tuple[list[Record], list[Record]]:
    """Return the training and the dev records, which share no text, and log how many have each label."""
    if not options.train:
        raise ValueError("There is nothing to train on. Name a labelled file with --train.")
    label_kinds = architecture.training_policy.label_kinds
    records = read_labelled(options.train, options, label_kinds)
    check_has_labels(records, architecture)
    if options.dev is None:
        train, dev = hold_out(records, seed)
    else:
        dev = read_labelled([options.dev], options, label_kinds)
        train = without_texts(records, dev)
        if len(train) < len(records):
            logger.warning(f"Left out {len(records) - len(train):,} training records whose text is in {options.dev}.")

    for role, split in [("training", train), ("dev", dev)]:
        check_has_labels(split, architecture, role)
        _log_label_counts(split, architecture, role)
    return train, dev


def _log_label_counts(records: Sequence[Record], architecture: type[AbsaModel], role: str) -> None:
    descriptions = []
    for kind in architecture.training_policy.label_kinds:
        if counts := label_counts(records, kind):
            descriptions.append(f"{kind}: {describe_counts(counts)}")
    logger.warning(f"{role.capitalize()}: {len(records):,} records; {'; '.join(descriptions)}.")
