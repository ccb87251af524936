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
QUESTIONS = [{"text": one["text"], "terms": [aspect["term"] for aspect in one["aspects"]]} for one in RECORDS]
