"""What a model card says about an architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CardText:
    """The prose that all the cards of one architecture share.

    Args:
        summary: One sentence on what the model does.
        limits: A sentence for each thing that no model of this architecture can do.
        citation: The paper that the architecture comes from, if any.
    """

    summary: str = ""
    limits: tuple[str, ...] = ()
    citation: str = ""
