"""Ask which of your own categories each review discusses, whether or not it uses their names."""

import csv
from pathlib import Path

from transformers import pipeline

import absa_hf

# A list of names works too. A description helps where the name alone is vague.
CATEGORIES = {
    "food": "what there is to eat and how good it is",
    "service": "how the staff treat people",
    "price": "how much it costs",
    "battery": "how long a charge lasts",
}

with Path(__file__).with_name("reviews.csv").open(encoding="utf-8", newline="") as file:
    reviews = [row["text"] for row in csv.DictReader(file)]

absa = pipeline("absa", model=absa_hf.bundled("en-small"))

for record in absa(reviews, categories=CATEGORIES):
    print(record["text"])
    for aspect in record["aspects"]:
        if aspect["category"] is None:  # a term that belongs to none of the categories
            continue
        evidence = aspect["term"] or "implied"
        print(f"  {aspect['category']}: {aspect['sentiment']} ({evidence})")
    print(f"  not mentioned: {record['not_mentioned']}")
