"""What a model card says about RAM."""

from ...core.card_text import CardText

RAM_CARD = CardText(
    summary="It judges a given term by several hops of attention over its sentence.",
    citation=(
        'Chen, Sun, Bing and Yang, "Recurrent Attention Network on Memory for Aspect Sentiment Analysis", EMNLP 2017.'
    ),
)
