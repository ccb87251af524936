"""Reading categories, which are named in free text, off the states of a passage."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization

from ...core.category_layers import pool_sentiments
from ...core.layers import group_rows, masked_softmax

_VIEWS = 3
_DECISIONS = 3
_SIMILARITY_SCALE = 10
"""Cosines differ too little to serve as logits, so their weighted sum is multiplied by this."""
_MASKED_LOGIT = -1e4


class CategoryLogits(NamedTuple):
    """What the category reader predicts."""

    detection: torch.Tensor
    """Whether each passage discusses each category, `(batch, categories)`."""
    sentiment: torch.Tensor
    """With what sentiment, `(batch, categories, num_labels)`."""
    links: torch.Tensor
    """Whether each token is part of a term of each category, `(batch, seq, categories)`."""


class CategoryReader(nn.Module):
    """Compares every token with every category's text. No weight belongs to any one category.

    A token and a category are compared in three views: as word embeddings, as the encoder's states, and as those states
    after a learnt change. The similarities feed three decisions about the token: is it evidence that the category is
    discussed, is it part of a term of the category, and does it carry the category's sentiment? The odds that a passage
    discusses a category are the sum of its tokens' odds.
    """

    def __init__(self, hidden_size: int, size: int, num_labels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(nn.Linear(hidden_size, size), nn.GELU(), nn.Linear(size, hidden_size))
        self.token = nn.Sequential(nn.Linear(hidden_size, size), nn.GELU())
        self.salience = nn.Linear(size, _DECISIONS)  # what a token says for each decision, whatever the category
        # This is the weight of each view's similarity in each decision. Its name is a key of saved checkpoints.
        self.likeness = nn.Parameter(torch.empty(_VIEWS, _DECISIONS))
        self.classifier = nn.Linear(size, num_labels)

    def reset_parameters(self) -> None:
        """Start such that only a token that is very similar to the category counts as evidence."""
        initialization.constant_(self.likeness, 0.5)

    def views(self, embeddings: torch.Tensor, states: torch.Tensor) -> list[torch.Tensor]:
        """Return the three vectors that are compared, for tokens or for categories."""
        return [view.float() for view in (embeddings, states, self.change(states).add_(states))]

    def forward(
        self, embeddings: torch.Tensor, states: torch.Tensor, mask: torch.Tensor, category_vectors: torch.Tensor
    ) -> CategoryLogits:
        """Judge every category in every passage.

        Args:
            embeddings: The tokens' word embeddings, `(batch, seq, embedding)`.
            states: The encoder's states, `(batch, seq, hidden)`.
            mask: `(batch, seq)`.
            category_vectors: The three `views` of each category side by side, `(categories, width)`.
        """
        token_views, tokens = self.views(embeddings, states), self.token(states)
        category_views = category_vectors.float().split([view.shape[-1] for view in token_views], dim=-1)
        with torch.autocast(states.device.type, enabled=False):  # The scaling would magnify rounding errors.
            similarities = torch.stack(list(map(_cosines, token_views, category_views, strict=True)), dim=-1)
            logits = _SIMILARITY_SCALE * (similarities @ self.likeness.float() - 1)  # (batch, seq, categories, 3)
        evidence, links, focus = (logits + self.salience(tokens)[:, :, None]).unbind(dim=-1)

        detection = evidence.masked_fill(~mask[..., None], _MASKED_LOGIT).logsumexp(dim=1)
        weights = masked_softmax(focus, mask[..., None], dim=1).mT  # (batch, categories, seq)
        return CategoryLogits(detection, weights @ self.classifier(tokens).float(), links)


def _cosines(tokens: torch.Tensor, categories: torch.Tensor) -> torch.Tensor:
    """Return the cosine of each token `(batch, seq, size)` with each category `(categories, size)`."""
    # Dividing the products by the tokens' norms is cheaper than normalising the tokens, which have more channels.
    return tokens @ functional.normalize(categories, dim=-1).T / tokens.norm(dim=-1, keepdim=True).clamp(min=1e-12)


def pool_passages(
    detection_logits: torch.Tensor, logits: torch.Tensor, passage_counts: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Turn the logits of passages into those of their records. A record's odds are the sum of its passages' odds."""
    detection_logits, is_real = group_rows(detection_logits, passage_counts)  # (records, passages, categories)
    logits, _ = group_rows(logits, passage_counts)
    logits = pool_sentiments(detection_logits, logits, is_real)
    return detection_logits.masked_fill(~is_real[..., None], _MASKED_LOGIT).logsumexp(dim=1), logits
