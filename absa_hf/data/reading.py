"""`read_records`: any supported file of labelled texts, as records."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from datasets import Dataset

from ..core.records import Record, brief, gold_record, gold_terms, is_masked
from ..core.sentences import encodable
from .files import FileFormatError, at_line, file_kind, numbered_lines
from .jsonl import Located, read_jsonl
from .placeholders import PLACEHOLDER, TAGGED_WORD, read_atepc, read_placeholders
from .schema import to_dataset
from .semeval import read_arts, read_xml
from .sentence_labels import CATEGORY_CELL, SPOT_HEADER, SPOT_SEGMENT, read_category_lines, read_spot
from .tuples import ACOS_QUAD, read_acos, read_tuples

logger = logging.getLogger(__name__)

FilePath = str | PathLike[str]
Reader = Callable[[Path, Sequence[tuple[int, str]]], Iterator[Located]]


def read_records(paths: FilePath | Iterable[FilePath], *, encoding: str | None = None) -> Dataset:
    """The labelled records of one file or several, in order, with the schema of `features`.

    The format is recognised from the content; `docs/records.md` lists them. A term that cannot be placed keeps null
    offsets, which masks it in training and scoring, and a log line counts those.

    Raises:
        ValueError: For a bad record, naming its file and line.
    """
    paths = [paths] if isinstance(paths, str | PathLike) else paths
    return to_dataset([record for path in paths for record in read_file(Path(path), encoding)])


def read_file(path: Path, encoding: str | None = None, assume_complete: bool = False) -> list[Record]:
    """The checked records of one file.

    With `assume_complete`, JSON Lines records that have no `complete` count like a user's table: as listing all terms,
    and all opinions if the file has any.
    """
    lines = list(numbered_lines(path, encoding))
    reader = _reader(path, [line.strip() for _, line in lines if line.strip()])
    records, masked, unstated = [], [], []
    for number, given in reader(path, lines):
        with at_line(path, number):
            records.append(record := gold_record(given))
            if reader is read_jsonl:
                unstated += [record] * (given.get("complete") is None)
                if encodable(written := json.dumps(given, ensure_ascii=False)) != written:
                    raise ValueError("The record holds half of an emoji (a lone surrogate). Remove it.")
        masked += [(number, aspect["term"]) for aspect in record["aspects"] if is_masked(aspect)]
    if assume_complete and (terms := [term for record in unstated for term in gold_terms(record).values()]):
        complete = ["terms"] + ["opinions"] * any(term["opinions"] for term in terms)
        for record in unstated:
            record["complete"] = list(complete)
        message = "%s: %d records have no `complete`, and are taken to list all %s. If they do not, pass --partial."
        logger.warning(message, path, len(unstated), " and ".join(complete))
    if masked:
        logger.warning(
            "%s: masked %d of %d terms, which are absent from their text or occur twice; the first is %s on line %d.",
            path,
            len(masked),
            sum(aspect["term"] is not None for record in records for aspect in record["aspects"]),
            brief(masked[0][1]),
            masked[0][0],
        )
    return records


def _reader(path: Path, lines: list[str]) -> Reader:
    if not lines:
        raise FileFormatError(path, None, "The file is empty. Give one that holds records.")
    first = lines[0]
    if file_kind(path) in (".jsonl", ".ndjson"):
        return read_jsonl
    if re.match(r"<(\?xml|!|sentences|Reviews)", first) or (file_kind(path) == ".xml" and first.startswith("<")):
        return read_xml
    if first in ("{", "[") or re.match(r'\[\s*\{|\{\s*"[^"]*"\s*:\s*\{.*"polarity"', first):
        return read_arts
    if first.startswith('{"') or re.match(r"\{\s+\"", first):
        return read_jsonl
    if file_kind(path) == ".atepc" or all(map(TAGGED_WORD.fullmatch, lines[:5])):
        return read_atepc
    if SPOT_HEADER.fullmatch(first) and SPOT_SEGMENT.fullmatch("".join(lines[1:2])):
        return read_spot
    for line in lines[:20]:
        if re.search(r"####\s*\[", line):
            return read_tuples
        if PLACEHOLDER in line:
            return read_placeholders
        if "\t" in line and ACOS_QUAD.search(line):
            return read_acos
        if "\t" in line and all(map(CATEGORY_CELL.fullmatch, line.split("\t")[1:])):
            return read_category_lines
    raise FileFormatError(
        path,
        None,
        f"It begins with {brief(first)}, which is in no known format. Give JSON Lines, SemEval or MAMS XML, the "
        f"three-line {PLACEHOLDER} form, .atepc, ARTS, or a triplet or quad file.",
    )
