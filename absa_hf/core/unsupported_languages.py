"""Texts that a model cannot read: their record, and what a user is told about them."""

from collections import Counter

from .inputs import Request
from .records import Record, predicted_record

_LISTED_LANGUAGES = 5


def unsupported_record(request: Request) -> Record:
    """Return the record of a text in a language that the model does not read. It claims nothing about the text."""
    record = predicted_record(request.text)
    record["unsupported_language"] = str(request.language)
    return record


def unsupported_note(counts: Counter[str], consequence: str) -> str:
    """Return a message on how many texts were not read, what follows from that, and the way out.

    Args:
        counts: The number of such texts in each language.
        consequence: Completes "They are", such as `left out of the scores`.
    """
    listed = [f"{language}: {count:,}" for language, count in counts.most_common(_LISTED_LANGUAGES)]
    if len(counts) > _LISTED_LANGUAGES:
        listed.append("and others")
    subject, pronoun = ("1 text is", "It is") if counts.total() == 1 else (f"{counts.total():,} texts are", "They are")
    return (
        f"{subject} in a language that the model does not read ({', '.join(listed)}). {pronoun} {consequence}. "
        "Use a model that reads the language (the bundled multi-small reads many), or overrule the detection with "
        "`--language en` (`language='en'`)."
    )
