"""Fine-tune Hier-GCN, to say which of a fixed set of categories a text discusses, and how.

    python examples/run_categories.py --train examples/labels.csv --output_dir out --learning_rate 1e-4

It takes every option of `TrainingArguments`, and runs under `torchrun` and `accelerate launch`.
"""

from transformers import HfArgumentParser, TrainingArguments

from absa_hf import HierGcnModel
from absa_hf.training.arguments import DataArguments, ModelArguments, RunArguments, parse_training
from absa_hf.training.run import run_training


def main() -> None:
    parser = HfArgumentParser((ModelArguments, DataArguments, RunArguments, TrainingArguments))
    trainer, scores = run_training(HierGcnModel, *parse_training(parser))
    trainer.log_metrics("eval", scores)
    trainer.save_metrics("eval", scores)


if __name__ == "__main__":
    main()
