"""Which terms are one topic."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.words import fold

_LEADING = re.compile(r"^(?:(?:the|an?|my|our|their|its|this|these|that|those) )+(?=\S)")
_PLURALS = [
    (re.compile(ending), singular)
    for ending, singular in [
        (r"(?<=\w{3})(?<![su])s$|(?<=menu)s$|(?<=^tv)s$", ""),
        (r"(?<=\w\w)ies$", "y"),
        (r"(?<=[sxzho])es$", ""),
        (r"ves$", "f"),
        (r"ves$", "fe"),
        (r"men$", "man"),
    ]
]
# Plurals that are something else than their singular.
_OWN_WORDS = {"windows", "glasses", "grounds", "news", "goods", "arms", "looks", "graphics"}
# "Screen quality" is about the screen, whereas "hotel staff" is about the staff.
_ATTRIBUTES = {"quality", "size", "life", "selection", "variety", "choice", "option", "area", "level", "facility"}
# These are not a kind of their last word.
_COMPOUNDS = {
    "room service",
    "dining room",
    "breakfast room",
    "hot dog",
    "ice cream",
    "mini bar",
    "sound bar",
    "space bar",
}


def topic_names(counts: Mapping[str, int], merges: Mapping[str, Iterable[str]] | None = None) -> dict[str, str]:
    """The topic of each term, given how often each occurs. A topic is named after its commonest term.

    Terms are merged if they differ only in case, articles, hyphens or number, or are listed as synonyms. A phrase joins
    the topic of its head word if that is the commoner. The user's `merges`, from a name to its terms, come first.
    """
    forms = {term: _form(term) for term in counts}
    groups = [[_key(_form(word)) for word in line.split(", ")] for line in _synonyms()]
    synonyms = {word: group[0] for group in groups for word in group}
    known = {_key(form) for form in forms.values()} | synonyms.keys()

    def stem(form: str) -> str:
        singulars = (
            _key(ending.sub(new, form)) for ending, new in _PLURALS if form not in _OWN_WORDS and ending.search(form)
        )
        return next((one for one in singulars if one in known), _key(form))

    def concept(form: str) -> str:
        return synonyms.get(stem(form), stem(form))

    chosen = {stem(_form(term)): name for name, terms in (merges or {}).items() for term in (name, *terms)}
    totals: Counter[str] = Counter()
    for term, form in forms.items():
        totals[concept(form)] += counts[term]

    def topic(form: str) -> str:
        if stem(form) in chosen or stem(form) in synonyms or form in _COMPOUNDS or " " not in form:
            return concept(form)
        rest, _, last = form.rpartition(" ")
        if " of " in form:
            first, _, other = form.partition(" of ")
            head = _LEADING.sub("", other) if first in _ATTRIBUTES else first
        else:
            head = rest if last.removesuffix("s") in _ATTRIBUTES else last
        listing = re.search(r" (?:and|or|with|for|in|on|at|to|&) ", form)
        return concept(head) if not listing and totals[concept(head)] > totals[concept(form)] else concept(form)

    by_concept = {synonyms.get(word, word): name for word, name in chosen.items()}
    names: dict[str, str] = {}
    topics = {}
    for term in sorted(counts, key=lambda term: (-counts[term], term)):
        own = topic(forms[term])
        topics[term] = (
            chosen.get(stem(forms[term])) or by_concept.get(own) or names.setdefault(own, _LEADING.sub("", term))
        )
    return topics


def _synonyms() -> list[str]:
    return Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()


def _form(term: str) -> str:
    return _LEADING.sub("", " ".join(fold(term).removesuffix("'s").replace("-", " ").split())) or term


def _key(form: str) -> str:
    return form.replace(" ", "")
