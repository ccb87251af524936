"""Giving a set's categories the many names that users might type."""

import random
import re

from absa_hf.core.words import fold


def renamed(record: dict, concepts: dict[str, str], seed: float | None = None) -> dict:
    """Return the record with its codes replaced by each concept's first name or, with a `seed`, by any of its names."""
    rng = None if seed is None else random.Random(seed)
    aspects, absent = [aspect | {"category": None} for aspect in record["aspects"]], []
    for pattern, names in concepts.items():
        name = rng.choice(names.split("|")) if rng else names.partition("|")[0]
        matching = [aspect for aspect in record["aspects"] if re.search(pattern, fold(aspect.get("category") or ""))]
        aspects += [aspect | {"category": name} for aspect in matching]
        is_denied = any(re.search(pattern, code) for code in record["not_mentioned"])
        if not matching and (is_denied or "categories" in record["complete"]):
            absent.append(name)
    complete = [name for name in record["complete"] if name != "categories"]
    return {"text": record["text"], "aspects": aspects, "not_mentioned": absent, "complete": complete}


def with_terms_as_names(run: list[dict], rng: random.Random, count: int) -> list[dict]:
    """Make categories of a few of the run's terms, as any word may be a name. They are absent where no part is said."""
    taken = {name for record in run for name in record["not_mentioned"]}
    taken |= {aspect["category"] for record in run for aspect in record["aspects"]}
    terms = {aspect["term"].lower() for record in run for aspect in record["aspects"] if aspect["term"]}
    plain_terms = sorted(term for term in terms - taken if re.fullmatch(r"[^\W\d_]{2,16}( [^\W\d_]{1,16})?", term))
    names = rng.sample(plain_terms, min(len(plain_terms), count))

    def extended(record: dict) -> dict:
        named = [aspect | {"category": (aspect["term"] or "").lower()} for aspect in record["aspects"]]
        text = record["text"].lower()
        absent = [name for name in names if not any(word[:4] in text for word in name.split())]
        return record | {
            "aspects": record["aspects"] + [aspect for aspect in named if aspect["category"] in names],
            "not_mentioned": record["not_mentioned"] + absent,
        }

    return [extended(record) for record in run]


def with_compound_names(run: list[dict], thing: str, rng: random.Random) -> list[dict]:
    """Teach that a word of a name is not the name: "hotel staff" is staff, and "pool price" is not every pool."""
    names = sorted({name for record in run for name in record["not_mentioned"] if ":" not in name})
    longer = {name: f"{thing} {name}" for name in names if thing and thing not in name and rng.random() < 0.3}
    last_part_of = {}
    for record in rng.sample(run, min(len(run), 3)):
        terms = [aspect["term"].lower() for aspect in record["aspects"] if aspect["term"]]
        if terms and (absent := [name for name in record["not_mentioned"] if name in names]):
            name = rng.choice(absent)
            last_part_of[f"{rng.choice(terms).split()[-1]} {name}"] = name

    def with_compounds(record: dict) -> dict:
        aspects = [
            aspect | {"category": longer.get(aspect["category"], aspect["category"])} for aspect in record["aspects"]
        ]
        absent = [longer.get(name, name) for name in record["not_mentioned"]]
        absent += [compound for compound, name in last_part_of.items() if name in record["not_mentioned"]]
        return record | {"aspects": aspects, "not_mentioned": absent}

    return [with_compounds(record) for record in run]
