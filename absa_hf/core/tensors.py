"""Padding rows of different lengths into tensors."""

from collections.abc import Sequence, Sized

import numpy as np
import torch
from numpy.typing import DTypeLike
from transformers import PreTrainedTokenizerBase

type Tensors = dict[str, torch.Tensor]
"""The arguments of a model's `forward`, by name."""


def padded(
    rows: Sequence[Sized], fill: float, dtype: DTypeLike = np.int64, trailing: tuple[int, ...] = ()
) -> torch.Tensor:
    """Return rows of any lengths as one tensor `(rows, longest, *trailing)`."""
    array = np.full((len(rows), max(map(len, rows), default=0), *trailing), fill, dtype)
    for index, row in enumerate(rows):
        if len(row):
            array[index, : len(row)] = row
    return torch.from_numpy(array)


def token_tensors(rows: Sequence[Sequence[int]], tokenizer: PreTrainedTokenizerBase) -> Tensors:
    """Return the `input_ids` and the `attention_mask` for rows of token ids, padded on the right."""
    input_ids = padded(rows, tokenizer.pad_token_id)
    lengths = torch.tensor([len(row) for row in rows])
    return {"input_ids": input_ids, "attention_mask": (torch.arange(input_ids.shape[1]) < lengths[:, None]).long()}


def with_special_tokens(rows: Sequence[Sequence[int]], tokenizer: PreTrainedTokenizerBase) -> list[list[int]]:
    """Return each row of token ids as `[CLS] row [SEP]`."""
    cls_id, sep_id = tokenizer.cls_token_id, tokenizer.sep_token_id
    return [[cls_id, *row, sep_id] for row in rows]
