"""The test sets of the general models, and those of their scores that `evaluate_model` does not measure."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from statistics import mean

import numpy as np

from absa_hf import AbsaPipeline
from absa_hf.core.categories import gold_categories
from absa_hf.core.questions import labelled_categories
from absa_hf.data.joining import join_records
from absa_hf.data.reading import read_file
from absa_hf.evaluation.comparison import interval
from absa_hf.evaluation.measures import task_scores
from absa_hf.models.joint.calibration import calibration_error, judgements

from .concepts import CONCEPTS
from .english_sets import named, sentfin, terms_only
from .files import read_converted
from .mix import WRITTEN_TEST
from .multilingual_sets import LANGUAGE_NAMES, SEMEVAL_FILES, SEMEVAL_FOLDER, TRANSLATED, m_absa, native_names
from .naming import renamed
from .tuning import sentence_outcomes
from .written import written_sources

RESTAURANTS_2014, LAPTOPS_2014 = "semeval2014/Restaurants_Test_Gold.xml", "semeval2014/Laptops_Test_Gold.xml"
RESTAURANTS_2016, LAPTOPS_2016 = "semeval2016/EN_REST_SB1_TEST.xml.gold", "semeval2016/EN_LAPT_SB1_TEST_.xml.gold"

type TestSets = dict[str, list[dict]]


def english_test_sets(data: Path) -> TestSets:
    """Return the test sets of an English model."""
    files = {
        "SemEval-2014 restaurants": RESTAURANTS_2014,
        "SemEval-2014 laptops": LAPTOPS_2014,
        "ASTE-V2 14res": "aste_v2/14res/test_triplets.txt",
        "ASTE-V2 14lap": "aste_v2/14lap/test_triplets.txt",
        "MAMS terms": "mams/MAMS-ATSA/test.xml",
        "ARTS laptops": "arts/laptop_test_enriched.json",
        "DMASTE electronics": "dmaste/electronics/test.txt",
        "DMASTE books (unseen domain)": "dmaste/book/test.txt",
    }
    sets = {name: _terms(read_file(data / file)) for name, file in files.items()}
    sets["MEMD books (unseen domain)"] = _memd_books(data)
    sets["SEntFiN companies, a held-out tenth"] = sentfin(data)[1]
    sets["NewsMTSC people"] = read_converted(data, "newsmtsc/news.en.test")
    sets["Software feedback, given terms"] = read_converted(data, "pyabsa_en/software.en.test")

    reviews = [list(review) for _, review in groupby(read_file(data / RESTAURANTS_2016), lambda row: row["review_id"])]
    whole = [terms_only(review) for review in reviews if all("terms" in sentence["complete"] for sentence in review)]
    sets["SemEval-2016 restaurants, sentence by sentence"] = [sentence for review in whole for sentence in review]
    sets["The same as whole reviews"] = [join_records(review) for review in whole]

    with_categories = {
        "SemEval-2016 restaurants, named categories": (RESTAURANTS_2016, "restaurants"),
        "SemEval-2016 laptops, named categories": (LAPTOPS_2016, "laptops"),
        "M-ABSA phones, named categories": ("m_absa_phone/test.txt", "phones"),
        "OATS courses, named categories (unseen domain)": ("oats/coursera/quads/dev.txt", "courses"),
    }
    return sets | {name: named(read_file(data / file), domain) for name, (file, domain) in with_categories.items()}


def multilingual_test_sets(data: Path) -> TestSets:
    """Return the test sets of a multilingual model, in the order of their languages' names."""
    sets = {"English: SemEval-2014 restaurants": _terms(read_file(data / RESTAURANTS_2014))}
    for language, (_, file) in SEMEVAL_FILES.items():
        title, records = (
            f"{LANGUAGE_NAMES[language]}: SemEval-2016 restaurants",
            read_file(data / SEMEVAL_FOLDER / file),
        )
        translations = native_names(language)
        native = {key: translations[names.partition("|")[0]] for key, names in CONCEPTS["restaurants"].items()}
        sets[title] = terms_only(records)
        sets[f"{title}, categories named in English"] = named(records, "restaurants")
        sets[f"{title}, categories named in that language"] = [
            renamed(record, native) | {"complete": []} for record in records
        ]
    for language in TRANSLATED:
        title = f"{LANGUAGE_NAMES[language]}: M-ABSA courses (unseen domain, machine-translated)"
        sets[title] = terms_only(m_absa(data, f"coursera.{language}.test"))
    sets["Czech: restaurants"] = terms_only(read_converted(data, "csrest/restaurant.cs.test", "terms"))
    sets["Polish: hotels"] = read_converted(data, "polish_aste/hotel.pl.test", "terms")
    sets["Norwegian: NoReC"] = read_converted(data, "norec/mixed.no.test")
    sets["Arabic: hotels"] = read_converted(data, "semeval_ar/hotel.ar.test", "terms")
    sets["Chinese: phones"] = read_converted(data, "pyabsa_zh/phone.zh.test")
    sets["Italian: 50 hotel reviews (model-written, model-labelled)"] = terms_only(
        written_sources(1)[WRITTEN_TEST].records
    )
    return dict(sorted(sets.items()))


def further_english_scores(absa: AbsaPipeline, data: Path) -> str:
    """Return the table of the scores for sentences, for CEBaB and for calibration."""
    rows = {}
    sentence_sets = {
        "SemEval-2016 restaurants": read_file(data / RESTAURANTS_2016),
        "SemEval-2016 laptops": read_file(data / LAPTOPS_2016),
        "MEMD books": _memd_books(data),
    }
    for name, records in sentence_sets.items():
        found, invented = sentence_outcomes(absa, records)
        if "laptops" not in name:  # That set labels no terms.
            rows[f"{name}: of {len(found)} sentences whose only opinion has no term, those that get its sentiment"] = (
                found
            )
        if invented:
            rows[
                f"{name}: of {len(invented)} sentences with no opinion, those that get a positive or negative aspect"
            ] = invented
    cells = {title: _with_interval(mean, [[outcome] for outcome in outcomes]) for title, outcomes in rows.items()}
    cells["CEBaB, whole reviews: macro-F1 over positive, negative and not mentioned"] = _cebab_macro_f1(absa, data)
    for name, file in [("SemEval-2014 restaurants", RESTAURANTS_2014), ("SemEval-2014 laptops", LAPTOPS_2014)]:
        cells |= _calibration_errors(absa, name, _terms(read_file(data / file)), "term")
    restaurants = named(read_file(data / RESTAURANTS_2016), "restaurants")
    return _table(cells | _calibration_errors(absa, "SemEval-2016 restaurants", restaurants, "category"))


def further_multilingual_scores(absa: AbsaPipeline, data: Path) -> str:
    """Return the table of the calibration errors, on the Spanish and the Dutch restaurants together."""
    files = [data / SEMEVAL_FOLDER / SEMEVAL_FILES[language][1] for language in ("es", "nl")]
    records, name = [record for file in files for record in read_file(file)], "Spanish and Dutch restaurants"
    cells = _calibration_errors(absa, name, terms_only(records), "term")
    return _table(cells | _calibration_errors(absa, name, named(records, "restaurants"), "category"))


def _terms(records: list[dict]) -> list[dict]:
    """Return the records without their categories. SemEval-2014's are not opinions with no term, and are left out."""
    return terms_only(
        [
            record
            | {"aspects": [aspect for aspect in record["aspects"] if aspect["term"] or not aspect.get("category")]}
            for record in records
        ]
    )


def _memd_books(data: Path) -> list[dict]:
    return terms_only(read_converted(data, "memd/books.en.test", "terms", "opinions"))


def _table(cells: dict[str, str]) -> str:
    return "| Measure | % |\n|---|--:|\n" + "".join(f"| {title} | {value} |\n" for title, value in cells.items()) + "\n"


def _with_interval(measure: Callable[[list], float], groups: list[list]) -> str:
    """Return a measure of the items in percent, with half the width of its bootstrap interval over their groups."""
    samples = np.random.default_rng(0).integers(len(groups), size=(300, len(groups)))
    low, high = interval([measure([item for index in sample for item in groups[index]]) for sample in samples])
    return f"{100 * measure([item for group in groups for item in group]):.1f} ±{50 * (high - low):.1f}"


def _calibration_errors(absa: AbsaPipeline, name: str, records: list[dict], kind: str) -> dict[str, str]:
    """Return the errors of the `detection_score` and of the sentiment's `score`, for a `term` or a `category`."""
    found = judgements(absa, records)
    pairs_by_score = {
        "`detection_score`": [(probabilities[1], right) for probabilities, right in found[kind]],
        "sentiment": [
            (max(probabilities), probabilities.index(max(probabilities)) == right)
            for probabilities, right in found[f"{kind}_sentiment"]
        ],
    }
    return {
        f"{name}: calibration error of a {kind}'s {score}": _with_interval(
            lambda sample: calibration_error(*zip(*sample, strict=True)), [[pair] for pair in pairs]
        )
        for score, pairs in pairs_by_score.items()
    }


def _cebab_macro_f1(absa: AbsaPipeline, data: Path) -> str:
    """Return the macro-F1 over positive, negative and not mentioned. A category's entries vote with their scores."""
    gold, reviews = named(read_file(data / "cebab/test.jsonl.gz"), "cebab"), []
    questions = [
        {"text": record["text"], "categories": names}
        for record, names in zip(gold, labelled_categories(gold), strict=True)
    ]
    for record, question, answer in zip(gold, questions, absa(questions), strict=True):
        wanted, leaning = gold_categories(record), Counter()
        for aspect in answer["aspects"]:
            leaning[aspect["category"]] += aspect["scores"]["positive"] - aspect["scores"]["negative"]
        found = {name: "positive" if value > 0 else "negative" for name, value in leaning.items()}
        reviews.append([("", wanted.get(name, "absent"), found.get(name, "absent")) for name in question["categories"]])
    return _with_interval(lambda cells: task_scores("given_category", Counter(cells))["macro_f1"], reviews)
