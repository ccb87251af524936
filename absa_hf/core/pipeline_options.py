"""The options of a call to the pipeline: their types, and checking their values."""

from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from typing import Any, TypedDict, cast

from transformers import Pipeline, PreTrainedModel

from .inputs import REQUEST_KEYS, RequestOptions, as_list

BATCH_OPTIONS = ("batch_size", "batch_tokens")

type Extractor = PreTrainedModel | Pipeline | str | PathLike[str]
"""What finds terms for a model that only judges them: a model, a pipeline, a folder or a Hub id."""


class BatchOptions(TypedDict, total=False):
    """The limits on a batch."""

    batch_size: int | None
    batch_tokens: int | None


class CallOptions(RequestOptions, BatchOptions, total=False):
    """All the options of a call. `AbsaPipeline.__call__` describes each."""

    extractor: Extractor | None


def check_option_names(options: Mapping[str, object], known: Sequence[str]) -> None:
    """Refuse an option that the pipeline does not have."""
    if "runtime" in options:
        raise TypeError("A pipeline keeps its runtime. Give it when making one: `pipeline('absa', runtime=...)`.")
    for key in options:
        # A request that this model does not support is refused later, with a message that says what to ask instead.
        if key not in known and key not in REQUEST_KEYS:
            raise TypeError(f"The absa pipeline has no option {key!r}. Use any of {', '.join(known)}.")


def request_options(options: Mapping[str, object]) -> RequestOptions:
    """Return the options that say what is asked about each text."""
    # An iterator of terms has to serve every text, so it is made a list here.
    asked: dict[str, Any] = {key: as_list(options[key]) for key in REQUEST_KEYS if options.get(key) is not None}
    if "attention" in options:
        asked["attention"] = bool(options["attention"])
    if options.get("threshold") is not None:
        asked["threshold"] = _checked_threshold(options["threshold"])
    return cast(RequestOptions, asked)


def run_options(options: Mapping[str, object]) -> dict[str, Any]:
    """Return the options that say how the texts are run."""
    for key in BATCH_OPTIONS:
        value = options.get(key)
        if value is not None and not (isinstance(value, int) and value > 0):
            raise ValueError(f"{key}={value!r} makes no batch. Give a whole number above 0.")
    return {key: options[key] for key in (*BATCH_OPTIONS, "extractor") if options.get(key) is not None}


def _checked_threshold(threshold: object) -> float:
    if isinstance(threshold, Real) and not isinstance(threshold, bool) and 0 <= float(threshold) <= 1:
        return float(threshold)
    raise ValueError(f"threshold={threshold!r} is no probability. Give a number from 0 to 1.")
