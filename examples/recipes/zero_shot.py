"""Categories of a domain that no bundled model has seen, beside the `zero-shot-classification` pipeline.

    python examples/recipes/zero_shot.py DATA OUT

BART is asked whether each category is discussed and then, for those that are, with what sentiment. Its threshold is the
best one on other sentences of the same domain. Its answers are slow to get, so they are kept in `OUT`.
"""

import argparse
import json
import random
import time
from pathlib import Path

import torch
from concepts import CONCEPTS
from english_mix import read_named
from recipe import show
from transformers import pipeline

from absa_hf import bundled, score
from absa_hf.evaluation.scoring import compare

NAMES = list(CONCEPTS["courses"].values())
SCORE = "category_sentiment_f1"
TUNING, SCORED, TIMED, BATCH = 150, 300, 20, 14
THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def bart_detections(bart, texts: list[str]) -> list[dict[str, float]]:
    """For each text, the score of each category."""
    found = bart(texts, NAMES, hypothesis_template="This review is about the {}.", multi_label=True, batch_size=BATCH)
    return [dict(zip(answer["labels"], answer["scores"], strict=True)) for answer in found]


def as_records(texts: list[str], detections: list[dict[str, float]], least: float) -> list[dict]:
    """The categories whose score is at `least`, with no sentiment yet."""
    return [
        {
            "text": text,
            "aspects": [
                {"category": name, "detection_score": probability}
                for name, probability in probabilities.items()
                if probability >= least
            ],
            "not_mentioned": [name for name, probability in probabilities.items() if probability < least],
        }
        for text, probabilities in zip(texts, detections, strict=True)
    ]


def bart_answers(bart, texts: list[str], least: float) -> list[dict]:
    """The same with their sentiment."""
    records = as_records(texts, bart_detections(bart, texts), least)
    for name in NAMES:
        mentions = [
            (record["text"], aspect) for record in records for aspect in record["aspects"] if aspect["category"] == name
        ]
        options = {"hypothesis_template": f"The reviewer is {{}} about the {name}.", "batch_size": BATCH}
        judged = bart([text for text, _ in mentions], ["positive", "negative"], **options) if mentions else []
        for (_, aspect), answer in zip(mentions, judged, strict=True):
            aspect["sentiment"] = answer["labels"][0]
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--models", nargs="*", default=["en-base", "en-small"])
    parser.add_argument("--bf16", action="store_true", help="for BART's answers; it is timed in fp32")
    options = parser.parse_args()

    tuning, gold = (
        random.Random(0).sample(read_named(options.data, f"oats/coursera/quads/{split}.txt", "courses"), count)
        for split, count in [("train", TUNING), ("dev", SCORED)]
    )
    tuning, gold = (sorted(split, key=lambda record: len(record["text"])) for split in (tuning, gold))  # less padding
    texts, kept = [record["text"] for record in gold], options.out / "bart.json"
    bart = pipeline("zero-shot-classification", model="facebook/bart-large-mnli")
    if not kept.exists():
        with torch.autocast("cpu", enabled=options.bf16):
            others = [record["text"] for record in tuning]
            found = bart_detections(bart, others)
            least = max(
                THRESHOLDS, key=lambda threshold: score(as_records(others, found, threshold), tuning)["category_f1"]
            )
            options.out.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps([least, bart_answers(bart, texts, least)]), encoding="utf-8")
    least, answers = json.loads(kept.read_text(encoding="utf-8"))

    def report(name: str, records: list[dict], rate: float) -> None:
        comparison = compare(records, gold)
        show(
            "test", name, {SCORE: comparison.scores()[SCORE], "95%": comparison.intervals()[SCORE], "per second": rate}
        )

    start = time.perf_counter()
    bart_answers(bart, timed := texts[:: SCORED // TIMED], least)
    report(f"BART at {least}", answers, len(timed) / (time.perf_counter() - start))
    for name in options.models:
        absa = pipeline("absa", model=bundled(name))
        start = time.perf_counter()
        records = absa(texts, categories=NAMES)
        report(name, records, len(texts) / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
