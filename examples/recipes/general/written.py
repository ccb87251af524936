"""Reading `written_reviews/`: short feedback on many domains, written and labelled by a language model.

The English files lie in that folder, and the others in a folder for each language.

A line `@ key = name|name` declares a category. Any other is a text and then, for each of its aspects,
` ## term|sentiment|key|opinion;opinion`, with `_` for none.
"""

import re
from pathlib import Path

from absa_hf.core.gold import gold_record

from .source import Source

FOLDER = Path(__file__).parents[1] / "written_reviews"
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
    plural = path.stem.split("-")[-1]
    thing = plural if plural == "series" else re.sub("(?:(?<=ch)e|(?<=ss)e)?s$", "", re.sub("ies$", "y", plural))
    language = "en" if path.parent == FOLDER else path.parent.name
    return Source(records, passes, "all", "all", implicit_words=True, concepts=concepts, thing=thing, language=language)


def written_sources(passes: float) -> dict[str, Source]:
    """Return every domain, by a name such as `written cars` or `written de/employers`."""
    return {
        f"written {path.relative_to(FOLDER).with_suffix('').as_posix()}": read_domain(path, passes)
        for path in sorted(FOLDER.rglob("*.txt"))
    }
