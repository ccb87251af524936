"""What a model card says about MILNET."""

from ...core.card_text import CardText

MILNET_CARD = CardText(
    summary="It rates a whole review and gives each of its segments a polarity, having learnt from stars alone.",
    limits=("It knows no aspects. No segment was labelled for it, so `neutral` is only a band of weak polarity.",),
    citation=(
        'Angelidis and Lapata, "Multiple Instance Learning Networks for Fine-Grained Sentiment Analysis", TACL 2018.'
    ),
)
