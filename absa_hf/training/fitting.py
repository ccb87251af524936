"""One whole training run, with settings that work untuned."""

import math
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm
from transformers import PrinterCallback, ProgressCallback, TrainerCallback

from ..core.encoders import quietly
from ..core.modeling_absa import AbsaModel
from .card import SCORE_TITLES
from .lora import LORA_RATE_FACTOR, lora_layers, merge_lora
from .trainer import AbsaTrainer

_LEAST_EVALUATIONS, _MOST_EVALUATIONS = 4, 10
_CHOICES = (
    "term_sentiment_f1",
    "accuracy",
    "category_sentiment_f1",
    "category_macro_f1",
    "rating_accuracy",
    "overall_macro_f1",
)


def default_arguments(model: AbsaModel, records: int, trained: bool = False) -> dict[str, Any]:
    """Values for `TrainingArguments` that suit the model, `trained` already or not, and the number of records."""
    batch_size = 16 if records > 400 else 8
    steps = math.ceil(records / batch_size)
    suited = model.training_defaults()
    learning_rate = suited["learning_rate"] * (LORA_RATE_FACTOR if lora_layers(model) else 1)
    # Few records get more epochs, to reach some 1,200 steps, or 60 for a trained model; very many get half as many.
    epochs = min(
        max(round((60 if trained else 1200) / steps), suited["epochs"] // (2 if steps > 2000 else 1)),
        12 if trained else 30,
    )
    interval = 1 / min(max(epochs, _LEAST_EVALUATIONS), _MOST_EVALUATIONS)  # a share of the run; 1 would be one step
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


def choice_score(scores: Collection[str]) -> str:
    """Which of the dev scores to choose among checkpoints by."""
    return next((name for name in _CHOICES if name in scores), "loss")


def fit(trainer: AbsaTrainer, keep_checkpoints: bool) -> dict[str, float]:
    """Train, save the model and its card, push them if the arguments ask for it, and return the dev scores."""
    model, args = trainer.model, trainer.args
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    trainer.add_callback(BriefProgress)
    with quietly():
        trainer.train(resume_from_checkpoint=args.resume_from_checkpoint)
        merge_lora(model)
        trainer.save_model(_internal_call=True)
        scores = trainer.dev_scores()
        card = trainer.write_card(scores)
        if args.push_to_hub:
            trainer.push_card(card, "End of training")
    if args.should_save and not keep_checkpoints:  # each is three times the model's size, and only for resuming
        for checkpoint in checkpoints_in(Path(str(args.output_dir))):
            shutil.rmtree(checkpoint)
    return scores["dev"]


def checkpoints_in(folder: Path) -> list[Path]:
    """The Trainer's checkpoints in an output folder, the latest last."""
    found = [state.parent for state in folder.glob("checkpoint-*/trainer_state.json")]
    steps = {path: path.name.removeprefix("checkpoint-") for path in found}
    return sorted((path for path, step in steps.items() if step.isdecimal()), key=lambda path: int(steps[path]))


class BriefProgress(TrainerCallback):
    """A bar, and a line for each log, on stderr."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        hidden = args.disable_tqdm or not state.is_world_process_zero
        self.bar = tqdm(total=state.max_steps, initial=state.global_step, leave=False, disable=hidden or None)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        shown = ["loss", "eval_loss", *(f"eval_{name}" for name in SCORE_TITLES)]
        values = [f"{name.replace('eval_', 'dev ')} {logs[name]:.3f}" for name in shown if name in logs]
        if values and state.is_world_process_zero:
            tqdm.write(f"Epoch {state.epoch:.1f}: {', '.join(values)}", sys.stderr)

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.close()
