"""The unlabelled passages that the teachers label."""

import random
from pathlib import Path

from absa_hf.core.sentences import sentence_spans
from absa_hf.data.splits import text_key

from .augmenting import TOKENISED
from .files import read_lines

MAX_CHARACTERS = 360
PASSAGES_OF_A_REVIEW = 4
PASSAGES_OF_A_DOMAIN = 12_000
MORE_FILES = {"yelp": 24_000, "tripadvisor": 8000, "imdb": 6000}


def unlabelled_passages(data: Path, held_out: set[str]) -> dict[str, list[str]]:
    """Return the passages of each domain, none of which has a sentence whose `text_key` is `held_out`."""
    files = {
        path.name.partition(".")[0]: (path, PASSAGES_OF_A_DOMAIN) for path in sorted(data.glob("more/unlabelled/*"))
    }
    files |= {name: (data / name / "train.jsonl.gz", count) for name, count in MORE_FILES.items()}
    rng, domains = random.Random(0), {}
    for name, (path, count) in files.items():
        texts = [record["text"] for record in read_lines(path)]
        passages: dict[str, None] = {}
        for text in rng.sample(texts, len(texts)):
            if len(passages) < count and text_key(text) not in held_out:
                passages |= dict.fromkeys(passages_of(text, held_out, rng))
        domains[name] = list(passages)
    return domains


def passages_of(review: str, held_out: set[str], rng: random.Random) -> list[str]:
    """Return a few single sentences of a review, and runs of up to three."""
    text = " ".join(review.replace("<br />", " ").split())
    if " ." in text or " ," in text:
        text = TOKENISED.sub("", text)
    spans, passages = sentence_spans(text, "en"), []
    while spans:
        size = rng.choice([1, 1, 1, 2, 3])
        run, spans = spans[:size], spans[size:]
        passage = text[run[0][0] : run[-1][1]]
        keys = [text_key(passage), *(text_key(text[start:end]) for start, end in run)]
        if len(passage) <= MAX_CHARACTERS and held_out.isdisjoint(keys):
            passages.append(passage)
    return rng.sample(passages, min(len(passages), PASSAGES_OF_A_REVIEW))
