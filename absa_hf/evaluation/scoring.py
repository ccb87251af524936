"""Scoring a model, or predictions that are at hand, against gold records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tqdm.auto import tqdm

from ..core.categories import has_absent_categories
from ..core.gold import gold_record
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.processing_absa import AbsaProcessor
from ..core.questions import gold_question, labelled_categories
from ..core.records import Record, RecordLike, brief
from ..core.stars import StarRule, sample_star_scale
from .comparison import Comparison, IndexedOutcome
from .outcomes import outcomes

type Questions = dict[int, dict[str, Any]]
"""Inputs of the pipeline, by the index of the gold record that each is about."""


def evaluate_model(model: AbsaModel, records: Iterable[RecordLike], *, progress: bool = False) -> dict[str, float]:
    """Run the model on the records' texts, and return every score of `score` that the two allow.

    With `progress`, a progress bar is shown on a terminal.
    """
    return compare_pipeline(AbsaPipeline(model, device=model.device), records, progress).scores()


def score(predictions: Iterable[RecordLike], references: Iterable[RecordLike]) -> dict[str, float]:
    """Score predicted records against gold ones. `docs/evaluation.md` defines the scores.

    What a prediction finds is scored over the references that are complete for it, and what it was asked about is
    scored as a classification. A score with nothing to count is left out.
    """
    return compare(predictions, references).scores()


def compare(predictions: Iterable[RecordLike], references: Iterable[RecordLike]) -> Comparison:
    """Compare predictions with their references, which are in the same order."""
    predicted = [gold_record(record) for record in predictions]
    gold = [gold_record(record) for record in references]
    if len(predicted) != len(gold):
        raise ValueError(f"There are {len(predicted)} predictions for {len(gold)} references. Give one for each.")
    gold = _with_star_sentiments(gold, predicted)

    found: list[IndexedOutcome] = []
    for index, (prediction, reference) in enumerate(zip(predicted, gold, strict=True)):
        if prediction["text"] != reference["text"]:
            raise ValueError(
                f"Prediction {index} is of {brief(prediction['text'])}, but its reference of "
                f"{brief(reference['text'])}. Give both in the same order."
            )
        found += [(index, outcome) for outcome in outcomes(prediction, reference)]
    return Comparison(gold, found)


def compare_pipeline(absa: AbsaPipeline, records: Iterable[RecordLike], progress: bool = False) -> Comparison:
    """Run a pipeline on gold records, and compare its answers with them.

    It is asked about the terms or the segments that the records label. A model that finds terms is also run on the raw
    texts, to score what it finds.
    """
    from ..data.reading import as_records  # This imports `datasets`, which `score` does without.

    processor = absa.model.processor
    records = as_records(records, absa.model.training_policy.label_kinds)
    gold = [processor.prepare_gold(gold_record(record)) for record in records]

    def ask(questions: Questions, title: str) -> Iterator[IndexedOutcome]:
        answers = absa(iter(questions.values()))
        answers = tqdm(answers, title, len(questions), leave=False, disable=None if progress else True)
        for index, answer in zip(questions, answers, strict=True):
            yield from ((index, outcome) for outcome in outcomes(answer, gold[index]))

    labelled_questions, raw_questions = _questions(gold, processor)
    found = list(ask(labelled_questions, "Labelled"))
    if "terms" not in processor.supported_inputs:
        found = [(index, outcome) for index, outcome in found if outcome.task != "given_term"]
    if processor.finds_terms:  # Its categories are scored on the raw texts alone.
        found = [(index, outcome) for index, outcome in found if "category" not in outcome.task]
        found += ask(raw_questions, "Raw text")
    return Comparison(gold, found)


def _questions(gold: Sequence[Record], processor: AbsaProcessor) -> tuple[Questions, Questions]:
    """Return the inputs that ask about what the records label, and those that give only the raw text."""
    labelled = {index: gold_question(record, processor.supported_inputs) for index, record in enumerate(gold)}
    raw: Questions = {
        index: {"text": record["text"]} for index, record in enumerate(gold) if "terms" in record["complete"]
    }
    if processor.has_open_categories and has_absent_categories(gold):
        # The gold terms would give the categories away, so a model that can do without them is asked on raw text.
        questions = raw if processor.finds_terms else labelled
        for index, (record, names) in enumerate(zip(gold, labelled_categories(gold), strict=True)):
            if names:
                questions.setdefault(index, {"text": record["text"]})["categories"] = names
    return labelled, raw


def _with_star_sentiments(gold: list[Record], predicted: Sequence[Record]) -> list[Record]:
    """Turn the gold stars into sentiments, if the predictions give verdicts on whole reviews.

    With no model at hand, the scale is read off the gold stars, and whether there is a neutral label off the verdicts.
    """
    verdicts = [record for record in predicted if record.get("sentiment")]
    items = [item for record in gold for item in (record, *record["aspects"])]
    ratings = {rating for item in items if (rating := item.get("rating")) is not None}
    if not (verdicts and ratings):
        return gold
    scale = sample_star_scale(ratings)
    rule = StarRule.with_neutral(scale) if any(map(_knows_neutral, verdicts)) else StarRule.without_neutral(scale)
    rated_categories = {aspect.get("category") or "" for record in verdicts for aspect in record["aspects"]}
    return [rule.apply(record, rated_categories) for record in gold]


def _knows_neutral(prediction: Record) -> bool:
    return prediction["sentiment"] == "neutral" or (prediction.get("scores") or {}).get("neutral") is not None
