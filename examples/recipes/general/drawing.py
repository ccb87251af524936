"""Drawing runs from the sources. A run is a few records of like length that share the names of their categories.

A batch is made of whole runs, so that it has little padding, and few names to encode.
"""

import random
from collections.abc import Iterable, Iterator

from absa_hf.core.gold import is_placed
from absa_hf.data.joining import join_records

from .augmenting import as_typed, clauses, decorated, negated, recased, with_asides, with_swapped_term
from .naming import renamed, with_compound_names, with_terms_as_names
from .source import Source

RUN_RECORDS = 10
JOINED_SHARE = 0.25
MAX_JOINED_CHARACTERS = 180

type Run = list[dict]


class RunDrawer:
    """Draws the runs of one source, with some of their records changed or joined into passages."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.records = sorted(source.records, key=lambda record: len(record["text"]))
        # A change of the words would falsify a record's categories, and the changes are written for English.
        self.is_reworded = source.augmented and not source.concepts and source.language == "en"
        if self.is_reworded:
            # A term that begins its text is left out, as it has a capital.
            self.terms = [aspect["term"] for record in self.records for aspect in record["aspects"] if aspect["start"]]
            self.asides = [] if source.tokenised else clauses(self.records)

    def draw(self, rng: random.Random) -> Run:
        """Return a run, each record of which carries its source's `convention`."""
        source = self.source
        # The records are cut into slices of like length, and the run is drawn from one of them.
        slices = max(1, min(20, len(self.records) // RUN_RECORDS))
        index, size = rng.randrange(slices), len(self.records) / slices
        similar = self.records[round(index * size) : round((index + 1) * size)]
        seed = rng.random()
        run = [self._changed(record, rng) for record in rng.sample(similar, min(len(similar), RUN_RECORDS))]
        run = [renamed(record, source.concepts, seed) for record in run]
        if source.concepts and source.language == "en":
            run = with_compound_names(run, source.thing, rng)
        elif source.terms == "judged" and rng.random() < 0.5:
            run = with_terms_as_names(run, rng, 3)
        if source.augmented and len(similar[-1]["text"]) < MAX_JOINED_CHARACTERS and rng.random() < JOINED_SHARE:
            run = self._joined(run, rng)
        return [record | {"convention": source.convention} for record in run]

    def _changed(self, record: dict, rng: random.Random) -> dict:
        if self.source.tokenised and rng.random() < 0.75:
            record = as_typed(record)
        if self.is_reworded:
            if self.terms and rng.random() < 0.2:
                record = with_swapped_term(record, rng.choice(self.terms), rng)
            if rng.random() < 0.3:
                record = negated(record, rng)
            if len(self.asides) > 100 and rng.random() < 0.12:
                record = with_asides(record, self.asides, rng)
        if self.source.augmented and rng.random() < 0.03:
            record = decorated(record, rng)
        return recased(record, rng) if rng.random() < 0.06 else record

    def _joined(self, run: Run, rng: random.Random) -> Run:
        """Join the records in twos or threes. One with unplaced words stays alone, as a neighbour may have them."""
        placed = [record for record in run if all(map(is_placed, record["aspects"]))]
        placed.sort(key=lambda record: record["complete"])
        size = rng.choice([2, 3])
        joined = [join_records(placed[start : start + size]) for start in range(0, len(placed), size)]
        return joined + [record for record in run if record not in placed]


def labelled_runs(sources: Iterable[Source], rng: random.Random) -> Iterator[Run]:
    """Yield runs without end, from each source in proportion to its records and its `passes`."""
    drawers = [RunDrawer(source) for source in sources]
    weights = [len(drawer.records) * drawer.source.passes for drawer in drawers]
    while True:
        for drawer in rng.choices(drawers, weights, k=1000):
            yield drawer.draw(rng)
