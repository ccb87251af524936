"""Calibrating a model and choosing its thresholds, all on the dev sets of the domains that it was trained on."""

import random
from statistics import mean

from recipe import show

from absa_hf import AbsaPipeline, calibrate
from absa_hf.evaluation.scoring import compare_pipeline

from .english_sets import DevSets

DEV_CHARACTERS = 35_000
"""Of each set, a sample of this size is used."""
THRESHOLDS = (0.3, 0.4, 0.5, 0.6)
SENTENCE_THRESHOLDS = (0.5, 0.65, 0.8, 0.9)
"""Most training sentences hold an opinion, so this threshold is higher than the others."""
POLAR = {"positive", "negative"}


def sentence_outcomes(absa: AbsaPipeline, records: list[dict]) -> tuple[list[bool], list[bool]]:
    """Return which opinions with no term are reported, and which sentences with no opinion are given one.

    The first list is for the sentences whose opinions all name no term and share a positive or negative sentiment. It
    says whether any aspect has that sentiment. The second says whether any aspect is positive or negative.
    """
    found, invented = [], []
    for record, answer in zip(records, absa([record["text"] for record in records]), strict=True):
        gold = {aspect["sentiment"] for aspect in record["aspects"]}
        predicted = {aspect["sentiment"] for aspect in answer["aspects"]}
        if not gold:
            invented.append(bool(predicted & POLAR))
        elif len(gold) == 1 and gold <= POLAR and not any(aspect["term"] for aspect in record["aspects"]):
            found.append(gold <= predicted)
    return found, invented


def tune(absa: AbsaPipeline, dev: DevSets) -> None:
    """Set the model's temperatures and thresholds."""
    dev = {kind: {name: _sample(records) for name, records in sets.items()} for kind, sets in dev.items()}
    config = absa.model.config
    calibrate(absa.model, _union(dev["categories"]))
    calibrate(absa.model, _union(dev["terms"]))
    # The sets of terms mostly leave out the neutral ones, which are the hard ones, and would make the model too sure.
    show(
        "dev", "temperatures", calibrate(absa.model, [record | {"complete": []} for record in _union(dev["sentiment"])])
    )

    # These four hardly affect one another's scores, so one pass over the dev sets tries a value for each.
    scored_by = {
        "term_threshold": ("terms", "term_sentiment_f1"),
        "opinion_threshold": ("terms", "triplet_f1"),
        "implicit_words_threshold": ("terms", "implicit_sentiment_f1"),
        "category_threshold": ("categories", "category_sentiment_f1"),
    }
    quality: dict[str, dict[float, float]] = {setting: {} for setting in scored_by}
    for threshold in THRESHOLDS:
        config.update(dict.fromkeys(scored_by, threshold))
        scores = {
            kind: {name: compare_pipeline(absa, records).scores() for name, records in dev[kind].items()}
            for kind in ("terms", "categories")
        }
        for setting, (kind, score) in scored_by.items():
            by_set = {name: values[score] for name, values in scores[kind].items() if score in values}
            quality[setting][threshold] = mean(by_set.values() or [0])
            show("dev", f"{score} at {threshold}", {"mean": quality[setting][threshold]} | by_set)
    config.update({setting: max(values, key=values.get) for setting, values in quality.items()})

    def sentence_quality(threshold: float) -> float:
        config.implicit_threshold = threshold
        found, invented = map(mean, sentence_outcomes(absa, _union(dev["sentences"])))
        show("dev", f"sentences at {threshold}", {"found": found, "invented": invented})
        return found - invented

    config.implicit_threshold = max(SENTENCE_THRESHOLDS, key=sentence_quality)
    accuracies = {
        name: compare_pipeline(absa, [record | {"complete": []} for record in records]).scores()["accuracy"]
        for name, records in dev["sentiment"].items()
    }
    show("dev", "accuracy", accuracies)


def _sample(records: list[dict]) -> list[dict]:
    share = DEV_CHARACTERS / sum(len(record["text"]) for record in records)
    return random.Random(0).sample(records, round(min(1, share) * len(records)))


def _union(sets: dict[str, list[dict]]) -> list[dict]:
    return [record for records in sets.values() for record in records]
