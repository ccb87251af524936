"""Find the aspects of reviews and their sentiment."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..batch.job import Job
from ..batch.journal import Journal
from ..batch.reviews import Review, read_reviews
from ..batch.writers import check_output, write_jsonl
from ..checkpoints.loading import load_model
from ..data.arguments import SourceArguments, split_commas
from ..data.sources import opened
from .common import add_options, add_pipeline_arguments, given_options, load_pipeline, note, options_of
from .display import print_aspects

if TYPE_CHECKING:
    from datasets import Dataset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to its parser."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", help="a table, JSON, a review on each line, `-`, or a Hub dataset's id")
    source.add_argument("--text", action="append", help="a review to read instead of a file; may be repeated")
    parser.add_argument("--terms", metavar="A,B", type=_parse_names, help="judge these terms instead of finding terms")
    parser.add_argument(
        "--categories",
        metavar="A,B",
        type=_parse_categories,
        help="say which of these are discussed; A=WORDS describes one",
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
    """Predict the reviews, and write the records to the output file, as a table to a terminal, or as JSON Lines."""
    reading = options_of(options, SourceArguments)
    output = options.output
    if output:
        input_path = Path(options.file) if options.file else None
        check_output(output, input_path, options.overwrite or Journal(output).delivered)
    with ExitStack() as stack:
        if options.file is None:
            source = None
            reviews = partial(_reviews_of_texts, options.text)
        else:
            source = stack.enter_context(opened(options.file, reading.split, reading.subset))
            reviews = partial(read_reviews, source, reading.text_column, reading.encoding, reading.sheet)
        next(reviews(), None)  # A wrong path or column is reported before the model loads.
        job = _make_job(options, source, reviews, stack)
        if output:
            count = job.save(output, options.overwrite, options.restart)
            noun = "review" if count == 1 else "reviews"
            note(f"Wrote {count:,} {noun} to {output}.")
        elif sys.stdout.isatty() and not options.json:
            print_aspects(job.records())
        else:
            write_jsonl(job.records(), sys.stdout.buffer)


def _make_job(
    options: argparse.Namespace,
    source: Path | Dataset | None,
    reviews: Callable[[], Iterator[Review]],
    stack: ExitStack,
) -> Job:
    """Load the models and return the job. If it runs on Ray, the connection stays open until `stack` closes."""
    call_options = given_options(options, "terms", "categories", "threshold")
    extractor_option = {"extractor": load_model(options.extractor)} if options.extractor else {}
    absa = load_pipeline(options, **extractor_option)
    job = Job(absa, source, reviews, call_options | extractor_option)
    if options.ray or options.ray_address:
        from ..batch.cluster import on_ray

        models = {"model": (options.model, absa.model)}
        if options.extractor:
            models["extractor"] = (options.extractor, extractor_option["extractor"])
        job.predictor = stack.enter_context(on_ray(options.ray_address, models, call_options, options.runtime))
    return job


def _reviews_of_texts(texts: list[str]) -> Iterator[Review]:
    return (Review(number, {"text": text}, {}) for number, text in enumerate(texts, 1))


def _parse_categories(value: str) -> dict[str, str]:
    """Read `food,service` or `food=meals, drinks;service` as a mapping from each name to its description, or ""."""
    if ";" in value:
        items = [item for item in value.split(";") if item.strip()]
    elif "," in value.partition("=")[2]:
        raise argparse.ArgumentTypeError(f"{value!r} has a comma after a description; end each category with ;")
    else:
        items = _parse_names(value)
    categories = {}
    for item in items:
        name, _, description = item.partition("=")
        categories[name.strip()] = description.strip()
    return categories


def _parse_names(value: str) -> list[str]:
    names = split_commas(value)
    if not names:
        raise argparse.ArgumentTypeError(f"{value!r} names nothing; write them like battery,screen")
    return names
