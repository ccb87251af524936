"""The training mix of the bundled English model, from the public sets that `docs/data.md` lists.

The sets disagree about what a term is. SemEval-2014 sets the convention for restaurants and laptops: every mention of
a part or quality, but not the product as a whole. Other sets on those two domains only add examples to it.
"""

import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from absa_hf import split_by_text
from absa_hf.core.records import gold_record, gold_terms
from absa_hf.core.words import PhraseFinder
from absa_hf.data.joining import PASSAGE_CHARACTERS, joined_passages
from absa_hf.data.reading import read_file
from absa_hf.data.splits import text_key, without_texts

SEMEVAL = {
    "restaurants": ("semeval2014/Restaurants_Train_v2.xml", "aste_v2/14res"),
    "laptops": ("semeval2014/Laptop_Train_v2.xml", "aste_v2/14lap"),
}
AMAZON = ("beauty", "electronics", "fashion", "home")
HELD_OUT = [
    "semeval2014/*Test*",
    "semeval2016/*TEST*",
    "mams/*/val.xml",
    "mams/*/test.xml",
    *(
        f"{folder}/{split}*"
        for folder in ("aste_v2/14*", "asqp/rest16", "dmaste/*", "oats/*/quads")
        for split in ("dev", "test")
    ),
    "acos/laptop_quad_dev.tsv",
    "acos/laptop_quad_test.tsv",
]


@dataclass
class Source:
    """Training records, and the share of them that is drawn in each round."""

    records: list[dict]
    share: float


def load_mix(data: Path) -> tuple[dict[str, Source], dict[str, list[dict]]]:
    """The training sources and the dev sets. No dev or test text of any set in use is among the former."""
    sources, dev = {}, {}
    for domain, (xml, aste) in SEMEVAL.items():
        triplets = {split: read_file(data / aste / f"{split}_triplets.txt") for split in ("train", "dev")}
        records = with_opinions(read_file(data / xml), triplets["train"] + triplets["dev"])
        # SemEval-2014 has no dev split. ASTE's holds only sentences with opinions, so some of the others join it.
        _, plain = split_by_text([record for record in records if "opinions" not in record["complete"]], 0.1)
        aste_dev = {text_key(record["text"]) for record in triplets["dev"]}
        dev[domain] = [record for record in records if text_key(record["text"]) in aste_dev] + plain
        sources[domain] = Source(records, 1.0)

    for name, domain, path, share in [
        ("mams", "restaurants", "mams/MAMS-ATSA/train.xml", 0.5),
        ("asqp", "restaurants", "asqp/rest16/train.txt", 0.5),
        ("acos", "laptops", "acos/laptop_quad_train.tsv", 0.7),
    ]:
        semeval = sources[domain].records
        records = without_texts(read_file(data / path), semeval)
        sources[name] = Source(as_extra_examples(records, without_texts(semeval, dev[domain])), share)
    for domain in AMAZON:
        sources[domain] = Source(read_file(data / "dmaste" / domain / "train.txt"), 0.25)
    for name, folder, share in [("hotels", "hotels", 0.3), ("groceries", "amazon_ff", 0.1)]:
        sources[name] = Source(without_opinions(read_file(data / "oats" / folder / "quads/train.txt")), share)
    dev["hotels"] = without_opinions(read_file(data / "oats/hotels/quads/dev.txt"))
    dev["home"] = read_file(data / "dmaste/home/dev.txt")

    held_out = [record for pattern in HELD_OUT for path in sorted(data.glob(pattern)) for record in read_file(path)]
    held_out += dev["restaurants"] + dev["laptops"]
    for source in sources.values():
        source.records = without_texts(source.records, held_out)
    return sources, dev


def draw(sources: dict[str, Source], rounds: int, seed: int) -> list[dict]:
    """Training records: in each round a share of each source, with half of its short ones joined into passages."""
    rng, drawn = random.Random(seed), []
    for source in sources.values():
        # Not those that begin a text, which have a capital.
        terms = [aspect["term"] for record in source.records for aspect in record["aspects"] if aspect["start"]]
        count = round(rounds * source.share * len(source.records))
        passes = range(count // len(source.records) + 1)
        records = [record for _ in passes for record in rng.sample(source.records, len(source.records))][:count]
        to_join = []
        for record in records:
            record = with_swapped_term(record, rng.choice(terms), rng) if rng.random() < 0.25 else record
            short = len(record["text"]) < PASSAGE_CHARACTERS // 2
            (to_join if short and rng.random() < 0.5 else drawn).append(record)
        drawn += joined_passages(to_join)
    return [{key: record[key] for key in ("text", "aspects", "complete")} for record in drawn]


def terms_only(records: list[dict]) -> list[dict]:
    """The records without their sets' own category codes."""
    return [
        {
            "text": record["text"],
            "aspects": [aspect | {"category": None} for aspect in record["aspects"] if aspect["term"]],
            "complete": [name for name in record["complete"] if name != "categories"],
        }
        for record in records
    ]


def with_opinions(records: list[dict], triplets: list[dict]) -> list[dict]:
    """SemEval-2014's records with the opinion words that ASTE marks in its tokenised copies of them."""

    def marks(text: str) -> list[int]:
        return [index for index, char in enumerate(text) if char.isalnum()]

    def carried(span: tuple[int, int], source: str, target: str) -> tuple[int, int] | None:
        held = [there for here, there in zip(marks(source), marks(target), strict=True) if span[0] <= here < span[1]]
        return (held[0], held[-1] + 1) if held else None

    by_text = {text_key(record["text"]): record for record in triplets}
    merged = []
    for record in records:
        if (tokenised := by_text.get(text_key(record["text"]))) is not None:
            texts = tokenised["text"], record["text"]
            opinions = {
                carried(span, *texts): [carried(opinion, *texts) for opinion in sorted(term["opinions"])]
                for span, term in gold_terms(tokenised).items()
            }
            aspects = [aspect for aspect in record["aspects"] if aspect["start"] is not None]
            for aspect in aspects:
                own = opinions.get(carried((aspect["start"], aspect["end"]), record["text"], record["text"]), [])
                aspect["opinions"] = [{"start": start, "end": end} for start, end in filter(None, own)]
            record = gold_record({"text": record["text"], "aspects": aspects, "complete": ["terms", "opinions"]})
        merged.append(record)
    return merged


def as_extra_examples(records: list[dict], semeval: list[dict]) -> list[dict]:
    """Records that no longer claim to list every term, less the terms that SemEval-2014 mostly leaves unmarked."""
    marked = Counter((aspect["term"] or "").lower() for record in semeval for aspect in record["aspects"])
    terms = {aspect["term"].lower() for record in records for aspect in record["aspects"] if aspect["term"]}
    finder = PhraseFinder("\n".join(record["text"] for record in semeval))
    unmarked = {term for term in terms if len(finder.find(term)) > 3 + 3 * marked[term]}
    kept = []
    for record in records:
        aspects = [aspect for aspect in record["aspects"] if aspect["term"] and aspect["term"].lower() not in unmarked]
        if aspects:
            kept.append(
                record | {"aspects": aspects, "complete": [name for name in record["complete"] if name == "opinions"]}
            )
    return kept


def without_opinions(records: list[dict]) -> list[dict]:
    """OATS marks whole clauses as opinions, where the other sets mark words."""
    return [
        record | {"aspects": [aspect | {"opinions": []} for aspect in record["aspects"]], "complete": ["terms"]}
        for record in records
    ]


def with_swapped_term(record: dict, term: str, rng: random.Random) -> dict:
    """The record with `term` in place of one of its own, so that the model learns from contexts and not from names."""
    if not (spans := list(gold_terms(record))):
        return record
    start, end = rng.choice(spans)
    items = [
        item for aspect in record["aspects"] for item in (aspect, *aspect["opinions"]) if item["start"] is not None
    ]
    if any(
        item["start"] < end and start < item["end"] and ("text" in item or (item["start"], item["end"]) != (start, end))
        for item in items
    ):
        return record

    def moved(item: dict, key: str) -> dict:
        if item["start"] is None or item["end"] <= start:
            return item
        growth = len(term) - (end - start)
        return item | {
            key: None,
            "start": item["start"] + growth * (item["start"] > start),
            "end": item["end"] + growth,
        }

    aspects = [
        moved(aspect, "term") | {"opinions": [moved(opinion, "text") for opinion in aspect["opinions"]]}
        for aspect in record["aspects"]
    ]
    return gold_record(record | {"text": record["text"][:start] + term + record["text"][end:], "aspects": aspects})
