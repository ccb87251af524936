"""Reading opinions that name no term, such as "Never again", off the states of a passage."""

import torch
from torch import nn

from ...core.layers import masked_softmax
from ...core.terms import signed_offsets
from .tagging import SpanTagger


class ImplicitReader(nn.Module):
    """Tags the words of opinions that name no term, and judges stretches of a passage.

    A stretch is either such words or a whole sentence. Sentences are judged too because many opinions have no words
    to point to: "I was on hold until my phone died" is a complaint only as a whole.
    """

    def __init__(self, hidden_size: int, size: int, num_labels: int) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Linear(hidden_size, size), nn.GELU())
        self.tagger = SpanTagger(size)
        self.attention = nn.Linear(size, 1, bias=False)
        self.detector = nn.Linear(size, 1)
        self.classifier = nn.Linear(size, num_labels)

    def forward(self, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the tokens' features `(batch, seq, size)`, for `judge`, and their tags' logits `(batch, seq, 2)`."""
        features = self.token(states)
        return features, self.tagger(features)

    def judge(self, features: torch.Tensor, spans: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the logit that each span holds an opinion, `(spans,)`, and its sentiment's, `(spans, num_labels)`.

        Args:
            features: `(batch, seq, size)`.
            spans: Each span's row in the batch, first token and end, `(spans, 3)`.
        """
        rows, firsts, ends = spans.unbind(dim=1)
        is_inside = signed_offsets(firsts, ends, features.shape[1]) == 0  # (spans, seq)
        weights = masked_softmax(self.attention(features).float()[rows, :, 0], is_inside)
        votes = torch.cat([self.detector(features), self.classifier(features)], dim=-1).float()
        logits = (weights[..., None] * votes[rows]).sum(dim=1)  # (spans, 1 + num_labels)
        return logits[:, 0], logits[:, 1:]
