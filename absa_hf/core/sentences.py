"""Where the sentences of a text are."""

from collections.abc import Iterable
from itertools import pairwise

import regex
import sentencex

from .records import trim_span
from .words import Span, has_words

# The splitter's time grows faster than its input, so a long text goes to it a block at a time.
_BLOCK = 4000
_SURROGATE = regex.compile(r"\p{Cs}")


def encodable(text: str) -> str:
    """Replace each lone surrogate (half of a broken emoji), which Rust libraries refuse, and keep all offsets."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def sentence_starts(text: str, language: str = "en") -> list[int]:
    """Return the offsets, rising from 0, at which a sentence or the blank space between two paragraphs begins."""
    text, starts, position = encodable(text), [0], 0
    while True:
        sentences = sentencex.get_sentence_boundaries(language, text[position : position + _BLOCK])
        found = [position + sentence["start_index"] for sentence in sentences if sentence["start_index"]]
        starts += found
        if position + _BLOCK >= len(text):
            return starts
        # The block's last sentence may be unfinished, so the next block begins with it.
        position = found[-1] if found else position + _BLOCK


def sentence_spans(text: str, language: str) -> list[Span]:
    """Return the offsets of the sentences, without the blanks around them."""
    return trim_spans(text, pairwise([*sentence_starts(text, language), len(text)]))


def trim_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """Return the spans that hold any words, without the blanks at their ends."""
    return [trim_span(text, start, end) for start, end in spans if has_words(text[start:end])]
