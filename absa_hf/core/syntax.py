"""Distances in the dependency tree, for LSA_S: from spaCy, or supplied with the text."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np

from .passages import Passage
from .records import brief, check_span
from .sentences import encodable

Parse = tuple[np.ndarray, np.ndarray]
"""The offsets of words `(words, 2)`, and the path lengths between them `(words, words)`."""


def path_lengths(heads: Sequence[int]) -> np.ndarray:
    """The path length between each two words, given each one's head. Unconnected words get the number of words."""
    count = len(heads)
    above = np.zeros((count, count), np.float32)  # each word's ancestors, itself included
    for word in range(count):
        node = word
        while 0 <= node < count and not above[word, node]:
            above[word, node] = 1
            node = heads[node]
    shared, depths = above @ above.T, above.sum(axis=1)
    return np.where(shared > 0, depths[:, None] + depths - 2 * shared, count)


def read_syntax(text: str, syntax: Any) -> Parse:
    """The words of a supplied `syntax`, with its table of distances or, in one dimension, its heads."""
    shape = "{'words': [[start, end], ...]} in text order, with their 'heads' or a square table of their 'distances'"
    try:
        words = [check_span(text, *word) for word in syntax["words"]]
        key = "heads" if syntax.get("heads") is not None else "distances"
        values = np.asarray(syntax[key], np.float32)
        fits = values.shape == (len(words),) * (1 if key == "heads" else 2) and bool(np.isfinite(values).all())
        fits = fits and bool(words) and words == sorted(words) and (key != "heads" or values.max() < len(words))
    except KeyError, TypeError, ValueError:
        fits = False
    if not fits:
        raise ValueError(f"The `syntax` {brief(syntax)} does not fit {brief(text)}. Give {shape}.")
    return np.array(words, order="F"), values


def tree_distances(passage: Passage, syntax: Parse | None, spacy_model: str) -> np.ndarray:
    """For each term of the passage, each token's mean path length to the term's words, `(terms, tokens)`."""
    tokens = passage.tokens
    start, end = tokens.characters(passage.first, passage.end)
    if syntax is None:
        words, lengths = _parse(spacy_model, encodable(tokens.text[start:end]))
        words = words + start
    else:
        words, lengths = _supplied(syntax, start, end)

    def word_at(offsets: Any) -> np.ndarray:
        return words[:, 1].searchsorted(offsets, side="right").clip(max=len(words) - 1)

    of_tokens = lengths[word_at(tokens.starts[passage.first : passage.end])]  # sub-words share their word's row
    terms = [word_at([first, stop - 1]) for first, stop in passage.spans or ()]
    return np.stack([of_tokens[:, first : last + 1].mean(axis=1) for first, last in terms])


def _supplied(syntax: Parse, start: int, end: int) -> Parse:
    """The part of a whole text's parse that lies in `start:end`."""
    words, values = syntax
    first = min(int(words[:, 1].searchsorted(start, side="right")), len(words) - 1)
    held = slice(first, max(words[:, 0].searchsorted(end), first + 1))
    return words[held], path_lengths([int(head) - first for head in values[held]]) if values.ndim == 1 else values[
        held, held
    ]


@lru_cache(maxsize=8192)  # training meets each sentence once an epoch
def _parse(spacy_model: str, text: str) -> Parse:
    document = _load_spacy(spacy_model)(text)
    words = np.array([(word.idx, word.idx + len(word)) for word in document])
    return words, path_lengths([word.head.i for word in document]).astype(np.int16)


@cache
def _load_spacy(name: str) -> Any:
    try:
        return import_module("spacy").load(name, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise OSError(
            f"LSA_S parses with spaCy's {name}, which is not installed. Run `pip install spacy` and "
            f"`python -m spacy download {name}`, or give each text its own `syntax`."
        ) from error
