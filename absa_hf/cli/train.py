"""Train a model on labelled reviews. Any option of transformers' TrainingArguments may follow."""

import argparse
from typing import Any

from ..core.registry import ARCHITECTURES
from ..training.arguments import DataArguments, ModelArguments, RunArguments
from .common import Parser, add_options, note, options_of
from .display import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("architecture", choices=ARCHITECTURES, type=lambda name: name.lower().replace("_", "-"))
    parser.add_argument("--output-dir", "--output_dir", required=True, metavar="DIR")
    for kind in (RunArguments, ModelArguments, DataArguments):
        add_options(parser, kind)


def run(options: argparse.Namespace) -> None:
    from ..training.training_run import run_training  # This imports the Trainer, which the other commands do without.

    given = _given_training_arguments(options.rest) | {"output_dir": options.output_dir}
    trainer, scores = run_training(
        ARCHITECTURES[options.architecture],
        options_of(options, ModelArguments),
        options_of(options, DataArguments),
        options_of(options, RunArguments),
        given,
    )
    if trainer.args.should_save:
        pushed = f", and pushed it to {trainer.hub_model_id}" if trainer.args.push_to_hub else ""
        note(f"Saved the model in {options.output_dir}{pushed}. Its scores on the dev records:")
        print_scores(scores)


def _given_training_arguments(arguments: list[str]) -> dict[str, Any]:
    """Return only the `TrainingArguments` that the user has given, as the rest depend on the model and the data."""
    from transformers import HfArgumentParser, TrainingArguments

    class TrainingParser(Parser, HfArgumentParser):
        pass

    # argparse fills in no default for a name that the namespace has already.
    unset = object()
    namespace = argparse.Namespace(**dict.fromkeys(TrainingArguments.__dataclass_fields__, unset))
    TrainingParser(TrainingArguments, prog="absa-hf train").parse_args(arguments, namespace)
    return {name: value for name, value in vars(namespace).items() if value is not unset}
