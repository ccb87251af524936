"""From sets that label different things to one stream of training batches."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from augmenting import as_typed, clauses, negated, recased, with_asides, with_swapped_term
from transformers import PreTrainedTokenizerBase

from absa_hf.core.batching import length_sorted_batches
from absa_hf.core.passages import token_ids
from absa_hf.core.words import fold
from absa_hf.data.joining import PASSAGE_CHARACTERS, joined_passages

RUN_TOKENS = 380
"""With padding. A run is records that share their categories' names, so that a batch of two has few to encode."""


@dataclass
class Source:
    """Training records, and how to learn from them.

    Args:
        passes: How many times they are drawn.
        terms: Which terms they mark: `all`, only the `judged` ones, or ones that are `not` to be learnt.
        concepts: From a pattern over their category codes to its names, parted by `|`.
        tokenised: Whether the texts have blanks around their punctuation.
        thing: What they review, such as `hotel`.
        changed: Whether some are changed or joined as they are drawn.
    """

    records: list[dict]
    passes: float
    terms: str = "all"
    concepts: dict[str, str] = field(default_factory=dict)
    tokenised: bool = False
    thing: str = ""
    changed: bool = True


def renamed(record: dict, concepts: dict[str, str], seed: float | None = None) -> dict:
    """The record with its codes replaced by each concept's first name or, with a `seed`, by any of its names."""
    rng = seed and random.Random(seed)
    aspects, absent = [aspect | {"category": None} for aspect in record["aspects"] if aspect["term"]], []
    for pattern, names in concepts.items():
        name = rng.choice(names.split("|")) if rng else names.partition("|")[0]
        own = [aspect for aspect in record["aspects"] if re.search(pattern, fold(aspect.get("category") or ""))]
        aspects += [aspect | {"category": name} for aspect in own]
        denied = "categories" in record["complete"] or any(re.search(pattern, one) for one in record["not_mentioned"])
        absent += [name] * (denied and not own)
    complete = [name for name in record["complete"] if name != "categories"]
    return {"text": record["text"], "aspects": aspects, "not_mentioned": absent, "complete": complete}


def with_terms_as_names(run: list[dict], rng: random.Random, count: int) -> list[dict]:
    """Any word may be a name. So a few of the run's terms become categories, denied where no part of them is said."""
    terms = sorted({one["term"].lower() for record in run for one in record["aspects"] if one["term"]})
    taken = {name for record in run for name in (*record["not_mentioned"], *(a["category"] for a in record["aspects"]))}
    terms = [term for term in terms if re.fullmatch(r"[a-z]{3,}( [a-z]+)?", term) and term not in taken]
    names = rng.sample(terms, min(len(terms), count))

    def extended(record: dict) -> dict:
        own = [one | {"category": name} for one in record["aspects"] if (name := (one["term"] or "").lower()) in names]
        said = record["text"].lower()
        absent = [name for name in names if not any(part[:4] in said for part in name.split())]
        return record | {"aspects": record["aspects"] + own, "not_mentioned": record["not_mentioned"] + absent}

    return [extended(record) for record in run]


def with_compound_names(run: list[dict], thing: str, rng: random.Random) -> list[dict]:
    """Teach that a word of a name is not the name: "hotel staff" is staff, and "pool price" is not every pool."""
    names = sorted({one for record in run for one in record["not_mentioned"] if ":" not in one})
    longer = {name: f"{thing} {name}" for name in names if thing and thing not in name and rng.random() < 0.4}
    denials = {}
    for record in rng.sample(run, min(len(run), 4)):
        terms = [one["term"].lower() for one in record["aspects"] if one["term"]]
        if terms and (absent := [name for name in record["not_mentioned"] if name in names]):
            name = rng.choice(absent)
            denials[f"{rng.choice(terms).split()[-1]} {name}"] = name
    return [
        record
        | {
            "aspects": [one | {"category": longer.get(one["category"], one["category"])} for one in record["aspects"]],
            "not_mentioned": [longer.get(name, name) for name in record["not_mentioned"]]
            + [compound for compound, name in denials.items() if name in record["not_mentioned"]],
        }
        for record in run
    ]


def one_pass(source: Source, share: float, rng: random.Random) -> list[dict]:
    """A share of the records, some of them changed and some joined into passages."""
    drawn = rng.sample(source.records, round(share * len(source.records)))
    if not source.changed:
        return drawn
    # Not those that begin a text, which have a capital.
    terms = [aspect["term"] for record in source.records for aspect in record["aspects"] if aspect["start"]]
    asides = [] if source.concepts or source.tokenised else clauses(source.records)
    records, to_join = [], []
    for record in drawn:
        record = as_typed(record) if source.tokenised and rng.random() < 0.8 else record
        if not source.concepts:  # whose labels would no longer hold
            record = with_swapped_term(record, rng.choice(terms), rng) if terms and rng.random() < 0.25 else record
            record = negated(record, rng) if rng.random() < 0.3 else record
            record = with_asides(record, asides, rng) if len(asides) > 100 and rng.random() < 0.15 else record
        record = recased(record, rng) if rng.random() < 0.06 else record
        joins = len(record["text"]) < PASSAGE_CHARACTERS // 2 and (
            not source.concepts or "categories" in record["complete"]
        )
        (to_join if joins and rng.random() < 0.35 else records).append(record)
    return records + joined_passages(to_join)


def draw_batches(sources: dict[str, Source], tokenizer: PreTrainedTokenizerBase, scale: float = 1.0) -> list[dict]:
    """Shuffled batches, each with `records` of like length and the kind of `terms` that they mark."""
    rng, kinds = random.Random(0), defaultdict(list)
    for source in sources.values():
        whole, part = divmod(source.passes * scale, 1)
        for share in [1.0] * int(whole) + [part]:
            records = one_pass(source, share, rng)
            lengths = [len(ids) + 2 for ids in token_ids(tokenizer, [record["text"] for record in records])]
            for indices in length_sorted_batches(lengths, [1] * len(records), RUN_TOKENS):
                naming = rng.random()
                run = [renamed(records[index], source.concepts, naming) for index in indices]
                run = with_terms_as_names(run, rng, 3) if source.terms == "judged" and not source.concepts else run
                run = with_compound_names(run, source.thing, rng) if source.concepts else run
                kinds[source.terms, bool(source.concepts)].append((lengths[indices[0]] + rng.random(), run))
    batches = []
    for (terms, _), sized in kinds.items():
        runs = [run for _, run in sorted(sized, key=lambda pair: pair[0])]
        batches += [{"records": one + other, "terms": terms} for one, other in zip(runs[::2], runs[1::2], strict=False)]
    rng.shuffle(batches)
    return batches


def likely_terms(sources: dict[str, Source]) -> set[str]:
    """The words that begin a term in a third or more of their occurrences, in the sets that mark all terms."""
    records = [record for source in sources.values() if source.terms == "all" for record in source.records]
    records = [record for record in records if "terms" in record["complete"]]
    said = Counter(word for record in records for word in re.findall(r"\w+", record["text"].lower()))
    marked = Counter(one["term"].lower().split()[0] for record in records for one in record["aspects"] if one["term"])
    return {word for word, count in marked.items() if word in said and 3 * count >= said[word]}
