import itertools

import numpy as np
import pytest
import torch
from checks import assert_same, assert_well_formed
from contract import ModelContract
from hypothesis import given
from hypothesis import strategies as st
from samples import RATED, TEXTS, rated
from torch import nn
from transformers import pipeline

from absa_hf import MilnetModel, evaluate_model, fit_thresholds, score, snippets
from absa_hf.core.sentences import sentence_spans
from absa_hf.core.words import word_spans
from absa_hf.models.milnet.clauses import clause_spans
from absa_hf.models.milnet.thresholds import best_thresholds

TINY = {"filters": 6, "gru_size": 5, "attention_size": 7, "dropout": 0}
REVIEW = "Slow. The room was dirty and the bed was lovely. Great wine!"


def build(encoder, records=RATED, **settings):
    torch.manual_seed(0)
    return MilnetModel.from_encoder(encoder, records=records, **TINY | settings)


def absa_of(encoder, **settings):
    return pipeline("absa", model=build(encoder, **settings), device="cpu")


class TestContract(ModelContract):
    records, questions = RATED, [{"text": text} for text in TEXTS]
    learning_rate = 1e-2

    def build(self, encoder, **settings):
        return build(encoder, **settings)


class TestContractWithATransformer(TestContract):
    learning_rate = 3e-3

    def build(self, encoder, **settings):
        return build(encoder, segment_encoder="transformer", **settings)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("aggregation", ["attention", "average"])
@pytest.mark.parametrize(
    "settings", [{}, {"variant": "hiernet"}, {"polarity_source": "review"}, {"segment_tokens": 10}]
)
def test_it_follows_the_equations_whatever_the_padding(encoder, settings, aggregation):
    model = build(encoder, aggregation=aggregation, **settings)
    w = {name: tensor.numpy() for name, tensor in model.state_dict().items()}

    def segment_vector(words):
        x = model.embed(torch.tensor(model.tokenizer(words, add_special_tokens=False)["input_ids"])).numpy()
        x = np.vstack([x, np.zeros((max(5 - len(x), 0), x.shape[1]), np.float32)])
        maps = (
            [
                (w[f"cnn.filters.{k}.weight"] * x[t : t + width].T).sum((1, 2)) + w[f"cnn.filters.{k}.bias"]
                for t in range(len(x) - width + 1)
            ]
            for k, width in enumerate((3, 4, 5))
        )
        return np.concatenate([np.max(features, axis=0).clip(0) for features in maps])

    v, a = np.stack([segment_vector(REVIEW[slice(*span)]) for span in [(0, 5), (6, 48), (49, 60)]]), np.ones(3) / 3
    if model.gru is not None:
        gru = nn.GRU(18, 5, bidirectional=True)
        backwards = {f"{name}_reverse": weight for name, weight in model.gru.backwards[0].state_dict().items()}
        gru.load_state_dict(model.gru.forwards[0].state_dict() | backwards)
        h = gru(torch.tensor(v))[0].detach().numpy()
    if aggregation == "attention":
        a = softmax(np.tanh(h @ w["scorer.0.weight"].T + w["scorer.0.bias"]) @ w["scorer.2.weight"][0])
    if model.config.variant == "hiernet":
        p = np.tile(softmax(w["classifier.weight"] @ (a @ h) + w["classifier.bias"]), (3, 1))
    else:
        p = softmax(v @ w["classifier.weight"].T + w["classifier.bias"])
    polarity = (np.tile(a @ p, (3, 1)) if "polarity_source" in settings else p) @ [-1, 0, 1]

    output = model(**model.encode([rated(REVIEW, 5), {"text": " ".join(TEXTS) * 2}], labelled=True))
    np.testing.assert_allclose(output.logits[0].softmax(-1).detach(), a @ p, atol=1e-5)
    np.testing.assert_allclose(output.polarity[:3].detach(), polarity, atol=1e-5)
    np.testing.assert_allclose(output.gated_polarity[:3].detach(), a * polarity, atol=1e-5)
    assert output.loss.item() == pytest.approx(-np.log(a @ p)[2], abs=1e-5)


@pytest.mark.parametrize("kind", ["cnn", "transformer"])
def test_editing_one_segment_changes_no_others_polarity(encoder, kind):
    before, after = absa_of(encoder, segment_encoder=kind)([REVIEW, REVIEW.replace("Slow", "A superb bar")])
    same = [
        segment["polarity"] == pytest.approx(other["polarity"], abs=1e-6)
        for segment, other in zip(before["segments"], after["segments"], strict=True)
    ]
    assert same == [False, True, True]


def test_classes_are_in_the_order_of_their_stars(encoder):
    model = build(encoder, [rated("a", stars) for stars in (10, 2, 7, 1)])
    assert model.config.labels == ["1", "2", "7", "10"]
    assert model.config.class_weights == pytest.approx([-1, -7 / 9, 1 / 3, 1])
    assert model.encode([rated("a", 9), rated("b", None)], labelled=True)["labels"].tolist() == [3, -100]
    worded = build(encoder, [{"text": "a", "sentiment": word} for word in ("Positive", "negative")])
    assert (worded.config.class_weights, pipeline("absa", model=worded)("a")["rating"]) == ([-1, 1], None)


@pytest.mark.parametrize(("gate", "feels"), [("none", True), ("relative", True), ("attention", False)])
def test_only_the_published_gate_makes_a_long_review_neutral(encoder, gate, feels):
    absa = absa_of(encoder, gate=gate)
    nn.init.constant_(absa.model.classifier.bias[2:], 9)
    short, long = absa(["Great wine!", "Great wine! " * 50])
    assert (short["sentiment"], short["rating"], short["segments"][0]["sentiment"]) == ("positive", 5, "positive")
    assert {segment["sentiment"] for segment in long["segments"]} == {"positive" if feels else "neutral"}


def test_a_callers_own_segments(encoder):
    absa, text = absa_of(encoder), "So so, so so."
    by_words = absa({"text": text, "segments": ["so,", " so "]})
    assert [(segment["start"], segment["end"]) for segment in by_words["segments"]] == [(3, 6), (7, 9)]
    assert_same(absa(text, segments=[{"start": 3, "end": 6}, {"start": 7, "end": 9}]), by_words)
    with pytest.raises(ValueError, match="'So' does not occur from character 6"):
        absa({"text": text, "segments": ["so,", "So"]})
    with pytest.raises(ValueError, match=r"model\.encode"):
        absa.model(**absa.tokenizer(text, return_tensors="pt"))


def test_clauses(encoder):
    text = "Lovely room, shame about the noise. We ate eggs, ham, and toast but it was cold and we left."
    expected = [
        "Lovely room,",
        "shame about the noise.",
        "We ate eggs, ham,",
        "and toast",
        "but it was cold",
        "and we left.",
    ]
    assert [segment["text"] for segment in absa_of(encoder, segments="clauses")(text)["segments"]] == expected


@given(
    st.lists(
        st.sampled_from(["Good", "but it", " ", ". ", ", ", "\n\n", "é", "好吃，", "(", "🎉", "\u200b", "and we"]),
        max_size=20,
    ).map("".join)
)
def test_segments_hold_every_word_once(text):
    for spans in (sentence_spans(text, "en"), clause_spans(text, "en")):
        assert all(span[1] <= other[0] for span, other in itertools.pairwise(spans))
        assert all(any(first <= start < last for first, last in spans) for start, _ in word_spans(text))


def test_a_long_segment_is_read_whole(encoder):
    first, other = absa_of(encoder, segment_encoder="transformer")(
        ["and so on " * 300 + word for word in ("rude", "superb")]
    )
    assert_well_formed(first, first["text"])
    assert len(first["segments"]) == 1 and first["segments"][0]["polarity"] != other["segments"][0]["polarity"]


def test_snippets_by_count_and_by_words():
    parts = [("so very good", 0.3), ("fine", 0.1), ("truly awful", -0.4), ("meh", -0.05), ("we sat down", 0.0)]
    record = {
        "text": " ".join(text for text, _ in parts),
        "segments": [{"text": text, "gated_polarity": polarity} for text, polarity in parts],
    }

    def taken(**budget):
        return [[segment["text"] for segment in side] for side in snippets(record, **budget).values()]

    assert taken() == [["so very good", "fine"], ["truly awful", "meh"]]
    assert taken(count=1) == taken(words=5) == [["so very good"], ["truly awful"]]
    assert taken(words=0.3) == [["fine"], ["truly awful"]]


def test_thresholds_are_fitted_for_macro_f1(encoder):
    low, high = best_thresholds(
        [-0.5, -0.01, 0.02, 0.3, 0.4], ["negative", "negative", "neutral", "neutral", "positive"]
    )
    assert -0.01 < low <= 0.02 and 0.3 <= high < 0.4
    absa = absa_of(encoder)
    record = absa(REVIEW)
    for segment, label in zip(
        sorted(record["segments"], key=lambda segment: segment["polarity"]),
        ["negative", "neutral", "positive"],
        strict=True,
    ):
        segment["sentiment"] = label
    assert evaluate_model(absa.model, [record])["segment_macro_f1"] < 1
    fit_thresholds(absa.model, [record])
    assert evaluate_model(absa.model, [record])["segment_macro_f1"] == 1


def test_the_majority_class_scores_as_on_spots_yelp_sentences():
    gold = ["negative"] * 409 + ["neutral"] * 231 + ["positive"] * 425
    references, answers = (
        [{"text": "a", "segments": [{"text": "a", "sentiment": label}]} for label in labels]
        for labels in (gold, ["positive"] * 1065)
    )
    assert score(answers, references)["segment_macro_f1"] == pytest.approx(0.1902, abs=5e-5)
