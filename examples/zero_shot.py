"""Categories of a domain that no bundled model has seen, beside the `zero-shot-classification` pipeline.

    python examples/zero_shot.py DATA OUT

BART is asked whether each category is discussed and then, for those that are, with what sentiment. Its threshold is the
best one on other sentences of the same domain. Its answers are slow to get, so they are kept in `OUT`.
"""

import argparse
import json
import random
import time
from pathlib import Path

from concepts import CONCEPTS
from english_mix import read_named
from recipe import show
from transformers import pipeline

from absa_hf import bundled, score
from absa_hf.evaluation.scoring import compare

NAMES = list(CONCEPTS["courses"].values())
SCORE = "category_sentiment_f1"
TUNING, SCORED, TIMED = 100, 300, 12


def bart_answers(bart, texts: list[str], least: float) -> list[list[dict]]:
    """For each text, the categories whose score is at `least`."""
    answers = []
    for text in texts:
        found = bart(text, NAMES, hypothesis_template="This review is about the {}.", multi_label=True, batch_size=8)
        aspects = []
        for name, chance in zip(found["labels"], found["scores"], strict=True):
            if chance >= least:
                template = f"The reviewer is {{}} about the {name}."
                judged = bart(text, ["positive", "negative"], hypothesis_template=template, batch_size=2)
                aspects.append({"category": name, "sentiment": judged["labels"][0], "detection_score": chance})
        answers.append(aspects)
    return answers


def as_records(answers: list[list[dict]], gold: list[dict], least: float) -> list[dict]:
    """BART's answers at a threshold."""
    records = []
    for aspects, record in zip(answers, gold, strict=True):
        kept = [aspect for aspect in aspects if aspect["detection_score"] >= least]
        absent = [name for name in NAMES if all(aspect["category"] != name for aspect in kept)]
        records.append({"text": record["text"], "aspects": kept, "not_mentioned": absent})
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--models", nargs="*", default=["en-base", "en-small"])
    options = parser.parse_args()

    tuning, gold = (
        random.Random(0).sample(read_named(options.data, f"oats/coursera/quads/{split}.txt", "courses"), count)
        for split, count in [("train", TUNING), ("dev", SCORED)]
    )
    texts, kept = [record["text"] for record in gold], options.out / "bart.json"
    bart = pipeline("zero-shot-classification", model="facebook/bart-large-mnli")
    if not kept.exists():
        answers = bart_answers(bart, [record["text"] for record in tuning], 0.5)
        thresholds = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
        least = max(thresholds, key=lambda one: score(as_records(answers, tuning, one), tuning)[SCORE])
        options.out.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps([least, bart_answers(bart, texts, least)]), encoding="utf-8")
    least, answers = json.loads(kept.read_text(encoding="utf-8"))

    def report(name: str, records: list[dict], rate: float) -> None:
        comparison = compare(records, gold)
        show(
            "test", name, {SCORE: comparison.scores()[SCORE], "95%": comparison.intervals()[SCORE], "per second": rate}
        )

    start = time.perf_counter()
    bart_answers(bart, texts[:TIMED], least)
    report(f"BART at {least}", as_records(answers, gold, least), TIMED / (time.perf_counter() - start))
    for name in options.models:
        absa = pipeline("absa", model=bundled(name))
        start = time.perf_counter()
        records = absa(texts, categories=NAMES)
        report(name, records, len(texts) / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
