"""The one-pass model: terms, their sentiment and their opinion words, all read off one encoding of a passage."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .batching import map_by_length
from .categories import NO_ABSENCE, category_loss, category_names, check_categories, gold_categories, knows_absence
from .category_reader import CategoryReader, by_record
from .configuration_joint import JointConfig
from .gold import gold_terms
from .inputs import Request
from .layers import binary_loss, masked_softmax, tempered
from .modeling_absa import AbsaModel
from .passages import WORD_END, WORD_START, cut_passages, tokenize
from .processing_categories import (
    batch_wordings,
    category_lessons,
    name_tensors,
    read_categories,
    with_categories,
    wording,
)
from .processing_joint import lesson_tensors, lessons, passage_tensors, read_aspects
from .records import Record, predicted_record
from .runtimes import quick_products
from .tagging import SpanTagger, best_spans, without_overlaps
from .terms import TermOutput, label_settings, listed_terms, signed_offsets, span_means, supervise

logger = logging.getLogger(__name__)

_REACH = 32  # distances in tokens are told apart up to here
_BARRIERS = 8
_ATTENTION_HEADS = 4
_KEPT_NAMES, _NAME_BATCH_TOKENS = 10_000, 200


@dataclass
class JointOutput(TermOutput):
    """One entry per term of the whole batch: the given terms in order, then the found ones, which may overlap.

    Args:
        term_spans: Each term's row in the batch, first token and end, `(terms, 3)`.
        detection_scores: The probability that each span is a term, `(terms,)`; 1 for a given one.
        opinion_spans: Each opinion's index among the terms, first token and end, `(opinions, 3)`. Not
            set when `labels` are given.
        opinion_scores: Their probabilities, `(opinions,)`.
        category_detection_logits: Given categories, whether each passage discusses each, `(batch, categories)`.
        category_logits: With what sentiment, `(batch, categories, num_labels)`.
        tie_logits: Whether each term belongs to each, `(terms, categories)`.
    """

    term_spans: torch.Tensor | None = None
    detection_scores: torch.Tensor | None = None
    opinion_spans: torch.Tensor | None = None
    opinion_scores: torch.Tensor | None = None
    category_detection_logits: torch.Tensor | None = None
    category_logits: torch.Tensor | None = None
    tie_logits: torch.Tensor | None = None


class TermReader(nn.Module):
    """Looks at a passage from each of its terms, for the term's sentiment and its opinion words.

    A token is described by its state, the term's state, their distance, and what lies between them. For the last,
    each token learns how much of a barrier it is ("but", a full stop), and the barriers on the way are added up.
    """

    def __init__(self, hidden_size: int, config: JointConfig) -> None:
        super().__init__()
        size = config.head_size
        self.token = nn.Linear(hidden_size, size)
        self.term = nn.Linear(hidden_size, size, bias=False)
        self.distance = nn.Embedding(2 * _REACH + 1, size)
        self.barrier = nn.Linear(hidden_size, _BARRIERS)
        self.between = nn.Linear(_BARRIERS, size, bias=False)
        self.mix = nn.Linear(size, size)
        self.norm = nn.LayerNorm(size)
        self.opinion_tagger = SpanTagger(size)
        self.attention = nn.Linear(size, _ATTENTION_HEADS, bias=False)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(hidden_size + _ATTENTION_HEADS * size, len(config.labels))

    def forward(
        self, states: torch.Tensor, mask: torch.Tensor, terms: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The sentiment logits `(terms, num_labels)` and the opinion tags' logits `(terms, seq, 2)`."""
        rows, firsts, ends = terms.unbind(dim=1)
        distances = signed_offsets(firsts, ends, states.shape[1])  # (terms, seq)
        nearest = torch.arange(states.shape[1], device=states.device) - distances  # the term's token nearest to each
        term_states = span_means(states, rows, distances)  # (terms, hidden)

        passed = (self.barrier(states).float() - 2).sigmoid().cumsum(dim=1)  # (batch, seq, barriers)
        openness = (-(passed[rows] - passed[rows[:, None], nearest]).abs()).exp()  # (terms, seq, barriers)

        pairs = self.token(states).index_select(0, rows) + self.term(term_states)[:, None]  # (terms, seq, size)
        pairs = pairs + self.distance(distances.clamp(-_REACH, _REACH) + _REACH)
        pairs = functional.gelu(pairs + self.between(4 * openness.to(states.dtype)))
        pairs = self.norm(pairs + functional.gelu(self.mix(pairs)))

        weights = masked_softmax(self.attention(pairs), mask[rows, :, None], dim=1)  # (terms, seq, heads)
        evidence = (weights.transpose(1, 2) @ pairs).flatten(1)  # (terms, heads * size)
        logits = self.classifier(self.dropout(torch.cat([term_states, evidence], dim=1)))
        return logits, self.opinion_tagger(pairs)


class JointModel(AbsaModel):
    """Finds terms, judges them and finds their opinion words, with one encoder pass however many terms there are.

    Example:
        ```python
        model = JointModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", records=records)
        model(**model.encode([{"text": "The curry was superb.", "terms": ["curry"]}])).logits  # (1, num_labels)
        ```
    """

    config: JointConfig
    config_class = JointConfig
    learns = ("terms", "categories")
    detects = reads_passages = True
    summary = "It finds the terms that a text talks about, judges each, and points to the words that carry the opinion."
    limits: tuple[str, ...] = ("An opinion is only looked for in its term's passage of up to about 128 tokens.",)
    named_axes = {
        f"{name}.classifier.{part}": ("labels",)
        for name in ("reader", "category_reader")
        for part in ("weight", "bias")
    }
    own_learning_rates = dict.fromkeys(["term_tagger", "reader", "category_reader"], 1e-3)  # they start from nothing

    def __init__(self, config: JointConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        hidden_size = self.encoder.config.hidden_size
        self.dropout = nn.Dropout(config.dropout)
        self.term_tagger = nn.Sequential(
            nn.Linear(hidden_size, config.head_size), nn.GELU(), SpanTagger(config.head_size)
        )
        self.reader = TermReader(hidden_size, config)
        self.serves = ("terms",) * config.judges_terms + ("categories",) * config.finds_categories
        if not config.judges_terms:
            self.summary, self.limits = "It says which categories a text discusses, and how it feels about each.", ()
        if config.finds_categories:
            self.category_reader = CategoryReader(hidden_size, 2 * config.head_size, len(config.labels))
        self._names: dict[str, torch.Tensor] = {}
        self._names_state: Any = None
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        word_edges: torch.Tensor | None = None,
        term_spans: torch.Tensor | None = None,
        search: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        term_counts: torch.Tensor | None = None,
        term_tags: torch.Tensor | None = None,
        opinion_tags: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
        category_vectors: torch.Tensor | None = None,
        category_ids: torch.Tensor | None = None,
        category_mask: torch.Tensor | None = None,
        category_labels: torch.Tensor | None = None,
        passage_counts: torch.Tensor | None = None,
        tie_labels: torch.Tensor | None = None,
        threshold: torch.Tensor | None = None,
    ) -> JointOutput:
        """Run a batch of passages. `encode` makes these arguments; a tokenizer's output will also do.

        Args:
            input_ids: `(batch, seq)`, with the two special tokens and padded on the right.
            attention_mask: `(batch, seq)`.
            token_type_ids: Accepted from a tokenizer and not used, as a passage is one segment.
            word_edges: Where spans may begin and end, `(batch, seq)`. By default, at any ordinary token.
            term_spans: The first token and the end of each given term, `(batch, terms, 2)`, padded with zeros.
            search: The rows in which to find terms, `(batch,)`. By default all, unless `term_spans` is given.
            labels: The sentiment of the given terms, in order, `(records, terms)`; -100 is not known.
            term_counts: How many of the terms belong to each record, `(records,)`.
            term_tags: Whether a term begins and whether it ends at each token, `(batch, seq, 2)`.
            opinion_tags: The same for the opinions of each given term, `(batch, terms, seq, 2)`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
            category_vectors: The categories to judge, from `name_vectors`, `(categories, width)`.
            category_ids: In training, the tokens of their names instead, `(categories, seq)`.
            category_mask: `(categories, seq)`.
            category_labels: As for Hier-GCN, `(records, categories)`.
            passage_counts: How many of the rows belong to each of those records, `(records,)`.
            tie_labels: Whether each given term belongs to each category, `(terms, categories)`; -100 is not known.
            threshold: One number, in place of the configuration's `term_threshold`.
        """
        if not torch.is_tensor(input_ids):
            raise TypeError("The model takes tensors. Use `model.encode`, or the tokenizer's `return_tensors='pt'`.")
        config = self.config
        mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        if word_edges is None:
            word_edges = functional.pad(mask[:, 2:], (1, 1)) * (WORD_START + WORD_END)
        states = self.dropout(self.states(input_ids, mask))
        term_logits = self.term_tagger(states)  # (batch, seq, 2)

        if search is None:
            search = mask.new_full((len(mask),), term_spans is None)
        if term_spans is None:
            term_spans = input_ids.new_zeros(len(mask), 0, 2)
        given, terms = listed_terms(term_spans)  # (batch, terms), (terms, 3)
        least, temperature = config.term_threshold if threshold is None else threshold, config.temperature_of("term")
        least = float(tempered(torch.as_tensor(least), 1 / temperature))
        found, scores = best_spans(term_logits.detach(), word_edges * search[:, None], least, config.max_span_tokens)
        scores = torch.cat([scores.new_ones(len(terms)), tempered(scores, temperature)])
        terms = torch.cat([terms, found])
        logits, opinion_logits = self.reader(states, mask, terms)

        tagging = 0.0 if term_tags is None else binary_loss(term_logits, term_tags)
        if opinion_tags is not None:
            tagging = tagging + 0.5 * binary_loss(opinion_logits, opinion_tags[given])
        fields = {}
        if category_ids is not None:
            category_vectors = self.name_vectors(category_ids, category_mask)
        if category_vectors is not None:
            words = self.get_input_embeddings()(input_ids)
            with quick_products(self):
                detection, sentiments, ties = self.category_reader(words, states, mask, category_vectors)
            ties = span_means(ties, terms[:, 0], signed_offsets(terms[:, 1], terms[:, 2], mask.shape[1]))
            fields = {"category_detection_logits": detection, "category_logits": sentiments, "tie_logits": ties}
            if category_labels is not None and passage_counts is not None and tie_labels is not None:
                tagging = tagging + category_loss(*by_record(detection, sentiments, passage_counts), category_labels)
                tagging = tagging + 0.5 * binary_loss(ties, tie_labels)
        fields |= supervise(logits, labels, term_counts, num_items_in_batch, tagging)
        if labels is None:
            edges = word_edges[terms[:, 0]] * config.finds_opinions
            fields["opinion_spans"], fields["opinion_scores"] = best_spans(
                opinion_logits.detach(), edges, config.opinion_threshold, config.max_span_tokens
            )
        return JointOutput(**fields, term_spans=terms, detection_scores=scores)

    def name_vectors(self, category_ids: torch.Tensor, category_mask: Any) -> torch.Tensor:
        """What the category reader compares the tokens with, for each name, `(categories, width)`."""

        def encode(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            inner = functional.pad(mask[:, 2:], (1, 1))[..., None]  # without the special tokens
            both = self.get_input_embeddings()(ids), self.states(ids, mask)
            return torch.cat(self.category_reader.views(*((one * inner).sum(1) / inner.sum(1) for one in both)), dim=-1)

        return map_by_length(encode, category_ids, category_mask, _NAME_BATCH_TOKENS)  # a few are far longer

    @torch.no_grad()
    def _known_names(self, wordings: Sequence[str]) -> torch.Tensor:
        """The `name_vectors`, each of which is made once and kept until a weight changes."""
        state = self.weights_state()
        names = self._names if state == self._names_state and len(self._names) < _KEPT_NAMES else {}
        if new := [words for words in wordings if words not in names]:
            tensors = {key: one.to(self.device) for key, one in name_tensors(new, self.tokenizer).items()}
            names.update(zip(new, self.name_vectors(**tensors).cpu(), strict=True))
        self._names, self._names_state = names, None if self.training else state
        return torch.stack([names[words] for words in wordings])

    @property
    def finds_terms(self) -> bool:
        return self.config.finds_terms

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        """Besides the labels: it finds terms, opinions and categories only if some records say where there are none."""
        annotated = [(record["complete"], term) for record in records for term in gold_terms(record).values()]
        names = category_names(records) if knows_absence(records) else []
        sentiments = [term.sentiment for _, term in annotated]
        judged = any(sentiments)
        sentiments += [one for record in records for one in gold_categories(record).values()]
        if any(sentiments) and not (judged or names):
            raise ValueError(NO_ABSENCE)
        listed = category_names(record for record in records if "categories" in record["complete"])
        settings: dict[str, Any] = label_settings(sentiments, "terms") | {
            "judges_terms": judged,
            "finds_terms": judged and any("terms" in record["complete"] for record in records),
            "finds_opinions": any("opinions" in complete and term.opinions for complete, term in annotated),
            "finds_categories": bool(names),
            "categories": listed if judged else names,
        }
        check_categories(settings["categories"])
        if judged and not settings["finds_terms"]:
            logger.warning(
                "No record is `complete` for terms, so the model will learn to judge terms but not to find any."
            )
        return settings

    def adapted_settings(self, derived: dict[str, Any]) -> dict[str, Any]:
        """It stops judging terms or categories if the data brings new labels, but none of those to learn them on."""
        relabelled = not {*derived["id2label"].values()} <= {*self.config.labels}
        own = ["categories"] * self.config.judges_terms + ["finds_categories", "judges_terms"] * relabelled
        own += ["finds_terms", "finds_opinions"] * (relabelled and not derived["judges_terms"])
        return super().adapted_settings(derived) | {name: derived[name] for name in own}

    def check(self, request: Request) -> Request:
        if not self.config.judges_terms and request.gold is None:
            request.spans = []
            request.categories = self.config.categories if request.categories is None else request.categories
        if request.categories is not None:
            check_categories(request.categories)
        return request

    def split(self, requests: Sequence[Request]) -> list[Sequence[Any]]:
        config, limit = self.config, self.token_limit
        pieces: list[Sequence[Any]] = []
        tokenized = tokenize(self.tokenizer, [request.text for request in requests], config.language)
        for request, tokens in zip(requests, tokenized, strict=True):
            passages = cut_passages(tokens, request.spans, config.passage_tokens, config.max_span_tokens, limit)
            if request.gold is not None:
                pieces.append(lessons(passages, request.gold))
            else:
                asked = {name: wording(name, request.descriptions.get(name)) for name in request.categories or ()}
                for passage in passages:
                    passage.categories, passage.threshold = asked, request.threshold
                pieces.append([passage for passage in passages if passage.spans != [] or asked])
        return pieces

    def collate(self, pieces: Sequence[Any], labelled: bool = False) -> dict[str, torch.Tensor]:
        if labelled:
            learns = self.config.finds_categories
            more = category_lessons(pieces, self.tokenizer, self.config) if learns else {}
            return lesson_tensors(pieces, self.tokenizer) | more
        more = {"category_vectors": self._known_names(asked)} if (asked := batch_wordings(pieces)) else {}
        if pieces and pieces[0].threshold is not None:
            more["threshold"] = torch.tensor(pieces[0].threshold)
        return passage_tensors(pieces, self.tokenizer) | more

    def decode(self, pieces: Sequence[Any], outputs: ModelOutput) -> list[Any]:
        terms = read_aspects(pieces, outputs, self.config)
        categories = (
            read_categories(pieces, terms, outputs, self.config) if "tie_logits" in outputs else [[]] * len(terms)
        )
        return list(zip(terms, categories, strict=True))

    def assemble(self, request: Request, findings: Sequence[Any]) -> Record:
        aspects = [aspect for terms, _ in findings for aspect in terms.values()]
        complete, absent = ["opinions"] if self.config.finds_opinions else [], request.not_mentioned
        if request.spans is None:
            spans = [(aspect["start"], aspect["end"]) for aspect in aspects]
            kept = without_overlaps(spans, [aspect["detection_score"] for aspect in aspects])
            aspects, complete = [aspects[index] for index in kept], ["terms", *complete]
        if request.categories:
            aspects = with_categories(aspects, [category for _, own in findings for category in own])
            found = {aspect["category"] for aspect in aspects}
            absent = list(dict.fromkeys(name for name in (*absent, *request.categories) if name not in found))
        return predicted_record(request.text, aspects, absent, complete)

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, CategoryReader):
            module.reset_parameters()
