"""Keeping the texts of dev and test data out of training."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from ..core.records import Record

MOST_DEV_TEXTS = 2000


def text_key(text: str) -> str:
    """What two copies of a text share, however they were tokenised: its letters and digits, without case."""
    return "".join(filter(str.isalnum, text.casefold())) or text.strip()


def is_labelled(record: Record) -> bool:
    """Whether a record has any aspect, stars or verdict."""
    return any(record.get(key) not in (None, [], "") for key in ("aspects", "rating", "sentiment"))


def split_by_text(records: Any, dev_share: float = 0.1, seed: int = 0) -> tuple[Any, Any]:
    """Training and dev records, with all copies of a text on one side. A dataset gives datasets, and a list lists."""
    keys = [text_key(record["text"]) for record in records]
    texts = sorted(set(keys))
    if not 0 < dev_share < 1:
        raise ValueError(f"dev_share={dev_share} leaves one side empty. Give a share between 0 and 1.")
    if len(texts) < 2:
        raise ValueError(
            f"There are {len(texts)} distinct texts, too few to hold any out. Add records, or give dev data."
        )
    rng = random.Random(seed)
    drawn = rng.sample(texts, min(max(1, round(dev_share * len(texts))), len(texts) - 1))
    labelled = {key for key, record in zip(keys, records, strict=True) if is_labelled(record)}
    if len(labelled) > 1 and labelled.isdisjoint(drawn):  # as happens in a small set; there would be nothing to score
        drawn[0] = rng.choice(sorted(labelled))
    held = set(drawn)

    def side(dev: bool) -> Any:
        indices = [index for index, key in enumerate(keys) if (key in held) == dev]
        return records.select(indices) if hasattr(records, "select") else [records[index] for index in indices]

    return side(False), side(True)


def hold_out(records: Any, seed: int) -> tuple[Any, Any]:
    """The default split: a tenth of the texts, or `MOST_DEV_TEXTS`, as more would only make each evaluation slow."""
    return split_by_text(records, min(0.1, MOST_DEV_TEXTS / max(len(records), 1)), seed)


def without_texts(records: Sequence[Record], held_out: Iterable[Record]) -> list[Record]:
    """The records whose text is not among `held_out`."""
    held = {text_key(record["text"]) for record in held_out}
    return [record for record in records if text_key(record["text"]) not in held]
