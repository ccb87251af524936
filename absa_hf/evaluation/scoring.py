"""Scoring a model, or predictions that are at hand, against gold records."""

import logging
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
from ..core.unsupported_languages import unsupported_note
from .comparison import Comparison, IndexedOutcome
from .implicit import implicit_outcomes, marking_indices
from .outcomes import outcomes

logger = logging.getLogger(__name__)

type Questions = dict[int, dict[str, Any]]
"""Inputs of the pipeline, by the index of the gold record that each is about."""


def evaluate_model(model: AbsaModel, records: Iterable[RecordLike], *, progress: bool = False) -> dict[str, float]:
    """Run the model on the records' texts, and return every score of `score` that the two allow.

    Every record is scored, whatever its language. With `progress`, a progress bar is shown on a terminal.
    """
    absa = AbsaPipeline(model, device=model.device, check_language=False)
    return compare_pipeline(absa, records, progress).scores()


def score(predictions: Iterable[RecordLike], references: Iterable[RecordLike]) -> dict[str, float]:
    """Score predicted records against gold ones. `docs/evaluation.md` defines the scores.

    What a prediction finds is scored over the references that are complete for it, and what it was asked about is
    scored as a classification. A score with nothing to count is left out. So is a prediction with an
    `unsupported_language`, and a warning counts those.
    """
    return compare(predictions, references).scores()


def compare(predictions: Iterable[RecordLike], references: Iterable[RecordLike]) -> Comparison:
    """Compare predictions with their references, which are in the same order."""
    predicted = [gold_record(record) for record in predictions]
    gold = [gold_record(record) for record in references]
    if len(predicted) != len(gold):
        raise ValueError(f"There are {len(predicted)} predictions for {len(gold)} references. Give one for each.")
    gold = _with_star_sentiments(gold, predicted)
    # With no model at hand, the predictions themselves have to show that it finds implicit opinions.
    with_implicit = {*marking_indices(gold)} & {*marking_indices(predicted)}

    found: list[IndexedOutcome] = []
    unsupported = []
    for index, (prediction, reference) in enumerate(zip(predicted, gold, strict=True)):
        if index in with_implicit:
            found += [(index, outcome) for outcome in implicit_outcomes(prediction, reference)]
        if prediction["text"] != reference["text"]:
            raise ValueError(
                f"Prediction {index} is of {brief(prediction['text'])}, but its reference of "
                f"{brief(reference['text'])}. Give both in the same order."
            )
        if language := prediction.get("unsupported_language"):
            unsupported.append(language)
        else:
            found += [(index, outcome) for outcome in outcomes(prediction, reference)]
    return _comparison(gold, found, unsupported)


def compare_pipeline(absa: AbsaPipeline, records: Iterable[RecordLike], progress: bool = False) -> Comparison:
    """Run a pipeline on gold records, and compare its answers with them.

    It is asked about the terms or the segments that the records label. A model that finds terms is also run on the raw
    texts, to score what it finds.
    """
    from ..data.reading import as_records  # This imports `datasets`, which `score` does without.

    processor = absa.model.processor
    records = as_records(records, absa.model.training_policy.label_kinds)
    gold = [processor.prepare_gold(gold_record(record)) for record in records]
    unsupported: dict[int, str] = {}

    def ask(questions: Questions, title: str) -> Iterator[IndexedOutcome]:
        answers = absa(iter(questions.values()))
        answers = tqdm(answers, title, len(questions), leave=False, disable=None if progress else True)
        for index, answer in zip(questions, answers, strict=True):
            if "unsupported_language" in answer:
                unsupported[index] = answer["unsupported_language"]
            else:
                yield from ((index, outcome) for outcome in outcomes(answer, gold[index]))

    labelled_questions, raw_questions = _questions(gold, processor)
    found = list(ask(labelled_questions, "Labelled"))
    if "terms" not in processor.supported_inputs:
        found = [(index, outcome) for index, outcome in found if outcome.task != "given_term"]
    if getattr(absa.model.config, "finds_implicit_opinions", False):
        found += _ask_for_implicit_opinions(absa, gold, progress)
    if processor.finds_terms:  # Its categories are scored on the raw texts alone.
        found = [(index, outcome) for index, outcome in found if "category" not in outcome.task]
        found += ask(raw_questions, "Raw text")
    return _comparison(gold, found, unsupported.values())


def _comparison(gold: Sequence[Record], found: Iterable[IndexedOutcome], unsupported: Iterable[str]) -> Comparison:
    """Return the comparison, with a warning if it leaves out texts that the model did not read."""
    comparison = Comparison(gold, found, unsupported)
    if comparison.unsupported:
        logger.warning(unsupported_note(comparison.unsupported, "left out of the scores"))
    return comparison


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


def _ask_for_implicit_opinions(absa: AbsaPipeline, gold: Sequence[Record], progress: bool) -> Iterator[IndexedOutcome]:
    """Run the pipeline on the bare texts, since named categories would bring aspects with no term of their own."""
    indices = marking_indices(gold)
    answers = absa(gold[index]["text"] for index in indices)
    answers = tqdm(answers, "No term", len(indices), leave=False, disable=None if progress else True)
    for index, answer in zip(indices, answers, strict=True):
        if "terms" in answer["complete"]:
            yield from ((index, outcome) for outcome in implicit_outcomes(answer, gold[index]))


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
