"""Calibrate an English model and choose its thresholds, all on dev data. Only its `config.json` changes.

python examples/recipes/tune_english.py DATA CHECKPOINT
"""

import argparse
import random
from pathlib import Path

import torch
from english_mix import CATEGORY_DEV, load_mix, read_named
from joint_recipe import choose_threshold
from recipe import save_settings, show

from absa_hf import AbsaPipeline, JointModel, calibrate
from absa_hf.evaluation.scoring import compare_pipeline

MOST_RECORDS = 450


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--bf16", action="store_true")
    options = parser.parse_args()

    def sampled(sets: dict[str, list[dict]]) -> dict[str, list[dict]]:
        return {name: random.Random(0).sample(own, min(len(own), MOST_RECORDS)) for name, own in sets.items()}

    terms = sampled(load_mix(options.data)[1])
    semeval = {name: terms[name] for name in ("restaurants", "laptops")}  # the sets that mark all terms
    categories = sampled({name: read_named(options.data, path, name) for name, path in CATEGORY_DEV.items()})
    model = JointModel.from_pretrained(options.checkpoint)

    with torch.autocast("cpu", enabled=options.bf16):
        calibrate(model, [one for own in categories.values() for one in own])
        # The other sets leave out neutral terms, which are the hard ones, and would make the model too sure.
        records = [*semeval["restaurants"], *semeval["laptops"], *(one | {"complete": []} for one in terms["mams"])]
        show("dev", "temperatures", calibrate(model, records))
    absa = AbsaPipeline(model, runtime="int8")
    choose_threshold(absa, semeval, "term_threshold", "term_sentiment_f1")
    choose_threshold(absa, semeval, "opinion_threshold", "triplet_f1")
    choose_threshold(absa, categories, "category_threshold", "category_sentiment_f1")
    save_settings(model, options.checkpoint)
    for name, own in terms.items():
        scores = compare_pipeline(absa, own).scores()
        show("dev", name, {key: value for key, value in scores.items() if key == "accuracy" or key.endswith("_f1")})


if __name__ == "__main__":
    main()
