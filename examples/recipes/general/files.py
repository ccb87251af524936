"""Reading the public sets, and keeping what one step of the recipe hands to the next."""

import gzip
import json
from pathlib import Path
from typing import Any

from absa_hf.core.gold import gold_record

PRONOUNS = {
    *("it", "it's", "its", "they", "them", "their", "this", "these", "those", "that", "he", "he's", "she", "one"),
    *("you", "we", "i", "thing", "things", "everything"),
}


def read_lines(path: Path) -> list[dict]:
    """Return the objects of a compressed JSON Lines file."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_converted(data: Path, name: str, *complete: str) -> list[dict]:
    """Return a set of `DATA/more`, such as `memd/hotel.en.train`. Where its term is a pronoun, it has no term."""
    records = []
    for record in read_lines(data / "more" / f"{name}.jsonl.gz"):
        aspects = [
            aspect | dict.fromkeys(["term", "start", "end"]) if (aspect["term"] or "").lower() in PRONOUNS else aspect
            for aspect in record["aspects"]
        ]
        records.append(gold_record({"text": record["text"], "aspects": aspects, "complete": list(complete)}))
    return records


def save_json(value: Any, path: Path) -> None:
    """Write compressed JSON, such that the file is either whole or absent."""
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(gzip.compress(json.dumps(value).encode(), compresslevel=5))
    unfinished.replace(path)


def load_json(path: Path) -> Any:
    """Read what `save_json` wrote."""
    return json.loads(gzip.decompress(path.read_bytes()))
