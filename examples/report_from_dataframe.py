"""Turn a DataFrame of reviews into tables of what guests praise and complain about, and into an HTML page."""

import tempfile
from pathlib import Path

import pandas as pd
from transformers import pipeline

import absa_hf

reviews = pd.read_csv(Path(__file__).with_name("hotel_reviews.csv"))
absa = pipeline("absa", model=absa_hf.bundled("en-small"))
records = absa(reviews["review"])

# `table` supplies the other columns: the hotel to compare by, the date for trends, and the stars.
report = absa_hf.Report(records, by="hotel", table=reviews)

print("The most mentioned topics:")
print(report.topics()[["topic", "reviews", "positive", "negative"]].head().to_string(index=False))

print("\nThe stars of the reviews that complain about a topic, and of all other reviews:")
print(report.ratings()[["topic", "complaints", "stars", "other_stars"]].head().round(1).to_string(index=False))

page = Path(tempfile.mkdtemp(prefix="absa-hf-")) / "report.html"
page.write_text(report.to_html(title="Hotel reviews"), encoding="utf-8")
print(f"\nThe whole report is at {page.as_uri()}")
