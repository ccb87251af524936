"""Fine-tune a model of terms and their sentiment: `joint`, which also finds them, `lsa` or `ram`.

    python examples/run_terms.py --train examples/labels.csv --from en-small --output_dir out --num_train_epochs 3

It takes every option of `TrainingArguments`, and runs under `torchrun` and `accelerate launch`.
"""

from dataclasses import dataclass
from typing import Literal

from transformers import HfArgumentParser, TrainingArguments

from absa_hf import ARCHITECTURES
from absa_hf.training.arguments import DataArguments, ModelArguments, RunArguments, parse_training
from absa_hf.training.run import run_training


@dataclass
class Task:
    architecture: Literal["joint", "lsa", "ram"] = "joint"


def main() -> None:
    parser = HfArgumentParser((Task, ModelArguments, DataArguments, RunArguments, TrainingArguments))
    task, *arguments = parse_training(parser)
    trainer, scores = run_training(ARCHITECTURES[task.architecture], *arguments)
    trainer.log_metrics("eval", scores)
    trainer.save_metrics("eval", scores)


if __name__ == "__main__":
    main()
