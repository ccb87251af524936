import numpy as np
import pytest
import torch
from checks import assert_same, assert_well_formed
from contract import TermContract
from encoders import FAMILIES
from samples import RECORDS, record
from transformers import pipeline

from absa_hf import JointModel
from absa_hf.models.joint.tagging import best_spans, tag_labels, without_overlaps

_ = -100


class TestContract(TermContract):
    def build(self, encoder, **settings):
        return JointModel.from_encoder(encoder, records=RECORDS, **{"head_size": 32, "dropout": 0} | settings)


def begins(model, labelled):
    """The label of "a term begins here" at each word of a record."""
    return model.encode([labelled], labelled=True)["term_tags"][0, 1:-1, 0].tolist()


@pytest.mark.parametrize("family", FAMILIES)
def test_any_encoder_finds_terms_and_reloads(eager_of, family, tmp_path):
    absa, texts = eager_of(family), [record["text"] for record in RECORDS]
    found = absa(texts)
    for result, text in zip(found, texts, strict=True):
        assert_well_formed(result, text)
    assert any(aspect["opinions"] for result in found for aspect in result["aspects"])
    absa.save_pretrained(tmp_path)
    assert_same(pipeline("absa", model=str(tmp_path), device="cpu")(texts, batch_size=1), found)


@pytest.mark.parametrize("terms", [None, ["curry", "superb", "waiter", "rude"]])
def test_a_passage_takes_one_encoder_pass(absa, terms):
    rows = []
    with absa.model.encoder.register_forward_hook(lambda _, __, output: rows.append(len(output.last_hidden_state))):
        result = absa("The curry was superb. Our waiter was rude.", terms=terms)
    assert len(result["aspects"]) > 2
    assert rows == [1]


def test_a_found_term_is_judged_as_if_it_were_given(absa):
    found = absa(RECORDS[0]["text"])["aspects"]
    given = absa(RECORDS[0]["text"], terms=found)["aspects"]
    assert all(0 < aspect.pop("detection_score") <= 1 for aspect in found)
    assert_same(found, given)


def test_the_tokenizers_output_is_enough(absa):
    model, text = absa.model, "The wine is great."
    plain = model(**model.tokenizer(text, return_tensors="pt"))
    assert len(plain.logits) > 0
    torch.testing.assert_close(plain.logits, model(**model.encode([text])).logits)


def test_unannotated_is_not_negative(absa):
    text, term = "great battery life and screen", ("battery life", "positive")
    assert begins(absa.model, record(text, term, complete=["terms"])) == [0, 1, 0, 0, 0]
    assert begins(absa.model, record(text, term, complete=[])) == [_, 1, 0, _, _]


def test_a_term_without_a_place_is_masked(absa):
    assert begins(absa.model, record("wine and wine today", ("wine", "positive"))) == [_, 0, _, 0]
    assert begins(absa.model, record("wine and salad", ("beer", "positive"))) == [_, _, _]


def test_opinions_are_negative_only_where_complete(absa):
    def tags(complete):
        labelled = record("the wine is great", ("wine", "positive", "great"), complete=complete)
        return absa.model.encode([labelled], labelled=True)["opinion_tags"][0, 0, 1:-1, 0].tolist()

    assert (tags(["opinions"]), tags(["terms"])) == ([0, 0, 0, 1], [_, _, _, 1])


@pytest.mark.parametrize("sentiments", [["conflict"], ["positive", "negative"]])
def test_a_conflict_is_a_term_without_a_sentiment(absa, sentiments):
    labelled = record("the wine", *(("wine", sentiment) for sentiment in sentiments))
    assert begins(absa.model, labelled) == [0, 1]
    assert absa.model.encode([labelled], labelled=True)["labels"].tolist() == [[_]]


def test_each_word_of_a_long_sentence_is_taught_once(absa):
    words = ["the", "battery", "life"] * 40
    aspects = [{"start": 17 * index + 4, "end": 17 * index + 16, "sentiment": "positive"} for index in range(40)]
    batch = absa.model.encode([{"text": " ".join(words), "aspects": aspects, "complete": ["terms"]}], labelled=True)
    tags = batch["term_tags"][..., 0]
    assert len(tags) > 3
    assert tags[tags != _].tolist() == [0, 1, 0] * 40
    assert (batch["labels"] != _).sum() == 40


def test_a_model_reports_only_what_it_was_taught(encoder, checkpoint):
    partial = [record | {"complete": []} for record in RECORDS]
    model = JointModel.from_encoder(encoder, records=partial, opinion_threshold=0.001)
    assert not model.processor.finds_terms
    result = pipeline("absa", model=model, extractor=checkpoint)(RECORDS[0]["text"])
    assert result["complete"] == ["terms"]
    assert [aspect["opinions"] for aspect in result["aspects"]] == [[]] * len(result["aspects"]) != []


def test_labels_come_from_the_terms(encoder):
    starred = [record | {"sentiment": "Mixed"} for record in RECORDS]
    assert JointModel.from_encoder(encoder, records=starred).config.labels == ["negative", "neutral", "positive"]
    model = JointModel.from_encoder(
        encoder, records=[record("a b c", ("a", "gut"), ("b", "schlecht"), ("c", "conflict"))]
    )
    assert model.config.labels == ["gut", "schlecht"]
    with pytest.raises(ValueError, match=r"'positive' is not among.*gut"):
        model.encode(RECORDS, labelled=True)


def test_a_spans_probability_is_its_chain_of_decisions():
    begin, end = torch.tensor([0.9, 0.1, 0.1, 0.6]), torch.tensor([0.2, 0.99, 0.7, 0.9])
    edges = torch.tensor([[3, 1, 2, 3]])  # the middle tokens are one word
    spans, scores = best_spans(torch.stack([begin, end], dim=1).logit()[None], edges, 0.5, max_tokens=4)
    assert spans.tolist() == [[0, 0, 3], [0, 3, 4]]
    torch.testing.assert_close(scores, torch.tensor([0.9 * 0.8 * 0.7, 0.6 * 0.9]))


def test_tags_stand_at_the_edges_of_words():
    labels = tag_labels(np.array([3, 1, 2, 3, 3]), [(1, 4)], complete=True)
    assert labels.T.tolist() == [[0, 1, _, 0, 0], [_, _, 0, 1, _]]


def test_overlaps_go_to_the_higher_score():
    assert without_overlaps([(0, 5), (4, 9), (8, 12), (12, 14)], [0.6, 0.9, 0.7, 0.1]) == [1, 3]
