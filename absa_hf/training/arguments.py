"""The options of a training run, as `absa-hf train` and the example scripts take them."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def option(metavar: str, description: str, default: Any = None, **metadata: Any) -> Any:
    """A field that is an option of the command line."""
    return field(default=default, metadata={"metavar": metavar, "help": description, **metadata})


def flag(description: str) -> Any:
    """A field that is a switch."""
    return field(default=False, metadata={"help": description})


@dataclass
class SourceArguments:
    """How to open a table."""

    text_column: str | None = option("NAME", "the column of reviews, if its name is not a usual one")
    encoding: str | None = option("NAME", "of a text file, such as cp1252 or utf-16 (default: UTF-8)")
    sheet: str | None = option("NAME", "of a workbook in which several could be meant")
    split: str | None = option("NAME", "of a Hub dataset that has several")
    subset: str | None = option("NAME", "of a Hub dataset that has several")

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"There is no encoding {self.encoding!r}. Try utf-8, cp1252 or utf-16.") from None


@dataclass
class LabelArguments(SourceArguments):
    """How to read labelled data."""

    term_column: str | None = option("NAME", "the column of terms")
    category_column: str | None = option("NAME", "the column of categories")
    sentiment_column: str | None = option("NAME", "the column of sentiments")
    start_column: str | None = option("NAME", "the column of the terms' first characters, counted from 0")
    end_column: str | None = option("NAME", "the column of their ends")
    ordinal_column: str | None = option("NAME", "the column that says which occurrence of a term is meant, from 0")
    opinion_column: str | None = option("NAME", "the column of opinion words")
    rating_column: str | None = option("NAME", "the column of stars")
    aspect_columns: str | None = option("A,B", "the columns that each rate a category, or `none`")
    labels: str | None = option("0=negative,1=positive", "names for the values of the sentiment column")
    partial: bool = flag("the data labels only some of each text's terms or categories")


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
    vectors: str | None = option("FILE", "for ram, man and milnet: a GloVe or word2vec file, or `random`")
    set: list[str] | None = option("NAME=VALUE", "settings of the configuration")
    lora: int | None = option("RANK", "train a low-rank update (rank 16) instead of the encoder", nargs="?", const=16)


@dataclass
class RunArguments:
    """What `TrainingArguments` has no option for."""

    overwrite: bool = flag("write into the output folder although it holds files")
    resume: bool = flag("go on with the interrupted run in the output folder")
    early_stopping: int | None = option("N", "stop after N evaluations that bring no better dev score")


def setting(assignment: str) -> tuple[str, Any]:
    """`name=value`, with the value read as JSON where it is a number, a truth value or a list."""
    name, equals, value = assignment.partition("=")
    if not equals:
        raise ValueError(f"{assignment!r} has no value. Write it like hops=2.")
    name = name.replace("-", "_")
    if name == "categories" and not value.startswith("["):
        return name, listed(value)
    try:
        parsed = json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value
    return name, dict(enumerate(parsed)) if name == "id2label" and isinstance(parsed, list) else parsed


def listed(names: str) -> list[str]:
    """The names between commas."""
    return [name.strip() for name in names.split(",") if name.strip()]


def parse_training(parser: Any, arguments: Sequence[str] | None = None) -> tuple[Any, ...]:
    """The dataclasses of an `HfArgumentParser` whose last is `TrainingArguments`.

    In place of that one comes a dict of only the values that were given, as the rest depend on the model and the data.
    """
    *own, training = parser.dataclass_types
    unset = object()
    blank = argparse.Namespace(**dict.fromkeys(training.__dataclass_fields__, unset))
    values = vars(parser.parse_args(arguments, blank))
    parsed = [kind(**{name: values.pop(name) for name in kind.__dataclass_fields__}) for kind in own]
    return *parsed, {name: value for name, value in values.items() if value is not unset}
