"""Cutting a text into sentences or clauses, and placing the segments that a caller supplies."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import regex

from .records import brief, stated_span
from .sentences import sentence_starts
from .words import Span, has_words

_CONNECTIVES = "but|although|though|however|whereas|while|because|since|unless|until|except|which|when|if|yet"
_SUBJECTS = "i|we|you|he|she|it|they|there|the|my|our|their"
# A clause may begin after a punctuation mark, at a connective, or at an "and" or "so" that a new subject follows.
_CLAUSE = regex.compile(
    rf"(?<=[,;:)]\s|\s[-–]\s|[—，；])\S|\(|\b(?:even\s+)?(?:{_CONNECTIVES})\b|\b(?:and|so)\s+(?:{_SUBJECTS})\b",
    regex.IGNORECASE,
)
_TWO_WORDS = regex.compile(r"\w\W*\s\W*\w|[\p{Han}\p{Hiragana}\p{Katakana}]{2}")


def sentence_spans(text: str, language: str) -> list[Span]:
    """The sentences, without the blanks around them."""
    return _trimmed(text, pairwise([*sentence_starts(text, language), len(text)]))


def clause_spans(text: str, language: str) -> list[Span]:
    """The sentences cut at punctuation and at English connectives: an approximation of discourse units."""
    return _trimmed(text, (clause for span in sentence_spans(text, language) for clause in _clauses(text, *span)))


def place_segments(text: str, segments: Iterable[Any]) -> list[Span]:
    """The offsets of a caller's segments. One that is given as words is looked for after the one before it."""
    spans, position = [], 0
    for segment in segments:
        words = segment.get("text") if isinstance(segment, Mapping) else segment
        if isinstance(segment, Mapping) and segment.get("start") is not None:
            start, position = stated_span(text, segment, "text")
        elif not (isinstance(words, str) and has_words(words)):
            raise ValueError(f"{brief(segment)} is no segment. Give words, or offsets as {{'start': 0, 'end': 12}}.")
        elif (start := text.find(words.strip(), position)) < 0:
            raise ValueError(
                f"The segment {brief(words)} does not occur from character {position} of {brief(text)}. "
                "Give the segments in order and exactly as they are written, or give their offsets."
            )
        else:
            position = start + len(words.strip())
        spans.append((start, position))
    return spans


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = [match.start() for match in _CLAUSE.finditer(text, start, end)]
    previous, ripe = start, False
    for cut, following in pairwise([*cuts, end]):
        ripe = ripe or bool(_TWO_WORDS.search(text, previous, cut))
        if ripe and _TWO_WORDS.search(text, cut, following):  # a lone word, as in a list, is no clause
            yield start, cut
            start, ripe = cut, False
        previous = cut
    yield start, end


def _trimmed(text: str, spans: Iterable[Span]) -> list[Span]:
    pieces = ((start, text[start:end]) for start, end in spans)
    return [
        (start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip()))
        for start, piece in pieces
        if has_words(piece)
    ]
