"""Which language a text is in, according to py3langid. `docs/languages.md` has the rules and their error rates."""

from collections.abc import Sequence
from functools import cache

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from .language_codes import is_read, main_language

_MIN_PROBABILITY = 0.01
"""A model reads a text if its languages together have at least this probability."""
_SURE_PROBABILITY = 0.5
"""Below this, the likeliest language of a text is only a guess."""
_MIN_LATIN_WORDS = 4
"""Fewer words may be a name or a dish, such as "crème brûlée". In any other script, the letters alone tell enough."""
_NO_LANGUAGE = "zxx"  # py3langid's label for code, numbers and the like
_PART_CHARACTERS = 120  # A long text is judged by three parts of this length.

# Looking for these is ten times faster than the detector, and spares most English texts its cost and its mistakes.
# Words that are also frequent in another language, such as "was", "is" and "for", are left out.
_ENGLISH_WORDS = frozenset(
    """
    the and with this that these those there they their them you your our she his it its it's i'm i've
    were have has been would could should does did doesn't don't didn't can't won't isn't wasn't not but
    from about after out when what which who how why while because than only too very really much any other
    every never always again enough great good nice love loved easy well works
    """.split()  # noqa: SIM905
)
_CHARACTERS_PER_ENGLISH_WORD = 40

_ADDRESS = regex.compile(r"(?:https?://|www\.)[!-~]+|[\w.+-]*@[\w.-]+", regex.ASCII)
_NOT_WORDING = regex.compile(r"(?:[^\p{L}\p{M}'’.,!?-]|\p{Variation_Selector})+")
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}'’]+")
# A lone letter may belong to an emoticon, as in ¯\_(ツ)_/¯, but a Chinese or Korean character is a word or a syllable.
_OTHER_WORD = regex.compile(r"(?V1)[\p{Han}\p{Hangul}]|[\p{L}--\p{Latin}--\p{Common}][[\p{L}\p{M}]--\p{Latin}]+")


def detect_language(text: str, languages: Sequence[str]) -> str | None:
    """Return the language of a text, giving a model's `languages` the benefit of the doubt.

    That is the likeliest of `languages`, unless they are all ruled out and the text is clearly in another. The result
    is None if the text is too short or too unclear to tell.
    """
    sample = _sample(text)
    if is_read("en", languages) and _is_plainly_english(sample):
        return "en"
    wording, is_latin = _wording(sample)
    if is_latin and len(_LATIN_WORD.findall(wording)) < _MIN_LATIN_WORDS:
        return None
    model_languages = [*dict.fromkeys(map(main_language, languages))]
    likeliest = main_language(_identifier().classify(wording)[0])  # This is faster than ranking all languages.
    if likeliest in model_languages:
        return likeliest

    probabilities = _probabilities(wording)
    if not probabilities.keys() >= set(model_languages):
        return None  # The text may be in a language of the model that the detector does not know.
    if sum(probabilities[language] for language in model_languages) >= _MIN_PROBABILITY:
        return max(model_languages, key=probabilities.__getitem__)
    return _likeliest(probabilities, _SURE_PROBABILITY if is_latin else 0.0)


def likeliest_language(text: str) -> str | None:
    """Return the language of a text however short, or None if no language is likelier than all others together."""
    sample = _sample(text)
    if _is_plainly_english(sample):
        return "en"
    wording, _ = _wording(sample)
    return _likeliest(_probabilities(wording), _SURE_PROBABILITY)


def _sample(text: str) -> str:
    """Return a text or, if it is long, its beginning, middle and end."""
    if len(text) > 3 * _PART_CHARACTERS:
        starts = 0, (len(text) - _PART_CHARACTERS) // 2, len(text) - _PART_CHARACTERS
        return " ".join(text[start : start + _PART_CHARACTERS] for start in starts)
    return text


def _is_plainly_english(sample: str) -> bool:
    count = sum(map(_ENGLISH_WORDS.__contains__, sample.lower().split()))
    if count * _CHARACTERS_PER_ENGLISH_WORD <= len(sample):
        return False
    return sample.isascii() or _latin_share(sample) >= 1 / 3


def _latin_share(sample: str) -> float:
    """Return how much of the words is in the Latin script. It counts bytes, as a Chinese character says more."""
    latin, other = (len("".join(word.findall(sample)).encode()) for word in (_LATIN_WORD, _OTHER_WORD))
    return latin / (latin + other) if other else 1.0


def _wording(sample: str) -> tuple[str, bool]:
    """Return the sample without addresses, digits and symbols, and whether it is mostly in the Latin script.

    A mixed text keeps only its Latin words or only the others. Else one dish in Chinese would outweigh the English
    sentence around it.
    """
    if "@" in sample or "://" in sample or "www." in sample:
        sample = _ADDRESS.sub(" ", sample)
    sample = _NOT_WORDING.sub(" ", sample)
    if sample.isascii():
        return sample, True
    is_latin = _latin_share(sample) >= 1 / 2
    return (_OTHER_WORD if is_latin else _LATIN_WORD).sub(" ", sample), is_latin


def _probabilities(wording: str) -> dict[str, float]:
    """Return the probability of each language that the detector knows, with its varieties added to it."""
    probabilities: dict[str, float] = {}
    for code, probability in _identifier().rank(wording):
        language = main_language(code)
        probabilities[language] = probabilities.get(language, 0.0) + probability
    return probabilities


def _likeliest(probabilities: dict[str, float], min_probability: float) -> str | None:
    language = max(probabilities, key=probabilities.__getitem__)
    return language if language != _NO_LANGUAGE and probabilities[language] >= min_probability else None


@cache
def _identifier() -> LanguageIdentifier:
    """Load the detector on first need. It is a copy of our own, which a user's `set_languages` does not change."""
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
