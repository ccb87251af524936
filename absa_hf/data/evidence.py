"""The evidence of an aspect with no term, which is its sentence and its opinion words, as cells of a table.

A table gives both as words, which people can correct. Only where the words would be found at the wrong place does it
also state offsets, and those count only as long as they hold the words.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from ..core.records import Aspect, Offsets, Opinion, Row, context_span, opinion_spans
from ..core.words import PhraseFinder, Span, has_words
from .aliases import RawAspect
from .cells import cell_text, is_blank, read_index

LIST_SEPARATOR = "; "
OFFSET_COLUMNS = ("context_start", "opinion_offsets")
_OPINION_SEPARATOR = re.compile(r"\s*[;|]\s*")


def split_opinions(cell: object) -> list[str]:
    """Return the opinions that a cell lists."""
    return [opinion for opinion in _OPINION_SEPARATOR.split(cell_text(cell)) if not is_blank(opinion)]


def offset_cells(text: str, aspect: Aspect, opinions_cell: object) -> Row:
    """Return those of the `OFFSET_COLUMNS` without which `read_evidence` would misplace an aspect's evidence."""
    cells: Row = {}
    start, end = context = context_span(aspect) or (0, len(text))
    if text.find(text[start:end]) != start:
        cells["context_start"] = start
    spans = opinion_spans(aspect)
    if opinion_spans({"opinions": _find_opinions(text, opinions_cell, context)}) != spans:
        cells["opinion_offsets"] = json.dumps(spans)  # A spreadsheet would take 4-9 for a date, and 4:9 for a time.
    return cells


def read_evidence(text: str, opinions_cell: object, cells: Mapping[str, object]) -> RawAspect:
    """Return the `opinions` of a row with no term, and its `context` if the text has that sentence.

    Args:
        cells: The row's `context`, and any of the `OFFSET_COLUMNS`.
    """
    context = _find_context(text, cells.get("context"), cells.get("context_start"))
    opinions = _stated_opinions(text, opinions_cell, cells.get("opinion_offsets"))
    evidence: RawAspect = {"opinions": opinions or _find_opinions(text, opinions_cell, context or (0, len(text)))}
    if context:
        evidence["context"] = Offsets(start=context[0], end=context[1])
    return evidence


def _find_context(text: str, cell: object, start_cell: object) -> Span | None:
    """Return where a sentence stands: at its stated start, or else where it first occurs."""
    sentence = cell if isinstance(cell, str) else cell_text(cell)
    if not has_words(sentence):
        return None
    start = text.find(sentence)
    with suppress(ValueError):
        stated = read_index(start_cell)
        if stated is not None and stated >= 0 and text.startswith(sentence, stated):
            start = stated
    if start >= 0:
        return start, start + len(sentence)
    return next(iter(PhraseFinder(text).find(sentence)), None)  # It was typed with other blanks, case or quotes.


def _stated_opinions(text: str, cell: object, offsets_cell: object) -> list[Opinion]:
    """Return the opinions at the stated offsets, or none if those do not hold the words of the cell."""
    if is_blank(offsets_cell):
        return []
    try:
        spans = json.loads(cell_text(offsets_cell))
        opinions = [Opinion(text=text[start:end], start=start, end=end) for start, end in spans]
    except TypeError, ValueError:
        return []
    return opinions if LIST_SEPARATOR.join(opinion["text"] for opinion in opinions) == cell_text(cell) else []


def _find_opinions(text: str, cell: object, context: Span) -> list[Opinion]:
    """Return the opinions that a cell lists. Those that occur exactly once in the `context` get offsets."""
    listed = split_opinions(cell)
    if not listed:
        return []
    finder, opinions = PhraseFinder(text[slice(*context)]), []
    for words in listed:
        spans = [(context[0] + start, context[0] + end) for start, end in finder.find(words)]
        if len(spans) == 1:
            opinions.append(Opinion(text=text[slice(*spans[0])], start=spans[0][0], end=spans[0][1]))
        else:
            opinions.append(Opinion(text=words, start=None, end=None))
    return opinions
