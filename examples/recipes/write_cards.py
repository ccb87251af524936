"""Score the bundled models on their test sets, and write their cards.

python examples/recipes/write_cards.py DATA model_cards [NAME...]
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from general.caching import cache_encoder
from general.scoring import (
    english_test_sets,
    further_english_scores,
    further_multilingual_scores,
    multilingual_test_sets,
)
from train_man import hotel_scores, read_hotels
from train_ram_lsa import BENCHMARKS, implicit_slice, read_benchmark
from transformers import AutoModel

from absa_hf import AbsaModel, AbsaPipeline, bundled
from absa_hf.data.reading import read_file
from absa_hf.evaluation.scoring import compare_pipeline
from absa_hf.training.card import model_card

NOTES = Path(__file__).with_name("card_notes")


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
    """What gives a model's `scores` and `intervals` on each of some test sets."""

    def measure(model: AbsaModel, data: Path) -> dict:
        absa = AbsaPipeline(model, check_language=False)
        found = {name: compare_pipeline(absa, records, progress=True) for name, records in sets(data).items()}
        return {
            kind: {name: getattr(comparison, kind)() for name, comparison in found.items()}
            for kind in ("scores", "intervals")
        }

    return measure


TERM_SETS = ["semeval-2014", "aste-v2", "mams", "asqp", "acos", "dmaste", "oats"]
CATEGORY_SETS = ["semeval-2016", "cebab", "m-absa"]
ENGLISH = [*TERM_SETS, *CATEGORY_SETS, "memd-absa", "tsa-md", "newsmtsc", "sentfin", "finentity", "twitter", "bing-liu"]
ENGLISH += ["yelp", "tripadvisor", "imdb"]
MULTILINGUAL = [*ENGLISH, "csrest", "polish-aste", "norec", "absapt", "pyabsa-chinese"]
# For each bundled model, how it is scored and what it learnt from.
MODELS = {
    "en-base": (scored(english_test_sets), ENGLISH),
    "en-small": (scored(english_test_sets), ENGLISH),
    "multi-small": (scored(multilingual_test_sets), MULTILINGUAL),
    "lsa-restaurants": (scored(restaurant_sets), [*TERM_SETS, *CATEGORY_SETS, "yelp"]),
    "ram-restaurants": (scored(restaurant_sets), ["semeval-2014"]),
    "hier-gcn-restaurants": (scored(category_sets), [*TERM_SETS, "semeval-2016"]),
    "man-hotels": (lambda model, data: {"scores": hotel_scores(model, read_hotels(data, "test"))}, ["tripadvisor"]),
    "milnet-yelp": (scored(segment_sets), ["yelp"]),
}
FURTHER_SCORES = {"en": further_english_scores, "multi": further_multilingual_scores}
"""By the first part of a model's name."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    options = parser.parse_args()

    for name in options.names:
        model, (scores, datasets) = AutoModel.from_pretrained(bundled(name)), MODELS[name]
        notes = (NOTES / f"{name}.md").read_text(encoding="utf-8")
        if further_scores := FURTHER_SCORES.get(name.partition("-")[0]):
            cache_encoder(model)
            notes = further_scores(AbsaPipeline(model, check_language=False), options.data) + notes
        card = model_card(model, name, **scores(model, options.data), datasets=datasets, bundled=True, notes=notes)
        card.save(options.out / f"{name}.md")


if __name__ == "__main__":
    main()
