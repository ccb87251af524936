"""Score a model on labelled reviews."""

import argparse
import json
from pathlib import Path

from ..batch.writers import check_output, whole_file, write_rows
from ..data.arguments import LabelArguments
from ..data.label_kinds import check_has_labels, check_known_labels
from ..evaluation.scoring import compare_pipeline
from .common import add_options, add_pipeline_arguments, load_pipeline, note, options_of
from .display import print_details, print_scores

_MISTAKE_COLUMNS = ["record", "task", "subject", "gold", "predicted", "text"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="labelled records, in any format that `train` reads")
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object of fractions")
    parser.add_argument("--details", action="store_true", help="with --json, add the intervals, labels and confusions")
    parser.add_argument("--mistakes", type=Path, metavar="FILE", help="write them as .csv, .xlsx, .parquet or .jsonl")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
    add_pipeline_arguments(parser)
    add_options(parser, LabelArguments)


def run(options: argparse.Namespace) -> None:
    from ..data.label_files import read_labelled  # This imports `datasets`, which the other commands do without.

    if options.mistakes:
        check_output(options.mistakes, Path(options.file), options.overwrite)
    absa = load_pipeline(options)
    records = read_labelled([options.file], options_of(options, LabelArguments), absa.model.training_policy.label_kinds)
    check_known_labels(records, absa.model)
    comparison = compare_pipeline(absa, records, progress=True)
    if not (scores := comparison.scores()):
        check_has_labels(records, type(absa.model))
        raise ValueError(f"{options.file} has nothing that this model can be scored on. Use its names for the labels.")
    if options.json:
        print(json.dumps(scores | (comparison.details() if options.details else {})))
    else:
        print_scores(scores, comparison.intervals())
        print_details(comparison.counts())
    if options.mistakes:
        mistakes = list(comparison.mistakes())
        with whole_file(options.mistakes) as path:
            write_rows(path, options.mistakes.suffix, lambda: mistakes, lambda _: _MISTAKE_COLUMNS)
        note(f"Wrote {len(mistakes):,} mistakes to {options.mistakes}.")
