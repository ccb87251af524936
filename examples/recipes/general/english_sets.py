"""The English training sets, and their dev sets. None is about books or courses, which stand for unseen domains.

The sets disagree about what a term is. SemEval-2014 sets the convention: every mention of a part or quality, neutral
ones too. On its two domains the other sets only add examples to it. On other domains they mark only the judged terms.
"""

from collections import Counter
from pathlib import Path

from absa_hf import split_by_text
from absa_hf.core.gold import gold_record, gold_terms
from absa_hf.core.words import PhraseFinder
from absa_hf.data.reading import read_file
from absa_hf.data.splits import text_key, without_texts

from .concepts import CONCEPTS, THINGS
from .files import read_converted
from .naming import renamed
from .source import Source

SEMEVAL_2014 = {
    "restaurants": ("semeval2014/Restaurants_Train_v2.xml", "aste_v2/14res"),
    "laptops": ("semeval2014/Laptop_Train_v2.xml", "aste_v2/14lap"),
}
SEMEVAL_2016 = {
    "restaurants": "semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml",
    "laptops": "semeval2016/ABSA16_Laptops_Train_SB1_v2.xml",
}
DMASTE_DOMAINS = ("beauty", "electronics", "fashion", "home")
EVERYTHING = ("terms", "opinions", "categories")
MAMS_NEUTRAL_OFFSET = 1.0
"""MAMS keeps only sentences of mixed sentiment, so the odds of a neutral term are about three times SemEval's."""

type Sources = dict[str, Source]
type DevSets = dict[str, dict[str, list[dict]]]
"""For each of `terms`, `sentiment`, `categories` and `sentences`, the sets on which to tune it, by name."""


def english_sets(data: Path) -> tuple[Sources, DevSets]:
    """Return the public training sets and the dev sets. The former may still hold dev and test texts."""
    sources: Sources = {}
    dev: DevSets = {"terms": {}, "sentiment": {}, "categories": {}, "sentences": {}}
    for add in (add_semeval_2014, add_semeval_2016, add_other_domains, add_category_sets, add_sentiment_sets):
        add(data, sources, dev)
    return sources, dev


def semeval_2014(data: Path, domain: str) -> tuple[list[dict], list[dict]]:
    """Return a domain's training records, with ASTE's opinion words, and those of them that serve as its dev set."""
    xml, aste = SEMEVAL_2014[domain]
    triplets = {split: read_file(data / aste / f"{split}_triplets.txt") for split in ("train", "dev")}
    records = with_opinions(read_file(data / xml), triplets["train"] + triplets["dev"])
    # SemEval-2014 has no dev split. ASTE's holds only sentences with opinions, so some of the others join it.
    _, plain = split_by_text([record for record in records if "opinions" not in record["complete"]], 0.1)
    aste_dev = {text_key(record["text"]) for record in triplets["dev"]}
    return records, terms_only([record for record in records if text_key(record["text"]) in aste_dev] + plain)


def add_semeval_2014(data: Path, sources: Sources, dev: DevSets) -> None:
    """Add the sets that say what a term is."""
    for domain, path in [("restaurants", "asqp/rest16/train.txt"), ("laptops", "acos/laptop_quad_train.tsv")]:
        records, dev["terms"][domain] = semeval_2014(data, domain)
        dev["sentiment"][domain] = dev["terms"][domain]
        sources[f"semeval-2014 {domain}"] = Source(records, 6)
        extra = as_extra_examples(
            without_texts(read_file(data / path), records), without_texts(records, dev["terms"][domain])
        )
        sources[f"more terms of {domain}"] = Source(extra, 1, tokenised=True)

    # Its restaurant sentences also have categories. A neutral anecdote is its label for a sentence with no opinion.
    records = read_file(data / SEMEVAL_2014["restaurants"][0])
    for record in records:
        record["aspects"] = [
            aspect
            for aspect in record["aspects"]
            if not (aspect["sentiment"] == "neutral" and "anecdotes" in (aspect.get("category") or ""))
        ]
    sources["semeval-2014 categories"] = Source(records, 1, sentences="all", **of_domain("restaurants-14"))


def add_semeval_2016(data: Path, sources: Sources, dev: DevSets) -> None:
    """Add the sets that label every sentence of their reviews, also those with no opinion."""
    for domain, path in SEMEVAL_2016.items():
        records, held_out = split_by_text(read_file(data / path), 0.12)
        if domain == "laptops":  # It labels no terms, but it does label every opinion, which is what counts here.
            records = [record | {"complete": ["terms", *record["complete"]]} for record in records]
        sources[f"semeval-2016 {domain}"] = Source(records, 3, "not", "all", **of_domain(domain))
        dev["sentences"][domain] = terms_only(held_out)
        dev["categories"][domain] = named(held_out, domain)


def add_other_domains(data: Path, sources: Sources, dev: DevSets) -> None:
    """Add the sets that mark only judged terms."""
    quads = {"implicit_words": True, "tokenised": True}
    for domain in DMASTE_DOMAINS:
        sources[f"dmaste {domain}"] = Source(read_file(data / f"dmaste/{domain}/train.txt"), 1.2, "judged", **quads)
        dev["terms"][domain] = terms_only(read_file(data / f"dmaste/{domain}/dev.txt"))
    for name, domain in [("clothing", "clothing"), ("hotel", "hotels")]:
        records = read_converted(data, f"memd/{name}.en.train", *EVERYTHING)
        sources[f"memd {name}"] = Source(records, 1.5, "judged", **quads, **of_domain(domain))
        held_out = read_converted(data, f"memd/{name}.en.dev", *EVERYTHING)
        dev["terms"][domain], dev["categories"][domain] = terms_only(held_out), named(held_out, domain)
    for name, domain, passes in [("restaurant", "restaurants", 1), ("laptop", "laptops", 0.5)]:
        records = read_converted(data, f"memd/{name}.en.train", *EVERYTHING)
        sources[f"memd {name}"] = Source(records, passes, "not", **quads, **of_domain(domain))
    for name, domain, passes in [("hotels", "hotels", 0.8), ("amazon_ff", "groceries", 0.6)]:
        # Many of its sentences with no label do hold an opinion.
        records = [record for record in read_file(data / f"oats/{name}/quads/train.txt") if record["aspects"]]
        records = without_opinions(records)
        sources[f"oats {domain}"] = Source(records, passes, "judged", tokenised=True, **of_domain(domain))
        dev["categories"][f"oats {domain}"] = named(read_file(data / f"oats/{name}/quads/dev.txt"), domain)
    sources["tsa-md"] = Source(read_converted(data, "tsa_md/mixed.en.train", "terms"), 1.5, "judged")


def add_category_sets(data: Path, sources: Sources, dev: DevSets) -> None:
    """Add the sets that teach only categories."""
    sources["m-absa phones"] = Source(read_file(data / "m_absa_phone/train.txt"), 1, "not", **of_domain("phones"))
    sources["cebab"] = Source(read_file(data / "cebab/train.jsonl.gz"), 0.4, "not", **of_domain("cebab"))
    dev["categories"]["phones"] = named(read_file(data / "m_absa_phone/dev.txt"), "phones")
    dev["categories"]["cebab"] = named(read_file(data / "cebab/dev.jsonl.gz"), "cebab")


def add_sentiment_sets(data: Path, sources: Sources, dev: DevSets) -> None:
    """Add the sets that teach only the sentiment of given terms, people and companies among them."""
    given_terms = {"terms": "not", "sentences": "not", "augmented": False}
    mams = without_texts(read_file(data / "mams/MAMS-ATSA/train.xml"), sources["semeval-2014 restaurants"].records)
    sources["mams"] = Source(mams, 2, neutral_offset=MAMS_NEUTRAL_OFFSET, **given_terms)
    dev["sentiment"]["mams"] = terms_only(read_file(data / "mams/MAMS-ATSA/val.xml"))
    sources["newsmtsc"] = Source(read_converted(data, "newsmtsc/news.en.train"), 0.9, **given_terms)
    dev["sentiment"]["people"] = read_converted(data, "newsmtsc/news.en.dev")
    records, dev["sentiment"]["companies"] = split_by_text(sentfin(data)[0], 0.04)
    sources["sentfin"] = Source(records, 1, **given_terms)
    sources["finentity"] = Source(read_converted(data, "finentity/finance.en.train"), 1, **given_terms)
    sources["twitter"] = Source(read_file(data / "twitter/train.raw"), 0.25, tokenised=True, **given_terms)
    products = sorted(path.name.removesuffix(".jsonl.gz") for path in data.glob("more/bing_liu/*"))
    records = [record for name in products for record in read_converted(data, f"bing_liu/{name}") if record["aspects"]]
    sources["bing liu"] = Source(records, 0.4, tokenised=True, **given_terms)


def sentfin(data: Path) -> tuple[list[dict], list[dict]]:
    """Return SEntFiN, which has no splits, as nine tenths to train on and a tenth to test on."""
    return split_by_text(read_converted(data, "sentfin/finance.en.train"), 0.1)


def of_domain(domain: str) -> dict:
    """Return the `concepts` and the `thing` of a `Source`."""
    return {"concepts": CONCEPTS[domain], "thing": THINGS[domain]}


def named(records: list[dict], domain: str) -> list[dict]:
    """Return the records with their categories under the names that are scored, to score only those."""
    return [renamed(record, CONCEPTS[domain]) | {"complete": []} for record in records]


def terms_only(records: list[dict]) -> list[dict]:
    """Return the records without their sets' own category codes."""
    return [renamed(record, {}) for record in records]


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
                carried(span, *texts): [carried(opinion, *texts) for opinion in sorted(term.opinions)]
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
        record
        | {"aspects": [aspect | {"opinions": []} for aspect in record["aspects"]], "complete": ["terms", "categories"]}
        for record in records
    ]
