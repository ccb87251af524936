"""Showing a run's progress on the command line."""

import sys
from typing import Any

from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from .card import SCORE_TITLES

_SHOWN_VALUES = ("loss", "eval_loss", *(f"eval_{name}" for name in SCORE_TITLES))


class BriefProgress(TrainerCallback):
    """Writes a progress bar, and one line for each of the Trainer's logs, to standard error."""

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        is_hidden = args.disable_tqdm or not state.is_world_process_zero
        # With `disable=None`, tqdm shows the bar only on a terminal.
        self.bar = tqdm(total=state.max_steps, initial=state.global_step, leave=False, disable=is_hidden or None)

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.bar.update()

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        values = [f"{name.replace('eval_', 'dev ')} {logs[name]:.3f}" for name in _SHOWN_VALUES if name in logs]
        if values and state.is_world_process_zero:
            tqdm.write(f"Epoch {state.epoch:.1f}: {', '.join(values)}", sys.stderr)

    def on_train_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.bar.close()
