"""Loading a pretrained encoder, and delta checkpoints, which store only what training changed in one."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

DELTA_NAME = "delta.safetensors"
DOWN, UP = ".low_rank_down", ".low_rank_up"
"""A weight `w` of the encoder is updated by the product of the tensors `w + UP` and `w + DOWN`."""


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back transformers' bars and its reports on weights, for a caller that checks those itself."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    """The encoder less its sentence pooler, which would never get a gradient and which some checkpoints lack."""
    if hasattr(encoder, "pooler"):
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


def load_encoder(name: str, **hub_options: Any) -> PreTrainedModel:
    """A pretrained encoder in fp32, with every weight accounted for."""
    if (name.startswith(".") or Path(name).is_absolute()) and not Path(name).is_dir():
        raise FileNotFoundError(f"There is no folder {name}. Give the folder of an encoder, or its Hub id.")
    with quietly():
        encoder, report = AutoModel.from_pretrained(name, dtype=torch.float32, output_loading_info=True, **hub_options)
    if missing := sorted(set(report["missing_keys"]) & set(without_pooler(encoder).state_dict())):
        raise OSError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Use a complete encoder.")
    return encoder


def load_tokenizer(name: str, **options: Any) -> PreTrainedTokenizerBase:
    """A checkpoint's tokenizer. Where its files are missing, transformers makes up one that knows no words."""
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise OSError(
            f"{name} has no usable tokenizer. Put the model's tokenizer.json and tokenizer_config.json there."
        )
    return tokenizer


def weights_hash(weights: Mapping[str, torch.Tensor]) -> str:
    """A SHA-256 digest of the values, whatever names a release of transformers gives them."""
    arrays = (tensor.cpu().contiguous().flatten().view(torch.uint8).numpy() for tensor in weights.values())
    digests = sorted(hashlib.sha256(array.data).digest() for array in arrays)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def merge_delta(delta: Mapping[str, torch.Tensor], borrowed: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """A whole model's fp32 weights: the `borrowed` ones with the delta's low-rank updates, and its other tensors."""
    weights = dict(borrowed)
    for key, tensor in delta.items():
        if key.endswith(UP):
            target = key.removesuffix(UP)
            weights[target] = weights[target] + tensor.float() @ delta[target + DOWN].float()
        elif not key.endswith(DOWN):
            weights[key] = tensor.float()
    return weights
