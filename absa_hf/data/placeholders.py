"""The formats that repeat a sentence for each of its terms: three lines with `$T$`, and PyABSA's `.atepc`."""

import re
from itertools import batched, groupby
from pathlib import Path

from ..core.records import CONFLICT, SENTIMENTS, Aspect, brief, span_of
from .aliases import Lines, Located, RawAspect, RawRecord
from .cells import name_signed_sentiment
from .files import FileFormatError

PLACEHOLDER = "$T$"
TAGGED_WORD = re.compile(r"(\S+)\s+(B-ASP|I-ASP|O)\s+(\S+)", re.IGNORECASE)
_LINES_PER_INSTANCE = 3
_NO_POLARITY = ("-100", "-999")


def read_placeholders(path: Path, lines: Lines) -> list[Located[RawRecord]]:
    """Read instances of three lines each: a sentence with `$T$` in place of a term, the term, and its label.

    Consecutive instances of one sentence become one record. The format does not say that it lists every term.
    """
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    records: list[Located[RawRecord]] = []
    previous: RawRecord | None = None
    for instance in batched(filled, _LINES_PER_INSTANCE, strict=False):
        _check_instance(path, instance)
        (number, template), (_, term), (label_number, label) = instance
        text, start = template.replace(PLACEHOLDER, term), template.index(PLACEHOLDER)
        aspect = {"start": start, "end": start + len(term), "sentiment": _read_label(path, label_number, label)}
        if previous is None or not _merge_instance(previous, text, aspect):
            previous = {"text": text, "aspects": [aspect]}
            records.append((number, previous))
    return records


def read_atepc(path: Path, lines: Lines) -> list[Located[RawRecord]]:
    """Read blocks of `word tag polarity` lines, each of which tags all of a sentence's terms and labels some of them.

    Consecutive blocks of one sentence become one record.
    """
    blocks = (list(block) for is_filled, block in groupby(lines, key=_is_filled) if is_filled)
    records: list[Located[RawRecord]] = []
    previous: RawRecord | None = None
    for block in blocks:
        record = _read_tagged_block(path, block)
        if previous is None or not _merge_block(previous, record):
            first_number, _ = block[0]
            records.append((first_number, record))
            previous = record
    return records


def _check_instance(path: Path, instance: Lines) -> None:
    """Raise an error if a line is missing, in which case the next sentence may stand where the label should."""
    (number, template), (_, last_line) = instance[0], instance[-1]
    if PLACEHOLDER not in template or len(instance) < _LINES_PER_INSTANCE or PLACEHOLDER in last_line:
        problem = f"{brief(template)} does not begin three lines: a text with {PLACEHOLDER}, the term and its label."
        raise FileFormatError(path, number, f"{problem} Add what is missing.")


def _merge_instance(record: RawRecord, text: str, aspect: RawAspect) -> bool:
    """Add an aspect of `text` to a record, and return True, if that has the same sentence and lacks the term.

    The copies of a sentence may be spaced differently, so offsets are carried over by counting the other characters.
    """
    if "".join(record["text"].split()) != "".join(text.split()):
        return False
    record_offsets, text_offsets = _non_blank_offsets(record["text"]), _non_blank_offsets(text)
    start = record_offsets[text_offsets.index(aspect["start"])]
    end = record_offsets[text_offsets.index(aspect["end"] - 1)] + 1
    if (start, end) in map(span_of, record["aspects"]):
        return False
    record["aspects"].append(aspect | {"start": start, "end": end})
    return True


def _non_blank_offsets(text: str) -> list[int]:
    return [offset for offset, character in enumerate(text) if not character.isspace()]


def _is_filled(numbered_line: Located[str]) -> bool:
    _, line = numbered_line
    return bool(line.strip())


def _read_tagged_block(path: Path, block: Lines) -> RawRecord:
    """Return the record of one block, whose text is its words joined by blanks."""
    aspects: list[Aspect] = []
    text, is_inside_term = "", False
    for number, line in block:
        if not (parts := TAGGED_WORD.fullmatch(line.strip())):
            problem = f"{brief(line.strip())} is not a word, a tag (B-ASP, I-ASP or O) and a polarity (-100 for none)."
            raise FileFormatError(path, number, f"{problem} Write those three, with blanks between.")
        word, tag, label = parts[1], parts[2].upper(), parts[3]
        text += f" {word}" if text else word
        if tag == "I-ASP" and is_inside_term:
            aspects[-1]["end"] = len(text)
        elif tag != "O":
            sentiment = None if label in _NO_POLARITY else _read_label(path, number, label)
            aspects.append({"start": len(text) - len(word), "end": len(text), "sentiment": sentiment})
        is_inside_term = tag != "O"
    return {"text": text, "aspects": aspects, "complete": ["terms"]}


def _merge_block(record: RawRecord, block: RawRecord) -> bool:
    """Add a block's terms and labels to a record, and return True, if it labels other terms of the same sentence."""
    if block["text"] != record["text"]:
        return False
    record_terms = {span_of(aspect): aspect for aspect in record["aspects"]}
    block_terms = {span_of(aspect): aspect for aspect in block["aspects"]}
    newly_labelled = {span: aspect for span, aspect in block_terms.items() if aspect["sentiment"]}
    already_labelled = {span for span, aspect in record_terms.items() if aspect["sentiment"]}
    if not newly_labelled or already_labelled & newly_labelled.keys():
        return False
    merged = block_terms | record_terms | newly_labelled
    record["aspects"] = sorted(merged.values(), key=lambda aspect: aspect["start"])
    return True


def _read_label(path: Path, line: int, label: str) -> str:
    """Return a label as a word. Numbers other than -1, 0 and 1 are refused, as the file does not state their scale."""
    label = name_signed_sentiment(label)
    if not any(map(str.isalpha, label)):
        way_out = f"Use those, or words such as {SENTIMENTS[0]} or {CONFLICT}."
        raise FileFormatError(path, line, f"The label {brief(label)} is not -1, 0 or 1. {way_out}")
    return label
