"""Triplet and quad files: on each line a text, then its labels as tuples."""

import ast
import re
import warnings
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import TypeGuard

from ..core.records import Offsets, brief
from ..core.words import Span
from .aliases import Lines, Located, RawAspect, RawRecord
from .cells import SHORT_SENTIMENTS
from .files import at_line

ACOS_QUAD = re.compile(r"(-?\d+),(-?\d+) +(\S+) +([012]) +(-?\d+),(-?\d+)")
_ACOS_SENTIMENTS = {"0": "negative", "1": "neutral", "2": "positive"}
_TUPLE_LINE = re.compile(r"(.*?)####\s*(\[.*\])\s*(?:####.*)?")  # DMASTE adds the domain after another ####

# How these files write a term or an opinion that the text only implies.
_IMPLICIT_WORDS = "NULL"
_IMPLICIT_INDEX = -1

type WordRange = tuple[int, int]
"""The indices of the first word and of the word after the last, among a text's blank-separated words."""


def read_tuples(path: Path, lines: Lines) -> Iterator[Located[RawRecord]]:
    """Read lines of `text####[...]`, with triplets of word indices (ASTE, DMASTE) or strings (ASQP, OATS, M-ABSA)."""
    return _read_lines(path, lines, _read_tuple_line)


def read_acos(path: Path, lines: Lines) -> Iterator[Located[RawRecord]]:
    """Read lines that each have a text and then tab-separated quads: `start,end CATEGORY sentiment start,end`."""
    return _read_lines(path, lines, _read_acos_line)


def _read_lines(path: Path, lines: Lines, read_line: Callable[[str], RawRecord]) -> Iterator[Located[RawRecord]]:
    """Yield a record for each line. These files annotate exhaustively whatever their tuples have a field for."""
    records = []
    for number, line in lines:
        if line.strip():
            with at_line(path, number):
                records.append((number, read_line(line.rstrip())))

    fields = {field for _, record in records for aspect in record["aspects"] for field in aspect}
    complete = ["terms"]
    if "opinions" in fields:
        complete.append("opinions")
    if "category" in fields:
        complete.append("categories")
    for number, record in records:
        yield number, record | {"aspects": _merge_opinions(record["aspects"]), "complete": complete}


def _merge_opinions(aspects: list[RawAspect]) -> list[RawAspect]:
    """Return the aspects, with tuples that differ only in their opinion merged into one.

    Only offsets prove that two tuples mean the same term, so tuples without them are never merged.
    """
    merged: dict[Hashable, RawAspect] = {}
    for index, aspect in enumerate(aspects):
        key: Hashable = index
        if "start" in aspect:
            key = (aspect["start"], aspect["end"], aspect.get("category"), aspect["sentiment"])
        if key in merged:
            opinions = merged[key]["opinions"]
            opinions += [opinion for opinion in aspect["opinions"] if opinion not in opinions]
        else:
            merged[key] = aspect
    return list(merged.values())


def _read_tuple_line(line: str) -> RawRecord:
    if not (parts := _TUPLE_LINE.fullmatch(line)):
        raise ValueError(f"{brief(line)} has no `####[...]`. Write the text, then ####, then a list of its tuples.")
    text, literal = parts.groups()
    try:
        with warnings.catch_warnings(action="ignore"):  # about a stray backslash in a term
            tuples = list(ast.literal_eval(literal))
    except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
        raise ValueError(f"{brief(literal)} is not a list of tuples. Check its brackets and quotes.") from None
    return {"text": text, "aspects": [_read_tuple(text, fields) for fields in tuples]}


def _read_tuple(text: str, fields: object) -> RawAspect:
    """Return the aspect of a tuple such as `([1, 2], [0], 'POS')` or `['soup', 'food', 'positive', 'hot']`."""
    match fields:
        case [[*term], [*opinion], str(sentiment)] if _are_indices(term) and _are_indices(opinion):
            # Some files list every word of a span, and others only its first and last.
            aspect = _aspect_at(text, (term[0], term[-1] + 1), (opinion[0], opinion[-1] + 1))
            return aspect | {"sentiment": _spell_out(sentiment)}
        case [str(words), str(category), str(sentiment)]:
            return _aspect_from_words(words, category, sentiment)
        case [str(words), str(category), str(sentiment), opinion_words]:
            opinions = [] if opinion_words == _IMPLICIT_WORDS else [opinion_words]
            return _aspect_from_words(words, category, sentiment) | {"opinions": opinions}
    raise ValueError(
        f"{brief(fields)} is no known tuple. Write ([term indices], [opinion indices], 'POS'), or "
        "[term, category, sentiment] with or without an opinion."
    )


def _are_indices(items: list[object]) -> TypeGuard[list[int]]:
    return bool(items) and all(isinstance(item, int) for item in items)


def _spell_out(sentiment: str) -> str:
    return SHORT_SENTIMENTS.get(sentiment.lower(), sentiment)


def _aspect_from_words(term: str, category: str, sentiment: str) -> RawAspect:
    return {"term": None if term == _IMPLICIT_WORDS else term, "category": category, "sentiment": _spell_out(sentiment)}


def _read_acos_line(line: str) -> RawRecord:
    text, *cells = line.split("\t")
    if not cells:
        raise ValueError(f"{brief(line)} has no quad after a tab. Add one, or remove the line.")
    aspects = []
    for cell in filter(str.strip, cells):
        if not (quad := ACOS_QUAD.fullmatch(cell.strip())):
            raise ValueError(f"{brief(cell)} is no quad. Write `start,end CATEGORY 0|1|2 start,end`.")
        term_start, term_end, category, sentiment, opinion_start, opinion_end = quad.groups()
        aspect = _aspect_at(text, (int(term_start), int(term_end)), (int(opinion_start), int(opinion_end)))
        aspects.append(aspect | {"category": category, "sentiment": _ACOS_SENTIMENTS[sentiment]})
    return {"text": text, "aspects": aspects}


def _aspect_at(text: str, term: WordRange, opinion: WordRange) -> RawAspect:
    """Return an aspect with the character offsets of its term and its opinion, where those are not implicit."""
    words = [word.span() for word in re.finditer(r"\S+", text)]
    term_offsets, opinion_offsets = _character_offsets(words, term), _character_offsets(words, opinion)
    aspect: RawAspect = dict(term_offsets or {})
    aspect["opinions"] = [opinion_offsets] if opinion_offsets else []
    return aspect


def _character_offsets(words: list[Span], word_range: WordRange) -> Offsets | None:
    """Return the offsets of a range of words, or None if it is empty or starts at -1, which both mean implicit."""
    first, end = word_range
    if first in (_IMPLICIT_INDEX, end):
        return None
    if not 0 <= first < end <= len(words):
        raise ValueError(f"Words {first} to {end - 1} are not among the text's {len(words)}. Count them from 0.")
    return {"start": words[first][0], "end": words[end - 1][1]}
