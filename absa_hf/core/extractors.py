"""Using a second model, the extractor, to find the terms for a model that only judges them."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from transformers import AutoModel

from .hooks import hooks
from .modeling_absa import AbsaModel
from .pipeline_options import Extractor
from .records import Aspect, Record, span_of

_WAY_OUT = "Name the terms (`terms=`, `--terms`), or a model that finds them (`extractor=`, `--extractor`)."


def load_extractor(extractor: Extractor | None, language: str) -> AbsaModel:
    """Return the model of the extractor that a caller gave or, without one, the bundled model for this language."""
    source: Any = hooks.default_extractor if extractor is None else getattr(extractor, "model", extractor)
    if source is None:
        raise ValueError(f"The model only judges terms, and the bundled extractor needs absa-hf. {_WAY_OUT}")
    model = AutoModel.from_pretrained(source) if isinstance(source, str | PathLike) else source
    if not is_absa_model(model):
        raise ValueError(f"The extractor, a {type(model).__name__}, is no ABSA model of this release. {_WAY_OUT}")
    if not model.processor.finds_terms:
        raise ValueError(f"The extractor, a {type(model).__name__}, does not find terms. {_WAY_OUT}")
    if extractor is None and model.config.language != language:
        raise ValueError(f"The model is for {language!r}, and the bundled extractor for English. {_WAY_OUT}")
    return model


def is_absa_model(model: object) -> bool:
    """Return whether this is an `AbsaModel`. `isinstance` would not recognise one that was loaded as remote code."""
    return hasattr(model, "processor_class")


def mark_as_extracted(record: Record, extracted_terms: Sequence[Aspect]) -> None:
    """Say in a record that its terms were found and not given, each with the extractor's `detection_score`."""
    record["complete"].insert(0, "terms")
    detection_scores = {span_of(term): term["detection_score"] for term in extracted_terms}
    for aspect in record["aspects"]:
        if aspect["term"]:
            aspect["detection_score"] = detection_scores[span_of(aspect)]
