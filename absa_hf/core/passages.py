"""Cutting texts into passages that fit the encoder, with every token tied to its place in the text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from .records import Record, brief
from .sentences import encodable, sentence_starts
from .words import Span, has_words, word_spans

WORD_START, WORD_END = 1, 2


@dataclass
class Tokens:
    """A whole text's tokens, without special ones. A token's offsets are those of the whole word that it is part of."""

    text: str
    ids: list[int]
    starts: list[int]
    ends: list[int]
    edges: np.ndarray
    """For each token, `WORD_START` if a span may begin there plus `WORD_END` if one may end there."""
    sentences: list[int]
    """The first token of each sentence, and then the number of tokens."""

    def covering(self, span: Span) -> Span:
        """The tokens of a span of characters. One that the tokenizer ignores altogether gets its neighbour."""
        first = min(bisect_right(self.ends, span[0]), len(self.ids) - 1)
        return first, max(bisect_left(self.starts, span[1]), first + 1)

    def characters(self, first: int, end: int) -> Span:
        """The characters of a span of tokens."""
        return self.starts[first], self.ends[end - 1]

    def sentence_around(self, first: int, end: int) -> Span:
        """The tokens of the sentence, or sentences, in which a span of tokens lies."""
        return self.sentences[bisect_right(self.sentences, first) - 1], self.sentences[bisect_left(self.sentences, end)]


@dataclass
class Passage:
    """The tokens `first:end` of a text, which the encoder reads at once.

    It answers for the terms that begin in `own`. Those ranges tile the text, although windows overlap.
    """

    tokens: Tokens
    first: int
    end: int
    own: range
    spans: list[Span] | None
    """The characters of the terms that it is asked about."""
    categories: dict[str, str] | None = None
    """From the name of each category that it is asked about to its wording."""
    threshold: float | None = None
    """The least `detection_score` that the caller wants, which is the same for a whole batch."""

    def __len__(self) -> int:
        return self.end - self.first + 2

    @property
    def ids(self) -> list[int]:
        """Its tokens, without special ones."""
        return self.tokens.ids[self.first : self.end]

    @property
    def edges(self) -> np.ndarray:
        """Where among them spans may begin and end."""
        return self.tokens.edges[self.first : self.end]

    def least(self, usual: float) -> float:
        """The caller's `threshold`, or else the model's."""
        return usual if self.threshold is None else self.threshold

    def term_tokens(self, spans: Iterable[Span] | None = None, lead: int = 0) -> list[Span]:
        """Where its terms, or other `spans`, stand in a row that has `lead` special tokens before the passage."""
        covering = map(self.tokens.covering, self.spans or () if spans is None else spans)
        return [(first - self.first + lead, end - self.first + lead) for first, end in covering]

    def context(self, span: Span) -> dict[str, int]:
        """The characters of a term's sentence or, where that is too long, of the part that was read."""
        first, end = self.tokens.sentence_around(*self.tokens.covering(span))
        start, stop = self.tokens.characters(max(first, self.first), min(end, self.end))
        return {"start": min(start, span[0]), "end": max(stop, span[1])}


def tokenize(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], language: str) -> list[Tokens]:
    """Tokenize each text whole, and tie its tokens to its words and sentences."""
    return [
        _align(text, ids, encoding.offsets or [(0, len(text))], language)
        for text, (ids, encoding) in zip(texts, _encode(tokenizer, texts), strict=True)
    ]


def token_ids(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """The `ids` of `tokenize` alone, which is faster."""
    return [ids if has_words(text) else [] for text, (ids, _) in zip(texts, _encode(tokenizer, texts), strict=True)]


def word_weights(tokens: Tokens, read: range, weights: torch.Tensor) -> list[Record]:
    """For each word, its tokens' share of each row of `weights` `(rows, seq)`, which are over the tokens `read`."""
    words, columns = [], weights.float().T.tolist()
    for end, group in groupby(read, key=tokens.ends.__getitem__):
        own = list(group)
        start = min(tokens.starts[own[0]], end - 1)
        sums = [sum(row) for row in zip(*(columns[token - read.start] for token in own), strict=True)]
        words.append({"text": tokens.text[start:end], "start": start, "end": end, "weights": sums})
    return words


def cut_passages(
    tokens: Tokens, spans: list[Span] | None, size: int, margin: int, limit: int, join: bool = True
) -> list[Passage]:
    """Cut a text into runs of whole sentences of up to `size` tokens, and longer sentences into windows.

    A window reads `margin` tokens to each side of those that it answers for. A passage grows, up to `limit` tokens,
    rather than cut one of `spans`, which are sorted. Without `join`, each sentence is a passage.
    """
    size = min(size, limit)
    margin = min(margin, (size - 1) // 2)
    ranges = [tokens.covering(span) for span in spans or []]
    firsts = [first for first, _ in ranges]
    passages = []
    for first, end, own in _layout(tokens.sentences, size, margin, join):
        asked = None
        if spans is not None:
            held = slice(bisect_left(firsts, own.start), bisect_left(firsts, own.stop))
            asked = spans[held]
            for (start, stop), (_, term_end) in zip(asked, ranges[held], strict=True):
                end = max(end, term_end)
                if end - first > limit:
                    raise ValueError(
                        f"The term {brief(tokens.text[start:stop])} at {start}:{stop} is too long for the encoder, "
                        f"which reads {limit} tokens at once. Give a shorter span."
                    )
        passages.append(Passage(tokens, first, end, own, asked))
    return passages


def _encode(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> Iterator[tuple[list[int], Any]]:
    """Each text's ids and encoding. What looks like a special token is read as plain text."""
    if not texts:
        return
    encodings = tokenizer(
        [encodable(text) for text in texts],
        add_special_tokens=False,
        split_special_tokens=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    ).encodings
    # A SentencePiece vocabulary holds the special tokens as ordinary pieces too.
    unknown = tokenizer.unk_token_id
    special = set(tokenizer.all_special_ids) - {unknown} if unknown is not None else set()
    for encoding in encodings:
        # A text whose every character the tokenizer drops still has a place for its terms.
        ids = encoding.ids or [unknown or 0]
        yield ids if special.isdisjoint(ids) else [unknown if token in special else token for token in ids], encoding


def _layout(sentences: list[int], size: int, margin: int, join: bool) -> Iterator[tuple[int, int, range]]:
    """The first token, the end and the own range of each passage."""
    first = 0
    for start, end in pairwise(sentences):
        if (end - first > size or not join) and first < start:
            yield first, start, range(first, start)
            first = start
        if end - start > size:
            while first < end:
                left = max(start, first - margin)
                right = min(end, left + size)
                stop = end if right == end else right - margin
                yield left, right, range(first, stop)
                first = stop
    if first < sentences[-1]:
        yield first, sentences[-1], range(first, sentences[-1])


def _align(text: str, ids: list[int], offsets: list[Span], language: str) -> Tokens:
    words = word_spans(text)
    if not words:
        return Tokens(text, [], [], [], np.zeros(0, np.int8), [0])
    word_starts, word_ends = np.array(words).T
    token_starts, token_ends = np.array(offsets).T
    # The first and last word that each token touches. For a token of white space, first > last.
    first = word_ends.searchsorted(token_starts, side="right")
    last = word_starts.searchsorted(token_ends) - 1
    starts = word_starts.take(first, mode="clip").tolist()
    ends = word_ends.take(last, mode="clip").tolist()

    apart = np.ones(len(ids) + 1, bool)
    apart[1:-1] = last[:-1] < first[1:]
    edges = ((apart[:-1] * WORD_START + apart[1:] * WORD_END) * (first <= last)).astype(np.int8)

    sentences = {bisect_left(starts, start) for start in sentence_starts(text, language)}
    return Tokens(text, ids, starts, ends, edges, sorted({*sentences, len(ids)}))
