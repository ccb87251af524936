"""Train a model on labelled reviews. Any option of transformers' TrainingArguments may follow."""

import argparse

from .. import ARCHITECTURES
from ..training.arguments import DataArguments, ModelArguments, RunArguments, parse_training
from .common import Parser, add_options, note, options_of
from .display import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("architecture", choices=ARCHITECTURES, type=lambda name: name.lower().replace("_", "-"))
    parser.add_argument("--output-dir", "--output_dir", required=True, metavar="DIR")
    for kind in (RunArguments, ModelArguments, DataArguments):
        add_options(parser, kind)


def run(options: argparse.Namespace) -> None:
    from transformers import HfArgumentParser, TrainingArguments

    from ..training.run import run_training

    class TrainingParser(Parser, HfArgumentParser):
        pass

    (given,) = parse_training(TrainingParser(TrainingArguments, prog="absa-hf train"), options.rest)
    start, data, how = (options_of(options, kind) for kind in (ModelArguments, DataArguments, RunArguments))
    trainer, scores = run_training(
        ARCHITECTURES[options.architecture], start, data, how, given | {"output_dir": options.output_dir}
    )
    if trainer.args.should_save:
        pushed = f", and pushed it to {trainer.hub_model_id}" if trainer.args.push_to_hub else ""
        note(f"Saved the model in {options.output_dir}{pushed}. Its scores on the dev records:")
        print_scores(scores)
