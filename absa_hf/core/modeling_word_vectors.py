"""The base class of the architectures that read word vectors instead of running a pretrained encoder."""

from collections.abc import Iterable
from typing import Any, Self

import torch
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel

from .configuration_absa import Settings
from .configuration_word_vectors import WordVectorConfig
from .delta import borrowed_weights
from .gold import gold_record
from .modeling_absa import AbsaModel
from .records import RecordLike
from .vocabulary import SPECIAL_TOKENS, WordVectors, count_words, word_tokenizer

_GLOVE_STD = 0.4
"""Roughly the standard deviation of GloVe's values, to which random and normalised vectors are scaled."""


class WordVectorModel(AbsaModel):
    """A model whose vectors are an encoder's embedding table (`from_encoder`), a file's, or random (`from_vectors`).

    If its configuration says that it `runs_encoder`, it has that encoder in place of the vectors.
    """

    config: WordVectorConfig
    config_class: type[WordVectorConfig] = WordVectorConfig

    def __init__(self, config: WordVectorConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        if not config.runs_encoder:
            self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
            self.embeddings.requires_grad_(not config.freeze_embeddings)

    def embed(self, input_ids: torch.Tensor) -> torch.Tensor:
        """Return the vectors of the tokens, `(*input_ids.shape, embedding_size)`."""
        vectors = self.embeddings(input_ids)
        if self.config.normalize_embeddings:
            return _GLOVE_STD * functional.layer_norm(vectors, vectors.shape[-1:])
        return vectors

    def squared_norm(self) -> torch.Tensor | float:
        """Return the sum of the squares of every weight matrix except the word vectors, for L2 regularisation."""
        matrices = [weight for weight in self.parameters() if weight.ndim > 1 and weight is not self.embeddings.weight]
        return sum(matrix.square().sum() for matrix in matrices)

    def get_input_embeddings(self) -> nn.Module:
        return super().get_input_embeddings() if self.config.runs_encoder else self.embeddings

    def set_input_embeddings(self, value: nn.Module) -> None:
        if self.config.runs_encoder:
            super().set_input_embeddings(value)
        else:
            self.set_submodule("embeddings", value)

    @classmethod
    def from_vectors(
        cls, vectors: WordVectors | None = None, *, records: Iterable[RecordLike], **settings: Any
    ) -> Self:
        """Build a new model with a word-level tokenizer, ready to train.

        Args:
            vectors: From `read_vectors`. Without them, the vectors start at random and are trained.
            records: The training data. Each word that occurs twice there and has no vector gets a random one. All
                other unknown words share the zero vector.
            settings: Values for the configuration.
        """
        gold = [gold_record(record) for record in records]
        cls.config_class.check_setting_names(settings)
        if vectors is None:
            vectors = WordVectors([], torch.zeros(0, settings.get("embedding_size", cls.config_class.embedding_size)))
            settings = {"freeze_embeddings": False} | settings

        known_words, size = set(vectors.words), vectors.table.shape[1]
        new_words = [word for word, count in count_words(gold).most_common() if count > 1 and word not in known_words]
        std = vectors.table.std() if known_words else _GLOVE_STD
        special_vectors, new_vectors = torch.zeros(len(SPECIAL_TOKENS), size), torch.randn(len(new_words), size) * std
        table = torch.cat([special_vectors, vectors.table, new_vectors])

        model = cls._from_table(table, cls.training_policy.settings_for(gold) | settings)
        model.tokenizer = word_tokenizer([*vectors.words, *new_words])
        return model.train()

    @classmethod
    def _from_loaded_encoder(cls, encoder: PreTrainedModel, settings: Settings) -> Self:
        config = cls.config_class(**settings)
        if config.runs_encoder:
            return super()._from_loaded_encoder(encoder, settings)
        table = borrowed_weights(encoder, config)["embeddings.weight"]
        return cls._from_table(table, {"normalize_embeddings": True} | settings)

    @classmethod
    def _from_table(cls, table: torch.Tensor, settings: Settings) -> Self:
        shape: Settings = {"vocab_size": len(table), "embedding_size": table.shape[1]}
        for name, value in shape.items():
            if settings.get(name, value) != value:
                raise ValueError(
                    f"{name}={settings[name]} does not fit the vectors, for which it is {value}. Leave it out."
                )
        config = cls.config_class(**settings | shape)
        if config.runs_encoder:
            raise ValueError("A model that runs a transformer reads no word vectors. Build it from an encoder.")
        model = cls(config)
        # The table goes in only now, because building the model initialises every weight.
        model.embeddings.load_state_dict({"weight": table})
        return model

    def _after_loading(self) -> None:
        """Freeze the vectors again, as loading makes every weight trainable."""
        if not self.config.runs_encoder:
            self.embeddings.requires_grad_(not self.config.freeze_embeddings)

    def _init_weights(self, module: nn.Module) -> None:
        # These shallow networks use torch's defaults. transformers' small normal values suit deep residual stacks.
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()  # type: ignore[operator]
