"""Telling the format of a labelled text file from its extension and its first lines."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from ..core.records import brief
from .aliases import Lines, Located, RawRecord
from .files import FileFormatError, file_kind
from .headers import HEADER_SEARCH_ROWS, SEPARATORS, NameTest
from .json_arrays import find_json_array
from .jsonl import read_jsonl
from .placeholders import PLACEHOLDER, TAGGED_WORD, read_atepc, read_placeholders
from .rows import JSON_KINDS
from .semeval import read_arts, read_xml
from .sentence_labels import CATEGORY_CELL, SPOT_HEADER, SPOT_SEGMENT, read_category_lines, read_spot
from .tuples import ACOS_QUAD, read_acos, read_tuples

_XML_START = re.compile(r"<(\?xml|!|sentences|Reviews)")
# JSON on one line that is no record: an array of objects, or ARTS's object of test cases.
_JSON_DOCUMENT_START = re.compile(r'\[\s*\{|\{\s*"[^"]*"\s*:\s*\{.*"polarity"')
_JSON_OBJECT_START = re.compile(r'\{\s*"')
_TUPLES_MARK = re.compile(r"####\s*\[")
_ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")

# One line could look like `word tag polarity` by chance, but not this many in a row.
_TAGGED_SAMPLE_LINES = 5
# A file may begin with a title or with texts that have no labels, so the search for a label goes this far.
_LABEL_SEARCH_LINES = 20

type Reader = Callable[[Path, Lines], Iterable[Located[RawRecord]]]


def choose_reader(path: Path, lines: Lines, is_text: NameTest, encoding: str | None) -> Reader | None:
    """Return the function that reads the file's format, or None if the file is a table, which `read_rows` reads.

    The content decides more than the extension does, because published datasets use `.txt` and `.tsv` for many formats.
    """
    filled = [line.strip() for _, line in lines if line.strip()]
    if not filled:
        raise FileFormatError(path, None, "The file is empty. Give one that holds records.")
    kind = file_kind(path)
    if kind in JSON_KINDS and find_json_array(path, is_text, encoding):
        return None
    if reader := _markup_reader(kind, filled[0]) or _block_reader(kind, filled) or _line_reader(filled):
        return reader
    top_cells = (cell for line in filled[:HEADER_SEARCH_ROWS] for cell in _ANY_SEPARATOR.split(line))
    if kind == ".tsv" or any(map(is_text, top_cells)):
        return None
    raise FileFormatError(
        path,
        None,
        f"It begins with {brief(filled[0])}, which is in no known format. Give a table, JSON Lines, SemEval or MAMS "
        f"XML, the three-line {PLACEHOLDER} form, .atepc, ARTS, SPOT, or a triplet, quad or category file.",
    )


def _markup_reader(kind: str, first_line: str) -> Reader | None:
    """Recognise JSON and XML."""
    if kind in (".jsonl", ".ndjson"):
        return read_jsonl
    if _XML_START.match(first_line) or (kind == ".xml" and first_line.startswith("<")):
        return read_xml
    if first_line in ("{", "[") or _JSON_DOCUMENT_START.match(first_line):
        return read_arts  # which also explains what to do with any other JSON document
    if _JSON_OBJECT_START.match(first_line):
        return read_jsonl
    return None


def _block_reader(kind: str, lines: list[str]) -> Reader | None:
    """Recognise the formats that have a line for each word or segment of a text."""
    if kind == ".atepc" or all(map(TAGGED_WORD.fullmatch, lines[:_TAGGED_SAMPLE_LINES])):
        return read_atepc
    if len(lines) > 1 and SPOT_HEADER.fullmatch(lines[0]) and SPOT_SEGMENT.fullmatch(lines[1]):
        return read_spot
    return None


def _line_reader(lines: list[str]) -> Reader | None:
    """Recognise the formats that have a whole text on a line, by the first line that carries a label."""
    for line in lines[:_LABEL_SEARCH_LINES]:
        if _TUPLES_MARK.search(line):
            return read_tuples
        if PLACEHOLDER in line:
            return read_placeholders
        if "\t" in line and ACOS_QUAD.search(line):
            return read_acos
        if "\t" in line and all(map(CATEGORY_CELL.fullmatch, line.split("\t")[1:])):
            return read_category_lines
    return None
