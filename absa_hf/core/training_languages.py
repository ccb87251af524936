"""Which languages a model takes from its training data."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from .configuration_absa import AbsaConfig, Settings
from .language_codes import is_read
from .language_detection import detect_language, likeliest_language
from .records import RecordLike

_SAMPLE_SIZE = 2000
# A language needs this share of the texts and this many, so that a few stray or misdetected rows add none.
_MIN_SHARE, _MIN_TEXTS = 0.02, 5
_MIN_SHARE_OF_FEW = 1 / 3  # This share is enough however few the texts are.


def language_settings(records: Sequence[RecordLike], given: Settings, trained: AbsaConfig | None = None) -> Settings:
    """Return the `languages` and the `language` of a model that is to learn from the records.

    Args:
        given: The user's settings. Its `languages` are taken as they are, and its `language` is always read.
        trained: The configuration of the model that training goes on from, which keeps the languages that it reads.
    """
    stated = [given["language"]] if "language" in given else []
    if "languages" in given:
        languages = given["languages"]
    elif not records and trained is None:
        return {}
    elif trained is None:
        languages = stated + missing_languages(records, stated)
    elif trained.languages:
        languages = trained.languages + [language for language in stated if not is_read(language, trained.languages)]
        languages += missing_languages(records, languages)
    else:  # Nothing says which languages it has learnt, so any list might lose one.
        return {}

    settings: Settings = {"languages": languages}
    keeps_language = trained is not None and is_read(trained.language, languages)
    if languages and not keeps_language:
        settings["language"] = languages[0]
    return settings


def missing_languages(records: Sequence[RecordLike], languages: Sequence[str]) -> list[str]:
    """Return the languages to add to a model's, so that it reads the records. The most frequent comes first.

    Each round looks only at the texts that the languages so far do not cover. So Spanish texts that look a little
    more like Galician never add that language.
    """
    texts = [record["text"] for record in Random(0).sample(records, min(len(records), _SAMPLE_SIZE))]
    enough = min(max(_MIN_SHARE * len(texts), _MIN_TEXTS), _MIN_SHARE_OF_FEW * len(texts))
    added: list[str] = []
    while True:
        if covered := [*languages, *added]:
            texts = [text for text in texts if not is_read(detect_language(text, covered), covered)]
        counts = Counter(filter(None, map(likeliest_language, texts)))
        if not counts or max(counts.values()) < enough:
            return added
        added.append(counts.most_common(1)[0][0])
