"""What a model card says about the one-pass model."""

from ...core.card_text import CardText

_CITATION = "The architecture is `absa_hf`'s own."

JOINT_CARD = CardText(
    summary="It finds the terms that a text talks about, judges each, and points to the words that carry the opinion.",
    limits=("An opinion is only looked for in its term's passage of up to about 128 tokens.",),
    citation=_CITATION,
)
CATEGORIES_ONLY_CARD = CardText(
    summary="It says which categories a text discusses, and how it feels about each.", citation=_CITATION
)
