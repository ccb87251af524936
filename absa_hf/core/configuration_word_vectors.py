"""What the configurations of the architectures over word vectors share."""

from huggingface_hub.dataclasses import strict

from .configuration_absa import AbsaConfig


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
