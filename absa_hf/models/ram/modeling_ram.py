"""RAM: Recurrent Attention Network on Memory for Aspect Sentiment Analysis (Chen, Sun, Bing and Yang, EMNLP 2017)."""

from dataclasses import dataclass

import torch
from torch import nn

from ...core.layers import IGNORE, BiRnn, masked_softmax
from ...core.modeling_word_vectors import WordVectorModel
from ...core.terms import TermOutput, flatten_spans, signed_offsets, span_means, term_output_fields
from .card_ram import RAM_CARD
from .configuration_ram import RamConfig
from .processing_ram import RamProcessor
from .training_ram import RamPolicy


@dataclass
class RamOutput(TermOutput):
    """Adds each hop's `attentions` over the tokens, `(terms, hops, seq)`."""

    attentions: torch.Tensor | None = None


def weigh_memory(
    memory: torch.Tensor, offsets: torch.Tensor, t_max: torch.Tensor | int, config: RamConfig
) -> torch.Tensor:
    """Return m_t = [w_t m*_t ; u_t], from `memory` `(terms, seq, size)` and the signed `offsets` `(terms, seq)`."""
    u = (offsets / t_max).clamp(-1, 1).to(memory.dtype)[..., None]  # (terms, seq, 1)
    if config.position_weighting:
        memory = (1 - u.abs()) * memory
    return torch.cat([memory, u if config.signed_offset else u.abs()], dim=-1)


class Scorer(nn.Module):
    """One hop's attention scores `(terms, seq)`, from the memory and a query: the episode, joined by the target.

    The linear score is a . [m_t ; query]. Its second half is the same for every token and the softmax cancels it, as
    it would a bias. The additive score is q . tanh(W [m_t ; query] + b).
    """

    def __init__(self, memory_size: int, query_size: int, config: RamConfig) -> None:
        super().__init__()
        additive = config.scorer == "additive"
        width = config.episode_size if additive else 1
        self.memory = nn.Linear(memory_size, width, bias=additive)
        self.query = nn.Linear(query_size, width, bias=False)
        self.output = nn.Sequential(nn.Tanh(), nn.Linear(width, 1, bias=False)) if additive else nn.Identity()

    def forward(self, memory: torch.Tensor, query: torch.Tensor) -> torch.Tensor:
        return self.output(self.memory(memory) + self.query(query)[:, None]).squeeze(-1)


class EpisodeCell(nn.Module):
    """The paper's GRU. torch's own has biases, resets after the recurrent matrix, and swaps z with 1 - z."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.inputs = nn.Linear(input_size, 3 * size, bias=False)  # W_r, W_z, W_x
        self.gates = nn.Linear(size, 2 * size, bias=False)  # U_r, U_z
        self.candidate = nn.Linear(size, size, bias=False)  # W_g

    def forward(self, attended: torch.Tensor, episode: torch.Tensor) -> torch.Tensor:
        w_r, w_z, w_x = self.inputs(attended).chunk(3, dim=-1)
        u_r, u_z = self.gates(episode).chunk(2, dim=-1)
        r, z = (w_r + u_r).sigmoid(), (w_z + u_z).sigmoid()
        return (1 - z) * episode + z * (w_x + self.candidate(r * episode)).tanh()


class RamModel(WordVectorModel):
    """Judges a term by several hops of attention over a BiLSTM memory that is weighted by the distance to the term.

    The memory is built once for a sentence, however many terms it has.

    Example:
        ```python
        model = RamModel.from_encoder("sentence-transformers/all-MiniLM-L6-v2", records=records)  # its table only
        model = RamModel.from_vectors(read_vectors("glove.42B.300d.txt", records), records=records)
        model(**model.encode([{"text": "The curry was superb.", "terms": ["curry"]}])).attentions  # (1, hops, seq)
        ```
    """

    config: RamConfig
    config_class = RamConfig
    processor_class = RamProcessor
    training_policy = RamPolicy()
    card_text = RAM_CARD

    def __init__(self, config: RamConfig) -> None:
        super().__init__(config)
        memory_size = 2 * config.hidden_size + 1
        query_size = config.episode_size + config.embedding_size if config.use_target else config.episode_size
        self.lstm = BiRnn(nn.LSTM, config.embedding_size, config.hidden_size, config.lstm_layers, config.dropout)
        scorers = 1 if config.share_hops else config.hops
        self.scorers = nn.ModuleList(Scorer(memory_size, query_size, config) for _ in range(scorers))
        self.cell = EpisodeCell(memory_size, config.episode_size)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.episode_size, len(config.labels))
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        term_spans: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        term_counts: torch.Tensor | None = None,
        num_items_in_batch: torch.Tensor | int | None = None,
    ) -> RamOutput:
        """Run a batch of sentences, as `encode` makes it.

        Args:
            input_ids: `(batch, seq)`, without special tokens and padded on the right.
            attention_mask: `(batch, seq)`.
            token_type_ids: Not used.
            term_spans: The first token and the end of each term, `(batch, terms, 2)`, padded with zeros.
            labels: The sentiment of the given terms, in order, `(records, terms)`. -100 stands for not known.
            term_counts: How many of the terms belong to each record, `(records,)`.
            num_items_in_batch: The number of `labels` that the loss is divided by, under gradient accumulation.
        """
        if term_spans is None or attention_mask is None:
            raise ValueError("RAM needs the place of each term. Make its inputs with `model.encode`.")
        config, mask = self.config, attention_mask.bool()
        _, terms = flatten_spans(term_spans)
        rows, firsts, ends = terms.unbind(dim=1)
        offsets = signed_offsets(firsts, ends, input_ids.shape[1])  # (terms, seq)

        vectors = self.embed(input_ids)  # (batch, seq, embedding)
        target = span_means(vectors, rows, offsets)  # (terms, embedding)
        t_max = mask.sum(dim=1, keepdim=True)[rows] if config.max_distance == "sentence" else config.max_distance
        memory = weigh_memory(self.lstm(vectors, mask).index_select(0, rows), offsets, t_max, config)

        episode, attentions = memory.new_zeros(len(terms), config.episode_size), []
        for hop in range(config.hops):
            query = torch.cat([episode, target], dim=-1) if config.use_target else episode
            alpha = masked_softmax(self.scorers[hop % len(self.scorers)](memory, query), mask[rows])  # (terms, seq)
            episode = self.cell(torch.einsum("ts,tsd->td", alpha, memory), episode)
            attentions.append(alpha)
        logits = self.classifier(self.dropout(episode))

        penalty: torch.Tensor | float = 0.0
        if labels is not None:  # The loss is divided by the number of labels, so the penalty is added once for each.
            penalty = config.l2 * self.squared_norm() * (labels != IGNORE).sum()
        fields = term_output_fields(logits, labels, term_counts, num_items_in_batch, penalty)
        return RamOutput(**fields, attentions=torch.stack(attentions, dim=1))
