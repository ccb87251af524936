"""Predicting every row of a source, in constant memory, so that a stopped job can go on."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, tee
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..core.batching import windows
from ..core.encoders import weights_hash
from ..core.inputs import as_text
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from ..core.runtimes import HALF_PRECISION
from ..data.files import at_line
from ..version import __version__
from .flat import column_order, flat_rows
from .journal import Journal
from .reviews import Review
from .writers import JSON_LINES, check_excel_cells, check_output, write_rows

logger = logging.getLogger(__name__)

# A chunk is what a stop can cost. Its bounds depend on the input alone, so that a job that was stopped batches its
# rows, and so rounds their scores, exactly as one that was not.
CHUNK_CHARACTERS, _ROW_CHARACTERS = 200_000, 100

Answerer = Callable[[Iterable[list[Record]]], Iterator[list[Record]]]
"""From chunks of inputs to their records, in order."""


@dataclass
class Job:
    """A pipeline, and the reviews that it is to read.

    Args:
        source: For messages.
        reviews: Reads the source from its start.
        asked: Options of the pipeline.
        answerer: What answers in place of the pipeline, such as a cluster that runs copies of it.
    """

    absa: AbsaPipeline
    source: Any
    reviews: Callable[[], Iterator[Review]]
    asked: dict[str, Any] = field(default_factory=dict)
    answerer: Answerer | None = None

    def records(self) -> Iterator[Record]:
        """A record for each review, in order, with the review's other columns."""
        count, _ = self._check()
        ahead, behind = tee(self.reviews())
        with self._bar(count, 0) as bar:
            answers = (record for chunk in self._answer(_chunks(ahead), bar) for record in chunk)
            yield from (record | review.columns for record, review in zip(answers, behind, strict=True))

    def save(self, output: Path, overwrite: bool = False, restart: bool = False) -> int:
        """Write the records, or their flat table, to a file that has its name only once it is whole.

        Returns the number of reviews.
        """
        journal, kind = Journal(output), output.suffix.lower()
        count, digest = self._check(excel=kind == ".xlsx")
        options = {name: model_digest(value) if name == "extractor" else value for name, value in self.asked.items()}
        halved = self.absa.runtime == "torch" and self.absa.device.type in HALF_PRECISION
        options |= {"runtime": self.absa.runtime} if halved or self.absa.runtime == "int8" else {}
        identity = {"input": digest, "model": model_digest(self.absa.model), "options": options, "release": __version__}
        overwrite = overwrite or journal.delivered  # a run was stopped with only its folder left to remove
        check_output(output, self.source, overwrite)
        with journal.locked():
            chunks = _chunks(self.reviews())
            if done := sum(map(len, islice(chunks, journal.begin(identity, restart)))):
                logger.warning(f"Going on after {done:,} of {count:,} rows.")
            try:
                with self._bar(count, done) as bar:
                    for records in self._answer(chunks, bar):
                        journal.add([record | {"text": None} for record in records])
                self._write(journal, kind, digest)
                check_output(output, self.source, overwrite)
                journal.deliver()
            except OSError, KeyboardInterrupt:
                logger.warning(f"The work so far is kept in {journal.folder}. The same command goes on from there.")
                raise
        journal.remove()
        return count

    def _check(self, excel: bool = False) -> tuple[int, str]:
        """The number of reviews and their digest. A bad row is named now, before the long work begins."""
        count, digest = 0, hashlib.sha256()
        asked = {name: value for name, value in self.asked.items() if name != "extractor"}
        self.absa.preprocess("", **asked)
        for review in _digested(self.reviews(), digest):
            with at_line(self.source, review.line):
                self.absa.preprocess(review.input, **asked)
                check_excel_cells([review.input["text"], *review.columns.values()] if excel else ())
            count += 1
        return count, digest.hexdigest()

    def _answer(self, chunks: Iterable[list[Record]], bar: tqdm) -> Iterator[list[Record]]:
        for records in self.answerer(chunks) if self.answerer else (self.absa(one, **self.asked) for one in chunks):
            bar.update(len(records))
            yield records

    def _write(self, journal: Journal, kind: str, expected: str) -> None:
        """The other columns come from the source once more, and so keep their types."""

        def rows() -> Iterator[Record]:
            digest = hashlib.sha256()
            pairs = zip(_digested(self.reviews(), digest), journal.answers(), strict=False)
            for number, (review, record) in enumerate(pairs, 1):
                record["text"] = as_text(review.input["text"])
                yield from (
                    [record | review.columns] if kind in JSON_LINES else flat_rows(number, record, review.columns)
                )
            if digest.hexdigest() != expected:
                raise ValueError("The input has changed while the job ran. Run it again with --restart.")

        write_rows(journal.staged, kind, rows, column_order)

    def _bar(self, count: int, done: int) -> tqdm:
        return tqdm(total=count, initial=done, unit=" rows", leave=False, disable=None, smoothing=0.05)


def model_digest(model: AbsaModel) -> str:
    """Of all that decides a model's answers, wherever it was loaded from."""
    settings = {name: value for name, value in model.config.to_diff_dict().items() if "version" not in name}
    parts = weights_hash(model.state_dict()), sorted(settings.items()), sorted(model.tokenizer.get_vocab().items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _digested(reviews: Iterable[Review], digest: Any) -> Iterator[Review]:
    for review in reviews:
        digest.update(ascii((review.input, review.columns)).encode())
        yield review


def _chunks(reviews: Iterable[Review]) -> Iterator[list[Record]]:
    inputs = (review.input | {"text": as_text(review.input["text"])} for review in reviews)
    return windows(inputs, lambda one: len(one["text"]) + _ROW_CHARACTERS, CHUNK_CHARACTERS)
