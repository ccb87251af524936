"""The training sets in other languages than English, and their dev sets."""

import csv
from pathlib import Path

from absa_hf import split_by_text
from absa_hf.data.reading import read_file

from .concepts import CONCEPTS
from .english_sets import DevSets, Sources, named, terms_only
from .files import read_converted
from .source import Source

LANGUAGE_NAMES = {
    **{"ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "en": "English", "es": "Spanish", "fr": "French"},
    **{"hi": "Hindi", "hr": "Croatian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean"},
    **{"nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sk": "Slovak"},
    **{"sv": "Swedish", "sw": "Swahili", "th": "Thai", "tr": "Turkish", "vi": "Vietnamese", "zh": "Chinese"},
}
LANGUAGES = list(LANGUAGE_NAMES)
TRANSLATED = [language for language in LANGUAGES if language not in ("en", "cs", "it", "no", "pl")]
"""The languages into which M-ABSA was machine-translated."""
M_ABSA_DOMAINS = {
    "food": "groceries",
    "hotel": "hotels",
    "laptop": "laptops",
    "phone": "phones",
    "restaurant": "restaurants",
}
SEMEVAL_FOLDER = "semeval2016_multilingual"
SEMEVAL_FILES = {
    "es": ("restaurants_spanish_train.xml", "SP_REST_SB1_TEST.xml.gold"),
    "nl": ("restaurants_dutch_train.xml", "DU_REST_SB1_TEST.xml.gold"),
    "ru": ("se16_ru_rest_train.xml", "RU_REST_SB1_TEST.xml.gold"),
    "tr": ("reviews_TU_train.xml", "TU_REST_SB1_TEST.xml.gold"),
}
TRANSLATED_DEV_RECORDS = 40
"""Of each language."""


def multilingual_sets(data: Path) -> tuple[Sources, DevSets]:
    """Return the public training sets and the dev sets. The former may still hold dev and test texts."""
    sources: Sources = {}
    dev: DevSets = {"terms": {}, "sentiment": {}, "categories": {}, "sentences": {}}
    for language, (train, _) in SEMEVAL_FILES.items():
        records, held_out = split_by_text(read_file(data / SEMEVAL_FOLDER / train), 0.08)
        concepts = with_native_names(CONCEPTS["restaurants"], language)
        sources[f"semeval-2016 {language}"] = Source(records, 6, "judged", "all", concepts=concepts, language=language)
        for kind in ("terms", "sentiment", "sentences"):
            dev[kind][language] = terms_only(held_out)
        dev["categories"][language] = named(held_out, "restaurants")

    hotels = []
    for language in TRANSLATED:
        for name, domain in M_ABSA_DOMAINS.items():
            records, concepts = m_absa(data, f"{name}.{language}.train"), with_native_names(CONCEPTS[domain], language)
            sources[f"m-absa {name} {language}"] = Source(records, 1, "judged", concepts=concepts, language=language)
        hotels += m_absa(data, f"hotel.{language}.dev")[:TRANSLATED_DEV_RECORDS]
    dev["terms"]["m-absa"] = dev["sentiment"]["m-absa"] = terms_only(hotels)
    dev["categories"]["m-absa"] = named(hotels, "hotels")
    return sources | native_sets(data), dev


def native_sets(data: Path) -> Sources:
    """Return the other sets that were written in their language."""
    czech = read_converted(data, "csrest/restaurant.cs.train", "terms", "categories")
    czech_concepts = with_native_names(CONCEPTS["restaurants"], "cs")
    polish = [
        record
        for name in ("hotel", "product")
        for record in read_converted(data, f"polish_aste/{name}.pl.train", "terms", "opinions")
    ]
    norwegian = [record for record in read_converted(data, "norec/mixed.no.train") if record["aspects"]]
    chinese = read_converted(data, "zhang_zh/restaurant.zh.train", "terms", "opinions")[:8000]
    sources = {
        "csrest": Source(czech, 3, "judged", concepts=czech_concepts, language="cs", tokenised=True),
        "polish aste": Source(polish, 4, "judged", language="pl", tokenised=True),
        "norec": Source(norwegian, 0.5, "not", language="no", tokenised=True),
        "absapt": Source(read_converted(data, "absapt/hotel.pt.train"), 1, "not", "not", language="pt"),
        "arabic hotels": Source(read_converted(data, "semeval_ar/hotel.ar.train", "terms"), 1, "judged", language="ar"),
        "chinese restaurants": Source(chinese, 0.7, "judged", implicit_words=True, language="zh"),
    }
    for name in ("camera", "car", "notebook", "phone", "shampoo"):
        sources[f"chinese {name}"] = Source(read_converted(data, f"pyabsa_zh/{name}.zh.train"), 0.7, language="zh")
    return sources


def m_absa(data: Path, name: str) -> list[dict]:
    """Return a file of M-ABSA without its empty records, which are unlabelled and not free of opinion."""
    return [record for record in read_converted(data, f"m_absa/{name}", "terms", "categories") if record["aspects"]]


def native_names(language: str) -> dict[str, str]:
    """Return the usual categories' names in a language, by their English names."""
    with (Path(__file__).parents[1] / "category_names.tsv").open(encoding="utf-8") as file:
        return {row["en"]: row[language] for row in csv.DictReader(file, delimiter="\t")}


def with_native_names(concepts: dict[str, str], language: str) -> dict[str, str]:
    """Return the concepts with their names in a language too, repeated so as to be drawn two times in five."""
    translations, extended = native_names(language), {}
    for pattern, names in concepts.items():
        english = names.split("|")
        native = [translations[english[0]]] if english[0] in translations else []
        extended[pattern] = "|".join(english + native * round(2 / 3 * len(english)))
    return extended
