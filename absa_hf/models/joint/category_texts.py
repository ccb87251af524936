"""The text that the encoder reads for a category."""

import re
from collections.abc import Sequence
from functools import lru_cache

import torch
from transformers import PreTrainedTokenizerBase

from ...core.passages import token_ids
from ...core.records import brief
from ...core.tensors import token_tensors, with_special_tokens

MAX_CATEGORY_TOKENS = 100


@lru_cache(maxsize=1024)  # Every text of a job asks about the same categories.
def category_text(name: str, description: str | None = None) -> str:
    """Return a category's name as plain words, with any description. FOOD#QUALITY becomes "food quality"."""
    words = " ".join(re.sub("[#_]", " ", name).lower().split())
    return f"{words}: {description}" if description else words


def category_tensors(texts: Sequence[str], tokenizer: PreTrainedTokenizerBase) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the token ids and the mask of category texts, each `(categories, seq)`."""
    # With a space before it, a word gets the tokens that it has in the middle of a sentence.
    rows = token_ids(tokenizer, [f" {text}" for text in texts])
    for text, ids in zip(texts, rows, strict=True):
        if not 0 < len(ids) <= MAX_CATEGORY_TOKENS:
            raise ValueError(f"The category {brief(text)} has {len(ids)} tokens. Give it 1 to {MAX_CATEGORY_TOKENS}.")
    tensors = token_tensors(with_special_tokens(rows, tokenizer), tokenizer)
    return tensors["input_ids"], tensors["attention_mask"]
