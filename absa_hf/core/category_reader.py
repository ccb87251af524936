"""Reading categories, which are named in free text, off the states of a passage."""

import torch
from torch import nn
from torch.nn import functional
from transformers import initialization

from .layers import grouped, masked_softmax

_VIEWS = 3


class CategoryReader(nn.Module):
    """Compares every token with every category's name. No weight belongs to any one category.

    A token and a name are compared in three views: as word embeddings, as the encoder's states, and as those states
    after a learnt change. The likenesses give the odds that the token is evidence of the category, that it is part of
    a term of the category, and that it carries the category's sentiment. A passage's odds are the sum of its tokens'.
    """

    def __init__(self, hidden_size: int, size: int, labels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(nn.Linear(hidden_size, size), nn.GELU(), nn.Linear(size, hidden_size))
        self.token = nn.Sequential(nn.Linear(hidden_size, size), nn.GELU())
        self.salience = nn.Linear(size, 3)
        self.likeness = nn.Parameter(torch.empty(_VIEWS, 3))
        self.classifier = nn.Linear(size, labels)

    def reset_parameters(self) -> None:
        """A start at which only a token much like the name is evidence."""
        initialization.constant_(self.likeness, 0.5)

    def views(self, words: torch.Tensor, states: torch.Tensor) -> list[torch.Tensor]:
        """The vectors to compare, for tokens or for names."""
        return [view.float() for view in (words, states, self.change(states).add_(states))]

    def forward(
        self, words: torch.Tensor, states: torch.Tensor, mask: torch.Tensor, names: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For the `names`, which are their `views` side by side, `(categories, width)`, three kinds of logits.

        They are for detection `(batch, categories)`, for the sentiment `(batch, categories, labels)`, and for each
        token's being in a term of the category `(batch, seq, categories)`.
        """
        views, tokens = self.views(words, states), self.token(states)
        pairs = zip(views, names.split([view.shape[-1] for view in views], dim=-1), strict=True)
        with torch.autocast(states.device.type, enabled=False):  # the cosines are magnified below
            cosines = torch.stack([_cosines(view, name.float()) for view, name in pairs], dim=-1)
            odds = 10 * (cosines @ self.likeness.float() - 1)  # (batch, seq, categories, 3)
        evidence, ties, focus = (odds + self.salience(tokens)[:, :, None]).unbind(dim=-1)
        detection = evidence.masked_fill(~mask[..., None], -1e4).logsumexp(dim=1)
        return detection, masked_softmax(focus, mask[..., None], dim=1).mT @ self.classifier(tokens).float(), ties


def _cosines(tokens: torch.Tensor, names: torch.Tensor) -> torch.Tensor:
    """There are fewer products to divide by the tokens' lengths than there are channels."""
    return tokens @ functional.normalize(names, dim=-1).T / tokens.norm(dim=-1, keepdim=True).clamp(min=1e-12)


def by_record(detection: torch.Tensor, logits: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits of records of `counts` passages each. A record's odds are the sum of its passages'."""
    (detection, real), (logits, _) = grouped(detection, counts), grouped(logits, counts)
    logits = (masked_softmax(detection, real[..., None], dim=1)[..., None] * logits).sum(dim=1)
    return detection.masked_fill(~real[..., None], -1e4).logsumexp(dim=1), logits
