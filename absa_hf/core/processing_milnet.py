"""Between reviews and the tensors of MILNET."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from transformers import PreTrainedTokenizerBase

from .configuration_milnet import MilnetConfig
from .inputs import Request
from .passages import token_ids
from .records import CONFLICT, SENTIMENTS, Record, verdict
from .segments import clause_spans, sentence_spans
from .stars import polarity_label, star_polarity, star_scale
from .terms import label_id, label_settings, token_tensors
from .words import Span

MAX_RATINGS = 21


@dataclass
class Document:
    """A text's segments, and the tokens of each."""

    text: str
    spans: list[Span]
    ids: list[list[int]]

    def __len__(self) -> int:
        return sum(map(len, self.ids))


def class_settings(records: Sequence[Record]) -> dict[str, Any]:
    """The classes in rising order and their polarities: the records' stars or, failing those, their sentiments."""
    if ratings := sorted({record["rating"] for record in records if record.get("rating") is not None}):
        if len(ratings) > MAX_RATINGS:
            raise ValueError(
                f"The records have {len(ratings)} different ratings, and each is a class; the limit is {MAX_RATINGS}. "
                "Round them to whole or half stars."
            )
        scale = star_scale(ratings)
        weights = [star_polarity(rating, scale) for rating in ratings]
        return {
            "id2label": dict(enumerate(f"{one:g}" for one in ratings)),
            "class_weights": weights,
            "star_scale": scale,
        }
    words = {record["sentiment"] for record in records if record.get("sentiment")} - {CONFLICT}
    if not words or not words <= set(SENTIMENTS):
        raise ValueError(
            f"MILNET learns from ordered verdicts on whole reviews, and the records have {sorted(words) or 'none'}. "
            f"Give them a `rating`, or a `sentiment` out of {', '.join(SENTIMENTS)}."
        )
    return label_settings(words, "reviews") | {"class_weights": [SENTIMENTS.index(word) - 1 for word in sorted(words)]}


def with_sentiment(record: Record, config: MilnetConfig) -> Record:
    """A gold record that has the sentiment of its stars."""
    if record.get("sentiment") is not None or record.get("rating") is None:
        return record
    return record | {"sentiment": polarity_label(star_polarity(record["rating"], config.star_scale))}


def class_of(record: Record, config: MilnetConfig) -> int:
    """A gold record's class. A rating between two classes counts as the nearer."""
    if (ratings := config.ratings) is None:
        return label_id(with_sentiment(record, config).get("sentiment"), config.labels)
    if (rating := record.get("rating")) is None:
        return label_id(None, config.labels)
    star_polarity(rating, config.star_scale)
    return min(range(len(ratings)), key=lambda index: abs(ratings[index] - rating))


def documents(requests: Sequence[Request], tokenizer: PreTrainedTokenizerBase, config: MilnetConfig) -> list[Document]:
    """Each text in segments, of which each is tokenised by itself."""
    cut = sentence_spans if config.segments == "sentences" else clause_spans
    spans = [request.segments or cut(request.text, config.language) for request in requests]
    texts = [request.text[start:end] for request, own in zip(requests, spans, strict=True) for start, end in own]
    ids = iter(token_ids(tokenizer, texts))
    return [Document(one.text, own, list(islice(ids, len(own)))) for one, own in zip(requests, spans, strict=True)]


def segment_tensors(
    batch: Sequence[Document], tokenizer: PreTrainedTokenizerBase, config: MilnetConfig, limit: int
) -> dict[str, torch.Tensor]:
    """The inputs of `MilnetModel.forward`. A long segment's windows overlap so that no filter misses a place."""
    size, overlap = min(config.segment_tokens, limit), max(config.filter_widths) - 1
    groups = [document.ids or [[tokenizer.pad_token_id]] for document in batch] or [[[tokenizer.pad_token_id]]]
    rows, owners = [], []
    for index, ids in enumerate(ids for group in groups for ids in group):
        for start in range(0, max(len(ids) - overlap, 1), size - overlap):
            window = ids[start : start + size]
            rows.append([tokenizer.cls_token_id, *window, tokenizer.sep_token_id] if config.runs_encoder else window)
            owners.append(index)
    layout = {"row_segments": torch.tensor(owners), "segment_counts": torch.tensor([len(group) for group in groups])}
    return token_tensors(rows, tokenizer.pad_token_id) | layout


def gated_scores(segments: Sequence[Record], gate: str) -> list[float]:
    """What the thresholds are compared with, for each of one review's predicted segments."""
    if gate == "none":
        return [segment["polarity"] for segment in segments]
    unit = max((segment["attention"] for segment in segments), default=1.0) if gate == "relative" else 1.0
    return [segment["gated_polarity"] / unit for segment in segments]


def read_documents(batch: Sequence[Document], outputs: Any, config: MilnetConfig) -> list[Record]:
    """Each review's verdict, in which the ratings' probabilities add up to three sentiments, and its `segments`."""
    names = "polarity", "attention", "gated_polarity"
    readings = zip(*(outputs[name].tolist() for name in names), strict=True)
    sides, ratings, findings = [polarity_label(weight) for weight in config.weights], config.ratings, []
    for document, chances in zip(batch, outputs["logits"].softmax(dim=-1).tolist(), strict=True):
        segments = [
            {"text": document.text[start:end], "start": start, "end": end, "sentiment": None}
            | dict(zip(names, next(readings), strict=True))
            for start, end in document.spans
        ]
        for segment, score in zip(segments, gated_scores(segments, config.gate), strict=True):
            segment["sentiment"] = polarity_label(score, config.thresholds)
        scores = [sum((p for p, side in zip(chances, sides, strict=True) if side == one), 0.0) for one in SENTIMENTS]
        found = verdict(SENTIMENTS, scores) | {"segments": segments}
        if ratings is not None:  # the likeliest of those that agree with the sentiment
            agreeing = [index for index, side in enumerate(sides) if side == found["sentiment"]]
            rating = ratings[max(agreeing, key=chances.__getitem__)]
            found["rating"] = int(rating) if rating.is_integer() else rating
        findings.append(found)
    return findings
