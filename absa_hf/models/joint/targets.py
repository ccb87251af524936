"""What the one-pass model learns besides the sentiment of terms, and the loss for it."""

from dataclasses import dataclass

import torch

from ...core.category_layers import category_loss
from ...core.layers import binary_loss
from .category_reader import pool_passages

_OPINION_WEIGHT = 0.5
_LINK_WEIGHT = 0.5


@dataclass
class JointTargets:
    """The arguments of `JointModel.forward` that only training uses. In each label, -100 stands for not known.

    Args:
        term_counts: How many of the given terms belong to each record, `(records,)`.
        passage_counts: How many of the rows belong to each record that has any, `(records,)`.
        term_tags: Whether a term begins and whether one ends at each token, `(batch, seq, 2)`.
        opinion_tags: The same for the opinions of each given term, `(batch, terms, seq, 2)`.
        category_ids: The tokens of the categories' texts, `(categories, seq)`. They are encoded in every step, so that
            they get gradients.
        category_mask: `(categories, seq)`.
        category_labels: A sentiment's index, -1 for not discussed, or -2 for discussed with no single sentiment,
            `(records, categories)`.
        link_labels: Whether each given term belongs to each category, `(terms, categories)`.
    """

    term_counts: torch.Tensor | None = None
    passage_counts: torch.Tensor | None = None
    term_tags: torch.Tensor | None = None
    opinion_tags: torch.Tensor | None = None
    category_ids: torch.Tensor | None = None
    category_mask: torch.Tensor | None = None
    category_labels: torch.Tensor | None = None
    link_labels: torch.Tensor | None = None

    def summed_loss(
        self,
        term_logits: torch.Tensor,
        opinion_logits: torch.Tensor,
        is_given: torch.Tensor,
        categories: dict[str, torch.Tensor],
    ) -> torch.Tensor | float:
        """Return the summed loss for those of the targets that are set.

        Args:
            term_logits: The logits of the term tags, `(batch, seq, 2)`.
            opinion_logits: The logits of the opinion tags of the given terms, `(terms, seq, 2)`.
            is_given: Which of the places `(batch, terms)` hold a term, and not padding.
            categories: The category fields of the `JointOutput`, if it has any.
        """
        loss: torch.Tensor | float = 0.0
        if self.term_tags is not None:
            loss = loss + binary_loss(term_logits, self.term_tags)
        if self.opinion_tags is not None:
            loss = loss + _OPINION_WEIGHT * binary_loss(opinion_logits, self.opinion_tags[is_given])
        if self.category_labels is not None and self.passage_counts is not None:
            detection_logits, logits = categories["category_detection_logits"], categories["category_logits"]
            detection_logits, logits = pool_passages(detection_logits, logits, self.passage_counts)
            loss = loss + category_loss(detection_logits, logits, self.category_labels)
        if self.link_labels is not None:
            loss = loss + _LINK_WEIGHT * binary_loss(categories["tie_logits"], self.link_labels)
        return loss
