"""Model cards."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment

from ..core.configuration_absa import AbsaConfig
from ..core.modeling_absa import AbsaModel

SCORE_TITLES = {
    "accuracy": "Given-term accuracy",
    "macro_f1": "Given-term macro-F1",
    "term_f1": "Term F1",
    "term_sentiment_f1": "Term + sentiment F1",
    "triplet_f1": "Triplet F1",
    "category_f1": "Category F1",
    "category_sentiment_f1": "Category + sentiment F1",
    "overall_accuracy": "Overall accuracy",
    "overall_macro_f1": "Overall macro-F1",
    "category_accuracy": "Aspect accuracy",
    "category_macro_f1": "Mean aspect macro-F1",
    "rating_accuracy": "Exact stars",
    "segment_macro_f1": "Segment macro-F1",
}


def model_card(
    model: AbsaModel,
    name: str,
    scores: Mapping[str, Mapping[str, float]] | None = None,
    *,
    datasets: Sequence[str] = (),
    training: Mapping[str, Any] | None = None,
    intervals: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    bundled: bool = False,
    notes: str = "",
    **metadata: Any,
) -> ModelCard:
    """A model's card.

    Args:
        name: By which users will load it.
        scores: Measured on each named data set.
        datasets: The ids or names of those that it learnt from.
        training: The settings of the run.
        intervals: The 95% intervals of the scores.
        notes: Markdown, which ends with any limits of this model's own, as a list under `## Limits`.
        metadata: More of the card's metadata, such as `license` and `tags`.
    """
    config, scores = model.config, scores or {}
    results = [
        EvalResult(
            "absa", _slug(data), data, key, round(row[key], 4), "Aspect-Based Sentiment Analysis", metric_name=title
        )
        for data, row in scores.items()
        for key, title in SCORE_TITLES.items()
        if key in row
    ]
    tags = ["absa", "aspect-based-sentiment-analysis", config.model_type, *metadata.pop("tags", ())]
    usual: dict[str, Any] = {
        "base_model": config.encoder_name,
        "language": config.language,
        "library_name": "transformers",
    }
    usual |= {"datasets": list(map(_slug, datasets)) or None, "eval_results": results or None}
    data = ModelCardData(**usual | metadata, model_name=name.rpartition("/")[2], tags=tags)

    inherited = {field.name for field in dataclasses.fields(AbsaConfig)} | {"categories"}
    environment = Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["code"] = lambda value: f"`{' '.join(str(value).replace('`', ' ').split())}`"
    before, _, limits = notes.partition("## Limits")
    text = environment.from_string(Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")).render(
        metadata=data.to_yaml(),
        name=name,
        model=model,
        architecture=type(model).__name__,
        bundled=bundled,
        titles={key: title for key, title in SCORE_TITLES.items() if any(key in row for row in scores.values())},
        scores=scores,
        intervals=intervals,
        settings={
            one.name: getattr(config, one.name) for one in dataclasses.fields(config) if one.name not in inherited
        },
        training=training,
        notes=before.strip(),
        limits=limits.strip(),
    )
    return ModelCard(text.rstrip() + "\n")


def _slug(name: str) -> str:
    """A name in the form of a Hub id."""
    return (
        name
        if re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII)
        else re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "custom"
    )
