"""Triplet and quad files: on each line a text, then its labels as tuples."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..core.records import Record, brief
from .aliases import Located
from .cells import SHORT_SENTIMENTS
from .files import at_line

ACOS_QUAD = re.compile(r"(-?\d+),(-?\d+) +(\S+) +([012]) +(-?\d+),(-?\d+)")
_ACOS_SENTIMENTS = {"0": "negative", "1": "neutral", "2": "positive"}


def read_tuples(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """`text####[...]`, with triplets of word indices (ASTE, DMASTE) or tuples of strings (ASQP, OATS, M-ABSA)."""
    return _read(path, lines, _tuple_line)


def read_acos(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A text, then tab-separated quads of the form `start,end CATEGORY sentiment start,end`."""
    return _read(path, lines, _acos_line)


def _read(path: Path, lines: Sequence[tuple[int, str]], parse: Callable[[str], Record]) -> Iterator[Located]:
    """These files annotate exhaustively whatever their tuples have a field for."""
    records = []
    for number, line in lines:
        if line.strip():
            with at_line(path, number):
                records.append((number, parse(line.rstrip())))
    fields = {field for _, record in records for aspect in record["aspects"] for field in aspect}
    complete = ["terms"] + ["opinions"] * ("opinions" in fields) + ["categories"] * ("category" in fields)
    for number, record in records:
        yield number, record | {"aspects": _merged(record["aspects"]), "complete": complete}


def _merged(aspects: list[Record]) -> list[Record]:
    """Tuples that differ only in their opinion are one aspect, provided that offsets prove it the same term."""
    merged: dict[Any, Record] = {}
    for index, aspect in enumerate(aspects):
        key = (
            (aspect["start"], aspect["end"], aspect.get("category"), aspect["sentiment"])
            if "start" in aspect
            else index
        )
        if (first := merged.setdefault(key, aspect)) is not aspect:
            first["opinions"] += [opinion for opinion in aspect["opinions"] if opinion not in first["opinions"]]
    return list(merged.values())


def _tuple_line(line: str) -> Record:
    if not (parts := re.fullmatch(r"(.*?)####\s*(\[.*\])\s*(?:####.*)?", line)):
        raise ValueError(f"{brief(line)} has no `####[...]`. Write the text, then ####, then a list of its tuples.")
    text, listed = parts.groups()
    try:
        with warnings.catch_warnings(action="ignore"):  # about a stray backslash in a term
            tuples = list(ast.literal_eval(listed))
    except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
        raise ValueError(f"{brief(listed)} is not a list of tuples. Check its brackets and quotes.") from None
    return {"text": text, "aspects": [_tuple_aspect(text, fields) for fields in tuples]}


def _tuple_aspect(text: str, fields: Any) -> Record:
    match fields:
        case [[int(first), *_] as term, [int(opening), *_] as opinion, str(sentiment)] if all(
            isinstance(index, int) for index in (*term, *opinion)
        ):
            places = _placed(text, (first, term[-1] + 1), (opening, opinion[-1] + 1))
            return places | {"sentiment": SHORT_SENTIMENTS.get(sentiment.lower(), sentiment)}
        case [str(term), str(category), str(sentiment), *rest] if len(rest) < 2:
            aspect = {
                "term": None if term == "NULL" else term,
                "category": category,
                "sentiment": SHORT_SENTIMENTS.get(sentiment.lower(), sentiment),
            }
            return aspect | {"opinions": [] if rest == ["NULL"] else rest} if rest else aspect
    raise ValueError(
        f"{brief(fields)} is no known tuple. Write ([term indices], [opinion indices], 'POS'), or "
        "[term, category, sentiment] with or without an opinion."
    )


def _acos_line(line: str) -> Record:
    text, *cells = line.split("\t")
    if not cells:
        raise ValueError(f"{brief(line)} has no quad after a tab. Add one, or remove the line.")
    aspects = []
    for cell in filter(str.strip, cells):
        if not (quad := ACOS_QUAD.fullmatch(cell.strip())):
            raise ValueError(f"{brief(cell)} is no quad. Write `start,end CATEGORY 0|1|2 start,end`.")
        places = _placed(text, (int(quad[1]), int(quad[2])), (int(quad[5]), int(quad[6])))
        aspects.append(places | {"category": quad[3], "sentiment": _ACOS_SENTIMENTS[quad[4]]})
    return {"text": text, "aspects": aspects}


def _placed(text: str, term: tuple[int, int], opinion: tuple[int, int]) -> Record:
    """A term and an opinion, from ranges of blank-separated words. One that starts at -1 or is empty is implicit."""
    words = [word.span() for word in re.finditer(r"\S+", text)]

    def offsets(first: int, end: int) -> Record:
        if first == -1 or first == end:
            return {}
        if not 0 <= first < end <= len(words):
            raise ValueError(f"Words {first} to {end - 1} are not among the text's {len(words)}. Count them from 0.")
        return {"start": words[first][0], "end": words[end - 1][1]}

    return offsets(*term) | {"opinions": [place] if (place := offsets(*opinion)) else []}
