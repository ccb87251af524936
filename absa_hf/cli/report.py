"""Summarise predictions by topic, in the terminal and on a page."""

import argparse
from pathlib import Path

from ..batch.writers import check_output, whole_file
from ..data.arguments import SourceArguments, split_commas
from ..data.sources import opened
from .common import note, printable
from .display import print_topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options to its parser."""
    parser.add_argument("file", help="what `predict` wrote, of any kind, or `-`")
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.html", help="write the page")
    parser.add_argument("--overwrite", action="store_true", help="replace it if it exists")
    parser.add_argument(
        "--by", action="extend", type=split_commas, default=[], metavar="COLUMN", help="compare its values"
    )
    parser.add_argument("--date-column", metavar="NAME", help="for trends, if its name is not a usual one")
    parser.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y, where the dates leave it open")
    parser.add_argument("--rating-column", metavar="NAME", help="the reviewers' stars, if its name is not a usual one")
    parser.add_argument("--merge", action="append", type=_parse_merge, metavar="TOPIC=A,B", help="a topic of your own")
    parser.add_argument("--no-merge", action="store_true", help="keep every term apart")
    parser.add_argument("--complaint", type=split_commas, default=[], metavar="A,B", help="among labels of your own")
    parser.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1252 (default: UTF-8)")
    parser.add_argument("--top", type=int, default=20, metavar="N", help="topics on the page (default: %(default)s)")
    parser.add_argument("--title", default="Review report")


def run(options: argparse.Namespace) -> None:
    """Print the main topics of a file of predictions, and write the page if there is an output."""
    from ..report.summary import Report  # It needs pandas, which the other commands should not wait for.

    SourceArguments(encoding=options.encoding)  # This refuses an unknown encoding.
    if options.output:
        check_output(options.output, Path(options.file), options.overwrite, (".html", ".htm"))
    with opened(options.file) as source:
        report = Report(
            source,
            options.by,
            date_column=options.date_column,
            date_format=options.date_format,
            rating_column=options.rating_column,
            merge=False if options.no_merge else dict(options.merge or ()),
            complaint=options.complaint,
            encoding=options.encoding,
            progress=True,
        )
    if options.output:
        with whole_file(options.output) as path:
            path.write_text(report.to_html(options.top, options.title), encoding="utf-8")
    print_topics(report)
    for line in report.notes:
        note(printable(line))
    note(f"Wrote {options.output}." if options.output else "For charts, groups and quotes, add -o report.html.")


def _parse_merge(assignment: str) -> tuple[str, list[str]]:
    """Read `staff=crew,team` as the name of a topic and its terms."""
    name, equals, terms = assignment.partition("=")
    if not (equals and name.strip()):
        raise argparse.ArgumentTypeError(f"{assignment!r} names no topic; write it like staff=crew,team")
    return name.strip(), split_commas(terms)
