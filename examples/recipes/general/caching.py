"""Encoding each passage only once. Tuning and scoring ask a model about the same texts many times."""

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from absa_hf import JointModel


def cache_encoder(model: JointModel) -> None:
    """Have the model's encoder keep its states, and run only on rows that are new. Its weights must not change."""
    run_encoder = model.encoder.forward
    states: dict[tuple[int, ...], torch.Tensor] = {}

    def forward(input_ids: torch.Tensor, attention_mask: torch.Tensor) -> BaseModelOutput:
        lengths = attention_mask.sum(dim=1).tolist()
        keys = [tuple(ids[:length]) for ids, length in zip(input_ids.tolist(), lengths, strict=True)]
        if new_rows := [row for row, key in enumerate(keys) if key not in states]:
            output = run_encoder(input_ids=input_ids[new_rows], attention_mask=attention_mask[new_rows])
            for row, row_states in zip(new_rows, output.last_hidden_state, strict=True):
                states[keys[row]] = row_states[: lengths[row]]
        return BaseModelOutput(last_hidden_state=pad_sequence([states[key] for key in keys], batch_first=True))

    model.encoder.forward = forward
