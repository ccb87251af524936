"""The base of the architectures that read fixed word vectors instead of running a pretrained encoder."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from huggingface_hub.dataclasses import strict
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import nn
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from .configuration_absa import AbsaConfig
from .gold import gold_record
from .modeling_absa import AbsaModel
from .sentences import encodable

PAD, UNKNOWN = "[PAD]", "[UNK]"
# As word-vector vocabularies cut English: "do n't", "chef 's". Scripts without spaces go by the character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD_PATTERN = rf"[{_UNSPACED}]|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|[\w&&[^{_UNSPACED}]]+|\S"
_NORMALIZER = normalizers.Sequence([normalizers.NFC(), normalizers.Replace("’", "'"), normalizers.Lowercase()])
_SPLITTER = pre_tokenizers.Split(Regex(_WORD_PATTERN), "removed", invert=True)
_SCALE = 0.4  # about the spread of GloVe's values


@dataclass
class WordVectors:
    """Lower-case words, and a row of `table` for each."""

    words: list[str]
    table: torch.Tensor


def normal_form(word: str) -> str:
    """A word as the word-level tokenizer looks it up."""
    return _NORMALIZER.normalize_str(encodable(word))


def count_words(records: Iterable[Mapping[str, Any]]) -> Counter[str]:
    """The words of the records' texts, as the word-level tokenizer cuts them."""
    return Counter(word for record in records for word, _ in _SPLITTER.pre_tokenize_str(normal_form(record["text"])))


@strict
class WordVectorConfig(AbsaConfig):
    """Settings of a model over word vectors, besides those of `AbsaConfig`.

    Args:
        vocab_size: The number of vectors.
        embedding_size: Their width.
        freeze_embeddings: Keep the vectors as they are in training.
        normalize_embeddings: Bring each vector to the same mean and spread. An encoder's table needs that, as its
            values are tiny and the encoder itself normalises them.
    """

    vocab_size: int = 2
    embedding_size: int = 300
    freeze_embeddings: bool = True
    normalize_embeddings: bool = False

    @property
    def runs_encoder(self) -> bool:
        return False


class WordVectorModel(AbsaModel):
    """Its vectors are an encoder's embedding table (`from_encoder`), or a file's or random ones (`from_vectors`).

    Where its configuration `runs_encoder`, it has that encoder in place of vectors.
    """

    config: WordVectorConfig
    config_class = WordVectorConfig

    def __init__(self, config: WordVectorConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config, encoder)
        if not self.runs_encoder:
            self.embeddings = nn.Embedding(config.vocab_size, config.embedding_size)
            self.embeddings.requires_grad_(not config.freeze_embeddings)

    def embed(self, input_ids: torch.Tensor) -> torch.Tensor:
        """The vectors `(*input_ids.shape, embedding_size)`."""
        vectors = self.embeddings(input_ids)
        return (
            _SCALE * functional.layer_norm(vectors, vectors.shape[-1:]) if self.config.normalize_embeddings else vectors
        )

    def squared_norm(self) -> Any:
        """Of every matrix but the word vectors."""
        matrices = (one for one in self.parameters() if one.ndim > 1 and one is not self.embeddings.weight)
        return sum(matrix.square().sum() for matrix in matrices)

    def get_input_embeddings(self) -> nn.Module:
        return super().get_input_embeddings() if self.runs_encoder else self.embeddings

    def set_input_embeddings(self, value: Any) -> None:
        if self.runs_encoder:
            super().set_input_embeddings(value)
        else:
            self.embeddings = value

    @classmethod
    def from_vectors(
        cls, vectors: WordVectors | None = None, *, records: Iterable[Mapping[str, Any]], **settings: Any
    ) -> Self:
        """A new model, ready to train, with a word-level tokenizer.

        Args:
            vectors: From `read_vectors`. Without them, the vectors start at random and are trained.
            records: The training data. Each word that occurs twice there and has no vector gets a random one; all
                other words share the zero vector.
            settings: Values for the configuration.
        """
        gold = [gold_record(record) for record in records]
        if vectors is None:
            vectors = WordVectors([], torch.zeros(0, settings.get("embedding_size", cls.config_class.embedding_size)))
            settings = {"freeze_embeddings": False} | settings
        known, size = set(vectors.words), vectors.table.shape[1]
        new = [word for word, count in count_words(gold).most_common() if count > 1 and word not in known]
        spread = vectors.table.std() if known else _SCALE
        table = torch.cat([torch.zeros(2, size), vectors.table, torch.randn(len(new), size) * spread])
        model = cls._with_table(table, cls.checked_settings(gold, settings))

        vocabulary = {word: index for index, word in enumerate([PAD, UNKNOWN, *vectors.words, *new])}
        tokenizer = Tokenizer(models.WordLevel(vocabulary, UNKNOWN))
        tokenizer.normalizer, tokenizer.pre_tokenizer = _NORMALIZER, _SPLITTER
        model.tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=UNKNOWN, pad_token=PAD)
        return model.train()

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a checkpoint. Frozen vectors stay frozen, although loading thaws every weight."""
        loaded = super().from_pretrained(*args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        if not model.runs_encoder:
            model.embeddings.requires_grad_(not model.config.freeze_embeddings)
        return loaded

    @classmethod
    def borrowed_weights(cls, encoder: PreTrainedModel, config: AbsaConfig) -> dict[str, torch.Tensor]:
        if config.runs_encoder:
            return super().borrowed_weights(encoder, config)
        return {"embeddings.weight": encoder.get_input_embeddings().state_dict()["weight"]}

    @classmethod
    def _over(cls, encoder: PreTrainedModel, settings: dict[str, Any]) -> Self:
        if (config := cls.config_class(**settings)).runs_encoder:
            return super()._over(encoder, settings)
        table = cls.borrowed_weights(encoder, config)["embeddings.weight"]
        return cls._with_table(table, {"normalize_embeddings": True} | settings)

    @classmethod
    def _with_table(cls, table: torch.Tensor, settings: dict[str, Any]) -> Self:
        shape = {"vocab_size": len(table), "embedding_size": table.shape[1]}
        for name, value in shape.items():
            if settings.get(name, value) != value:
                raise ValueError(
                    f"{name}={settings[name]} does not fit the vectors, for which it is {value}. Leave it out."
                )
        settings = settings | shape
        if (config := cls.config_class(**settings)).runs_encoder:
            raise ValueError("A model that runs a transformer reads no word vectors. Build it from an encoder.")
        model = cls(config)
        model.embeddings.load_state_dict({"weight": table})  # only now, as building the model initialises every weight
        return model

    def _init_weights(self, module: nn.Module) -> None:
        # torch's own schemes; transformers' small normal values suit deep residual stacks, not these.
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()  # type: ignore[operator]
