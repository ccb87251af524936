"""Gathering all the training data, without any text of a dev or test set."""

import random
from pathlib import Path

from absa_hf import split_by_text
from absa_hf.data.reading import read_file
from absa_hf.data.splits import text_key

from .english_sets import DevSets, Sources, english_sets, sentfin, terms_only
from .files import load_json, read_lines, save_json
from .multilingual_sets import multilingual_sets
from .naming import renamed
from .patterns import pattern_sources
from .source import Source
from .unlabelled import unlabelled_passages
from .written import written_sources

HELD_OUT_FILES = [
    *("semeval2014/*Test*", "semeval2016/*TEST*", "semeval2016_multilingual/*TEST*", "twitter/test.raw"),
    *("mams/*/val.xml", "mams/*/test.xml", "acos/laptop_quad_dev.tsv", "acos/laptop_quad_test.tsv"),
    *(
        f"{folder}/{split}*"
        for folder in ("aste_v2/14*", "dmaste/*", "oats/*/quads", "cebab", "m_absa_phone")
        for split in ("dev", "test")
    ),
]
WRITTEN_PASSES = 2.5
WRITTEN_DEV = ("billing-tickets", "fitness-apps", "bus-services", "exit-interviews", "swimming-pools")
"""These written domains stand for short feedback, of which there is no public set."""
WRITTEN_TEST = "written it/hotels"
"""There is no public set in Italian."""


def prepare(data: Path, work: Path) -> None:
    """Write the labelled sources, the dev sets and the unlabelled passages into the folder `work`."""
    english, english_dev = english_sets(data)
    multilingual, multilingual_dev = multilingual_sets(data)
    sources = english | multilingual | written_sources(WRITTEN_PASSES)
    tests = [sources.pop(WRITTEN_TEST).records, sentfin(data)[1]]
    _hold_out_written(sources, english_dev)
    sources["no opinion"] = _without_opinions(sources)
    sources |= pattern_sources(sources)

    dev_sets = [
        records for dev in (english_dev, multilingual_dev) for sets in dev.values() for records in sets.values()
    ]
    held_out = held_out_texts(data, [*dev_sets, *tests])
    for name, source in sources.items():
        # A bare number or "none" is no text to keep out, whichever set has it too.
        if name != "pattern no term":
            source.records = [record for record in source.records if text_key(record["text"]) not in held_out]

    work.mkdir(parents=True, exist_ok=True)
    for group, is_english, dev in [("english", True, english_dev), ("multilingual", False, multilingual_dev)]:
        chosen = {name: source for name, source in sources.items() if (source.language == "en") == is_english}
        save_json({name: vars(source) for name, source in chosen.items() if source.records}, work / f"{group}.json.gz")
        save_json(dev, work / f"{group}-dev.json.gz")
    save_json(unlabelled_passages(data, held_out), work / "unlabelled.json.gz")


def _hold_out_written(sources: Sources, dev: DevSets) -> None:
    """Move half of each of the `WRITTEN_DEV` domains to the dev sets."""
    named = []
    for domain in WRITTEN_DEV:
        source = sources[f"written {domain}"]
        source.records, held_out = split_by_text(source.records, 0.5)
        named += [renamed(record, source.concepts) for record in held_out]
    random.Random(0).shuffle(named)
    dev["categories"]["written"] = [record | {"complete": []} for record in named]
    dev["terms"]["written"] = dev["sentences"]["written"] = terms_only(named)


def _without_opinions(sources: Sources) -> Source:
    """Return the English texts that hold no opinion, to be drawn more often. In the sets they are too rare."""
    exhaustive = [source for source in sources.values() if source.sentences == "all" and source.language == "en"]
    records = [record for source in exhaustive for record in source.records if not record["aspects"]]
    return Source([record for record in records if "terms" in record["complete"]], 2, "not", "all")


def held_out_texts(data: Path, more_sets: list[list[dict]]) -> set[str]:
    """Return the `text_key` of every record of a dev or test set."""
    sets = [read_file(path) for pattern in HELD_OUT_FILES for path in sorted(data.glob(pattern))]
    sets += [read_lines(path) for split in ("dev", "test") for path in sorted(data.glob(f"more/*/*.{split}.jsonl.gz"))]
    return {text_key(record["text"]) for records in (*sets, *more_sets) for record in records}


def load_sources(work: Path, group: str) -> Sources:
    """Read the `english` or the `multilingual` sources that `prepare` wrote."""
    return {name: Source(**fields) for name, fields in load_json(work / f"{group}.json.gz").items()}
