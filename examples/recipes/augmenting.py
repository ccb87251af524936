"""Changes to labelled records that keep their labels true."""

import random
import re

from absa_hf.core.gold import gold_record, gold_terms
from absa_hf.data.joining import join_records

OPPOSITE = {"positive": "negative", "negative": "positive"}
# What tokenisers put in: blanks before punctuation and clitics, after an opening bracket, and around a hyphen.
TOKENISED = re.compile(
    r" (?=[.,!?;:%)](?!\w)|n't\b|' ?(?:s|t|m|d|ve|ll|re)\b)|(?<=[($]) |(?<= ') (?=(?:s|t|m|d|ve|ll|re)\b)"
    r"|(?<=\w) (?=- \w)|(?<=\w -) (?=\w)"
)
COPULA = re.compile(r"\b(?:is|was|are|were)( not| n't|n't)? (?:(?:very|so|really|too|pretty|quite) )?$")


def placed(record: dict) -> list[dict]:
    """The terms and opinions that have offsets."""
    return [item for one in record["aspects"] for item in (one, *one["opinions"]) if item["start"] is not None]


def replaced(record: dict, start: int, end: int, words: str) -> dict:
    """The record with `words` in place of a piece of its text."""
    growth = len(words) - (end - start)

    def moved(item: dict, key: str) -> dict:
        if item["start"] is None or item["end"] <= start:
            return item
        return item | {key: None, "start": item["start"] + growth * (item["start"] >= end), "end": item["end"] + growth}

    aspects = [
        moved(aspect, "term") | {"opinions": [moved(opinion, "text") for opinion in aspect["opinions"]]}
        for aspect in record["aspects"]
    ]
    return gold_record(record | {"text": record["text"][:start] + words + record["text"][end:], "aspects": aspects})


def as_typed(record: dict) -> dict:
    """A tokenised record as someone would have typed it."""
    for blank in reversed(list(TOKENISED.finditer(record["text"]))):
        record = replaced(record, *blank.span(), "")
    return record


def recased(record: dict, rng: random.Random) -> dict:
    """The record in small letters or, less often, in capitals."""
    text = record["text"].lower() if rng.random() < 0.7 else record["text"].upper()
    return gold_record(record | {"text": text}) if record["text"].isascii() else record


def with_swapped_term(record: dict, term: str, rng: random.Random) -> dict:
    """The record with `term` in place of one of its own, so that the model learns from contexts and not from names."""
    if not (spans := list(gold_terms(record))):
        return record
    start, end = rng.choice(spans)
    touched = [item for item in placed(record) if item["start"] < end and start < item["end"]]
    if any("text" in item or (item["start"], item["end"]) != (start, end) for item in touched):
        return record
    return replaced(record, start, end, term)


def negated(record: dict, rng: random.Random) -> dict:
    """The record with one "keys are good" turned into "keys are not good" or the other way round, if it can be."""
    for opinion in [one["opinions"][0] for one in record["aspects"] if len(one["opinions"]) == 1]:
        if opinion["start"] is None or not (copula := COPULA.search(record["text"], 0, opinion["start"])):
            continue
        owners = [one for one in record["aspects"] if opinion in one["opinions"]]
        plain = all(len(one["opinions"]) == 1 and one["sentiment"] in OPPOSITE for one in owners)
        if not plain or not any(one["end"] == copula.start() - 1 for one in owners):
            continue
        blank = record["text"].index(" ", copula.start())
        start, end = copula.span(1) if copula[1] else (blank, blank)
        if any(item["start"] < end and start < item["end"] for item in placed(record)):
            continue
        aspects = [
            one | {"sentiment": OPPOSITE[one["sentiment"]]} if one in owners else one for one in record["aspects"]
        ]
        return replaced(record | {"aspects": aspects}, start, end, "" if copula[1] else rng.choice([" not", "n't"]))
    return record


def clauses(records: list[dict]) -> list[dict]:
    """The few words from a term to its opinion, such as "keys feel mushy", as records of their own."""
    found = []
    for record in records:
        for aspect in record["aspects"]:
            own = [aspect, *aspect["opinions"]]
            if len(own) != 2 or any(item["start"] is None for item in own) or aspect["sentiment"] not in OPPOSITE:
                continue
            start, end = min(item["start"] for item in own), max(item["end"] for item in own)
            inside = [item for item in placed(record) if item["start"] < end and start < item["end"]]
            denied = re.search(r"n't|\b(not|no|never)\b", record["text"][:start])
            if len(inside) == 2 and not denied and re.fullmatch(r"\w+( \w+){1,5}", record["text"][start:end]):
                alone = record | {"text": record["text"][:end], "aspects": [aspect], "complete": ["terms", "opinions"]}
                found.append(replaced(alone, 0, start, ""))
    return found


def with_asides(record: dict, asides: list[dict], rng: random.Random) -> dict:
    """The record with up to three of the `clauses` added to its sentence, whose opinions must not sway its own."""
    chosen = rng.sample(asides, rng.randint(1, 3))
    if any(item["end"] == len(record["text"]) for item in placed(record)) or record["text"][-1] not in ".!":
        return record
    record = record | {"text": record["text"][:-1]}
    for index, aside in enumerate(chosen):
        link = rng.choice([", but", ", but the", " and the", ", though the", ", and"] if index == 0 else [",", " and"])
        record = join_records([record | {"text": record["text"] + link + ","}, aside])
        comma = len(record["text"]) - len(aside["text"]) - 2
        record = replaced(record, comma, comma + 1, "")
    return record | {"text": record["text"] + "."}
