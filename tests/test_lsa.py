import sys

import numpy as np
import pytest
import torch
from checks import as_tensor, assert_same, quiet_arguments
from contract import TermContract
from encoders import FAMILIES
from samples import QUESTIONS, RECORDS, record
from transformers import pipeline

from absa_hf import AbsaTrainer, LsaConfig, LsaModel, evaluate_model
from absa_hf.models.lsa import syntax
from absa_hf.models.lsa.modeling_lsa import local_weights

TEXT = "the wine is great and the battery life is awful but service is slow"
TERMS = {"wine": (1, 2), "battery life": (6, 8), "service": (11, 12)}  # in words, which here are tokens
# superb <- gumbo <- The; superb <- was; the full stop is not attached.
PARSED = {"text": "The gumbo was superb .", "terms": ["gumbo"]}
WORDS, HEADS = [[0, 3], [4, 9], [10, 13], [14, 20], [21, 22]], [1, 3, 3, 3, 4]


class TestContract(TermContract):
    def build(self, encoder, **settings):
        return LsaModel.from_encoder(encoder, records=RECORDS, **settings)


class TestContractOfP(TermContract):
    def build(self, encoder, **settings):
        return LsaModel.from_encoder(encoder, records=RECORDS, variant="P", **settings)


def by_the_paper(model, target):
    """The paper's equations for one target of `TEXT`, with each sentence pair encoded alone and without padding."""
    config, weights = model.config, {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    names, n = list(TERMS), len(TEXT.split()) + 2
    index = names.index(target)
    window = {"left": names[max(index - 1, 0)], "target": target, "right": names[min(index + 1, 2)]}
    window = {slot: term for slot, term in window.items() if slot == "target" or config.window in (slot, "both")}

    def encoded(term):
        return model.encoder(**model.tokenizer(TEXT, term, return_tensors="pt")).last_hidden_state[0].detach().numpy()

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def sa(name, x):
        parts = [linear(f"{name}.query", x), *np.split(linear(f"{name}.key_value", x), 2, axis=1)]
        heads = []
        for q, k, v in zip(*(np.split(part, 2, axis=1) for part in parts), strict=True):
            scores = np.exp(q @ k.T / np.sqrt(q.shape[1]))
            heads.append(scores / scores.sum(axis=1, keepdims=True) @ v)
        return np.tanh(np.hstack(heads))

    def weight(i, term):
        gaps = [abs(i - (word + 1)) for word in range(*TERMS[term])]
        d = min(gaps) if config.distance == "edge" else sum(gaps) / len(gaps)
        return (
            0 if i >= n else 1 if d <= config.alpha else 0 if config.weighting == "cdm" else 1 - (d - config.alpha) / n
        )

    h, features = encoded(target), []
    left, right = {"learned": weights.get("eta", (1, 1)), "off": (1, 1), 0.3: (0.3, 0.7)}[config.eta]
    for slot, term in window.items():
        if config.variant == "P":
            feature = np.pad(encoded(term), [(0, 2), (0, 0)])[: len(h)]
        else:
            feature = sa(f"slot_attention.{slot}", np.array([weight(i, term) * state for i, state in enumerate(h)]))
        features.append({"left": max(left, 0), "target": 1, "right": max(right, 0)}[slot] * feature)
    output = linear("aggregate", np.hstack(features))
    output = linear("fuse", output if config.variant == "P" else np.hstack([h, output]))
    return linear("classifier", np.tanh(linear("pool", sa("attention", output)[0])))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"variant": "P"},
        {"weighting": "cdm", "alpha": 1},
        {"distance": "mean", "eta": 0.3},
        {"window": "left", "eta": "off"},
        {"window": "right", "variant": "P"},
        {"window": "none"},
    ],
)
def test_a_padded_batch_follows_the_papers_equations(encoder, settings):
    model = LsaModel.from_encoder(encoder, **settings).eval()
    model.classifier.weight.data *= 50
    if model.eta is not None:
        model.eta.data = as_tensor(0.5, 2)
    longer = {"text": TEXT + " today and the room is dirty", "terms": ["room"]}
    logits = model(**model.encode([longer, {"text": TEXT, "terms": list(TERMS)[::-1]}, longer])).logits[1:4]
    np.testing.assert_allclose(logits.detach(), [by_the_paper(model, term) for term in TERMS], atol=1e-4)


@pytest.mark.parametrize(
    ("weighting", "expected"), [("cdw", [1, 1, 0.8, 0.5, 0, 0, 0]), ("cdm", [1, 1, 0, 0, 0, 0, 0])]
)
def test_weights_fall_beyond_alpha_and_are_zero_on_the_appended_term(weighting, expected):
    weights = local_weights(as_tensor([0, 3, 4, 5.5, 20]), torch.tensor([5]), 7, LsaConfig(weighting=weighting))
    torch.testing.assert_close(weights.float(), as_tensor(expected))


def test_neighbours_go_by_position_within_the_sentence_and_a_missing_one_is_a_copy(encoder):
    model = LsaModel.from_encoder(encoder)
    labelled = record(
        TEXT + ". A superb bed.", *((term, "positive") for term in ["bed", "service", "wine", "battery life"])
    )
    assert model.encode([labelled], labelled=True)["neighbours"].tolist() == [[0, 1], [-1, 1], [-1, 0], [0, 0]]


@pytest.mark.parametrize("sentiments", [["negative", "positive", "neutral"], [None, None, None], ["conflict"] * 3])
def test_no_label_reaches_the_input(encoder, sentiments):
    model = LsaModel.from_encoder(encoder)
    labelled = model.encode([record(TEXT, *zip(TERMS, sentiments, strict=True))], labelled=True)
    del labelled["labels"], labelled["term_counts"]
    torch.testing.assert_close(labelled, model.encode([{"text": TEXT, "terms": list(TERMS)}]), rtol=0, atol=0)


@pytest.mark.parametrize(("window", "heard"), [("both", "lr"), ("left", "l"), ("right", "r"), ("none", "")])
def test_the_window_hears_only_its_own_sides(encoder, window, heard):
    absa = pipeline("absa", model=LsaModel.from_encoder(encoder, window=window, weighting="cdm"))

    def middle(*others):
        aspects = absa(TEXT, terms=["battery life", *others])["aspects"]
        return next(aspect["score"] for aspect in aspects if aspect["term"] == "battery life")

    sides = {"l": "wine", "r": "service"}
    assert "".join(side for side, term in sides.items() if abs(middle(term) - middle()) > 1e-6) == heard


@pytest.mark.parametrize("variant", "PT")
@pytest.mark.parametrize("family", FAMILIES)
def test_any_encoder_takes_one_pass_for_each_term(encoder_of, family, variant, tmp_path):
    absa, rows = pipeline("absa", model=LsaModel.from_encoder(encoder_of(family), variant=variant)), []
    with absa.model.encoder.register_forward_hook(lambda _, __, output: rows.append(len(output.last_hidden_state))):
        answers = absa(QUESTIONS)
    assert sum(rows) == sum(len(question["terms"]) for question in QUESTIONS)
    absa.save_pretrained(tmp_path)
    assert_same(pipeline("absa", model=str(tmp_path))(QUESTIONS, batch_size=1), answers)


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2"])
def test_rows_are_the_tokenizers_own_pairs(encoder_of, family):
    model = LsaModel.from_encoder(encoder_of(family))
    inputs = model.encode([{"text": "wine is great", "terms": ["wine"]}])
    for name, expected in model.tokenizer("wine is great", "wine").items():
        assert inputs[name].tolist() == [expected]


def test_eta_starts_at_one_has_its_own_rate_and_is_clamped(encoder, tmp_path):
    model = LsaModel.from_encoder(encoder)
    assert model.eta.tolist() == [1, 1]
    groups = AbsaTrainer(model, quiet_arguments(tmp_path, learning_rate=2e-5)).create_optimizer().param_groups
    assert {(weight is model.eta, group["lr"]) for group in groups for weight in group["params"]} == {
        (True, 1e-3),
        (False, 2e-5),
    }
    model.eta.data = as_tensor(-0.5, 2)
    assert model.differential_weights().tolist() == [0, 2]


def test_path_lengths_in_a_forest():
    expected = [[0, 1, 3, 2, 5], [1, 0, 2, 1, 5], [3, 2, 0, 1, 5], [2, 1, 1, 0, 5], [5, 5, 5, 5, 0]]
    assert syntax.path_lengths(HEADS).tolist() == expected


# [CLS] the g ##u ##m ##b ##o was superb . [SEP]
TREE_DISTANCES = [[5, 1, 0, 0, 0, 0, 0, 2, 1, 5, 5]]


@pytest.mark.parametrize("parse", [{"heads": HEADS}, {"distances": syntax.path_lengths(HEADS).tolist()}])
def test_supplied_syntax_gives_each_token_its_words_distance(encoder, parse):
    model, supplied = LsaModel.from_encoder(encoder, variant="S", spacy_model="none"), {"words": WORDS, **parse}
    assert model.encode([PARSED | {"syntax": supplied}])["distances"].tolist() == TREE_DISTANCES
    two_words = model.encode([PARSED | {"terms": ["The gumbo"], "syntax": supplied}])["distances"]
    assert two_words.tolist() == [[5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 2.5, 1.5, 5, 5]]
    assert "accuracy" in evaluate_model(model, [record(PARSED["text"], ("gumbo", "positive")) | {"syntax": supplied}])


@pytest.mark.parametrize(
    "parse", [[1, 2], {"words": WORDS}, {"words": WORDS, "heads": [1]}, {"words": [[0, 99]], "heads": [0]}]
)
def test_syntax_that_does_not_fit_is_refused(encoder, parse):
    with pytest.raises(ValueError, match="does not fit"):
        LsaModel.from_encoder(encoder, variant="S").encode([PARSED | {"syntax": parse}])


def test_spacys_words_are_aligned_by_offsets(encoder, monkeypatch):
    spacy = pytest.importorskip("spacy")
    vocabulary = spacy.blank("en").vocab
    document = spacy.tokens.Doc(vocabulary, PARSED["text"].split(), heads=HEADS, deps=["dep"] * 5)
    monkeypatch.setattr(spacy, "load", lambda name, **_: {PARSED["text"]: document}.__getitem__)
    model = LsaModel.from_encoder(encoder, variant="S", spacy_model="known_parse")
    assert model.encode([PARSED | {"text": "Lovely!  " + PARSED["text"]}])["distances"].tolist() == TREE_DISTANCES


def test_without_spacy_the_error_says_what_to_install(encoder, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(OSError, match="pip install spacy"):
        LsaModel.from_encoder(encoder, variant="S", spacy_model="absent").encode([PARSED])


def test_texts_of_several_sentences_teach_a_model_to_read_them_together(encoder):
    tweets = [record | {"text": "Look! " + record["text"]} for record in RECORDS]
    for records, read in [(RECORDS, "the wine is great ."), (tweets, "lovely ! the wine is great .")]:
        model = LsaModel.from_encoder(encoder, records=records)
        ids = model.encode([{"text": "Lovely! The wine is great.", "terms": ["wine"]}])["input_ids"][0]
        assert model.tokenizer.convert_ids_to_tokens(ids) == f"[CLS] {read} [SEP] wine [SEP]".split()


def test_plain_tokenizer_output_is_refused(encoder):
    model = LsaModel.from_encoder(encoder)
    with pytest.raises(ValueError, match=r"model\.encode"):
        model(**model.tokenizer("great wine", return_tensors="pt"))
