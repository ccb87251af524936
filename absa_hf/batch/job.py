"""Predicting every row of a source, in constant memory, so that a stopped job can be resumed."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from tqdm import tqdm

from ..core.batching import windows
from ..core.encoders import weights_hash
from ..core.inputs import as_text
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record, RecordLike, Row
from ..core.runtimes import HALF_PRECISION
from ..data.files import at_line
from ..version import __version__
from .excel import check_excel_cells
from .flat import column_order, flat_rows
from .journal import Journal
from .reviews import Review
from .writers import JSON_LINES, check_output, write_rows

if TYPE_CHECKING:
    from datasets import Dataset

logger = logging.getLogger(__name__)

CHUNK_CHARACTERS = 200_000
"""The size of a chunk, which is the most work that is lost when a job stops.

The bounds of the chunks depend on the input alone, so a resumed job batches its rows, and therefore rounds their
scores, exactly as an uninterrupted one does.
"""
_ROW_CHARACTERS = 100  # Each row counts this much more than its text, so that blank rows fill a chunk too.
_PROGRESS_SMOOTHING = 0.05  # Progress comes a chunk at a time, so the speed shown is averaged over many chunks.

type Chunk = list[RecordLike]
"""Consecutive inputs of the pipeline, which are predicted and saved together."""

type ChunkPredictor = Callable[[Iterable[Chunk]], Iterator[list[Record]]]
"""A function that yields the records of each chunk, in order."""


@dataclass
class Job:
    """A pipeline, and the reviews that it is to predict.

    Args:
        source: Where the reviews come from, to name it in messages. None if they were typed on the command line.
        reviews: Returns the reviews from the start. A job reads them several times instead of keeping them.
        options: The options with which the pipeline is called.
        predictor: Predicts in place of the pipeline, as a cluster that runs copies of it does.
    """

    absa: AbsaPipeline
    source: Path | Dataset | None
    reviews: Callable[[], Iterator[Review]]
    options: dict[str, Any] = field(default_factory=dict)
    predictor: ChunkPredictor | None = None

    def records(self) -> Iterator[Record]:
        """Yield a record for each review, in order, with the review's other columns."""
        count, _ = self._check_reviews()
        to_predict, to_join = tee(self.reviews())
        with _progress_bar(count) as progress:
            records = chain.from_iterable(self._predict(_chunks(to_predict), progress))
            for record, review in zip(records, to_join, strict=True):
                yield cast(Record, {**record, **review.columns})

    def save(self, output: Path, overwrite: bool = False, restart: bool = False) -> int:
        """Write the records, or their flat table, and return the number of reviews.

        The file gets its name only once it is complete. Until then the work is kept in a `Journal`, from which the
        same job resumes unless it is told to `restart`.
        """
        journal = Journal(output)
        kind = output.suffix.lower()
        count, input_digest = self._check_reviews(for_excel=kind == ".xlsx")
        identity = self._identity(input_digest)
        overwrite = overwrite or journal.delivered  # A run was stopped with only its folder left to remove.
        check_output(output, self.source, overwrite)
        with journal.locked():
            chunks = _chunks(self.reviews())
            finished_chunks = journal.begin(identity, restart)
            finished_rows = sum(map(len, islice(chunks, finished_chunks)))  # This also moves `chunks` past them.
            if finished_rows:
                logger.warning(f"Going on after {finished_rows:,} of {count:,} rows.")
            try:
                with _progress_bar(count, finished_rows) as progress:
                    for records in self._predict(chunks, progress):
                        journal.add([{**record, "text": None} for record in records])  # The source has the texts.
                write_rows(journal.staged, kind, lambda: self._output_rows(journal, kind, input_digest), column_order)
                check_output(output, self.source, overwrite)  # A file of that name may have appeared meanwhile.
                journal.deliver()
            except OSError, KeyboardInterrupt:
                logger.warning(f"The work so far is kept in {journal.folder}. The same command goes on from there.")
                raise
        journal.remove()
        return count

    def _check_reviews(self, for_excel: bool = False) -> tuple[int, str]:
        """Return the number of reviews and their digest. A bad row is refused now, before the long work begins."""
        options = {name: value for name, value in self.options.items() if name != "extractor"}
        processor = self.absa.model.processor
        processor.read_request("", **options)  # so that a bad option is not blamed on the first row
        count, digest = 0, hashlib.sha256()
        for review in self.reviews():
            digest.update(_review_bytes(review))
            with at_line(self.source, review.line):
                processor.read_request(review.input, **options)
                if for_excel:
                    check_excel_cells([review.input["text"], *review.columns.values()])
            count += 1
        return count, digest.hexdigest()

    def _identity(self, input_digest: str) -> dict[str, Any]:
        """Return everything that decides the output. Only a job with the same identity may resume this one."""
        options = dict(self.options)
        if "extractor" in options:
            options["extractor"] = model_digest(options["extractor"])
        # The runtime matters only where it computes in less than fp32.
        runtime = self.absa.runtime
        if runtime == "int8" or (runtime == "torch" and self.absa.device.type in HALF_PRECISION):
            options["runtime"] = runtime
        return {
            "input": input_digest,
            "model": model_digest(self.absa.model),
            "options": options,
            "release": __version__,
        }

    def _predict(self, chunks: Iterable[Chunk], progress: tqdm) -> Iterator[list[Record]]:
        predictor = self.predictor or self._predict_locally
        for records in predictor(chunks):
            progress.update(len(records))
            yield records

    def _predict_locally(self, chunks: Iterable[Chunk]) -> Iterator[list[Record]]:
        for chunk in chunks:
            yield self.absa(chunk, **self.options)

    def _output_rows(self, journal: Journal, kind: str, input_digest: str) -> Iterator[Row]:
        """Join the journal's records to the source, which is read again so that its columns keep their types."""
        digest = hashlib.sha256()
        records = journal.answers()
        for number, review in enumerate(self.reviews(), 1):
            digest.update(_review_bytes(review))
            record = next(records, None)
            if record is None:  # The source has grown, so the digests differ.
                break
            record["text"] = as_text(review.input["text"])
            if kind in JSON_LINES:
                yield {**record, **review.columns}
            else:
                yield from flat_rows(number, record, review.columns)
        if digest.hexdigest() != input_digest:
            raise ValueError("The input has changed while the job ran. Run it again with --restart.")


def model_digest(model: AbsaModel) -> str:
    """Return a digest of a model's weights, settings and vocabulary, which is the same wherever it was loaded from."""
    settings = {name: value for name, value in model.config.to_diff_dict().items() if "version" not in name}
    parts = weights_hash(model.state_dict()), sorted(settings.items()), sorted(model.tokenizer.get_vocab().items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _review_bytes(review: Review) -> bytes:
    """Return what a review adds to the digest of the input."""
    return ascii((review.input, review.columns)).encode()


def _chunks(reviews: Iterable[Review]) -> Iterator[Chunk]:
    inputs: Iterator[RecordLike] = ({**review.input, "text": as_text(review.input["text"])} for review in reviews)
    return windows(inputs, lambda item: len(item["text"]) + _ROW_CHARACTERS, CHUNK_CHARACTERS)


def _progress_bar(total: int, finished: int = 0) -> tqdm:
    """Return a bar that is shown only on a terminal."""
    return tqdm(total=total, initial=finished, unit=" rows", leave=False, disable=None, smoothing=_PROGRESS_SMOOTHING)
