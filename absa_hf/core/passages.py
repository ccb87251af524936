"""Cutting texts into passages that fit the encoder, with the offsets of every token in its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import torch
from tokenizers import Encoding
from transformers import PreTrainedTokenizerBase

from .records import WordAttention, brief
from .sentences import encodable, sentence_starts
from .words import Span, has_words, word_spans

WORD_START, WORD_END = 1, 2
"""The flags of a token at which a word starts, and of one at which a word ends. Only there may a span do so."""


@dataclass
class Tokens:
    """A whole text's tokens, without special ones. A token's offsets are those of the whole word that it is part of."""

    text: str
    ids: list[int]
    starts: list[int]
    ends: list[int]
    edges: np.ndarray
    """The flags `WORD_START` and `WORD_END` of each token."""
    sentences: list[int]
    """The first token of each sentence, and then the number of tokens."""

    def covering(self, span: Span) -> Span:
        """Return the tokens of a span of characters. A span that the tokenizer drops gets a neighbouring token."""
        first = min(bisect_right(self.ends, span[0]), len(self.ids) - 1)
        return first, max(bisect_left(self.starts, span[1]), first + 1)

    def characters(self, first: int, end: int) -> Span:
        """Return the characters of a span of tokens."""
        return self.starts[first], self.ends[end - 1]

    def sentence_around(self, first: int, end: int) -> Span:
        """Return the tokens of the sentence, or sentences, in which a span of tokens lies."""
        return self.sentences[bisect_right(self.sentences, first) - 1], self.sentences[bisect_left(self.sentences, end)]


@dataclass
class Passage:
    """The tokens `first:end` of a text, which the encoder reads at once."""

    tokens: Tokens
    first: int
    end: int
    assigned: range
    """The tokens at which this passage's terms may begin. Windows overlap, but each token is assigned to only one."""
    spans: list[Span] | None
    """The characters of the given terms that begin there. None if the terms are to be found."""

    def __len__(self) -> int:
        """Count its tokens with the two special ones."""
        return self.end - self.first + 2

    @property
    def ids(self) -> list[int]:
        """Its token ids, without special ones."""
        return self.tokens.ids[self.first : self.end]

    @property
    def edges(self) -> np.ndarray:
        """The flags `WORD_START` and `WORD_END` of its tokens."""
        return self.tokens.edges[self.first : self.end]

    @property
    def characters(self) -> Span:
        """Its offsets in the text."""
        return self.tokens.characters(self.first, self.end)

    def term_tokens(self, lead: int = 0) -> list[Span]:
        """Return the tokens of its given terms, in a row that has `lead` special tokens before the passage."""
        return self.token_spans(self.spans or (), lead)

    def token_spans(self, spans: Iterable[Span], lead: int = 0) -> list[Span]:
        """Return the tokens of spans of characters, in a row that has `lead` special tokens before the passage."""
        shift = lead - self.first
        return [(first + shift, end + shift) for first, end in map(self.tokens.covering, spans)]

    def context(self, span: Span) -> Span:
        """Return the characters of a term's sentence or, if that is too long, of the part that this passage holds."""
        first, end = self.tokens.sentence_around(*self.tokens.covering(span))
        start, stop = self.tokens.characters(max(first, self.first), min(end, self.end))
        return min(start, span[0]), max(stop, span[1])


def tokenize(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], language: str) -> list[Tokens]:
    """Tokenize each text whole, and align its tokens with its words and sentences."""
    return [
        _align(text, ids, encoding.offsets or [(0, len(text))], language)
        for text, (ids, encoding) in zip(texts, _encode(tokenizer, texts), strict=True)
    ]


def token_ids(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> list[list[int]]:
    """Return only the `ids` that `tokenize` would give, which is faster."""
    return [ids if has_words(text) else [] for text, (ids, _) in zip(texts, _encode(tokenizer, texts), strict=True)]


def word_attention(tokens: Tokens, read: range, weights: torch.Tensor) -> list[WordAttention]:
    """Add up the attention on each word's tokens. `weights` is `(hops, seq)`, over the tokens that were `read`."""
    weights_by_token = weights.float().T.tolist()  # (seq, hops)
    words: list[WordAttention] = []
    for end, group in groupby(read, key=tokens.ends.__getitem__):
        word_tokens = list(group)
        start = min(tokens.starts[word_tokens[0]], end - 1)
        word_weights = [weights_by_token[token - read.start] for token in word_tokens]
        sums = [sum(hop) for hop in zip(*word_weights, strict=True)]
        words.append({"text": tokens.text[start:end], "start": start, "end": end, "weights": sums})
    return words


def cut_passages(
    tokens: Tokens, spans: list[Span] | None, size: int, margin: int, limit: int, join: bool = True
) -> list[Passage]:
    """Cut a text into runs of whole sentences, and a sentence that is too long into overlapping windows.

    Args:
        tokens: The whole text.
        spans: The given terms, sorted, or None. A passage grows past `size` rather than cut one of them.
        size: The most tokens in a passage.
        margin: How many tokens a window reads on each side of those that are assigned to it.
        limit: The most tokens that the encoder can read at once.
        join: Whether to join sentences. Without it, each sentence is a passage.
    """
    size = min(size, limit)
    margin = min(margin, (size - 1) // 2)
    layout = _layout(tokens.sentences, size, margin, join)
    if spans is None:
        return [Passage(tokens, first, end, assigned, None) for first, end, assigned in layout]

    term_tokens = [tokens.covering(span) for span in spans]
    term_firsts = [first for first, _ in term_tokens]
    passages = []
    for first, end, assigned in layout:
        held = slice(bisect_left(term_firsts, assigned.start), bisect_left(term_firsts, assigned.stop))
        for (start, stop), (_, term_end) in zip(spans[held], term_tokens[held], strict=True):
            end = max(end, term_end)
            if end - first > limit:
                raise ValueError(
                    f"The term {brief(tokens.text[start:stop])} at {start}:{stop} is too long for the encoder, "
                    f"which reads {limit} tokens at once. Give a shorter span."
                )
        passages.append(Passage(tokens, first, end, assigned, spans[held]))
    return passages


def _encode(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> Iterator[tuple[list[int], Encoding]]:
    """Yield each text's ids and encoding. Text that looks like a special token, such as "[SEP]", is read as text."""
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
    unknown = tokenizer.unk_token_id
    special = set(tokenizer.all_special_ids) - {unknown} if unknown is not None else set()
    for encoding in encodings:
        # If the tokenizer drops every character of a text, its terms still need a token to stand at.
        ids = encoding.ids or [unknown or 0]
        # A SentencePiece vocabulary holds the special tokens as ordinary entries too, so they can still turn up.
        if not special.isdisjoint(ids):
            ids = [unknown if token in special else token for token in ids]
        yield ids, encoding


def _layout(sentences: list[int], size: int, margin: int, join: bool) -> Iterator[tuple[int, int, range]]:
    """Yield the first token, the end and the assigned range of each passage."""
    first = 0  # the first token that no passage has been assigned yet
    for start, end in pairwise(sentences):
        begins_passage = not join or end - first > size
        if begins_passage and first < start:
            yield first, start, range(first, start)
            first = start
        if end - start > size:
            yield from _sentence_windows(start, end, size, margin)
            first = end
    if first < sentences[-1]:
        yield first, sentences[-1], range(first, sentences[-1])


def _sentence_windows(start: int, end: int, size: int, margin: int) -> Iterator[tuple[int, int, range]]:
    """Yield the overlapping windows of the sentence with the tokens `start:end`, in the form of `_layout`."""
    assigned_start = start
    while assigned_start < end:
        window_start = max(start, assigned_start - margin)
        window_end = min(end, window_start + size)
        assigned_end = end if window_end == end else window_end - margin
        yield window_start, window_end, range(assigned_start, assigned_end)
        assigned_start = assigned_end


def _align(text: str, ids: list[int], offsets: list[Span], language: str) -> Tokens:
    words = word_spans(text)
    if not words:
        return Tokens(text, [], [], [], np.zeros(0, np.int8), [0])
    word_starts, word_ends = np.array(words).T
    token_starts, token_ends = np.array(offsets).T
    # These are the first and the last word that each token touches. A token of white space touches none.
    first_word = word_ends.searchsorted(token_starts, side="right")
    last_word = word_starts.searchsorted(token_ends) - 1
    touches_word = first_word <= last_word
    starts = word_starts.take(first_word, mode="clip").tolist()
    ends = word_ends.take(last_word, mode="clip").tolist()

    is_boundary = np.ones(len(ids) + 1, bool)  # before each token, and after the last
    is_boundary[1:-1] = last_word[:-1] < first_word[1:]
    edges = np.zeros(len(ids), np.int8)
    edges[is_boundary[:-1] & touches_word] |= WORD_START
    edges[is_boundary[1:] & touches_word] |= WORD_END

    sentences = {bisect_left(starts, start) for start in sentence_starts(text, language)}
    return Tokens(text, ids, starts, ends, edges, sorted({*sentences, len(ids)}))
