"""What the rest of the package provides to `core`, which imports nothing above itself.

Importing `absa_hf` fills these in. When a checkpoint runs as remote code, they keep their defaults.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from huggingface_hub import ModelCard

from .records import RecordLike


@dataclass
class Hooks:
    """The optional services that `core` and the models call."""

    default_extractor: str | None = None
    """The folder of the checkpoint that finds terms for a model that only judges them."""
    new_card: Callable[..., ModelCard] | None = None
    """Makes a card from a model and the name of a repository that has none."""
    as_records: Callable[..., Iterable[RecordLike]] | None = None
    """Turns a table into records, given the table and the `label_kinds` of the model that will read them."""


hooks = Hooks()
