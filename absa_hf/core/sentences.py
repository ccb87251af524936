"""Where the sentences of a text begin."""

import regex
import sentencex

# The splitter's time grows faster than its input, so a long text goes to it a block at a time.
_BLOCK = 4000
_SURROGATE = regex.compile(r"\p{Cs}")


def encodable(text: str) -> str:
    """The text with each half of a broken emoji, which Rust libraries refuse, replaced by one character."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def sentence_starts(text: str, language: str = "en") -> list[int]:
    """The offsets, rising from 0, at which a sentence or the blank space between two paragraphs begins."""
    text, starts, position = encodable(text), [0], 0
    while True:
        sentences = sentencex.get_sentence_boundaries(language, text[position : position + _BLOCK])
        found = [position + sentence["start_index"] for sentence in sentences if sentence["start_index"]]
        starts += found
        if position + _BLOCK >= len(text):
            return starts
        # The block's last sentence may be unfinished, so the next block begins with it.
        position = found[-1] if found else position + _BLOCK
