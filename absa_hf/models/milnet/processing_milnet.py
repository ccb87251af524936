"""The processor of MILNET, which makes one row for each segment of a review."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from transformers.utils import ModelOutput

from ...core.inputs import Request
from ...core.labels import label_id
from ...core.layers import IGNORE
from ...core.passages import token_ids
from ...core.processing_absa import AbsaProcessor
from ...core.records import NO_VERDICT, SENTIMENTS, Record, Segment, Verdict, predicted_record, verdict
from ...core.segments import place_segments
from ...core.sentences import sentence_spans
from ...core.stars import StarRule, check_rating
from ...core.tensors import Tensors, token_tensors, with_special_tokens
from ...core.words import Span
from .clauses import clause_spans
from .configuration_milnet import MilnetConfig
from .polarity import class_sentiment, gated_scores, polarity_label


@dataclass
class Document:
    """A whole text, with the offsets and the token ids of each of its segments."""

    text: str
    spans: list[Span]
    ids: list[list[int]]

    def __len__(self) -> int:
        return sum(map(len, self.ids))


class MilnetProcessor(AbsaProcessor[MilnetConfig, Document, Record]):
    """Cuts each review into segments, unless the caller gives them, and tokenizes each segment by itself."""

    supported_inputs = ("segments",)
    batch_factor = 16  # `forward` sorts a batch's segments into smaller batches.

    def check(self, request: Request) -> Request:
        if request.gold is not None:
            request.segments = place_segments(request.text, request.gold.get("segments") or [])
        return request

    def split(self, requests: Sequence[Request]) -> list[list[Document]]:
        find_segments = sentence_spans if self.config.segments == "sentences" else clause_spans
        all_spans = [request.segments or find_segments(request.text, self.config.language) for request in requests]
        segment_texts = [
            request.text[start:end] for request, spans in zip(requests, all_spans, strict=True) for start, end in spans
        ]
        all_ids = iter(token_ids(self.tokenizer, segment_texts))

        chunks = []
        for request, spans in zip(requests, all_spans, strict=True):
            document = Document(request.text, spans, list(islice(all_ids, len(spans))))
            # A blank text gets no verdict. In training it still needs a row, to stay in step with the labels.
            chunks.append([document] if spans or request.gold else [])
        return chunks

    def collate(self, chunks: Sequence[Document]) -> Tensors:
        blank_review = [[self.tokenizer.pad_token_id]]  # The model needs a review, and every review needs a segment.
        reviews = [document.ids or blank_review for document in chunks] or [blank_review]
        # A long segment's windows overlap, so that no filter misses a place.
        size = min(self.config.segment_tokens, self.config.token_limit)
        overlap = max(self.config.filter_widths) - 1

        rows, row_segments = [], []
        for segment, ids in enumerate(ids for review in reviews for ids in review):
            for start in range(0, max(len(ids) - overlap, 1), size - overlap):
                rows.append(ids[start : start + size])
                row_segments.append(segment)
        if self.config.runs_encoder:
            rows = with_special_tokens(rows, self.tokenizer)
        return token_tensors(rows, self.tokenizer) | {
            "row_segments": torch.tensor(row_segments),
            "segment_counts": torch.tensor([len(review) for review in reviews]),
        }

    def prepare_gold(self, record: Record) -> Record:
        """Give the review the sentiment of its stars."""
        return StarRule.with_neutral(self.config.star_scale).apply(record)

    def label_tensors(self, records: Sequence[Record]) -> Tensors:
        return {"labels": torch.tensor([self._class_of(record) for record in records])}

    def decode(self, chunks: Sequence[Document], outputs: ModelOutput) -> list[Record]:
        class_probabilities = outputs["logits"].softmax(dim=-1).tolist()
        class_sentiments = [class_sentiment(polarity) for polarity in self.config.class_polarities]
        ratings = self.config.ratings
        columns = [outputs[name].tolist() for name in ("polarity", "attention", "gated_polarity")]
        segment_values = zip(*columns, strict=True)  # for all the segments of the batch, in order

        records: list[Record] = []
        for document, probabilities in zip(chunks, class_probabilities, strict=True):
            segments = self._segments(document, list(islice(segment_values, len(document.spans))))
            overall = _overall_verdict(probabilities, class_sentiments, ratings)
            records.append({**predicted_record(document.text), **overall, "segments": segments})
        return records

    def assemble(self, request: Request, predictions: Sequence[Record]) -> Record:
        if predictions:
            return predictions[0]
        return {**predicted_record(request.text), **NO_VERDICT, "segments": []}

    def _class_of(self, record: Record) -> int:
        """Return a gold record's class. A rating between two classes counts as the nearer one."""
        class_ratings, rating = self.config.ratings, record.get("rating")
        if class_ratings is None:
            return label_id(self.prepare_gold(record).get("sentiment"), self.config.labels)
        if rating is None:
            return IGNORE
        check_rating(rating, self.config.star_scale)
        return min(range(len(class_ratings)), key=lambda index: abs(class_ratings[index] - rating))

    def _segments(self, document: Document, values: Sequence[tuple[float, ...]]) -> list[Segment]:
        """Return a review's segments, given the polarity, the attention and the gated polarity of each."""
        segments: list[Segment] = [
            {
                "text": document.text[start:end],
                "start": start,
                "end": end,
                "sentiment": None,
                "polarity": polarity,
                "attention": attention,
                "gated_polarity": gated_polarity,
            }
            for (start, end), (polarity, attention, gated_polarity) in zip(document.spans, values, strict=True)
        ]
        for segment, score in zip(segments, gated_scores(segments, self.config.gate), strict=True):
            segment["sentiment"] = polarity_label(score, self.config.thresholds)
        return segments


def _overall_verdict(
    probabilities: Sequence[float], class_sentiments: Sequence[str], ratings: Sequence[float] | None
) -> Verdict:
    """Add up the classes' probabilities to those of three sentiments, and pick a rating that agrees with the best."""
    classes = {
        sentiment: [index for index, label in enumerate(class_sentiments) if label == sentiment]
        for sentiment in SENTIMENTS
    }
    scores = [sum((probabilities[index] for index in classes[sentiment]), 0.0) for sentiment in SENTIMENTS]
    overall = verdict(SENTIMENTS, scores)
    overall["rating"] = None
    if ratings is not None:
        rating = ratings[max(classes[str(overall["sentiment"])], key=probabilities.__getitem__)]
        overall["rating"] = int(rating) if rating.is_integer() else rating
    return overall
