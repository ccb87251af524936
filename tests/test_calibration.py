"""Temperatures, and the `threshold` on detection scores."""

import json
import random

import pytest
import torch
from checks import spans_of
from encoders import tiny_model
from samples import BY_ARCHITECTURE, RECORDS
from transformers import AutoModel, pipeline

import absa_hf
from absa_hf.models.joint.calibration import calibration_error, judgements

TEXTS = [record["text"] for record in RECORDS]
NAMES = ["food", "price", "staff"]


@pytest.fixture
def model(encoder):
    torch.manual_seed(0)
    settings = {"head_size": 16, "term_threshold": 0.02, "category_threshold": 0.001, "finds_categories": True}
    return absa_hf.JointModel.from_encoder(encoder, **settings)


def detected(records):
    return [aspect["detection_score"] for record in records for aspect in record["aspects"]]


@pytest.mark.parametrize("kind", ["terms", "categories", "hier-gcn", "lsa"])
def test_a_threshold_keeps_exactly_what_reaches_it(model, encoder, kind):
    model.config.temperatures = {"term": 1.5, "category": 0.8}
    options = {"categories": {"terms": [], "categories": NAMES}, "lsa": {"extractor": model}}.get(kind, {})
    absa = pipeline("absa", model=tiny_model(kind, encoder) if kind in BY_ARCHITECTURE else model, device="cpu")
    every = sorted(detected(absa(TEXTS, threshold=0, **options)))
    middle = (every[len(every) // 2 - 1] + every[len(every) // 2]) / 2
    kept = sorted(detected(absa(TEXTS, threshold=middle, **options)))
    assert kept == pytest.approx(every[len(every) // 2 :], abs=1e-5)
    assert detected(absa(TEXTS, threshold=1, **options)) == []


def test_a_threshold_may_be_below_the_models_own(model):
    model.config.term_threshold = 0.9
    assert detected(pipeline("absa", model=model, device="cpu")(TEXTS)) == []
    assert detected(pipeline("absa", model=model, device="cpu", threshold=0.01)(TEXTS))


def test_a_pipeline_that_extracts_keeps_its_own_threshold(model, encoder):
    absa = pipeline("absa", model=tiny_model("lsa", encoder), device="cpu")
    assert detected(absa(TEXTS, extractor=model))
    assert detected(absa(TEXTS, extractor=pipeline("absa", model=model, device="cpu", threshold=0.9))) == []


@pytest.mark.parametrize("value", [-0.1, 50, "0.5", True, float("nan")])
def test_a_threshold_is_a_probability(absa, value):
    with pytest.raises(ValueError, match="from 0 to 1"):
        absa("Good wine.", threshold=value)


def test_a_model_that_detects_nothing_takes_no_threshold(encoder):
    with pytest.raises(TypeError, match="no option 'threshold'"):
        pipeline("absa", model=tiny_model("milnet", encoder), device="cpu")("Good wine.", threshold=0.5)


def test_the_command_takes_a_threshold(run):
    found = [
        json.loads(run(f"predict --model MODEL --threshold {threshold} --text", TEXTS[0])[1]) for threshold in (0, 1)
    ]
    assert [bool(record["aspects"]) for record in found] == [True, False]


def test_the_calibration_error_is_the_mean_gap_of_the_bins():
    assert calibration_error([0.95, 0.95, 1.0, 0.25], [True, False, True, False]) == pytest.approx((0.9 + 0.25) / 4)


def test_calibrating_mends_an_overconfident_model_and_keeps_its_answers(model, tmp_path):
    model.reader.classifier.weight.data *= 5
    model.term_tagger[2].votes.bias.data += 1
    rng, words = random.Random(0), sorted({word for text in TEXTS for word in text.split() if word.isalpha()})
    records = []
    for _ in range(150):
        term, *rest = rng.sample(words, 5)
        aspect = {"start": 0, "end": len(term), "sentiment": rng.choice(model.config.labels)}
        records.append({"text": " ".join([term, *rest]), "aspects": [aspect], "complete": ["terms"]})
    absa = pipeline("absa", model=model, device="cpu")

    def error():
        found = judgements(absa, records)["term_sentiment"]
        return calibration_error(
            [max(scores) for scores, _ in found], [scores[right] == max(scores) for scores, right in found]
        )

    model.config.term_threshold = sorted(detected(absa(TEXTS)))[5] + 1e-3
    before, answers = error(), absa(TEXTS)
    assert absa_hf.calibrate(model, records).keys() == {"term", "term_sentiment"}
    assert error() < before / 2
    assert list(map(spans_of, absa(TEXTS))) == list(map(spans_of, answers))
    assert detected(absa(TEXTS)) != pytest.approx(detected(answers), abs=1e-3)
    assert dict(model.config.temperatures) == absa_hf.calibrate(model, records)
    model.save_pretrained(tmp_path)
    assert AutoModel.from_pretrained(tmp_path).config.temperatures == model.config.temperatures


def test_too_few_labels_are_refused(model):
    with pytest.raises(ValueError, match="to check 100"):
        absa_hf.calibrate(model, RECORDS[:2])
