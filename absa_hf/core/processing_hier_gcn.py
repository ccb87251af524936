"""Between sentences and the tensors of Hier-GCN."""

from collections.abc import Sequence

import torch

from .configuration_hier_gcn import HierGcnConfig
from .passages import Passage
from .records import Record, predicted_aspect, verdict


def read_categories(
    sentences: Sequence[Passage], detection_logits: torch.Tensor, logits: torch.Tensor, config: HierGcnConfig
) -> list[list[Record]]:
    """The aspects of each sentence, from the logits `(sentences, categories)` and `(sentences, categories, labels)`."""
    detection_logits, logits, labels = detection_logits.float(), logits.float(), config.labels
    scores = logits.softmax(dim=-1)
    chances = detection_logits.sigmoid()[..., None].expand_as(scores)
    chosen = torch.nn.functional.one_hot(scores.argmax(dim=-1), len(labels)).bool()
    if config.variant == "cartesian":
        chances, chosen = logits.sigmoid(), chosen | (not config.one_sentiment)
    elif config.variant == "add-one":  # the best sentiment has to beat "absent" by itself
        chances = (detection_logits[..., None] + scores.log()).sigmoid()

    kept = chosen & (chances > sentences[0].least(config.threshold))
    aspects: list[list[Record]] = [[] for _ in sentences]
    for (row, category, label), own, chance in zip(
        kept.nonzero().tolist(), scores[kept.nonzero(as_tuple=True)[:2]].tolist(), chances[kept].tolist(), strict=True
    ):
        start, end = sentences[row].tokens.characters(sentences[row].first, sentences[row].end)
        judged = verdict(labels, own) | {"sentiment": labels[label], "score": own[label], "detection_score": chance}
        aspects[row].append(predicted_aspect(labels, own, (start, end), config.categories[category]) | judged)
    return aspects
