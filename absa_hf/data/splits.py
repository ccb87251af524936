"""Keeping the texts of dev and test data out of training."""

import random
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, cast

from ..core.records import Record, RecordLike

if TYPE_CHECKING:
    from datasets import Dataset

DEV_SHARE = 0.1
MAX_DEV_TEXTS = 2000
"""More dev texts than this would only make each evaluation slow."""

type Splittable = Dataset | Sequence[RecordLike]


def text_key(text: str) -> str:
    """Return what two copies of a text share, however they were tokenised: its letters and digits, without case."""
    return "".join(filter(str.isalnum, text.casefold())) or text.strip()


def is_labelled(record: RecordLike) -> bool:
    """Return whether a record has any aspect, a rating or an overall sentiment."""
    return any(record.get(key) not in (None, [], "") for key in ("aspects", "rating", "sentiment"))


def split_by_text[Records: Splittable](
    records: Records, dev_share: float = DEV_SHARE, seed: int = 0
) -> tuple[Records, Records]:
    """Return training and dev records, with all copies of a text on the same side.

    A dataset gives two datasets, and a list two lists. `dev_share` is a share of the distinct texts, and each side
    gets at least one.
    """
    keys = [text_key(record["text"]) for record in records]
    texts = sorted(set(keys))
    if not 0 < dev_share < 1:
        raise ValueError(f"dev_share={dev_share} leaves one side empty. Give a share between 0 and 1.")
    if len(texts) < 2:
        raise ValueError(
            f"There are {len(texts)} distinct texts, too few to hold any out. Add records, or give dev data."
        )
    labelled_texts = {key for key, record in zip(keys, records, strict=True) if is_labelled(record)}
    dev_texts = _draw_dev_texts(texts, labelled_texts, dev_share, random.Random(seed))
    train_indices = [index for index, key in enumerate(keys) if key not in dev_texts]
    dev_indices = [index for index, key in enumerate(keys) if key in dev_texts]
    return _select(records, train_indices), _select(records, dev_indices)


def hold_out[Records: Splittable](records: Records, seed: int) -> tuple[Records, Records]:
    """Return the default split, whose dev side has `DEV_SHARE` of the texts, but about `MAX_DEV_TEXTS` at most."""
    return split_by_text(records, min(DEV_SHARE, MAX_DEV_TEXTS / max(len(records), 1)), seed)


def without_texts(records: Sequence[Record], held_out: Iterable[Record]) -> list[Record]:
    """Return the records whose text is not that of any record in `held_out`."""
    held_out_texts = {text_key(record["text"]) for record in held_out}
    return [record for record in records if text_key(record["text"]) not in held_out_texts]


def _draw_dev_texts(texts: list[str], labelled_texts: set[str], dev_share: float, rng: random.Random) -> set[str]:
    count = max(1, round(dev_share * len(texts)))
    drawn = rng.sample(texts, min(count, len(texts) - 1))
    # In a small set, the draw may miss every labelled text, which would leave nothing to score.
    if len(labelled_texts) > 1 and labelled_texts.isdisjoint(drawn):
        drawn[0] = rng.choice(sorted(labelled_texts))
    return set(drawn)


def _select[Records: Splittable](records: Records, indices: list[int]) -> Records:
    if hasattr(records, "select"):  # a dataset
        return records.select(indices)
    return cast(Records, [records[index] for index in indices])
