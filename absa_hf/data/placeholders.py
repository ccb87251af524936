"""The forms that repeat a sentence for each of its terms: three lines with `$T$`, and PyABSA's `.atepc`."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ..core.records import CONFLICT, SENTIMENTS, Record, brief, span_of
from .aliases import Located
from .cells import SIGNED_SENTIMENTS
from .files import FileFormatError

PLACEHOLDER = "$T$"
TAGGED_WORD = re.compile(r"(\S+)\s+(B-ASP|I-ASP|O)\s+(\S+)", re.IGNORECASE)


def read_placeholders(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A record for each run of instances of one sentence. The form does not say that it lists every term."""
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    records: list[Located] = []
    for index in range(0, len(filled), 3):
        number, template = filled[index]
        rest = [line for _, line in filled[index + 1 : index + 3]]
        if PLACEHOLDER not in template or len(rest) < 2 or PLACEHOLDER in rest[1]:
            problem = (
                f"{brief(template)} does not begin three lines: a text with {PLACEHOLDER}, the term and its label."
            )
            raise FileFormatError(path, number, f"{problem} Add what is missing.")
        term, label = rest
        text, start = template.replace(PLACEHOLDER, term), template.index(PLACEHOLDER)
        aspect = {"start": start, "end": start + len(term), "sentiment": _sentiment(path, filled[index + 2][0], label)}
        if not (records and _add(records[-1][1], text, aspect)):
            records.append((number, {"text": text, "aspects": [aspect]}))
    return iter(records)


def read_atepc(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """Blocks of `word tag polarity` lines, each of which tags all of a sentence's terms and labels some of them."""
    records: list[Located] = []
    for filled, group in groupby(lines, key=lambda line: bool(line[1].strip())):
        if filled:
            block = list(group)
            record = _tagged_sentence(path, block)
            if not (records and _fill_in(records[-1][1], record)):
                records.append((block[0][0], record))
    return iter(records)


def _tagged_sentence(path: Path, block: Sequence[tuple[int, str]]) -> Record:
    aspects: list[Record] = []
    text, inside = "", False
    for number, line in block:
        if not (parts := TAGGED_WORD.fullmatch(line.strip())):
            problem = f"{brief(line.strip())} is not a word, a tag (B-ASP, I-ASP or O) and a polarity (-100 for none)."
            raise FileFormatError(path, number, f"{problem} Write those three, with blanks between.")
        word, tag, label = parts.groups()
        text += " " * bool(text) + word
        tag, sentiment = tag.upper(), None if label in ("-100", "-999") else label
        if tag == "I-ASP" and inside:
            aspects[-1]["end"] = len(text)
        elif tag != "O":
            sentiment = sentiment and _sentiment(path, number, sentiment)
            aspects.append({"start": len(text) - len(word), "end": len(text), "sentiment": sentiment})
        inside = tag != "O"
    return {"text": text, "aspects": aspects, "complete": ["terms"]}


def _fill_in(record: Record, copy: Record) -> bool:
    """Give a record the terms and labels of another copy of its sentence, unless both label the same term."""
    own = {span_of(aspect): aspect for aspect in record["aspects"]}
    labelled = {span_of(aspect): aspect for aspect in copy["aspects"] if aspect["sentiment"]}
    if copy["text"] != record["text"] or not labelled or any(own.get(span, {}).get("sentiment") for span in labelled):
        return False
    merged = {span_of(aspect): aspect for aspect in copy["aspects"]} | own | labelled
    record["aspects"] = sorted(merged.values(), key=lambda aspect: aspect["start"])
    return True


def named_sentiment(label: str) -> str:
    """-1, 0 or 1 as a word, and any other label as it is."""
    return SIGNED_SENTIMENTS.get(label.removeprefix("+").removesuffix(".0"), label)


def _sentiment(path: Path, line: int, label: str) -> str:
    """A label as a word. Numbers other than -1, 0 and 1 belong to a scale that the file does not state."""
    label = named_sentiment(label)
    if not any(map(str.isalpha, label)):
        problem = (
            f"The label {brief(label)} is not -1, 0 or 1. Use those, or words such as {SENTIMENTS[0]} or {CONFLICT}."
        )
        raise FileFormatError(path, line, problem)
    return label


def _add(record: Record, text: str, aspect: Record) -> bool:
    """Add an aspect of `text` to a record of the same sentence, which may be spaced otherwise, unless it is there."""
    own, other = ([index for index, char in enumerate(one) if not char.isspace()] for one in (record["text"], text))
    if [record["text"][index] for index in own] != [text[index] for index in other]:
        return False
    start, end = own[other.index(aspect["start"])], own[other.index(aspect["end"] - 1)] + 1
    if (start, end) in map(span_of, record["aspects"]):
        return False
    record["aspects"].append(aspect | {"start": start, "end": end})
    return True
