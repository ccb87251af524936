"""The sentiments of a report, and which of them is a complaint."""

import re
from collections.abc import Sequence

from ..core.records import CONFLICT, SENTIMENTS, brief
from ..core.words import fold

MIXED = "mixed"
"""The sentiment of a review that gives one topic two different sentiments."""
_USUAL_LABELS = {*SENTIMENTS, CONFLICT, MIXED}
# A label that names a complaint, such as "VeryNegative", unless it begins with a negation, as "not_bad" does.
_COMPLAINT = re.compile(r"(?!no[nt]?[\W_]).*(?:negativ|\bneg\b|bad|poor|terrible|awful)", re.IGNORECASE)


class Labels:
    """How a report counts the sentiments that were predicted.

    Args:
        predicted: The sentiments that occur in the predictions.
        complaints: Those that the user has named as complaints. Without any, their names have to tell.

    Attributes:
        complaint: The sentiment under which all complaints are counted.
        names: The sentiments that the report counts, with `complaint` first.
        notes: What a reader has to be told, if the labels are not the usual ones.
    """

    def __init__(self, predicted: set[str], complaints: Sequence[str]) -> None:
        complaints = _chosen_complaints(predicted, complaints) if complaints else _complaints_by_name(predicted)
        self._complaints = complaints
        self.complaint = complaints[0]

        counted = {self.counted_as(label) for label in predicted}
        usual = [label for label in SENTIMENTS if label in counted]
        others = sorted(counted - {*SENTIMENTS, MIXED})
        self.names = list(dict.fromkeys([self.complaint, *usual, *others, MIXED]))

        self.notes: list[str] = []
        if complaints != ["negative"] or predicted - _USUAL_LABELS:
            self.notes.append(f"Counted as complaints: {', '.join(map(brief, complaints))}, and no others.")

    def counted_as(self, label: str) -> str:
        """Return the sentiment under which a predicted label is counted."""
        return self.complaint if label in self._complaints else label


def _chosen_complaints(predicted: set[str], chosen: Sequence[str]) -> list[str]:
    """Return the labels that the user has chosen, as the predictions spell them."""
    spellings = {fold(label): label for label in predicted}
    if not any(fold(label) in spellings for label in chosen):
        raise ValueError(f"No prediction has the sentiment {brief(chosen[0])}. Name one of {brief(sorted(predicted))}.")
    complaints = [spellings.get(fold(label), label) for label in chosen]
    # All are counted under the first. That should not be "neutral", which gives way to any other sentiment.
    return sorted(complaints, key=lambda label: label == "neutral")


def _complaints_by_name(predicted: set[str]) -> list[str]:
    """Return the labels whose names say that they are complaints, the shortest first."""
    complaints = [label for label in predicted if _COMPLAINT.match(label)]
    if not complaints and predicted - _USUAL_LABELS:
        raise ValueError(
            f"Nothing tells which of the sentiments {brief(sorted(predicted))} is a complaint. "
            "Name it with `complaint=` or `--complaint`."
        )
    return sorted(complaints, key=lambda label: (len(label), label)) or ["negative"]
