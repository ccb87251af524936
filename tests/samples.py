"""Labelled sentences, written for the tests."""


def record(text, *terms, complete=("terms", "opinions")):
    """A record from (term, sentiment, opinion...) tuples."""
    aspects = [{"term": term, "sentiment": sentiment, "opinions": list(words)} for term, sentiment, *words in terms]
    return {"text": text, "aspects": aspects, "complete": list(complete)}


RECORDS = [
    record(
        "The curry was superb but our waiter was rude.", ("curry", "positive", "superb"), ("waiter", "negative", "rude")
    ),
    record("Great battery life, awful screen.", ("battery life", "positive", "Great"), ("screen", "negative", "awful")),
    record("I ordered the salad and sat down.", ("salad", "neutral")),
    record("The room was dirty and the bed was lovely.", ("room", "negative", "dirty"), ("bed", "positive", "lovely")),
    record("We came by on a Tuesday."),
    record("Slow service today.", ("service", "negative", "Slow")),
    record("They have a bar and the wine is great.", ("bar", "neutral"), ("wine", "positive", "great")),
    record("A superb keyboard.", ("keyboard", "positive", "superb")),
]
QUESTIONS = [{"text": item["text"], "terms": [aspect["term"] for aspect in item["aspects"]]} for item in RECORDS]


def rated(text, stars, **categories):
    """A record with stars for the whole review and for some categories."""
    return {
        "text": text,
        "rating": stars,
        "aspects": [{"category": name, "rating": rating} for name, rating in categories.items()],
    }


def discussed(text, **categories):
    """A record that lists all of its categories, with their sentiments."""
    aspects = [{"category": name, "sentiment": sentiment} for name, sentiment in categories.items()]
    return {"text": text, "aspects": aspects, "complete": ["categories"]}


TEXTS = [item["text"] for item in RECORDS[:7]] + ["A superb bar. Slow service."]
DISCUSSED = [
    discussed(TEXTS[0], food="positive", service="negative"),
    discussed(TEXTS[1], room="positive"),
    discussed(TEXTS[2], food="neutral"),
    discussed(TEXTS[3], room="negative"),
    discussed(TEXTS[4]),
    discussed(TEXTS[5], service="negative"),
    discussed(TEXTS[6], food="positive"),
    discussed(TEXTS[7], food="positive", service="negative"),
]
RATED = [
    rated(TEXTS[0], 3, food=5, service=1),
    rated(TEXTS[1], 5, room=4),
    rated(TEXTS[2], 3, food=3),
    rated(TEXTS[3], 1, room=2, service=5),
    rated(TEXTS[4], 3),
    rated(TEXTS[5], 1, service=1, food=2),
    rated(TEXTS[6], 5, food=4, room=5),
    rated(TEXTS[7], 5, food=5, service=2),
]
BY_ARCHITECTURE = {
    "joint": RECORDS,
    "lsa": RECORDS,
    "ram": RECORDS,
    "hier-gcn": DISCUSSED,
    "man": RATED,
    "milnet": RATED,
}
