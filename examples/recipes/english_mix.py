"""The training mix of the bundled English models, from the public sets that `docs/data.md` lists.

The sets disagree about what a term is. SemEval-2014 sets the convention: every mention of a part or quality, neutral
ones too. ASQP and ACOS only add examples to it, and MAMS only sentiment. The rest mark only the terms that are judged.
"""

from collections import Counter
from pathlib import Path

from concepts import CONCEPTS, THINGS
from mixing import Source, renamed
from written_reviews import written_sources

from absa_hf import split_by_text
from absa_hf.core.gold import gold_record, gold_terms
from absa_hf.core.words import PhraseFinder
from absa_hf.data.reading import read_file
from absa_hf.data.splits import text_key, without_texts

SEMEVAL = {
    "restaurants": ("semeval2014/Restaurants_Train_v2.xml", "aste_v2/14res"),
    "laptops": ("semeval2014/Laptop_Train_v2.xml", "aste_v2/14lap"),
}
# A file, its passes, the terms that it marks, its concepts, and whether it is tokenised. No courses, no books.
SETS = [
    *(
        (f"dmaste/{domain}/train.txt", 0.6, "judged", None, True)
        for domain in ("beauty", "electronics", "fashion", "home")
    ),
    ("oats/hotels/quads/train.txt", 0.8, "judged", "hotels", True),
    ("oats/amazon_ff/quads/train.txt", 0.4, "judged", "groceries", True),
    ("m_absa_phone/train.txt", 1, "not", "phones", False),
    ("cebab/train.jsonl.gz", 0.6, "not", "cebab", False),
    ("semeval2016/ABSA16_Restaurants_Train_SB1_v2.xml", 2, "not", "restaurants", False),
    ("semeval2014/Restaurants_Train_v2.xml", 1, "all", "restaurants-14", False),
    ("semeval2016/ABSA16_Laptops_Train_SB1_v2.xml", 1.5, "not", "laptops", False),
    ("acos/laptop_quad_train.tsv", 0.5, "not", "laptops", True),
]
CATEGORY_DEV = {
    "restaurants": "asqp/rest16/dev.txt",
    "cebab": "cebab/dev.jsonl.gz",
    "laptops": "acos/laptop_quad_dev.tsv",
    "hotels": "oats/hotels/quads/dev.txt",
    "phones": "m_absa_phone/dev.txt",
    "courses": "oats/coursera/quads/train.txt",  # never trained on; its dev split is what gets scored
}
HELD_OUT = [
    "semeval2014/*Test*",
    "semeval2016/*TEST*",
    "mams/*/val.xml",
    "mams/*/test.xml",
    *(
        f"{folder}/{split}*"
        for folder in ("aste_v2/14*", "asqp/rest16", "dmaste/*", "oats/*/quads", "cebab", "m_absa_phone")
        for split in ("dev", "test")
    ),
    "acos/laptop_quad_dev.tsv",
    "acos/laptop_quad_test.tsv",
]


def load_mix(data: Path) -> tuple[dict[str, Source], dict[str, list[dict]]]:
    """The training sources and the dev sets of terms. No dev or test text of any set in use is among the former."""
    sources, dev = written_sources(passes=3.5), {}
    for domain, (xml, aste) in SEMEVAL.items():
        triplets = {split: read_file(data / aste / f"{split}_triplets.txt") for split in ("train", "dev")}
        records = with_opinions(read_file(data / xml), triplets["train"] + triplets["dev"])
        # SemEval-2014 has no dev split. ASTE's holds only sentences with opinions, so some of the others join it.
        _, plain = split_by_text([record for record in records if "opinions" not in record["complete"]], 0.1)
        aste_dev = {text_key(record["text"]) for record in triplets["dev"]}
        dev[domain] = [record for record in records if text_key(record["text"]) in aste_dev] + plain
        sources[domain] = Source(records, 6)

    for domain, path in [("restaurants", "asqp/rest16/train.txt"), ("laptops", "acos/laptop_quad_train.tsv")]:
        semeval = sources[domain].records
        records = as_extra_examples(without_texts(read_file(data / path), semeval), without_texts(semeval, dev[domain]))
        sources[path.partition("/")[0]] = Source(records, 1, tokenised=True)
    mams = without_texts(read_file(data / "mams/MAMS-ATSA/train.xml"), sources["restaurants"].records)
    sources["mams"] = Source(mams, 7, "not", changed=False)  # it is there for sentiment, and is hard enough as it is
    for path, passes, terms, domain, tokenised in SETS:
        records = read_file(data / path)
        records = without_opinions(records) if path.startswith("oats") else records
        sources[path] = Source(records, passes, terms, CONCEPTS.get(domain, {}), tokenised, THINGS.get(domain, ""))
    dev["hotels"] = without_opinions(read_file(data / "oats/hotels/quads/dev.txt"))
    dev["home"] = read_file(data / "dmaste/home/dev.txt")
    dev["mams"] = read_file(data / "mams/MAMS-ATSA/val.xml")

    held = held_out(data, dev)
    for source in sources.values():
        source.records = without_texts(source.records, held)
    return sources, {name: terms_only(records) for name, records in dev.items()}


def held_out(data: Path, dev: dict[str, list[dict]]) -> list[dict]:
    """The records of every dev and test set in use."""
    paths = [path for pattern in HELD_OUT for path in sorted(data.glob(pattern))]
    return [record for records in (*map(read_file, paths), *dev.values()) for record in records]


def read_named(data: Path, path: str, domain: str) -> list[dict]:
    """A file's categories under the names that are scored."""
    return [renamed(record, CONCEPTS[domain]) | {"complete": []} for record in read_file(data / path)]


def terms_only(records: list[dict]) -> list[dict]:
    """The records without their sets' own category codes."""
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
