"""Labels on whole sentences and clauses: the TSV of Hier-GCN's authors, and SPOT."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.records import Aspect, brief
from .aliases import Lines, Located, RawRecord
from .cells import name_signed_sentiment
from .files import FileFormatError, at_line, place

logger = logging.getLogger(__name__)

CATEGORY_CELL = re.compile(r"\s*(\S[^\t]*)#\s*([-+]?[01]|positive|neutral|negative|conflict)\s*", re.IGNORECASE)
SPOT_SEGMENT = re.compile(r"([-+0])\t(.*?)(?: <s>)?\s*")  # <s> marks the end of a sentence
SPOT_HEADER = re.compile(r"\s*(\d+) +(\S+)\s*")
_SPOT_SENTIMENTS = {"-": "negative", "0": "neutral", "+": "positive"}


def read_category_lines(path: Path, lines: Lines) -> Iterator[Located[RawRecord]]:
    """Read lines that each have a text and then tab-separated labels such as `FOOD#QUALITY#1`."""
    filled = [(number, line) for number, line in lines if line.strip()]
    if unlabelled := [number for number, line in filled if "\t" not in line.strip()]:
        message = "%s: This line has no label, and is read as a text that discusses nothing. There are %d such lines."
        logger.warning(message, place(path, unlabelled[0]), len(unlabelled))
    for number, line in filled:
        text, *cells = line.rstrip("\n").split("\t")
        if not cells and CATEGORY_CELL.fullmatch(text):
            raise FileFormatError(path, number, f"{brief(text)} has no tab. Put one before each label.")
        with at_line(path, number):
            aspects = [_read_category_cell(cell) for cell in cells if cell.strip()]
        yield number, {"text": text, "aspects": aspects, "complete": ["categories"]}


def read_spot(path: Path, lines: Lines) -> list[Located[RawRecord]]:
    """Read reviews that each have a line `label id`, and then for each segment `+`, `0` or `-`, a tab and its words."""
    records: list[Located[RawRecord]] = []
    for number, line in lines:
        segment = SPOT_SEGMENT.fullmatch(line)
        if records and segment and segment[2].strip():
            _, record = records[-1]
            _append_segment(record, segment[2].strip(), _SPOT_SENTIMENTS[segment[1]])
        elif header := SPOT_HEADER.fullmatch(line):
            stars = int(header[1]) + 1  # the labels count from 0
            records.append((number, {"text": "", "rating": stars, "segments": [], "id": header[2]}))
        elif line.strip():
            problem = f"{brief(line.strip())} is neither `label id` nor +, 0 or -, a tab and a segment. Mend it."
            raise FileFormatError(path, number, problem)
    return records


def _read_category_cell(cell: str) -> Aspect:
    if not (parts := CATEGORY_CELL.fullmatch(cell)):
        raise ValueError(f"{brief(cell)} is no label. Write a category, # and -1, 0 or 1, as in FOOD#QUALITY#1.")
    return {"category": parts[1].strip(), "sentiment": name_signed_sentiment(parts[2])}


def _append_segment(record: RawRecord, words: str, sentiment: str) -> None:
    """Add words to the end of a record's text, and list them as a segment."""
    if record["text"]:
        record["text"] += " "
    start = len(record["text"])
    record["text"] += words
    record["segments"].append({"text": words, "start": start, "end": start + len(words), "sentiment": sentiment})
