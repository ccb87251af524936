"""Loading a pretrained encoder and its tokenizer."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
"""The options of `from_pretrained` that say how to reach the Hub, whichever repository is read."""


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' progress bars and loading reports, for a caller that checks the weights itself."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    """Remove the encoder's sentence pooler, which would never get a gradient and which some checkpoints lack."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


def load_encoder(name: str, **hub_options: Any) -> PreTrainedModel:
    """Load a pretrained encoder in fp32. A missing weight is an error."""
    if (name.startswith(".") or Path(name).is_absolute()) and not Path(name).is_dir():
        raise FileNotFoundError(f"There is no folder {name}. Give the folder of an encoder, or its Hub id.")
    with quietly():
        encoder, report = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True, **hub_options)
    if missing := sorted(set(report["missing_keys"]) & set(without_pooler(encoder).state_dict())):
        raise OSError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Use a complete encoder.")
    return encoder


def load_tokenizer(name: str, **options: Any) -> PreTrainedTokenizerBase:
    """Load a checkpoint's tokenizer, and refuse the empty one that transformers makes up when the files are missing."""
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise OSError(
            f"{name} has no usable tokenizer. Put the model's tokenizer.json and tokenizer_config.json there."
        )
    return tokenizer


def weights_hash(weights: Mapping[str, torch.Tensor]) -> str:
    """Return a SHA-256 digest of the values, whatever names a release of transformers gives them."""
    arrays = (tensor.cpu().contiguous().flatten().view(torch.uint8).numpy() for tensor in weights.values())
    digests = sorted(hashlib.sha256(array.data).digest() for array in arrays)
    return hashlib.sha256(b"".join(digests)).hexdigest()
