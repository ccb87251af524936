"""Model cards."""

from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import ModelCard, ModelCardData
from jinja2 import Template

from ..core.modeling_absa import AbsaModel

SCORE_TITLES = {
    "accuracy": "Given-term accuracy",
    "macro_f1": "Given-term macro-F1",
    "term_f1": "Term F1",
    "term_sentiment_f1": "Term + sentiment F1",
    "triplet_f1": "Triplet F1",
}


def model_card(
    model: AbsaModel, name: str, scores: Mapping[str, Mapping[str, float]], *, bundled: bool = False, notes: str = ""
) -> ModelCard:
    """A card with the model's labels, its use, the `scores` measured on each named data set, and Markdown `notes`."""
    config = model.config
    metadata = ModelCardData(
        base_model=config.encoder_name,
        language=config.language,
        library_name="transformers",
        tags=["absa", "aspect-based-sentiment-analysis", config.model_type],
    )
    template = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    text = Template(template, trim_blocks=True, lstrip_blocks=True).render(
        metadata=metadata.to_yaml(),
        name=name,
        model=model,
        architecture=type(model).__name__,
        bundled=bundled,
        titles={key: title for key, title in SCORE_TITLES.items() if any(key in row for row in scores.values())},
        scores=scores,
        notes=notes.strip(),
    )
    return ModelCard(text.rstrip() + "\n")
