"""Accuracy and macro-F1 for given terms, and exact-span F1 for what a model finds in raw text."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tqdm.auto import tqdm

from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record, brief, gold_record, gold_terms, masked_spans, span_of
from ..core.words import Span

Records = Iterable[Mapping[str, Any]]

SPAN_SCORES = [
    f"{name}_{part}" for name in ("term", "term_sentiment", "triplet") for part in ("precision", "recall", "f1")
]


def evaluate_model(model: AbsaModel, records: Records, *, progress: bool = False) -> dict[str, float]:
    """Every score of `score` that the model and the records allow, measured through the pipeline."""
    gold = [gold_record(record) for record in records]
    absa = AbsaPipeline(model, device=model.device)

    def predict(inputs: list[Any], task: str) -> list[Record]:
        return list(tqdm(absa(iter(inputs)), task, len(inputs), leave=False, disable=None if progress else True))

    scores = _given_term_scores(zip(predict(list(map(gold_question, gold)), "Given terms"), gold, strict=True))
    if model.finds_terms:
        complete = [record for record in gold if "terms" in record["complete"]]
        found = predict([record["text"] for record in complete], "Raw text")
        scores |= _found_term_scores(zip(found, complete, strict=True))
    return scores


def gold_question(record: Record) -> Record:
    """The input that asks a model about a gold record's terms."""
    terms = [{"start": start, "end": end} for start, end in gold_terms(record)]
    return {"text": record["text"], "terms": terms, "syntax": record.get("syntax")}


def score(predictions: Records, references: Records) -> dict[str, float]:
    """Score predicted records against gold ones, as fractions.

    Predictions for given terms get `accuracy` and `macro_f1`. Predictions from raw text, which are complete for terms,
    get the precision, recall and F1 of `term`, `term_sentiment` and `triplet`, over the references that are complete
    for what each needs. A score with nothing to count is left out.
    """
    predicted, gold = ([gold_record(record) for record in records] for records in (predictions, references))
    if len(predicted) != len(gold):
        raise ValueError(f"There are {len(predicted)} predictions for {len(gold)} references. Give one for each.")
    pairs = list(zip(predicted, gold, strict=True))
    for index, (prediction, reference) in enumerate(pairs):
        if prediction["text"] != reference["text"]:
            raise ValueError(
                f"Prediction {index} is of {brief(prediction['text'])}, but its reference of "
                f"{brief(reference['text'])}. Give both in the same order."
            )
    given = (pair for pair in pairs if "terms" not in pair[0]["complete"])
    return _given_term_scores(given) | _found_term_scores(pair for pair in pairs if "terms" in pair[0]["complete"])


def _given_term_scores(pairs: Iterable[tuple[Record, Record]]) -> dict[str, float]:
    wanted: Counter[str] = Counter()
    answered: Counter[str | None] = Counter()
    right: Counter[str] = Counter()
    for prediction, reference in pairs:
        answers = {span_of(aspect): aspect["sentiment"] for aspect in prediction["aspects"]}
        for span, term in gold_terms(reference).items():
            if (sentiment := term["sentiment"]) is not None:
                wanted[sentiment] += 1
                answered[answers.get(span)] += 1
                right[sentiment] += answers.get(span) == sentiment
    if not wanted:
        return {}
    labels = sorted(label for label in {*wanted, *answered} if label is not None)
    f1s = [2 * right[label] / (wanted[label] + answered[label]) for label in labels]
    return {"accuracy": right.total() / wanted.total(), "macro_f1": sum(f1s) / len(f1s)}


def _found_term_scores(pairs: Iterable[tuple[Record, Record]]) -> dict[str, float]:
    counts: dict[str, Counter[str]] = {}
    for prediction, reference in pairs:
        if "terms" in reference["complete"]:
            for name, found, wanted in _comparisons(prediction, reference):
                counts.setdefault(name, Counter()).update(
                    right=len(found & wanted), found=len(found), wanted=len(wanted)
                )
    scores = {}
    for name, count in counts.items():
        if count["found"] or count["wanted"]:
            scores[f"{name}_precision"] = count["right"] / max(count["found"], 1)
            scores[f"{name}_recall"] = count["right"] / max(count["wanted"], 1)
            scores[f"{name}_f1"] = 2 * count["right"] / (count["found"] + count["wanted"])
    return scores


def _comparisons(prediction: Record, reference: Record) -> Iterator[tuple[str, set[Any], set[Any]]]:
    """For each score, what was found and what was wanted, less what counts neither way."""
    wanted = gold_terms(reference)
    masked = masked_spans(reference)

    def maybe_masked(start: int, end: int) -> bool:
        last = bisect_right(masked, start, key=lambda span: span[0]) - 1
        return last >= 0 and end <= masked[last][1]

    found = {span: term for span, term in gold_terms(prediction).items() if span in wanted or not maybe_masked(*span)}
    yield "term", set(found), set(wanted)

    def both(items: Any, skipped: set[Span]) -> tuple[set[Any], set[Any]]:
        one, other = (
            {
                (span, term["sentiment"], item)
                for span, term in terms.items()
                if span not in skipped
                for item in items(term)
            }
            for terms in (found, wanted)
        )
        return one, other

    unsettled = {span for span, term in wanted.items() if term["sentiment"] is None}
    yield "term_sentiment", *both(lambda term: [None], unsettled)
    if "opinions" in reference["complete"] and "opinions" in prediction["complete"]:
        unsettled |= {span for span, term in wanted.items() if None in term["opinions"]}
        yield "triplet", *both(lambda term: term["opinions"], unsettled)
