"""Find the aspects of reviews and their sentiment."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ..batch.job import Job
from ..batch.journal import Journal
from ..batch.reviews import Review, read_reviews
from ..batch.writers import check_output, write_jsonl
from ..checkpoints.loading import load_model
from ..data.arguments import SourceArguments, split_commas
from ..data.sources import opened
from .common import add_options, add_pipeline_arguments, given, load_pipeline, note, options_of
from .display import print_aspects


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", help="a table, JSON, a review on each line, `-`, or a Hub dataset's id")
    source.add_argument("--text", action="append", help="a review to read instead of a file; may be repeated")
    parser.add_argument("--terms", metavar="A,B", type=_names, help="judge these terms instead of finding terms")
    parser.add_argument(
        "--categories", metavar="A,B", type=_categories, help="say which of these are discussed; A=WORDS describes one"
    )
    parser.add_argument("--extractor", metavar="MODEL", help="what finds terms for a model that only judges them")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help=".jsonl, or a flat .csv, .xlsx or .parquet")
    parser.add_argument("--overwrite", action="store_true", help="replace the output file if it exists")
    parser.add_argument("--restart", action="store_true", help="discard the work of a run that was stopped")
    parser.add_argument("--json", action="store_true", help="print JSON Lines even on a terminal")
    parser.add_argument("--ray", action="store_true", help="run on Ray Data, with a worker on each core or GPU")
    parser.add_argument("--ray-address", metavar="HOST:PORT", help="the same on a cluster")
    add_pipeline_arguments(parser)
    add_options(parser, SourceArguments)


def run(options: argparse.Namespace) -> None:
    how, output = options_of(options, SourceArguments), options.output
    if output:
        check_output(output, options.file and Path(options.file), options.overwrite or Journal(output).delivered)
    with ExitStack() as stack:
        source, reviews = None, partial(_typed, options.text)
        if options.file is not None:
            source = stack.enter_context(opened(options.file, how.split, how.subset))
            reviews = partial(read_reviews, source, how.text_column, how.encoding, how.sheet)
        next(reviews(), None)  # a wrong path or column is reported before the model loads
        job = _job(options, source, reviews, stack)
        if output:
            count = job.save(output, options.overwrite, options.restart)
            note(f"Wrote {count:,} review{'s' * (count != 1)} to {output}.")
        elif sys.stdout.isatty() and not options.json:
            print_aspects(job.records())
        else:
            write_jsonl(job.records(), sys.stdout.buffer)


def _job(options: argparse.Namespace, source: Any, reviews: Any, stack: ExitStack) -> Job:
    asked = given(options, "terms", "categories", "threshold")
    extractor = {"extractor": load_model(options.extractor)} if options.extractor else {}
    job = Job(load_pipeline(options, **extractor), source, reviews, asked | extractor)
    if options.ray or options.ray_address:
        from ..batch.cluster import on_ray

        models = {role: (getattr(options, role), one) for role, one in ({"model": job.absa.model} | extractor).items()}
        job.answerer = stack.enter_context(on_ray(options.ray_address, models, asked, options.runtime))
    return job


def _typed(texts: list[str]) -> Iterator[Review]:
    return (Review(number, {"text": text}, {}) for number, text in enumerate(texts, 1))


def _categories(names: str) -> dict[str, str]:
    if ";" not in names and "," in names.partition("=")[2]:
        raise argparse.ArgumentTypeError(f"{names!r} has a comma after a description; end each category with ;")
    items = [one for one in names.split(";") if one.strip()] if ";" in names else _names(names)
    return {name.strip(): words.strip() for name, _, words in (one.partition("=") for one in items)}


def _names(names: str) -> list[str]:
    if not split_commas(names):
        raise argparse.ArgumentTypeError(f"{names!r} names nothing; write them like battery,screen")
    return split_commas(names)
