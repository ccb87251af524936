import evaluate
import pandas as pd
import pytest
from encoders import tiny_model
from samples import RATED, RECORDS, record
from transformers import pipeline

import absa_hf
from absa_hf import AbsaEvaluator, evaluate_model, metric_path, score
from absa_hf.evaluation.scoring import compare

TEXT = "good soup, bad tea, odd cake, a spoon"
GOLD = record(
    TEXT, ("soup", "positive", "good"), ("tea", "negative", "bad"), ("cake", "conflict", "odd"), ("spoon", "neutral")
)


def test_given_terms():
    answers = [("soup", "positive"), ("tea", "positive"), ("cake", "negative"), ("spoon", "neutral")]
    # F1 is 2/3 for positive, 0 for negative and 1 for neutral; the conflict counts nowhere.
    assert score([record(TEXT, *answers, complete=[])], [GOLD]) == pytest.approx({"accuracy": 2 / 3, "macro_f1": 5 / 9})


def test_an_unanswered_term_is_wrong():
    assert score([record(TEXT, ("soup", "positive"), complete=[])], [GOLD])["accuracy"] == pytest.approx(1 / 3)


def test_found_terms_match_exactly():
    found = [
        ("soup", "positive", "good", "odd"),
        ("tea", "positive", "bad"),
        ("cake", "negative", "odd"),
        ("a spoon", "neutral"),
    ]
    counts = {"term": (3, 4, 4), "term_sentiment": (1, 3, 3), "triplet": (1, 3, 2)}  # right, found, wanted
    expected = {}
    for name, (right, many, wanted) in counts.items():
        expected |= {
            f"{name}_precision": right / many,
            f"{name}_recall": right / wanted,
            f"{name}_f1": 2 * right / (many + wanted),
        }
    assert score([record(TEXT, *found)], [GOLD]) == pytest.approx(expected)


def test_two_polarities_count_neither_way_and_a_repeated_term_once():
    gold = record("soup and tea", ("soup", "positive"), ("soup", "negative"), ("tea", "neutral"), ("tea", "neutral"))
    scores = score([record("soup and tea", ("soup", "neutral"), ("tea", "neutral"))], [gold])
    assert (scores["term_f1"], scores["term_sentiment_f1"]) == (1, 1)


def test_a_masked_term_counts_neither_way():
    gold, found = (
        record("tea, tea, soup", ("tea", "positive"), ("soup", "neutral")),
        record("tea, tea, soup", ("soup", "neutral")),
    )
    found["aspects"].append({"start": 0, "end": 3, "sentiment": "negative"})
    assert score([found], [gold])["term_f1"] == 1
    assert score([found], [record("tea, tea, soup", ("tae", "positive"), ("soup", "neutral"))])["term_f1"] == 1
    assert score([found], [record("tea, tea, soup", ("soup", "neutral"))])["term_precision"] == 0.5


def test_only_complete_references_score_what_was_found():
    found = record(TEXT, ("soup", "positive", "good"))
    assert score([found], [GOLD | {"complete": []}]) == {}
    assert "triplet_f1" not in score([found], [GOLD | {"complete": ["terms"]}])
    assert score([found, found], [GOLD, GOLD | {"complete": []}]) == score([found], [GOLD])


def test_predictions_must_line_up():
    with pytest.raises(ValueError, match="1 predictions for 2 references"):
        score([GOLD], [GOLD, GOLD])
    with pytest.raises(ValueError, match="same order"):
        score([record("other")], [GOLD])


def test_rated_categories_are_averaged_by_category():
    def rated(overall, **by_category):
        return {
            "text": "a",
            "sentiment": overall,
            "aspects": [{"category": name, "sentiment": sentiment} for name, sentiment in by_category.items()],
        }

    gold = [rated("good", food="good", room="bad", pool="bad"), rated("bad", food="bad")]
    answers = [rated("good", food="good", room="bad"), rated("good", food="good", room="good")]
    # Food has F1s of 2/3 and 0, and the room 1. The pool is not one of the model's, and the second room has no label.
    expected = {
        "category_accuracy": 2 / 3,
        "category_macro_f1": 2 / 3,
        "overall_accuracy": 1 / 2,
        "overall_macro_f1": 1 / 3,
    }
    assert score(answers, gold) == pytest.approx(expected)


def test_stars():
    answers, gold = ([{"text": "a", "rating": rating} for rating in stars] for stars in ([5, 3, 1], [5, 4, 5]))
    assert score(answers, gold) == pytest.approx({"rating_accuracy": 1 / 3, "rating_error": 5 / 3})


def test_the_bootstrap_resamples_whole_records():
    def interval(terms):
        right, wrong = (
            [record("a b c d", *((term, label) for term in terms), complete=[])] for label in ("positive", "negative")
        )
        return compare(right * 200 + wrong * 200, right * 400).intervals()["accuracy"]

    assert interval("a") == interval("abcd") == pytest.approx((0.451, 0.549), abs=0.007)


def test_the_evaluate_module_and_the_evaluator(absa, tmp_path):
    metric = evaluate.load(metric_path("aspects"), cache_dir=str(tmp_path))
    answers = [answer | {"id": 7} for answer in absa([item["text"] for item in RECORDS])]
    assert metric.compute(predictions=answers, references=RECORDS) == score(answers, RECORDS) != {}
    metric.add(prediction=GOLD, reference=GOLD)
    assert metric.compute()["triplet_f1"] == 1

    expected = evaluate_model(absa.model, RECORDS)
    assert AbsaEvaluator().compute(absa, RECORDS).items() > expected.items()
    accuracy = AbsaEvaluator().compute(absa.model, RECORDS, strategy="bootstrap", n_resamples=50)["accuracy"]
    assert (
        accuracy["confidence_interval"][0]
        < accuracy["score"]
        == expected["accuracy"]
        < accuracy["confidence_interval"][1]
    )


@pytest.mark.parametrize("name", ["man", "milnet"])
def test_the_metric_scores_stars_as_the_model_does(encoder, name):
    model = tiny_model(name, encoder)
    predictions = pipeline("absa", model=model)([record["text"] for record in RATED])
    scores = evaluate.load(absa_hf.metric_path()).compute(predictions=predictions, references=RATED)
    assert "overall_accuracy" in scores
    assert scores == absa_hf.evaluate_model(model, RATED)


def test_half_stars_and_the_letter_case_of_segments_are_read_as_in_training():
    segment = {"text": "Fine.", "start": 0, "end": 5}
    answer = {"text": "Fine.", "sentiment": "negative", "segments": [segment | {"sentiment": "positive"}]}
    scores = score([answer], [{"text": "Fine.", "rating": 3.5, "segments": [segment | {"sentiment": "Positive"}]}])
    assert (scores["overall_accuracy"], scores["segment_accuracy"]) == (1, 1)


def test_the_evaluator_reads_a_table_as_the_model_does(encoder):
    model = tiny_model("hier-gcn", encoder)
    name = model.config.categories[0]
    frame = pd.DataFrame({"text": [f"Fine {name}."], "aspect": [name], "sentiment": ["positive"]})
    assert "category_f1" in AbsaEvaluator().compute(model, frame)
