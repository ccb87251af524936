"""Using a second model, the extractor, to find the terms for a model that only judges them."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from transformers import AutoConfig, AutoModel

from .hooks import hooks
from .language_codes import is_read
from .modeling_absa import AbsaModel
from .pipeline_options import Extractor
from .records import Aspect, Record, span_of

_WAY_OUT = "Name the terms (`terms=`, `--terms`), or a model that finds them (`extractor=`, `--extractor`)."


def load_extractor(extractor: Extractor | None, languages: Sequence[str]) -> AbsaModel:
    """Return the model of the extractor that a caller gave or, without one, a bundled model for these languages."""
    source: Any = _bundled_extractor(languages) if extractor is None else getattr(extractor, "model", extractor)
    model = AutoModel.from_pretrained(source) if isinstance(source, str | PathLike) else source
    if not is_absa_model(model):
        raise ValueError(f"The extractor, a {type(model).__name__}, is no ABSA model of this release. {_WAY_OUT}")
    if not model.processor.finds_terms:
        raise ValueError(f"The extractor, a {type(model).__name__}, does not find terms. {_WAY_OUT}")
    return model


def _bundled_extractor(languages: Sequence[str]) -> str:
    """Return the folder of the smallest bundled model that finds terms in all of these languages."""
    for folder in (hooks.default_extractor, hooks.multilingual_model):
        if folder is None:
            raise ValueError(f"The model only judges terms, and the bundled extractor needs absa-hf. {_WAY_OUT}")
        extractor_languages = AutoConfig.from_pretrained(folder).languages
        if all(is_read(language, extractor_languages) for language in languages):
            return folder
    raise ValueError(f"The model is for {', '.join(languages)}, which no bundled extractor reads. {_WAY_OUT}")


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
