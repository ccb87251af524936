"""One resumable training run on one device, over an endless stream of batches."""

import gc
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from recipe import last_checkpoint
from transformers import PreTrainedModel, Trainer, TrainerCallback, TrainingArguments

from absa_hf import JointModel
from absa_hf.core.layers import binary_loss
from absa_hf.core.tensors import Tensors
from absa_hf.models.joint.category_reader import pool_passages
from absa_hf.training.lora import lora_layers

HEAD_LEARNING_RATE = 1e-3
WARMUP_SHARE, DECAY_SHARE = 0.05, 0.8
SENTIMENT_WEIGHT = 2
"""A term's sentiment is one label, which the many labels of the tags would otherwise outweigh."""
LOSS_DIVISOR = 200
"""What every batch's summed loss is divided by, so that a label weighs the same whichever batch it is in."""


@dataclass
class Budget:
    """How long and with what a run trains.

    Args:
        steps: The most steps.
        minutes: The most time. The learning rate falls to zero by whichever of the two limits is reached first.
        batch_tokens: The tokens of the passages of a batch, with padding.
        workers: The processes that make batches.
    """

    steps: int
    minutes: float
    batch_tokens: int
    workers: int
    bf16: bool


def joint_loss(model: JointModel, batch: Tensors) -> torch.Tensor:
    """Return the model's own loss, plus that for the probabilities of a `Batcher`."""
    soft_labels, neutral_offsets = batch.pop("soft_labels"), batch.pop("neutral_offsets")
    presence, category_labels = batch.pop("soft_presence", None), batch.pop("soft_category_labels", None)
    outputs = model(**batch, num_items_in_batch=torch.ones((), device=model.device))
    logits = outputs.logits.float().clone()
    logits[:, model.config.labels.index("neutral")] += neutral_offsets
    loss = outputs.loss + SENTIMENT_WEIGHT * soft_loss(logits, soft_labels)
    if presence is not None:
        pooled = pool_passages(outputs.category_detection_logits, outputs.category_logits, batch["passage_counts"])
        loss = loss + binary_loss(pooled[0], presence) + soft_loss(pooled[1], category_labels)
    return loss / LOSS_DIVISOR


def soft_loss(logits: torch.Tensor, probabilities: torch.Tensor) -> torch.Tensor:
    """Return the summed cross-entropy. A row of zeros counts for nothing."""
    return -(probabilities * logits.float().log_softmax(dim=-1)).sum()


class BatchStream(torch.utils.data.IterableDataset):
    """Batches from a random generator of each worker's own."""

    def __init__(self, batches: Callable[[random.Random], Iterator[Tensors]], seed: str) -> None:
        self.batches, self.seed = batches, seed

    def __iter__(self) -> Iterator[Tensors]:
        worker = torch.utils.data.get_worker_info()
        return self.batches(random.Random(f"{self.seed} {worker.id if worker else 0}"))


class Clock(TrainerCallback):
    """Measures a run's progress in steps or in time, whichever is further, and ends the run."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.progress = budget, 0.0
        self.start: tuple[float, float] | None = None

    def on_step_end(self, args, state, control, **_) -> None:
        by_steps = state.global_step / self.budget.steps
        self.start = self.start or (time.monotonic(), by_steps)  # A resumed run has used up its share of the time.
        start_time, start_progress = self.start
        self.progress = max(by_steps, start_progress + (time.monotonic() - start_time) / (60 * self.budget.minutes))
        control.should_training_stop = self.progress >= 1

    def rate_factor(self, _step: int) -> float:
        """Return the share of the highest learning rate: it rises, stays, and falls to zero."""
        return max(0.0, min(1, 0.01 + self.progress / WARMUP_SHARE, (1 - self.progress) / DECAY_SHARE))


class StreamTrainer(Trainer):
    """A `Trainer` whose dataset yields whole batches, and whose loss is `loss_function(model, batch)`."""

    loss_function: Callable[[PreTrainedModel, Tensors], torch.Tensor]

    def get_train_dataloader(self) -> torch.utils.data.DataLoader:
        workers = self.args.dataloader_num_workers
        options = {"multiprocessing_context": "fork", "prefetch_factor": 16} if workers else {}
        return torch.utils.data.DataLoader(self.train_dataset, batch_size=None, num_workers=workers, **options)

    def compute_loss(self, model: PreTrainedModel, inputs: Tensors, **_: object) -> torch.Tensor:
        return self.loss_function(model, dict(inputs))


@contextmanager
def frozen_weights_in_bf16(model: PreTrainedModel) -> Iterator[None]:
    """Keep the weights under a LoRA update in bf16 for a while, so that they are not cast in every step."""
    exact = {layer: layer.base_layer.weight.data for layer in lora_layers(model).values()}
    for layer, weight in exact.items():
        layer.base_layer.weight.data, layer.cast_input_dtype_enabled = weight.bfloat16(), False
    yield
    for layer, weight in exact.items():
        layer.base_layer.weight.data = weight


def fit(
    model: PreTrainedModel,
    batches: Callable[[random.Random], Iterator[Tensors]],
    loss_function: Callable[[PreTrainedModel, Tensors], torch.Tensor],
    learning_rate: float,
    budget: Budget,
    folder: Path,
) -> int:
    """Train, going on from any checkpoint in `folder`, and return the number of steps."""
    on_cpu = not torch.accelerator.is_available()
    args = TrainingArguments(
        str(folder),
        max_steps=budget.steps,
        bf16=budget.bf16,
        use_cpu=on_cpu,
        dataloader_num_workers=budget.workers,
        ignore_data_skip=True,
        save_steps=200 if on_cpu else 5000,
        save_total_limit=1,
        logging_steps=250,
        logging_nan_inf_filter=False,
        disable_tqdm=True,
    )
    model.to(args.device)
    trained = [(name, weight) for name, weight in model.named_parameters() if weight.requires_grad]
    groups = [
        {"params": [weight for name, weight in trained if _is_pretrained(name)], "lr": learning_rate},
        {"params": [weight for name, weight in trained if not _is_pretrained(name)], "lr": HEAD_LEARNING_RATE},
    ]
    clock, optimizer = Clock(budget), torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, clock.rate_factor)

    checkpoint = last_checkpoint(folder)
    stream = BatchStream(batches, seed=Path(checkpoint or "").name)  # A resumed run goes on with new batches.
    trainer = StreamTrainer(model, args, train_dataset=stream, optimizers=(optimizer, schedule), callbacks=[clock])
    trainer.loss_function, trainer.model_accepts_loss_kwargs = loss_function, False
    if on_cpu:
        _speed_up_on_cpu(model)
    gc.freeze()  # The collector would otherwise walk through all the training data, again and again.
    with frozen_weights_in_bf16(model) if budget.bf16 else nullcontext():
        trainer.train(resume_from_checkpoint=checkpoint)
    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    return trainer.state.global_step


def _speed_up_on_cpu(model: PreTrainedModel) -> None:
    """Use plain attention, and no dropout in the encoder. A CPU sees each record too seldom to need it."""
    getattr(model, "encoder", model).set_attn_implementation("eager")
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Dropout) and "encoder." in name:
            module.p = 0.0


def _is_pretrained(name: str) -> bool:
    return not re.match(r"(term_tagger|\w*reader|classifier\.out_proj)\.", name)
