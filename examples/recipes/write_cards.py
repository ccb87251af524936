"""Score the bundled models on their test sets, and write their cards.

python examples/recipes/write_cards.py DATA model_cards [NAME...]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np
from english_mix import read_named, terms_only
from train_man import hotel_scores, read_hotels
from train_ram_lsa import BENCHMARKS, implicit_slice, read_benchmark
from transformers import AutoModel

from absa_hf import AbsaModel, AbsaPipeline, bundled
from absa_hf.core.categories import gold_categories
from absa_hf.core.questions import labelled_categories
from absa_hf.data.joining import join_records
from absa_hf.data.reading import read_file
from absa_hf.evaluation.comparison import interval
from absa_hf.evaluation.measures import task_scores
from absa_hf.evaluation.scoring import compare_pipeline
from absa_hf.models.joint.calibration import calibration_error, judgements
from absa_hf.training.card import model_card

NOTES = Path(__file__).with_name("card_notes")


def general_sets(data: Path) -> dict[str, list[dict]]:
    """The test sets of a model that reads raw text of any domain."""
    files = {
        "SemEval-2014 restaurants": "semeval2014/Restaurants_Test_Gold.xml",
        "SemEval-2014 laptops": "semeval2014/Laptops_Test_Gold.xml",
        "ASTE-V2 14res": "aste_v2/14res/test_triplets.txt",
        "ASTE-V2 14lap": "aste_v2/14lap/test_triplets.txt",
        "MAMS terms": "mams/MAMS-ATSA/test.xml",
        "ARTS laptops": "arts/laptop_test_enriched.json",
        "DMASTE electronics": "dmaste/electronics/test.txt",
        "DMASTE books (a domain not trained on)": "dmaste/book/test.txt",
    }
    sets = {name: read_file(data / file) for name, file in files.items()}
    sentences = read_file(data / "semeval2016/EN_REST_SB1_TEST.xml.gold")
    reviews = (list(review) for _, review in groupby(sentences, key=lambda record: record["review_id"]))
    whole = [review for review in reviews if all("terms" in sentence["complete"] for sentence in review)]
    sets["SemEval-2016 restaurants, sentence by sentence"] = [sentence for review in whole for sentence in review]
    sets["The same as whole reviews"] = [join_records(review) for review in whole]
    named = {
        "SemEval-2016 restaurants": ("semeval2016/EN_REST_SB1_TEST.xml.gold", "restaurants"),
        "SemEval-2016 laptops": ("semeval2016/EN_LAPT_SB1_TEST_.xml.gold", "laptops"),
        "M-ABSA phones": ("m_absa_phone/test.txt", "phones"),
    }
    categories = {f"{name}, named categories": read_named(data, *source) for name, source in named.items()}
    courses = read_named(data, "oats/coursera/quads/dev.txt", "courses")  # its training split chose the threshold
    categories["OATS courses, named categories (a domain not trained on)"] = courses
    return {name: terms_only(records) for name, records in sets.items()} | categories


def restaurant_sets(data: Path) -> dict[str, list[dict]]:
    """The test sets of a model that judges the terms of restaurant reviews."""
    path = data / BENCHMARKS["restaurants"][1]
    records = read_benchmark(path)
    return {"SemEval-2014 restaurants": records, "Its terms with implicit sentiment": implicit_slice(path, records)}


def category_sets(data: Path) -> dict[str, list[dict]]:
    """The test set of Hier-GCN's authors."""
    return {"SemEval-2016 restaurants": read_file(data / "hier_gcn/restaurant_2016_test.tsv")}


def segment_sets(data: Path) -> dict[str, list[dict]]:
    """SPOT's Yelp reviews, in both of its segmentations."""
    units = {"sentences": "sent", "discourse units": "edus"}
    return {f"SPOT Yelp {name}": read_file(data / f"spot/spot-yelp13-{unit}.txt") for name, unit in units.items()}


def with_interval(measure: Callable[[list], float], groups: list[list]) -> str:
    """A measure of the items in percent, with half the width of its bootstrap interval over their groups."""
    samples = np.random.default_rng(0).integers(len(groups), size=(300, len(groups)))
    low, high = interval([measure([item for index in sample for item in groups[index]]) for sample in samples])
    return f"{100 * measure([item for group in groups for item in group]):.1f} ±{50 * (high - low):.1f}"


def cebab_macro_f1(absa: AbsaPipeline, data: Path) -> str:
    """Over positive, negative and not mentioned. A category's entries vote with their scores."""
    gold, reviews = read_named(data, "cebab/test.jsonl.gz", "cebab"), []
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
    return with_interval(lambda cells: task_scores("given_category", Counter(cells))["macro_f1"], reviews)


def further_scores(model: AbsaModel, data: Path) -> str:
    """The table of what `evaluate_model` does not measure."""
    absa, sets = AbsaPipeline(model), general_sets(data)
    rows = {"CEBaB, whole reviews: macro-F1 over positive, negative and not mentioned": cebab_macro_f1(absa, data)}
    for name in ("SemEval-2014 restaurants", "SemEval-2014 laptops", "SemEval-2016 restaurants, named categories"):
        found = judgements(absa, sets[name])
        for kind in ("category", "category_sentiment") if "categories" in name else ("term", "term_sentiment"):
            pairs = [
                (max(chances), chances.index(max(chances)) == right) if "sentiment" in kind else (chances[1], right)
                for chances, right in found[kind]
            ]
            title = f"{name}: calibration error of a {kind.replace('_sentiment', ' sentiment')}'s score"
            rows[title] = with_interval(
                lambda sample: calibration_error(*zip(*sample, strict=True)), [[pair] for pair in pairs]
            )
    return "| Measure | |\n|---|--:|\n" + "".join(f"| {title} | {value} |\n" for title, value in rows.items()) + "\n"


def scored(sets: Callable[[Path], dict[str, list[dict]]]) -> Callable[[AbsaModel, Path], dict]:
    """What gives a model's `scores` and `intervals` on each of some test sets."""

    def measure(model: AbsaModel, data: Path) -> dict:
        found = {
            name: compare_pipeline(AbsaPipeline(model), records, progress=True) for name, records in sets(data).items()
        }
        return {
            kind: {name: getattr(comparison, kind)() for name, comparison in found.items()}
            for kind in ("scores", "intervals")
        }

    return measure


GENERAL = ["semeval-2014", "aste-v2", "mams", "asqp", "acos", "dmaste", "oats"]
ENGLISH = [*GENERAL, "semeval-2016", "cebab", "m-absa"]
# For each bundled model, how it is scored and what it learnt from.
MODELS = {
    "en-base": (scored(general_sets), ENGLISH),
    "en-small": (scored(general_sets), [*ENGLISH, "yelp", "tripadvisor", "imdb"]),
    "lsa-restaurants": (scored(restaurant_sets), [*ENGLISH, "yelp"]),
    "ram-restaurants": (scored(restaurant_sets), ["semeval-2014"]),
    "hier-gcn-restaurants": (scored(category_sets), [*GENERAL, "semeval-2016"]),
    "man-hotels": (lambda model, data: {"scores": hotel_scores(model, read_hotels(data, "test"))}, ["tripadvisor"]),
    "milnet-yelp": (scored(segment_sets), ["yelp"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    options = parser.parse_args()

    for name in options.names:
        model, (scores, datasets) = AutoModel.from_pretrained(bundled(name)), MODELS[name]
        notes = (NOTES / f"{name}.md").read_text(encoding="utf-8")
        notes = further_scores(model, options.data) + notes if name.startswith("en-") else notes
        card = model_card(model, name, **scores(model, options.data), datasets=datasets, bundled=True, notes=notes)
        card.save(options.out / f"{name}.md")


if __name__ == "__main__":
    main()
