"""The parts of the general recipe that could teach a model wrong labels."""

import math
import random

import pytest
import torch
from checks import assert_same
from general import patterns
from general.augmenting import as_typed, clauses, negated, with_asides
from general.batches import Batcher
from general.caching import cache_encoder
from general.category_teacher import CategoryTeacher, pair_loss
from general.drawing import labelled_runs
from general.fitting import Budget, fit, joint_loss
from general.multilingual_sets import LANGUAGES, native_names
from general.naming import renamed, with_compound_names
from general.source import Source
from general.teaching import Teachers
from general.written import written_sources

import absa_hf
from absa_hf.core.gold import gold_record, is_masked

_ = -100


@pytest.fixture(scope="module")
def written():
    return written_sources(passes=1)


@pytest.fixture
def model(encoder):
    torch.manual_seed(0)
    return absa_hf.JointModel.from_encoder(encoder, finds_categories=True, finds_implicit_opinions=True, head_size=16)


def collated(model, record, **source):
    return Batcher(model.processor, 500, {"wine"}).collate(
        [record | {"convention": Source([], 1, **source).convention}]
    )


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
    assert [aspect["category"] for aspect in renamed(record, concepts)["aspects"]] == [None, "price"]
    assert renamed(record, concepts)["not_mentioned"] == []
    assert renamed(record | {"complete": ["categories"]}, concepts)["not_mentioned"] == ["staff"]


def test_a_compound_name_is_denied_wherever_its_last_part_is():
    said = {"text": "Warm pool.", "aspects": [{"term": "pool", "category": "spa"}], "not_mentioned": ["price"]}
    dear = {"text": "Dear.", "aspects": [{"term": None, "category": "price"}], "not_mentioned": ["spa"]}
    first, second = with_compound_names([said, dear], "hotel", random.Random(1))
    assert first["not_mentioned"] == [second["aspects"][0]["category"], "pool price"] == ["hotel price", "pool price"]
    assert second["not_mentioned"] == [first["aspects"][0]["category"]]


@pytest.mark.parametrize(("terms", "begins"), [("all", [0, 1, 0, 0]), ("judged", [0, 1, 0, _]), ("not", [_, _, _, _])])
def test_a_set_teaches_only_the_terms_that_it_marks(model, terms, begins):
    batch = collated(model, labelled("great salad and wine", ("salad", "positive", "great")), terms=terms)
    assert batch["term_tags"][0, 1:-1, 0].tolist() == begins


@pytest.mark.parametrize(("sentences", "labels"), [("all", [1, 0]), ("some", [1, _]), ("not", [_, _])])
def test_a_sentence_has_no_opinion_only_in_a_set_that_would_have_said_so(model, sentences, labels):
    batch = collated(model, labelled("Great salad. We sat down.", ("salad", "positive", "Great")), sentences=sentences)
    assert batch["implicit_detection_labels"].tolist() == labels


def test_a_teachers_scores_take_the_place_of_its_labels(model):
    wine = {"term": "wine", "sentiment": "positive", "scores": {"negative": 0.1, "neutral": 0.2, "positive": 0.7}}
    category_scores = {"drinks": [0.8, 0.0, 0.5, 0.5], "price": [0.1, 1.0, 0.0, 0.0]}
    aspects = [wine, {"term": "salad", "sentiment": "negative"}]
    record = {"text": "wine and salad", "aspects": aspects, "not_mentioned": list(category_scores)}
    batch = collated(model, record | {"category_scores": category_scores})
    torch.testing.assert_close(batch["soft_labels"], torch.tensor([[0.1, 0.2, 0.7], [1, 0, 0]]))
    torch.testing.assert_close(batch["soft_presence"], torch.tensor([[0.8, 0.1]]))
    torch.testing.assert_close(batch["soft_category_labels"], torch.tensor([[[0, 0.4, 0.4], [0.1, 0, 0]]]))
    assert (batch["labels"].tolist(), batch["link_labels"].tolist()) == ([[_, _]], [[_, 0], [_, 0]])


def test_a_patterns_marks_become_offsets():
    marked = "[o* poor] [t0 tea] and [t1 cake], [o1 1/5]"
    record = patterns.from_marks(marked, ["negative", "negative"], ["drinks", None], random.Random(1))
    found = [(aspect["term"], [opinion["text"] for opinion in aspect["opinions"]]) for aspect in record["aspects"]]
    assert (record["text"], found) == ("Poor tea and cake, 1/5", [("tea", ["Poor"]), ("cake", ["Poor", "1/5"])])


def test_every_aspect_of_a_pattern_has_its_term(written):
    records = patterns.filled_in(written["written cars"], 300, random.Random(0)).records
    assert len(records) == 300
    assert all(aspect["term"] and "[" not in record["text"] for record in records for aspect in record["aspects"])


def test_a_cached_encoder_gives_the_same_answers_and_runs_once(model):
    absa, texts = absa_hf.AbsaPipeline(model, device="cpu", threshold=0.01), ["Great wine.", "The salad was awful."]
    expected, calls = absa(texts), []
    cache_encoder(model)
    model.encoder.embeddings.register_forward_hook(lambda _module, _inputs, output: calls.append(len(output)))
    assert_same([absa(texts[0]), *absa(texts), *absa(texts)], [expected[0], *expected, *expected])
    assert calls == [1, 1]


def test_the_written_data_is_whole(written):
    aspects = [aspect for source in written.values() for record in source.records for aspect in record["aspects"]]
    assert not any(map(is_masked, aspects))
    assert {"en", "de", "zh"} < {source.language for source in written.values()} < set(LANGUAGES)
    assert all(all(native_names(language).values()) for language in LANGUAGES)


def test_the_teachers_train_and_a_student_learns_from_their_labels(model, written, encoder, tmp_path):
    source, budget = written["written cars"], Budget(steps=3, minutes=math.inf, batch_tokens=500, workers=0, bf16=False)
    category_teacher = CategoryTeacher(str(encoder))

    def pairs(rng):
        return category_teacher.batches(labelled_runs([source], rng), 500, rng)

    assert fit(category_teacher.model, pairs, pair_loss, 1e-3, budget, tmp_path / "teacher") == 3
    teachers = Teachers(absa_hf.AbsaPipeline(model, device="cpu"), category_teacher, ["price", "comfort"])
    texts = [record["text"] for record in source.records[:20]]
    taught = list(teachers.label(texts, random.Random(0)))
    assert [record["text"] for run in taught for record in run] == texts

    before, batcher = model.category_reader.classifier.weight.clone(), Batcher(model.processor, 500, set())
    assert fit(model, lambda rng: batcher.batches(taught * 3, rng), joint_loss, 1e-3, budget, tmp_path / "student") == 3
    assert not torch.equal(model.category_reader.classifier.weight.cpu(), before)
