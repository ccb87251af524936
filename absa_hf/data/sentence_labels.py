"""Labels on whole sentences and clauses: the TSV of Hier-GCN's authors, and SPOT."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.records import Record, brief
from .aliases import Located
from .files import FileFormatError, at_line, place
from .placeholders import named_sentiment

logger = logging.getLogger(__name__)

CATEGORY_CELL = re.compile(r"\s*(\S[^\t]*)#\s*([-+]?[01]|positive|neutral|negative|conflict)\s*", re.IGNORECASE)
SPOT_SEGMENT = re.compile(r"([-+0])\t(.*?)(?: <s>)?\s*")
SPOT_HEADER = re.compile(r"\s*(\d+) +(\S+)\s*")
_SIGNS = {"-": "negative", "0": "neutral", "+": "positive"}


def read_category_lines(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A text, then tab-separated cells of the form `CATEGORY#polarity`."""
    if bare := [number for number, line in lines if line.strip() and "\t" not in line.strip()]:
        message = "%s: This line has no label, and is read as a text that discusses nothing. There are %d such lines."
        logger.warning(message, place(path, bare[0]), len(bare))
    for number, line in lines:
        if line.strip():
            text, *cells = line.rstrip("\n").split("\t")
            with at_line(path, number):
                aspects = [_category(cell) for cell in cells if cell.strip()]
            if not cells and CATEGORY_CELL.fullmatch(text):
                raise FileFormatError(path, number, f"{brief(text)} has no tab. Put one before each label.")
            yield number, {"text": text, "aspects": aspects, "complete": ["categories"]}


def read_spot(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """Blocks of `label id` and then `+`, `0` or `-`, a tab and a segment. The labels count from 0, and stars from 1."""
    records: list[Located] = []
    for number, line in lines:
        if records and (segment := SPOT_SEGMENT.fullmatch(line)) and segment[2].strip():
            record, words = records[-1][1], segment[2].strip()
            record["text"] += " " * bool(record["text"]) + words
            span = {"start": len(record["text"]) - len(words), "end": len(record["text"])}
            record["segments"].append({"text": words, **span, "sentiment": _SIGNS[segment[1]]})
        elif header := SPOT_HEADER.fullmatch(line):
            records.append((number, {"text": "", "rating": int(header[1]) + 1, "segments": [], "id": header[2]}))
        elif line.strip():
            problem = f"{brief(line.strip())} is neither `label id` nor +, 0 or -, a tab and a segment. Mend it."
            raise FileFormatError(path, number, problem)
    return iter(records)


def _category(cell: str) -> Record:
    if not (parts := CATEGORY_CELL.fullmatch(cell)):
        raise ValueError(f"{brief(cell)} is no label. Write a category, # and -1, 0 or 1, as in FOOD#QUALITY#1.")
    return {"category": parts[1].strip(), "sentiment": named_sentiment(parts[2])}
