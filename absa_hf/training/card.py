"""Model cards."""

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


_TEMPLATE = Path(__file__).with_name("card.md.jinja")

type ScoreTable = Mapping[str, Mapping[str, float]]
"""The scores, by their names, on each named data set."""


def model_card(
    model: AbsaModel,
    name: str,
    scores: ScoreTable | None = None,
    *,
    datasets: Sequence[str] = (),
    training: Mapping[str, object] | None = None,
    intervals: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    bundled: bool = False,
    notes: str = "",
    **metadata: Any,
) -> ModelCard:
    """Return a model's card.

    Args:
        name: The name by which users will load it.
        scores: The scores on each named data set.
        datasets: The ids or names of the data sets that it learnt from.
        training: The settings of the run.
        intervals: The 95% intervals of the scores.
        bundled: Whether it comes with the package, so that `name` is for `absa_hf.bundled`.
        notes: Markdown, which may end with the limits of this particular model, as a list under `## Limits`.
        metadata: More of the card's metadata, such as `license` and `tags`.
    """
    config, scores = model.config, scores or {}
    setting_names = [setting for setting in config.architecture_setting_names() if setting != "categories"]
    notes, _, limits = notes.partition("## Limits")

    environment = Environment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["code"] = _inline_code
    text = environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        metadata=_card_data(config, name, scores, datasets, metadata).to_yaml(),
        name=name,
        model=model,
        processor=model.processor,
        architecture=type(model).__name__,
        bundled=bundled,
        titles={key: title for key, title in SCORE_TITLES.items() if any(key in row for row in scores.values())},
        scores=scores,
        intervals=intervals,
        settings={setting: getattr(config, setting) for setting in setting_names},
        training=training,
        notes=notes.strip(),
        limits=limits.strip(),
    )
    return ModelCard(text.rstrip() + "\n")


def _card_data(
    config: AbsaConfig, name: str, scores: ScoreTable, datasets: Sequence[str], metadata: dict[str, Any]
) -> ModelCardData:
    """Return the card's YAML header. The given `metadata` takes the place of the usual, except that tags add up."""
    results = [
        EvalResult(
            task_type="absa",
            task_name="Aspect-Based Sentiment Analysis",
            dataset_type=_as_hub_id(dataset),
            dataset_name=dataset,
            metric_type=key,
            metric_name=title,
            metric_value=round(row[key], 4),
        )
        for dataset, row in scores.items()
        for key, title in SCORE_TITLES.items()
        if key in row
    ]
    usual: dict[str, Any] = {
        "base_model": config.encoder_name,
        "language": config.language,
        "library_name": "transformers",
        "datasets": [_as_hub_id(dataset) for dataset in datasets] or None,
        "eval_results": results or None,
    }
    tags = ["absa", "aspect-based-sentiment-analysis", config.model_type, *metadata.get("tags", ())]
    fields = usual | metadata
    fields["tags"] = tags
    return ModelCardData(**fields, model_name=name.rpartition("/")[2])


def _inline_code(value: object) -> str:
    """Return a value as Markdown code on one line. A backtick in a user's label must not end the code."""
    words = str(value).replace("`", " ").split()
    return f"`{' '.join(words)}`"


def _as_hub_id(name: str) -> str:
    """Return a data set's name in a form that the Hub accepts as an id."""
    if re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        return name
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or "custom"
