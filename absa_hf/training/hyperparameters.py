"""Values for `TrainingArguments` that work without tuning, and combining them with the user's."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import torch
from transformers import TrainingArguments

from ..core.modeling_absa import AbsaModel
from .lora import LORA_RATE_FACTOR, lora_layers

type ArgumentValues = dict[str, Any]
"""Some of the fields of `TrainingArguments`, by name."""

_FEW_RECORDS = 400
"""Up to this many records, batches are half as large, which gives more steps."""
_LONG_EPOCH_STEPS = 2000
"""With more steps than this in an epoch, half of the usual epochs are enough."""
_MIN_EVALUATIONS, _MAX_EVALUATIONS = 4, 10
_SELECTION_SCORES = (
    "term_sentiment_f1",
    "accuracy",
    "category_sentiment_f1",
    "category_macro_f1",
    "rating_accuracy",
    "overall_macro_f1",
)
"""The best checkpoint is chosen by the first of these that the dev records allow."""


def default_arguments(model: AbsaModel, records: int, trained: bool = False) -> ArgumentValues:
    """Return the arguments that suit the model, which may be `trained` already, and this number of records."""
    batch_size = 16 if records > _FEW_RECORDS else 8
    learning_rate, usual_epochs = model.training_policy.defaults(model.config)
    if lora_layers(model):
        learning_rate *= LORA_RATE_FACTOR
    epochs = _epochs(usual_epochs, math.ceil(records / batch_size), trained)
    # The Trainer reads an interval below 1 as a share of the whole run.
    interval = 1 / min(max(epochs, _MIN_EVALUATIONS), _MAX_EVALUATIONS)
    return {
        "num_train_epochs": epochs,
        "per_device_train_batch_size": batch_size,
        "per_device_eval_batch_size": 32,
        "train_sampling_strategy": "group_by_length",
        "learning_rate": learning_rate,
        "warmup_steps": 0.1,
        "weight_decay": 0.01,
        "eval_strategy": "steps",
        "save_strategy": "steps",
        "logging_strategy": "no",
        "eval_steps": interval,
        "save_steps": interval,
        "save_total_limit": 1,
        "load_best_model_at_end": True,
        "use_cpu": not torch.accelerator.is_available(),
    }


def _epochs(usual_epochs: int, steps_per_epoch: int, trained: bool) -> int:
    """Return the usual number of epochs, or more if a small data set needs them to reach enough steps."""
    wanted_steps, max_epochs = (60, 12) if trained else (1200, 30)
    if steps_per_epoch > _LONG_EPOCH_STEPS:
        usual_epochs //= 2
    return min(max(round(wanted_steps / steps_per_epoch), usual_epochs), max_epochs)


def selection_score(scores: Collection[str]) -> str:
    """Return which of the dev scores chooses the best checkpoint."""
    return next((name for name in _SELECTION_SCORES if name in scores), "loss")


def combine_arguments(defaults: ArgumentValues, given: ArgumentValues) -> ArgumentValues:
    """Return the user's arguments over the defaults, with the defaults adjusted to agree with them."""
    adjusted = dict(defaults)
    # Choosing the best checkpoint needs saving and evaluation in step, so setting one of them sets the other.
    for source, target in [("eval", "save"), ("save", "eval")]:
        for setting in ("strategy", "steps"):
            name = f"{source}_{setting}"
            if name in given and given[name] != "best":  # Only saving has the strategy `best`.
                adjusted[f"{target}_{setting}"] = given[name]
    if "no" in (given.get("eval_strategy"), given.get("save_strategy")):
        adjusted |= {"load_best_model_at_end": False, "metric_for_best_model": None}
    if "logging_steps" in given:
        adjusted["logging_strategy"] = "steps"
    return adjusted | given


def check_arguments(args: TrainingArguments, dev_scores: Sequence[str]) -> None:
    """Refuse now what the Trainer would trip over in the middle of the run."""
    for name in ("gradient_accumulation_steps", "per_device_train_batch_size", "per_device_eval_batch_size"):
        if getattr(args, name) < 1:
            raise ValueError(f"--{name.replace('_', '-')} {getattr(args, name)} makes no batch. Give 1 or more.")
    if args.metric_for_best_model and args.metric_for_best_model.removeprefix("eval_") not in dev_scores:
        raise ValueError(f"There is no dev score {args.metric_for_best_model!r}. Use any of {', '.join(dev_scores)}.")
