"""Score a model on labelled reviews."""

import argparse
import json
from pathlib import Path

from ..evaluation.scoring import evaluate_model
from .common import add_labelled_arguments, add_model_arguments, check_labels, load_pipeline, read_labelled
from .display import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="labelled records, in any format that `train` reads")
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object of fractions")
    add_labelled_arguments(parser)
    add_model_arguments(parser)


def run(options: argparse.Namespace) -> None:
    records = read_labelled([options.file], options)
    if not any(aspect["start"] is not None for record in records for aspect in record["aspects"]):
        raise ValueError(f"{options.file} has no terms to score. Give a file whose aspects have a `term`.")
    model = load_pipeline(options).model
    check_labels(records, model, "Use the model's names, or leave those terms without a sentiment.")
    if not (scores := evaluate_model(model, records, progress=True)):
        raise ValueError(f"{options.file} has nothing that this model can be scored on. Give its terms a sentiment.")
    if options.json:
        print(json.dumps(scores))
    else:
        print_scores(scores)
