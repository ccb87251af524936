"""The collator, which turns records into a training batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.modeling_absa import AbsaModel
from ..core.records import RecordLike
from ..core.tensors import Tensors


@dataclass
class AbsaCollator:
    """Turns labelled records into the model's inputs and labels.

    A stock `Trainer` needs it together with `remove_unused_columns=False` and `label_names=["labels"]`.
    """

    model: AbsaModel

    def __call__(self, records: Sequence[RecordLike]) -> Tensors:
        if not any("text" in record for record in records):
            raise ValueError(
                "The records reached the collator without their `text`. If the Trainer has stripped it, set "
                "`remove_unused_columns=False` in the TrainingArguments, or use AbsaTrainer."
            )
        return self.model.encode(records, labelled=True)
