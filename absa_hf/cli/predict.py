"""Find the aspects of reviews and their sentiment."""

import argparse
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..batch.job import check_reviews, predict_reviews, save_jsonl, write_jsonl
from ..batch.reviews import read_reviews
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from .common import add_encoding_argument, add_model_arguments, load_model, load_pipeline, note
from .display import print_aspects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, help="CSV, TSV, JSON Lines, or text with a review on each line")
    source.add_argument("--text", action="append", help="a review to read instead of a file; may be repeated")
    parser.add_argument("--text-column", metavar="NAME", help="the column of reviews, if its name is not a usual one")
    parser.add_argument("--terms", metavar="A,B", type=_terms, help="judge these terms instead of finding terms")
    parser.add_argument("--extractor", metavar="MODEL", help="what finds terms for a model that only judges them")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.jsonl", help="write JSON Lines to this file")
    parser.add_argument("--overwrite", action="store_true", help="replace the output file if it exists")
    parser.add_argument("--json", action="store_true", help="print JSON Lines even on a terminal")
    add_encoding_argument(parser)
    add_model_arguments(parser)


def run(options: argparse.Namespace) -> None:
    if options.output:
        _check_output(options.output, options.file, options.overwrite)
    asked = {} if options.terms is None else {"terms": options.terms}
    records: Iterable[Record]
    if options.file is None:
        records, count = _load(options)(options.text, **asked), len(options.text)
    else:
        reviews = partial(read_reviews, options.file, options.text_column, options.encoding)
        next(reviews(), None)  # a wrong path or column is reported before the model loads
        absa = _load(options)
        count = check_reviews(options.file, reviews(), partial(absa.preprocess, **asked))
        records = tqdm(
            predict_reviews(absa, reviews(), **asked), total=count, unit=" reviews", leave=False, disable=None
        )

    if options.output:
        save_jsonl(records, options.output)
        note(f"Wrote {count:,} record{'s' * (count != 1)} to {options.output}.")
    elif sys.stdout.isatty() and not options.json:
        print_aspects(records)
    else:
        write_jsonl(records, sys.stdout.buffer)


def _load(options: argparse.Namespace) -> AbsaPipeline:
    return load_pipeline(options, **{"extractor": load_model(options.extractor)} if options.extractor else {})


def _terms(listed: str) -> list[str]:
    if not (terms := [term.strip() for term in listed.split(",") if term.strip()]):
        raise argparse.ArgumentTypeError(f"{listed!r} names no term; write them like battery,screen")
    return terms


def _check_output(output: Path, source: Path | None, overwrite: bool) -> None:
    if output.suffix.lower() not in (".jsonl", ".ndjson"):
        raise ValueError(f"The output is JSON Lines, so {output} would be misnamed. End its name with .jsonl.")
    if output.exists():
        if not output.is_file() or (source and source.exists() and output.samefile(source)):
            raise ValueError(f"{output} is {'the input' if output.is_file() else 'not a file'}. Choose another name.")
        if not overwrite:
            raise FileExistsError(f"{output} exists. Choose another name, or pass --overwrite.")
