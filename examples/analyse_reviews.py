"""Find the terms that each review talks about, with their sentiment and the words that express it."""

import csv
from pathlib import Path

from transformers import pipeline

import absa_hf

with Path(__file__).with_name("reviews.csv").open(encoding="utf-8", newline="") as file:
    reviews = [row["text"] for row in csv.DictReader(file)]

# Without `model=` you get en-base, which is more accurate but downloads a larger encoder.
absa = pipeline("absa", model=absa_hf.bundled("en-small"))

# Pass the whole list, so that the pipeline can batch it. The records come back in the same order.
for record in absa(reviews):
    print(record["text"])
    for aspect in record["aspects"]:
        opinions = [opinion["text"] for opinion in aspect["opinions"]]
        print(f"  {aspect['term']}: {aspect['sentiment']} ({aspect['score']:.2f}) {opinions}")

# If you know which terms you care about, name them. Those that do not occur are listed apart.
record = absa(reviews[1], terms=["keyboard", "webcam"])
print("\nAsked about the keyboard and the webcam:")
for aspect in record["aspects"]:
    print(f"  {aspect['term']}: {aspect['sentiment']}, at characters {aspect['start']} to {aspect['end']}")
print(f"  not mentioned: {record['not_mentioned']}")
