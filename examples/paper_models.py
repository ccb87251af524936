"""Try the bundled checkpoint of each of the five published architectures. All answer through the same pipeline."""

from transformers import pipeline

import absa_hf

RESTAURANT_REVIEW = "We came on a Friday. The tacos were amazing! Sadly our server was rude."
HOTEL_REVIEW = "The room was spotless and the bed comfortable, but the staff were rude and it was overpriced."

for name in ("lsa-restaurants", "ram-restaurants"):
    print(f"{name} judges the terms that you give it:")
    absa = pipeline("absa", model=absa_hf.bundled(name))
    for aspect in absa(RESTAURANT_REVIEW, terms=["tacos", "server"])["aspects"]:
        print(f"  {aspect['term']}: {aspect['sentiment']}")

print("hier-gcn-restaurants finds a fixed set of categories in each sentence:")
absa = pipeline("absa", model=absa_hf.bundled("hier-gcn-restaurants"))
for aspect in absa(RESTAURANT_REVIEW)["aspects"]:
    sentence = RESTAURANT_REVIEW[aspect["context"]["start"] : aspect["context"]["end"]]
    print(f"  {aspect['category']}: {aspect['sentiment']} ({sentence})")

print("man-hotels rates the review and four categories, the most influential first:")
absa = pipeline("absa", model=absa_hf.bundled("man-hotels"))
record = absa(HOTEL_REVIEW)
print(f"  overall: {record['sentiment']}")
for aspect in record["aspects"]:
    print(f"  {aspect['category']}: {aspect['sentiment']} (influence {aspect['influence']:.2f})")

print("milnet-yelp predicts the stars, and a polarity from -1 to 1 for each sentence:")
absa = pipeline("absa", model=absa_hf.bundled("milnet-yelp"))
record = absa(RESTAURANT_REVIEW)
print(f"  stars: {record['rating']:g}")
for segment in record["segments"]:
    print(f"  {segment['text']} {segment['sentiment']} ({segment['polarity']:+.2f})")
