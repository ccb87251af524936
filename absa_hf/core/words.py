"""Words, which are the smallest units that a span may hold, and finding a phrase word by word."""

import unicodedata
from collections import defaultdict

import regex

type Span = tuple[int, int]
"""A start and an exclusive end."""

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}]*"
# Soft hyphens and joiners stand inside a word, as does the apostrophe of "didn't". Any other apostrophe, like a hyphen,
# parts two words, so that "chef" is found in "chef's" and "hôtel" in "l'hôtel".
_JOINER = rf"[\u00ad\u200c\u200d\u2060\ufeff]+|(?<=[nN])['’](?=[tT](?!{_LETTER}))"
# Outside the words of spaced scripts, each character as a reader sees it (a whole emoji, say) is a word.
_WORD = regex.compile(rf"{_RUN}(?:(?:{_JOINER}){_RUN})*|(?![\s\p{{Cc}}\p{{Cf}}])\X", regex.V1)

# U+0307 is the dot that folding leaves on a Turkish İ.
_PLAIN_FORMS = str.maketrans("‘’“”‐–", "''\"\"--", "\u0307\u00ad\u2060\ufeff\ufe0f")


def word_spans(text: str) -> list[Span]:
    """Return the offsets of every word, number, punctuation mark and symbol, in order."""
    return [match.span() for match in _WORD.finditer(text)]


def has_words(text: str) -> bool:
    """Return whether there is anything in the text but blanks and invisible characters."""
    return _WORD.search(text) is not None


def fold(word: str) -> str:
    """Return the form in which two spellings of a word are compared, regardless of case and style of quote."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold().translate(_PLAIN_FORMS)


class PhraseFinder:
    """Finds whole-word occurrences in one text, whatever their case, spacing, Unicode form or style of quote."""

    def __init__(self, text: str) -> None:
        self._spans = word_spans(text)
        self._words = [fold(text[start:end]) for start, end in self._spans]
        self._positions: dict[str, list[int]] = defaultdict(list)
        for position, word in enumerate(self._words):
            self._positions[word].append(position)

    def find(self, phrase: str) -> list[Span]:
        """Return every occurrence of `phrase`, in text order."""
        words = [fold(phrase[start:end]) for start, end in word_spans(phrase)]
        if not words:
            return []
        return [
            (self._spans[first][0], self._spans[first + len(words) - 1][1])
            for first in self._positions.get(words[0], [])
            if self._words[first : first + len(words)] == words
        ]
