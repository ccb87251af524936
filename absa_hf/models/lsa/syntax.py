"""Distances in the dependency tree, for LSA_S. The tree comes from spaCy, or is supplied with the text."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...core.passages import Passage
from ...core.records import brief, check_span
from ...core.sentences import encodable

_SYNTAX_SHAPE = (
    "{'words': [[start, end], ...]} in text order, with their 'heads' or a square table of their 'distances'"
)


class SuppliedSyntax(NamedTuple):
    """A caller's parse of a whole text."""

    words: np.ndarray
    """The offsets of the words, `(words, 2)`."""
    values: np.ndarray
    """Either each word's head, `(words,)`, or the distances between the words, `(words, words)`."""


class Parse(NamedTuple):
    """The parse of one passage."""

    words: np.ndarray
    """The offsets of the words, `(words, 2)`."""
    distances: np.ndarray
    """The lengths of the paths between them, `(words, words)`."""


def path_lengths(heads: Sequence[int]) -> np.ndarray:
    """Return the path length between each two words, given their heads. Unconnected words get the number of words."""
    count = len(heads)
    ancestors = np.zeros((count, count), np.float32)  # A word counts as its own ancestor.
    for word in range(count):
        node = word
        while 0 <= node < count and not ancestors[word, node]:
            ancestors[word, node] = 1
            node = heads[node]
    shared_ancestors, depths = ancestors @ ancestors.T, ancestors.sum(axis=1)
    return np.where(shared_ancestors > 0, depths[:, None] + depths - 2 * shared_ancestors, count)


def read_syntax(text: str, syntax: Mapping[str, Any]) -> SuppliedSyntax:
    """Check the `syntax` that a caller supplies with a text."""
    message = f"The `syntax` {brief(syntax)} does not fit {brief(text)}. Give {_SYNTAX_SHAPE}."
    try:
        words = [check_span(text, *word) for word in syntax["words"]]
        has_heads = syntax.get("heads") is not None
        values = np.asarray(syntax["heads" if has_heads else "distances"], np.float32)
    except KeyError, TypeError, ValueError:
        raise ValueError(message) from None

    expected_shape = (len(words),) if has_heads else (len(words), len(words))
    if not words or words != sorted(words) or values.shape != expected_shape or not np.isfinite(values).all():
        raise ValueError(message)
    if has_heads and values.max() >= len(words):
        raise ValueError(message)
    # The array is stored by column, since its starts and its ends are each searched for every passage.
    return SuppliedSyntax(np.array(words, order="F"), values)


def tree_distances(passage: Passage, syntax: SuppliedSyntax | None, spacy_model: str) -> np.ndarray:
    """Return each token's mean path length to the words of each of the passage's terms, `(terms, tokens)`."""
    tokens = passage.tokens
    start, end = passage.characters
    if syntax is None:
        words, distances = _spacy_parse(spacy_model, encodable(tokens.text[start:end]))
        words = words + start
    else:
        words, distances = _part_of(syntax, start, end)

    def words_at(offsets: Sequence[int]) -> np.ndarray:
        return words[:, 1].searchsorted(offsets, side="right").clip(max=len(words) - 1)

    # The tokens of one word share that word's distances.
    token_distances = distances[words_at(tokens.starts[passage.first : passage.end])]  # (tokens, words)
    term_words = [words_at([term_start, term_end - 1]) for term_start, term_end in passage.spans or ()]
    return np.stack([token_distances[:, first : last + 1].mean(axis=1) for first, last in term_words])


def _part_of(syntax: SuppliedSyntax, start: int, end: int) -> Parse:
    """Return the part of a whole text's parse that lies in the characters `start:end`. It has at least one word."""
    words, values = syntax
    first = min(int(words[:, 1].searchsorted(start, side="right")), len(words) - 1)
    held = slice(first, max(words[:, 0].searchsorted(end), first + 1))
    if values.ndim == 2:
        return Parse(words[held], values[held, held])
    return Parse(words[held], path_lengths([int(head) - first for head in values[held]]))


@lru_cache(maxsize=8192)  # Training meets each sentence again in every epoch.
def _spacy_parse(spacy_model: str, text: str) -> Parse:
    document = _load_spacy(spacy_model)(text)
    words = np.array([(word.idx, word.idx + len(word)) for word in document])
    return Parse(words, path_lengths([word.head.i for word in document]).astype(np.int16))


@cache
def _load_spacy(name: str) -> Callable[[str], Any]:
    # With an import statement, transformers would make spaCy a requirement for running any LSA model as remote code.
    try:
        return import_module("spacy").load(name, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise OSError(
            f"LSA_S parses with spaCy's {name}, which is not installed. Run `pip install spacy` and "
            f"`python -m spacy download {name}`, or give each text its own `syntax`."
        ) from error
