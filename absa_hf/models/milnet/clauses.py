"""Cutting sentences into clauses, as an approximation of the paper's elementary discourse units."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from ...core.sentences import sentence_spans, trim_spans
from ...core.words import Span

_CONNECTIVES = "but|although|though|however|whereas|while|because|since|unless|until|except|which|when|if|yet"
_SUBJECTS = "i|we|you|he|she|it|they|there|the|my|our|their"
# A clause may begin after a punctuation mark, at a connective, or at an "and" or "so" that a new subject follows.
_CLAUSE_START = regex.compile(
    rf"(?<=[,;:)]\s|\s[-–]\s|[—，；])\S|\(|\b(?:even\s+)?(?:{_CONNECTIVES})\b|\b(?:and|so)\s+(?:{_SUBJECTS})\b",
    regex.IGNORECASE,
)
_TWO_WORDS = regex.compile(r"\w\W*\s\W*\w|[\p{Han}\p{Hiragana}\p{Katakana}]{2}")


def clause_spans(text: str, language: str) -> list[Span]:
    """Return the offsets of the sentences, cut further at punctuation marks and at English connectives."""
    return trim_spans(text, (clause for span in sentence_spans(text, language) for clause in _clauses(text, *span)))


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    """Cut a sentence wherever at least two words stand on each side. A lone word, as in a list, is no clause."""
    candidates = [match.start() for match in _CLAUSE_START.finditer(text, start, end)]
    previous, has_two_words = start, False
    for candidate, following in pairwise([*candidates, end]):
        has_two_words = has_two_words or bool(_TWO_WORDS.search(text, previous, candidate))
        if has_two_words and _TWO_WORDS.search(text, candidate, following):
            yield start, candidate
            start, has_two_words = candidate, False
        previous = candidate
    yield start, end
