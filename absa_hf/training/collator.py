"""Records to a training batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..core.modeling_absa import AbsaModel


@dataclass
class AbsaCollator:
    """Turns labelled records into the model's inputs and labels.

    A stock `Trainer` needs it together with `remove_unused_columns=False` and `label_names=["labels"]`.
    """

    model: AbsaModel

    def __call__(self, records: Sequence[Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        if not any("text" in record for record in records):
            raise ValueError(
                "The records reached the collator without their `text`. If the Trainer has stripped it, set "
                "`remove_unused_columns=False` in the TrainingArguments, or use AbsaTrainer."
            )
        return self.model.encode(records, labelled=True)
