"""Score the bundled models on their test sets, and write their cards.

python examples/write_cards.py DATA model_cards [NAME...]
"""

import argparse
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from category_mix import read_named
from english_mix import terms_only
from train_man import hotel_scores, read_hotels
from train_ram_lsa import BENCHMARKS, implicit_slice, read_benchmark
from transformers import AutoModel

from absa_hf import AbsaModel, bundled, evaluate_model
from absa_hf.data.joining import join_records
from absa_hf.data.reading import read_file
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
        "CEBaB": ("cebab/test.jsonl.gz", "cebab"),
        "SemEval-2016 restaurants": ("semeval2016/EN_REST_SB1_TEST.xml.gold", "restaurants"),
        "SemEval-2016 laptops": ("semeval2016/EN_LAPT_SB1_TEST_.xml.gold", "laptops"),
        "M-ABSA phones": ("m_absa_phone/test.txt", "phones"),
    }
    categories = {f"{name}, named categories": read_named(data, *source) for name, source in named.items()}
    courses = read_named(data, "oats/coursera/quads/train.txt", "courses")[:2000]  # its dev split chose the threshold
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


def scored(sets: Callable[[Path], dict[str, list[dict]]]) -> Callable[[AbsaModel, Path], dict]:
    """What gives a model's scores on each of some test sets."""
    return lambda model, data: {name: evaluate_model(model, own, progress=True) for name, own in sets(data).items()}


GENERAL = ["semeval-2014", "aste-v2", "mams", "asqp", "acos", "dmaste", "oats"]
# For each bundled model, how it is scored and what it learnt from.
MODELS = {
    "en-small": (scored(general_sets), [*GENERAL, "semeval-2016", "cebab", "m-absa"]),
    "lsa-restaurants": (scored(restaurant_sets), [*GENERAL, "yelp"]),
    "ram-restaurants": (scored(restaurant_sets), ["semeval-2014"]),
    "hier-gcn-restaurants": (scored(category_sets), [*GENERAL, "semeval-2016"]),
    "man-hotels": (lambda model, data: hotel_scores(model, read_hotels(data, "test")), ["tripadvisor"]),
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
        card = model_card(model, name, scores(model, options.data), datasets=datasets, bundled=True, notes=notes)
        card.save(options.out / f"{name}.md")


if __name__ == "__main__":
    main()
