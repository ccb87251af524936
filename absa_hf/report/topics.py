"""Grouping English terms into topics, so that "rooms" and "the hotel room" are counted with "room"."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.words import fold

_DETERMINERS = re.compile(r"^(?:(?:the|an?|my|our|their|its|this|these|that|those) )+(?=\S)")
# A phrase with one of these words, such as "fish and chips" or "room with a view", does not end in its head.
_CONNECTIVE = re.compile(r" (?:and|or|with|for|in|on|at|to|&) ")
# Each plural ending with what replaces it in the singular, in the order in which they are tried.
_PLURAL_ENDINGS = [
    (re.compile(r"(?<=\w{3})(?<![su])s$|(?<=menu)s$|(?<=^tv)s$"), ""),  # rooms, but not glass or status
    (re.compile(r"(?<=\w\w)ies$"), "y"),  # batteries
    (re.compile(r"(?<=[sxzho])es$"), ""),  # dishes
    (re.compile(r"ves$"), "f"),  # shelves
    (re.compile(r"ves$"), "fe"),  # knives
    (re.compile(r"men$"), "man"),  # doormen
]
# These do not mean the same as their singulars.
_PLURAL_ONLY = {"windows", "glasses", "grounds", "news", "goods", "arms", "looks", "graphics"}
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
    """Return the topic of each term, given how often each occurs. A topic is named after its commonest term.

    Terms are merged if they differ only in case, articles, hyphens or number, or are listed as synonyms. A phrase joins
    the topic of its head word if that is the commoner. The user's `merges`, from a name to its terms, come first.
    """
    forms = {term: _normal_form(term) for term in counts}
    lexicon = _Lexicon(forms.values())
    concept_counts: Counter[str] = Counter()
    for term, form in forms.items():
        concept_counts[lexicon.concept(form)] += counts[term]

    user_topics = {}  # by lemma
    for name, terms in (merges or {}).items():
        for term in (name, *terms):
            user_topics[lexicon.lemma(_normal_form(term))] = name
    user_concepts = {lexicon.synonyms.get(lemma, lemma): name for lemma, name in user_topics.items()}

    concept_names: dict[str, str] = {}
    topics = {}
    for term in sorted(counts, key=lambda term: (-counts[term], term)):  # The first term of a concept names it.
        form = forms[term]
        lemma, concept = lexicon.lemma(form), lexicon.concept(form)
        is_listed = lemma in user_topics or lemma in lexicon.synonyms
        head = None if is_listed else _head(form)
        if head is not None and concept_counts[lexicon.concept(head)] > concept_counts[concept]:
            concept = lexicon.concept(head)
        user_topic = user_topics.get(lemma) or user_concepts.get(concept)
        topics[term] = user_topic or concept_names.setdefault(concept, _DETERMINERS.sub("", term))
    return topics


class _Lexicon:
    """Reduces a term's normal form to its lemma, which plurals share, and to its concept, which synonyms share too.

    Args:
        forms: The normal forms of all terms. A singular is trusted only if it is among them or among the synonyms.
    """

    def __init__(self, forms: Iterable[str]) -> None:
        self.synonyms = _read_synonyms()
        self._known = {_without_spaces(form) for form in forms} | self.synonyms.keys()

    def lemma(self, form: str) -> str:
        """Return the form without spaces, and in the singular if that is a known word."""
        if form not in _PLURAL_ONLY:
            for ending, replacement in _PLURAL_ENDINGS:
                if ending.search(form):
                    singular = _without_spaces(ending.sub(replacement, form))
                    if singular in self._known:
                        return singular
        return _without_spaces(form)

    def concept(self, form: str) -> str:
        """Return the first of the form's synonyms, or its lemma if it has none."""
        lemma = self.lemma(form)
        return self.synonyms.get(lemma, lemma)


def _read_synonyms() -> dict[str, str]:
    """Return a mapping from each word in `synonyms.txt` to the first word of its line."""
    synonyms = {}
    for line in Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines():
        words = [_without_spaces(_normal_form(word)) for word in line.split(", ")]
        synonyms.update(dict.fromkeys(words, words[0]))
    return synonyms


def _head(form: str) -> str | None:
    """Return the part of a phrase that says what it is about, or None if it has to stay whole."""
    if " " not in form or form in _COMPOUNDS or _CONNECTIVE.search(form):
        return None
    if " of " in form:  # "quality of the food" is about the food, and "bottle of wine" is about the bottle.
        before, _, after = form.partition(" of ")
        return _DETERMINERS.sub("", after) if before in _ATTRIBUTES else before
    modifiers, _, last_word = form.rpartition(" ")
    return modifiers if last_word.removesuffix("s") in _ATTRIBUTES else last_word


def _normal_form(term: str) -> str:
    """Return a term in lower case, with spaces for hyphens, and without a leading determiner or a final "'s"."""
    words = fold(term).removesuffix("'s").replace("-", " ").split()
    return _DETERMINERS.sub("", " ".join(words)) or term


def _without_spaces(form: str) -> str:
    """Return the spelling in which "wi fi" and "wifi" are the same."""
    return form.replace(" ", "")
