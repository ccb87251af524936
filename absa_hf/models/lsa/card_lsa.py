"""What a model card says about LSA."""

from ...core.card_text import CardText

LSA_CARD = CardText(
    summary="It judges a given term together with its neighbours.",
    limits=("Its answer for a term can depend on which other terms of the sentence are asked about.",),
    citation="Yang and Li, Local Sentiment Aggregation, arXiv 2110.08604.",
)
