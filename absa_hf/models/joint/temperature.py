"""Temperature scaling of probabilities."""

import torch


def tempered(probabilities: torch.Tensor, temperature: float) -> torch.Tensor:
    """Divide the logits of these probabilities by `temperature`. Applying `1 / temperature` undoes it."""
    if temperature == 1:
        return probabilities
    return (probabilities.float().logit() / temperature).sigmoid()
