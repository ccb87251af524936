"""Language codes: checking them, and telling whether a model reads the language that one stands for."""

from collections.abc import Sequence
from functools import lru_cache

import regex

_CODE = regex.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]+)*")
_VARIETIES = {
    "ar": ("ary", "arz"),
    "en": ("pcm",),
    "es": ("an", "ext"),
    "hr": ("bs", "sr"),
    "id": ("ms",),
    "no": ("nb", "nn"),
    "zh": ("wuu", "yue"),
}
"""For a language, those that count as the same one, because the detector confuses them in a sentence or two."""
_MAIN_LANGUAGE = {variety: language for language, varieties in _VARIETIES.items() for variety in varieties}


def check_language_code(code: object, setting: str) -> str:
    """Return a language code, or refuse a value of the named setting that is none."""
    if isinstance(code, str) and _CODE.fullmatch(code):
        return code
    raise ValueError(f"{code!r} in `{setting}` is no language code. Give an ISO 639 code, such as 'en' or 'de'.")


@lru_cache(maxsize=1024)
def main_language(code: str) -> str:
    """Return the code under which a language is compared: `pt` for `pt-BR`, and `no` for `nb`."""
    language = code.lower().replace("_", "-").partition("-")[0]
    return _MAIN_LANGUAGE.get(language, language)


def is_read(language: str | None, languages: Sequence[str]) -> bool:
    """Return whether a model with these `languages` reads a text. It does if either side names no language."""
    return language is None or not languages or main_language(language) in map(main_language, languages)
