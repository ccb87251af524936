"""Time the pipeline beside its own bare encoder on the same sentences. Run it on an idle machine.

    python examples/benchmark.py DATA/semeval2014/Restaurants_Test_Gold.xml --model en-small

The bare encoder gets the sentences tokenised beforehand, sorted by length, in batches of 32.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import torch

from absa_hf import AbsaPipeline
from absa_hf.checkpoints.loading import load_model
from absa_hf.core.records import gold_terms
from absa_hf.data.reading import read_file
from absa_hf.evaluation.scoring import gold_question

CATEGORIES = ["food", "service", "price", "ambience", "drinks", "location", "menu", "cleanliness", "noise", "delivery"]


def bare_encoder(absa: AbsaPipeline, texts: list[str]) -> Callable[[], object]:
    """A call that runs only the encoder over the texts."""
    ordered = sorted(texts, key=lambda text: len(absa.tokenizer(text)["input_ids"]))
    batches = [
        absa.tokenizer(ordered[start : start + 32], padding=True, return_tensors="pt").to(absa.device)
        for start in range(0, len(ordered), 32)
    ]
    return torch.inference_mode()(lambda: [absa.model.encoder(**batch)[0][0, 0, 0].item() for batch in batches])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path, help="labelled sentences; those with terms are timed")
    parser.add_argument("--model", default="en-small")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=5, help="the median is reported")
    options = parser.parse_args()

    records = [record for record in read_file(options.file) if gold_terms(record)]
    texts = [record["text"] for record in records]
    absa = AbsaPipeline(load_model(options.model), device=options.device)
    questions = [gold_question(record, absa.model) for record in records]
    jobs = {"bare encoder": bare_encoder(absa, texts)} if absa.model.runs_encoder else {}
    jobs |= {
        "raw text": lambda: absa(texts),
        "reviews of 8 sentences": lambda: absa(
            [" ".join(texts[start : start + 8]) for start in range(0, len(texts), 8)]
        ),
        "one call each": lambda: [absa(text) for text in texts],
    }

    if "terms" in absa.model.serves:
        jobs["given terms"] = lambda: absa(questions)
    if getattr(absa.model.config, "finds_categories", False):
        jobs["with 10 categories"] = lambda: absa(texts, categories=CATEGORIES)

    seconds = {name: [] for name in jobs}
    for _ in range(options.repeats + 1):  # in turns, so that a slow spell falls on all alike; the first warms up
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: median(times[1:]) for name, times in seconds.items()}
    terms = sum(len(gold_terms(record)) for record in records)
    print(f"{options.model}: {len(texts)} sentences, {terms} terms, {torch.get_num_threads()} threads")
    for name, taken in medians.items():
        share = f"{medians['bare encoder'] / taken:6.0%} of bare" if "bare encoder" in medians else ""
        print(f"{name:<24}{len(texts) / taken:8.0f} sentences/s{terms / taken:8.0f} terms/s {share}")


if __name__ == "__main__":
    main()
