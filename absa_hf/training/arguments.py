"""The options of a training run, as `absa-hf train` takes them."""

import json
from dataclasses import dataclass
from typing import Any

from ..data.arguments import LabelArguments, flag, option, split_commas

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass
class DataArguments(LabelArguments):
    """What to train on."""

    train: list[str] | None = option("FILE", "labelled files, or Hub dataset ids")
    dev: str | None = option("FILE", "default: a tenth of the training texts, up to 2,000")


@dataclass
class ModelArguments:
    """What to start from, and how much of it to train."""

    encoder: str | None = option("NAME", f"a Hub id or a folder (default: {DEFAULT_ENCODER})")
    from_model: str | None = option("MODEL", "go on from a bundled model, a folder or a Hub id", aliases=["--from"])
    vectors: str | None = option("FILE", "for a model over word vectors: a GloVe or word2vec file, or `random`")
    set: list[str] | None = option("NAME=VALUE", "settings of the configuration")
    lora: int | None = option("RANK", "train a low-rank update (rank 16) instead of the encoder", nargs="?", const=16)


@dataclass
class RunArguments:
    """What `TrainingArguments` has no option for."""

    overwrite: bool = flag("write into the output folder although it holds files")
    resume: bool = flag("go on with the interrupted run in the output folder")
    early_stopping: int | None = option("N", "stop after N evaluations that bring no better dev score")


def parse_setting(assignment: str) -> tuple[str, Any]:
    """Split `name=value`. The value is read as JSON if it is a number, a truth value or a list, and else as text."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise ValueError(f"{assignment!r} has no value. Write it like hops=2.")
    name = name.replace("-", "_")
    if name == "categories" and not value.startswith("["):
        return name, split_commas(value)
    try:
        parsed = json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value
    if name == "id2label" and isinstance(parsed, list):
        return name, dict(enumerate(parsed))
    return name, parsed
