"""One whole training run, with settings that work untuned."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from transformers import TrainingArguments

from ..core.modeling_absa import AbsaModel
from ..core.records import Record
from ..evaluation.scoring import evaluate_model
from .lora import lora_layers, merge_lora
from .trainer import AbsaTrainer

_MOST_EVALUATIONS = 10


def default_arguments(model: AbsaModel, records: int) -> dict[str, Any]:
    """Values for `TrainingArguments` that suit the model and the number of training records."""
    batch_size = 16 if records > 400 else 8
    steps = math.ceil(records / batch_size)
    suited = model.training_defaults()
    learning_rate = suited["learning_rate"] * (10 if lora_layers(model) else 1)
    # Few records get more epochs, to reach some 1,200 steps; very many get half as many.
    epochs = min(max(round(1200 / steps), suited["epochs"] // (2 if steps > 2000 else 1)), 30)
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
        "eval_steps": 1 / min(epochs, _MOST_EVALUATIONS),
        "save_steps": 1 / min(epochs, _MOST_EVALUATIONS),
        "save_total_limit": 1,
        "load_best_model_at_end": True,
        "use_cpu": not torch.accelerator.is_available(),
    }


def choice_score(model: AbsaModel, dev: Sequence[Record]) -> str:
    """The dev score by which to choose among checkpoints."""
    found = model.finds_terms and any("terms" in record["complete"] and record["aspects"] for record in dev)
    return "term_sentiment_f1" if found else "accuracy"


def fit(model: AbsaModel, args: TrainingArguments, train: Sequence[Record], dev: Sequence[Record]) -> dict[str, float]:
    """Train, save the model and its card in `args.output_dir`, and return its dev scores."""
    trainer = AbsaTrainer(model, args, train_dataset=train, eval_dataset=dev)
    trainer.train(resume_from_checkpoint=args.resume_from_checkpoint)
    merge_lora(model)
    trainer.save_model()
    trainer.create_model_card()
    return evaluate_model(model, dev)
