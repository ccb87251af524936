"""What the recipes of the one-pass model share: one resumable run over mixed batches, and tuning on dev data."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import mean

import torch
from recipe import last_checkpoint, show
from transformers import Trainer, TrainingArguments

from absa_hf import AbsaPipeline, JointModel
from absa_hf.core.gold import gold_record
from absa_hf.core.layers import IGNORE
from absa_hf.core.records import span_of
from absa_hf.evaluation.scoring import compare_pipeline
from absa_hf.models.joint.tagging import BEGIN
from absa_hf.training.delta import resume_delta
from absa_hf.training.lora import lora_layers

THRESHOLDS = (0.3, 0.4, 0.5, 0.6)
LABELS_IN_BATCH = 32
"""What every batch's loss is divided by, so that a label weighs the same whichever set it comes from."""


class SoftTrainer(Trainer):
    """Adds the cross-entropy against `soft_labels`, which are weights of each term's sentiments."""

    def compute_loss(self, model: JointModel, inputs: dict, **_: object) -> torch.Tensor:
        soft_labels = inputs.pop("soft_labels")
        outputs = model(**inputs, num_items_in_batch=LABELS_IN_BATCH)
        return outputs.loss - (soft_labels * outputs.logits.float().log_softmax(dim=-1)).sum() / LABELS_IN_BATCH


def softened(tensors: dict[str, torch.Tensor], records: list[dict], labels: list[str]) -> dict[str, torch.Tensor]:
    """The batch with a teacher's `scores` in place of labels. Any other label counts twice, or tagging outweighs it."""
    rows = []
    for row, record in enumerate(map(gold_record, records)):
        scored = {span_of(aspect): aspect.get("scores") for aspect in record["aspects"] if span_of(aspect)}
        for column, (_, scores) in enumerate(sorted(scored.items())):
            gold = int(tensors["labels"][row, column])
            rows.append([scores.get(name, 0.0) if scores else float(at == gold) for at, name in enumerate(labels)])
            if scores:
                tensors["labels"][row, column] = IGNORE
    return tensors | {"soft_labels": torch.tensor(rows).view(len(rows), len(labels))}


def reopened(folder: Path) -> JointModel:
    """A delta checkpoint whose LoRA update goes on training."""
    first = JointModel.from_pretrained(folder)
    model = JointModel.from_encoder(first.config.encoder_name, finds_categories=True)
    model.load_state_dict(
        {key: weight for key, weight in first.state_dict().items() if "encoder" not in key}, strict=False
    )
    resume_delta(model, folder)
    return model


def joint_parser(description: str) -> argparse.ArgumentParser:
    """The options of each such recipe."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="of the number of passes over every set")
    parser.add_argument("--bf16", action="store_true", help="faster on a GPU, or on a CPU that has bf16 instructions")
    return parser


@contextmanager
def lean_on_cpu(model: JointModel) -> Iterator[None]:
    """Eager attention with no dropout, and no casts of the frozen weights, to save time in bf16."""
    model.encoder.set_attn_implementation("eager")
    for name, module in model.encoder.named_modules():
        if name.endswith(("self.dropout", "attn.dropout")):
            module.p = 0.0
    exact = {layer: layer.base_layer.weight.data for layer in lora_layers(model).values()}
    for layer, weight in exact.items():
        layer.base_layer.weight.data, layer.cast_input_dtype_enabled = weight.bfloat16(), False
    yield
    for layer, weight in exact.items():
        layer.base_layer.weight.data = weight


def fit(model: JointModel, batches: list[dict], unsure: set[str], rate: float, options: argparse.Namespace) -> bool:
    """Train on `draw_batches`, going on after an interruption. Under torchrun, only the main process gets True.

    Args:
        unsure: Words that may be terms. Where a set marks only judged terms, leaving them unmarked teaches nothing.
    """
    spellings = [form for word in sorted(unsure) for form in (f" {word}", word.title(), f" {word.title()}")]
    rows = model.tokenizer(spellings or [""], add_special_tokens=False)["input_ids"]
    unsure_ids = torch.tensor([row[0] for row in rows if len(row) == 1], dtype=torch.long)

    def collate(items: list[dict]) -> dict[str, torch.Tensor]:
        (batch,) = items
        tensors = model.encode(batch["records"], labelled=True)
        if batch["terms"] == "not":
            del tensors["term_tags"], tensors["opinion_tags"]
        elif batch["terms"] == "judged":
            begins = tensors["term_tags"][..., BEGIN]
            begins[torch.isin(tensors["input_ids"], unsure_ids) & (begins == 0)] = IGNORE
        return softened(tensors, batch["records"], model.config.labels)

    on_cpu = not torch.accelerator.is_available()
    values = {"per_device_train_batch_size": 1, "num_train_epochs": 1, "warmup_steps": 0.04, "weight_decay": 0.01}
    values |= {"save_steps": 400, "save_total_limit": 1, "logging_steps": 50, "disable_tqdm": True}
    values |= {"remove_unused_columns": False, "ddp_find_unused_parameters": True, "adam_beta2": 0.98}
    args = TrainingArguments(str(options.out), learning_rate=rate, bf16=options.bf16, use_cpu=on_cpu, **values)
    trainer = SoftTrainer(model, args, collate, batches)
    trainer.model_accepts_loss_kwargs = False
    with lean_on_cpu(model) if on_cpu and options.bf16 else nullcontext():
        trainer.train(resume_from_checkpoint=last_checkpoint(options.out))
    return trainer.is_world_process_zero()


def choose_threshold(absa: AbsaPipeline, dev: dict[str, list[dict]], setting: str, score: str) -> None:
    """Set a threshold to the value with the best mean score over the dev sets."""

    def quality(threshold: float) -> float:
        setattr(absa.model.config, setting, threshold)
        scores = {name: compare_pipeline(absa, records).scores()[score] for name, records in dev.items()}
        show("dev", f"{score} at {setting}={threshold}", scores)
        return mean(scores.values())

    setattr(absa.model.config, setting, max(THRESHOLDS, key=quality))
