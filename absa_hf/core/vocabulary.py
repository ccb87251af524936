"""Word vectors, and the word-level tokenizer that looks words up in them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from .records import RecordLike
from .sentences import encodable

PAD, UNKNOWN = "[PAD]", "[UNK]"
SPECIAL_TOKENS = (PAD, UNKNOWN)

# English is cut as the vocabularies of word vectors cut it: "do n't", "chef 's". In scripts without spaces, each
# character is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD_PATTERN = rf"[{_UNSPACED}]|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|[\w&&[^{_UNSPACED}]]+|\S"
_NORMALIZER = normalizers.Sequence([normalizers.NFC(), normalizers.Replace("’", "'"), normalizers.Lowercase()])
_SPLITTER = pre_tokenizers.Split(Regex(_WORD_PATTERN), "removed", invert=True)


@dataclass
class WordVectors:
    """Lower-case words, and a row of `table` for each."""

    words: list[str]
    table: torch.Tensor


def normal_form(word: str) -> str:
    """Return a word as the word-level tokenizer looks it up."""
    return _NORMALIZER.normalize_str(encodable(word))


def count_words(records: Iterable[RecordLike]) -> Counter[str]:
    """Count the words of the records' texts, as the word-level tokenizer cuts them."""
    return Counter(word for record in records for word, _ in _SPLITTER.pre_tokenize_str(normal_form(record["text"])))


def word_tokenizer(words: Sequence[str]) -> PreTrainedTokenizerFast:
    """Return a tokenizer whose ids are those of the `SPECIAL_TOKENS` and then of `words`, in order."""
    vocabulary = {word: index for index, word in enumerate([*SPECIAL_TOKENS, *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, UNKNOWN))
    tokenizer.normalizer = _NORMALIZER
    tokenizer.pre_tokenizer = _SPLITTER
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=UNKNOWN, pad_token=PAD)
