"""The scores of `absa_hf.score` as a module of `evaluate`: `evaluate.load(absa_hf.metric_path("aspects"))`."""

from collections.abc import Iterable

import datasets
import evaluate
import pyarrow

from absa_hf.core.gold import gold_record
from absa_hf.core.records import RecordLike, Row
from absa_hf.data.schema import features
from absa_hf.evaluation.scoring import score


class Aspects(evaluate.Metric):
    """Scores predicted records against gold ones."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Aspect-based sentiment: terms, opinions, categories, whole reviews and segments.",
            citation="",
            inputs_description="`predictions` and `references` are absa_hf records of the same texts, in order.",
            features=datasets.Features({"predictions": features(), "references": features()}),
        )

    def add_batch(self, *, predictions: Iterable[RecordLike] = (), references: Iterable[RecordLike] = ()) -> None:
        """Add records. Their keys outside the schema, which no score reads, are left out."""
        super().add_batch(predictions=_in_schema(predictions), references=_in_schema(references))

    def add(self, *, prediction: RecordLike, reference: RecordLike) -> None:
        """Add one pair."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _enforce_nested_string_type(self, *_: object) -> None:
        """Skip the stock check, which takes a null for a wrong type. Arrow has checked the types already."""

    def _compute(self, predictions: list[RecordLike], references: list[RecordLike]) -> dict[str, float]:
        return score(predictions, references)


def _in_schema(records: Iterable[RecordLike]) -> list[Row]:
    return pyarrow.Table.from_pylist([gold_record(record) for record in records], features().arrow_schema).to_pylist()
