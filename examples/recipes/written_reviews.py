"""Reading `written_reviews/`: short reviews of 136 domains, written and labelled by a language model.

A line `@ key = name|name` declares a category. Any other is a text and then, for each of its aspects,
` ## term|sentiment|key|opinion;opinion`, with `_` for none.
"""

import re
from pathlib import Path

from mixing import Source

from absa_hf.core.gold import gold_record

SIGNS = {"+": "positive", "0": "neutral", "-": "negative"}


def read_domain(path: Path, passes: float) -> Source:
    """One file's records and categories."""
    concepts, records = {}, []
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@ "):
            key, names = line[2:].split(" = ")
            concepts[f"^{key}$"] = names
            continue
        text, *labels = line.split(" ## ")
        rows = [[None if cell == "_" else cell for cell in label.split("|")] for label in labels]
        aspects = [
            {"term": term, "sentiment": SIGNS[sign], "category": key, "opinions": words.split(";") if words else []}
            for term, sign, key, words in rows
        ]
        records.append(gold_record({"text": text, "aspects": aspects, "complete": ["terms", "opinions", "categories"]}))
    thing = re.sub("(?:(?<=ch)e|(?<=ss)e)?s$", "", re.sub("ies$", "y", path.stem.split("-")[-1]))
    return Source(records, passes, concepts=concepts, thing=thing)


def written_sources(passes: float) -> dict[str, Source]:
    """Every domain, by its name."""
    paths = sorted(Path(__file__).with_suffix("").glob("*.txt"))
    return {f"written {path.stem}": read_domain(path, passes) for path in paths}
