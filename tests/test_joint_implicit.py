"""How the one-pass model learns and reports opinions that name no term."""

import pytest
import torch
from checks import assert_same, assert_well_formed
from hypothesis import given
from hypothesis import strategies as st
from samples import RECORDS, record
from transformers import pipeline

from absa_hf import JointModel, adapt
from absa_hf.core.gold import gold_record
from absa_hf.data.joining import join_records

_ = -100


def with_categories(text, *aspects):
    """A record from (term, sentiment, category, opinion...) tuples."""
    labelled = [
        {"term": term, "sentiment": sentiment, "category": category, "opinions": list(words)}
        for term, sentiment, category, *words in aspects
    ]
    return {"text": text, "aspects": labelled, "complete": ["terms", "opinions", "categories"]}


FEEDBACK = [
    with_categories("They were so rude.", (None, "negative", "service", "rude")),
    with_categories("We sat and sat.", (None, "negative", "service")),
    with_categories(
        "The curry was superb but they were slow.",
        ("curry", "positive", "food", "superb"),
        (None, "negative", "service", "slow"),
    ),
    with_categories("I ordered the salad. It was awful.", ("salad", "negative", "food", "awful")),
    with_categories("Lovely, great.", (None, "positive", None, "Lovely", "great")),
    with_categories("We came by on a Tuesday."),
    with_categories("We came by on a Tuesday. They were so rude.", (None, "negative", "service", "rude")),
]
TEXTS = [item["text"] for item in FEEDBACK]


@pytest.fixture(scope="module")
def taught(encoder):
    """A pipeline on a model that has learnt `FEEDBACK` by heart."""
    torch.manual_seed(0)
    model = JointModel.from_encoder(encoder, records=FEEDBACK, head_size=32, dropout=0).eval()
    batch, optimizer = model.encode(FEEDBACK, labelled=True), torch.optim.Adam(model.parameters(), 5e-3)
    for _step in range(150):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return pipeline("absa", model=model, device="cpu")


@pytest.fixture(scope="module")
def eager(encoder):
    """A pipeline on an untrained model with short passages, which reports opinions all over any text."""
    torch.manual_seed(0)
    sizes = {"head_size": 16, "passage_tokens": 32, "max_span_tokens": 6}
    thresholds = {"implicit_threshold": 0.1, "implicit_words_threshold": 0.02, "term_threshold": 0.025}
    return pipeline(
        "absa", model=JointModel.from_encoder(encoder, records=FEEDBACK, **sizes, **thresholds), device="cpu"
    )


def summary(result):
    return [
        (aspect["term"], aspect["sentiment"], aspect["category"], *(opinion["text"] for opinion in aspect["opinions"]))
        for aspect in result["aspects"]
    ]


def context_of(result, aspect):
    return result["text"][aspect["context"]["start"] : aspect["context"]["end"]]


@pytest.mark.parametrize("gold", FEEDBACK, ids=TEXTS)
def test_each_opinion_is_reported_once_with_its_words_and_its_category(taught, gold):
    expected = summary(gold_record(gold))
    assert summary(taught(gold["text"], categories=["food", "service"])) == expected
    assert summary(taught(gold["text"])) == [(term, sentiment, None, *words) for term, sentiment, _, *words in expected]


@pytest.mark.parametrize("options", [{}, {"categories": ["service"]}, {"categories": ["service"], "terms": []}])
def test_an_aspect_with_no_term_points_to_its_sentence(taught, options):
    result = taught(TEXTS[-1], **options)
    assert [context_of(result, aspect) for aspect in result["aspects"]] == ["They were so rude."]


def test_given_terms_are_all_that_is_judged(taught):
    assert summary(taught(TEXTS[2], terms=["curry"])) == [("curry", "positive", None, "superb")]


def test_a_threshold_applies_to_them(eager):
    scores = [aspect["detection_score"] for aspect in eager(" ".join(TEXTS))["aspects"] if aspect["term"] is None]
    assert min(scores) < 0.3
    kept = [aspect["detection_score"] for aspect in eager(" ".join(TEXTS), threshold=0.3)["aspects"]]
    assert min(kept) >= 0.3


@given(
    st.lists(st.lists(st.sampled_from([*TEXTS, "and so on " * 15, "🎉", "\n\n", "é", " "])).map(" ".join), max_size=4)
)
def test_any_batch_gives_well_formed_records_that_do_not_depend_on_it(eager, texts):
    results = eager(texts, categories=["food", "service"])
    for result, text in zip(results, texts, strict=True):
        assert_well_formed(result, text)
    assert_same(eager(texts, categories=["food", "service"], batch_size=1), results)


def test_the_skill_takes_examples_both_with_and_without_an_opinion(encoder):
    def has_skill(records):
        return JointModel.from_encoder(encoder, records=records).config.finds_implicit_opinions

    assert (has_skill(FEEDBACK), has_skill(FEEDBACK[:5]), has_skill(RECORDS)) == (True, False, False)


def test_data_that_does_not_label_them_leaves_the_skill_alone(taught):
    model = adapt(taught.model, RECORDS[:2])
    model(**model.encode(RECORDS[:2], labelled=True)).loss.backward()
    assert all(weight.grad is None for weight in model.implicit_reader.parameters())
    assert summary(pipeline("absa", model=model, device="cpu")(TEXTS[0])) == [(None, "negative", None, "rude")]


def sentence_labels(model, labelled):
    return model.encode([labelled], labelled=True)["implicit_detection_labels"].tolist()


def test_an_opinion_with_no_place_makes_no_sentence_an_example(taught):
    assert sentence_labels(taught.model, record("We came by. We sat and sat.", (None, "negative"))) == [_, _]


def test_a_joined_record_and_a_prediction_keep_the_place(taught):
    joined = join_records([gold_record(FEEDBACK[5]), gold_record(FEEDBACK[1])])
    assert sentence_labels(taught.model, joined) == [0, 1]
    assert sentence_labels(taught.model, taught(TEXTS[1])) == [1]


def test_a_partial_record_says_nothing_of_its_other_sentences(taught):
    labelled = record("We came by. They were rude.", (None, "negative", "rude"), complete=[])
    assert sentence_labels(taught.model, labelled) == [_, 1, _]  # two sentences, and then the opinion's words
    assert taught.model.encode([labelled], labelled=True)["implicit_tags"][0, :, 0].tolist().count(0) == 0


def test_switching_off_terms_switches_off_the_skill(encoder, taught):
    new = JointModel.from_encoder(encoder, records=FEEDBACK, finds_terms=False)
    for model in (new, adapt(taught.model, FEEDBACK, finds_terms=False)):
        assert not model.config.finds_implicit_opinions
        assert model(**model.encode(FEEDBACK, labelled=True)).loss.isfinite()


def test_an_opinion_in_a_long_sentence_is_not_copied_onto_each_window(eager):
    text = "We came by and " * 10 + "they were rude"
    labels = sentence_labels(eager.model, record(text, (None, "negative", "rude")))
    assert (labels[0], labels.count(1)) == (0, 1)
    assert set(sentence_labels(eager.model, record(text, (None, "negative")))) == {_}


@pytest.mark.parametrize("text", ["Rude" + " " * 300 + "people.", "So rude." + " " * 300])
def test_a_window_of_blanks_holds_no_opinion(encoder_of, text):
    sizes = {"head_size": 16, "passage_tokens": 32, "max_span_tokens": 6}
    model = JointModel.from_encoder(encoder_of("roberta"), records=FEEDBACK, implicit_threshold=0, **sizes)
    result = pipeline("absa", model=model, device="cpu")(text)
    assert_well_formed(result, text)
    assert 1 <= len(result["aspects"]) <= 2
    assert model(**model.encode([result], labelled=True)).loss.isfinite()


def test_words_are_tagged_only_by_a_model_that_has_learnt_which_words_are_no_opinion(encoder):
    def tags_words(complete):
        records = [
            record("The curry was superb.", ("curry", "positive"), complete=complete),
            record("They were so rude.", (None, "negative", "rude"), complete=complete),
            record("We came by on a Tuesday.", complete=complete),
        ]
        model = JointModel.from_encoder(encoder, records=records, implicit_threshold=0, implicit_words_threshold=0)
        aspects = pipeline("absa", model=model, device="cpu")(TEXTS[0])["aspects"]
        return any(aspect["opinions"] for aspect in aspects)

    assert (tags_words(["terms", "opinions"]), tags_words(["terms"])) == (True, False)


def test_a_term_that_loses_an_overlap_accounts_for_no_opinion(encoder):
    model = JointModel.from_encoder(encoder, records=[*FEEDBACK, *RECORDS], implicit_threshold=0).eval()
    processor = model.processor
    request = processor.read_request("We sat and sat.")
    (chunks,) = processor.split([request])
    outputs = dict(model(**processor.collate(chunks))) | {
        "term_spans": torch.tensor([[0, 1, 3], [0, 2, 3]]),
        "detection_scores": torch.tensor([0.9, 0.5]),
        "logits": torch.tensor([[0.0, 9.0, 0.0], [9.0, 0.0, 0.0]]),  # neutral, and negative
    }
    result = processor.assemble(request, processor.decode(chunks, outputs))
    assert [aspect["term"] is None for aspect in result["aspects"]] == [False, True]


def test_training_says_when_they_cannot_be_learnt(encoder):
    def notes(records):
        model = JointModel.from_encoder(encoder, records=records)
        return model.training_policy.assumptions(model.config, [gold_record(item) for item in records])

    assert notes(FEEDBACK) == notes(RECORDS) == []
    assert "(1) are not learnt" in notes(FEEDBACK[:5])[0]
    with pytest.raises(ValueError, match="Opinions that name no term are not enough"):
        notes([record("Never again.", (None, "negative")), record("Lovely.", (None, "positive")), record("We came.")])
