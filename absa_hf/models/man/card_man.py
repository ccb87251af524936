"""What a model card says about MAN."""

from ...core.card_text import CardText

MAN_CARD = CardText(
    summary="It rates a whole review and each of its categories, and ranks those by their influence on the verdict.",
    limits=(
        "It rates every category, whether the review mentions it or not.",
        "The ranking explains the model's verdict, and not necessarily the reviewer's.",
    ),
    citation="Qiang, Li and Zhu, Multiple Attention Network, IJCNN 2020, arXiv 2003.09986.",
)
