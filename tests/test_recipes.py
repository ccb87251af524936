"""The parts of the English recipe that could teach a model wrong labels."""

import argparse
import random

import pytest
import torch
from augmenting import as_typed, clauses, negated, with_asides
from joint_recipe import fit, softened
from mixing import draw_batches, renamed, with_compound_names
from written_reviews import written_sources

import absa_hf
from absa_hf.core.gold import gold_record, is_masked


def labelled(text, *aspects):
    labelled = [{"term": term, "sentiment": sentiment, "opinions": [opinion]} for term, sentiment, opinion in aspects]
    return gold_record({"text": text, "aspects": labelled, "complete": ["terms", "opinions"]})


def labels_of(record):
    return [(aspect["term"], aspect["sentiment"], aspect["opinions"][0]["text"]) for aspect in record["aspects"]]


def test_tokenised_text_is_put_as_typed():
    record = as_typed(labelled("I don 't like the Wi - Fi ( too slow ) .", ("Wi - Fi", "negative", "slow")))
    assert (record["text"], labels_of(record)) == (
        "I don't like the Wi-Fi (too slow).",
        [("Wi-Fi", "negative", "slow")],
    )


def test_negation_flips_only_its_own_term():
    record = labelled(
        "The keys aren't good, but what a nice lid.", ("keys", "negative", "good"), ("lid", "positive", "nice")
    )
    flipped = negated(record, random.Random(0))
    assert flipped["text"] == "The keys are good, but what a nice lid."
    assert labels_of(flipped) == [("keys", "positive", "good"), ("lid", "positive", "nice")]


def test_asides_keep_every_label():
    asides = clauses([labelled("Sadly the fan is loud at night.", ("fan", "negative", "loud"))]) * 3
    record = with_asides(labelled("The lid is nice.", ("lid", "positive", "nice")), asides, random.Random(1))
    assert record["text"].startswith("The lid is nice, ") and record["text"].endswith(" fan is loud.")
    assert labels_of(record) == [("lid", "positive", "nice"), ("fan", "negative", "loud")]


def test_a_concept_is_denied_only_where_the_record_would_have_said_so():
    record = gold_record({"text": "Dear.", "aspects": [{"category": "FOOD#PRICES", "sentiment": "negative"}]})
    concepts = {"price": "price|cost", "service": "staff"}
    assert [aspect["category"] for aspect in renamed(record, concepts)["aspects"]] == ["price"]
    assert renamed(record, concepts)["not_mentioned"] == []
    assert renamed(record | {"complete": ["categories"]}, concepts)["not_mentioned"] == ["staff"]


def test_a_compound_name_is_denied_wherever_its_last_part_is():
    said = {"text": "Warm pool.", "aspects": [{"term": "pool", "category": "spa"}], "not_mentioned": ["price"]}
    dear = {"text": "Dear.", "aspects": [{"term": None, "category": "price"}], "not_mentioned": ["spa"]}
    first, second = with_compound_names([said, dear], "hotel", random.Random(1))
    assert first["not_mentioned"] == [second["aspects"][0]["category"], "pool price"] == ["hotel price", "pool price"]
    assert second["not_mentioned"] == [first["aspects"][0]["category"]]


def test_a_teachers_scores_take_the_place_of_its_labels(absa):
    records = [absa("Good wine.", terms=["wine"]), labelled("Bad soup.", ("soup", "negative", "Bad"))]
    batch = softened(absa.model.encode(records, labelled=True), records, labels := absa.model.config.labels)
    assert batch["labels"].tolist() == [[-100], [labels.index("negative")]]
    assert batch["soft_labels"].flatten().tolist() == pytest.approx(
        [*records[0]["aspects"][0]["scores"].values(), *(float(label == "negative") for label in labels)]
    )


def test_the_written_reviews_are_whole_and_train(encoder, tmp_path):
    sources = written_sources(passes=1)
    aspects = [aspect for source in sources.values() for record in source.records for aspect in record["aspects"]]
    assert (len(sources), any(map(is_masked, aspects))) == (136, False)
    model = absa_hf.JointModel.from_encoder(encoder, finds_categories=True, head_size=16)
    before = model.category_reader.classifier.weight.clone()
    batches = draw_batches({"cars": sources["written cars"]}, model.tokenizer)[:3]
    assert fit(model, batches, {"wine"}, 1e-3, argparse.Namespace(out=tmp_path, bf16=False))
    assert not torch.equal(model.category_reader.classifier.weight.cpu(), before)
