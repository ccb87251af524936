"""What a model card says about Hier-GCN."""

from ...core.card_text import CardText

HIER_GCN_CARD = CardText(
    summary="It says which of its categories each sentence discusses, named or not, and with what sentiment.",
    limits=("Its categories are fixed, and it reads each sentence by itself.",),
    citation=(
        'Cai, Tu, Zhou, Yu and Xia, "Aspect-Category based Sentiment Analysis with Hierarchical Graph Convolutional '
        'Network", COLING 2020.'
    ),
)
