"""Categories that are named at call time."""

import json
from pathlib import Path

import pytest
import torch
from checks import assert_same, assert_well_formed, quiet_arguments
from samples import DISCUSSED, RECORDS, TEXTS, record
from transformers import AutoModel, pipeline

from absa_hf import AbsaTrainer, JointModel, adapt, evaluate_model, highlight, to_dataset
from absa_hf.models.joint.calibration import judgements

NAMES = ["food", "room", "service"]
OF_TERM = {"curry": "food", "waiter": "service", "salad": "food", "room": "room", "service": "service", "wine": "food"}
TIED = [
    record
    | {"aspects": [aspect | {"category": OF_TERM.get(aspect["term"])} for aspect in record["aspects"]]}
    | {"complete": ["terms", "categories"]}
    for record in RECORDS
] + [
    {
        "text": "We were left to wait.",
        "aspects": [{"category": "service", "sentiment": "negative"}],
        "complete": ["terms", "categories"],
    }
]


def build(encoder, records=TIED, **settings):
    torch.manual_seed(0)
    return JointModel.from_encoder(encoder, records=records, head_size=16, dropout=0, **settings)


def train(model, folder, records=TIED, **values):
    args = quiet_arguments(folder, **{"per_device_train_batch_size": 9, "learning_rate": 5e-3} | values)
    AbsaTrainer(model, args, train_dataset=records, learning_rates={}, join_sentences=False).train()
    return model


@pytest.fixture(scope="module")
def taught(encoder, tmp_path_factory):
    return pipeline("absa", model=train(build(encoder), tmp_path_factory.mktemp("run"), max_steps=150))


@pytest.fixture(scope="module")
def eager(encoder):
    """It finds some of the categories in any text, and ties terms to them."""
    sizes = {"passage_tokens": 32, "max_span_tokens": 6, "term_threshold": 0.01}
    return pipeline("absa", model=build(encoder, category_threshold=0.3, tie_threshold=0.01, **sizes))


def entries(record):
    return [(aspect["term"], aspect["category"], aspect["sentiment"]) for aspect in record["aspects"]]


def test_terms_are_tied_and_the_rest_is_implicit_or_not_mentioned(taught):
    tied, implicit, untied = taught([TEXTS[0], TIED[-1]["text"], RECORDS[7]["text"]], categories=NAMES)
    assert entries(tied) == [("curry", "food", "positive"), ("waiter", "service", "negative")]
    assert (entries(implicit), entries(untied)) == ([(None, "service", "negative")], [("keyboard", None, "positive")])
    assert [answer["not_mentioned"] for answer in (tied, implicit, untied)] == [["room"], ["food", "room"], NAMES]
    assert implicit["aspects"][0]["context"] == {"start": 0, "end": 21}
    assert entries(taught(TEXTS[0])) == [("curry", None, "positive"), ("waiter", None, "negative")]
    assert evaluate_model(taught.model, TIED)["category_f1"] == 1


def test_given_terms_and_categories_together(taught):
    record = taught(TEXTS[0], terms=["curry", "soup"], categories=NAMES)
    assert entries(record) == [("curry", "food", "positive"), (None, "service", "negative")]
    assert record["not_mentioned"] == ["soup", "room"]
    assert taught(TIED[-1]["text"], terms=["service"], categories=["service"])["not_mentioned"] == []
    assert "<b>food</b> (curry)" in highlight(record)
    with pytest.raises(ValueError, match="pass the texts alone"):
        taught({"text": TEXTS[0], "categories": "Restaurants, Pizza"}, categories=NAMES)
    assert taught("", categories=NAMES)["not_mentioned"] == NAMES


def test_another_category_or_another_text_changes_no_answer(eager):
    texts = [*TEXTS, " ".join(TEXTS)]
    asked = [
        {"text": text, "categories": ["bar", *NAMES, "a long name for wine"][index % 2 :]}
        for index, text in enumerate(texts)
    ]
    together = eager(asked)
    assert any(aspect["category"] and aspect["term"] for record in together for aspect in record["aspects"])
    assert to_dataset(together).num_rows == len(texts)
    for text, whole in zip(texts, together, strict=True):
        assert_well_formed(whole, text)
        for name in NAMES:
            alone = eager(text, categories=[name])
            assert_same(
                *([aspect for aspect in answer["aspects"] if aspect["category"] == name] for answer in (alone, whole))
            )
            assert (name in alone["not_mentioned"]) == (name in whole["not_mentioned"])


def test_names_are_encoded_once_until_the_weights_change(encoder, tmp_path):
    model, rows = build(encoder, category_threshold=0), []
    absa = pipeline("absa", model=model)
    before = absa(TEXTS[0], categories=NAMES)
    model.encoder.register_forward_hook(lambda _, __, output: rows.append(len(output[0])))
    assert (absa(TEXTS[0], categories=NAMES), rows) == (before, [1])
    for change in (
        lambda: train(model, tmp_path, max_steps=2),
        lambda: model.load_state_dict(build(encoder).state_dict()),
    ):
        change()
        model.save_pretrained(tmp_path / "saved")
        fresh = pipeline("absa", model=AutoModel.from_pretrained(tmp_path / "saved"))
        assert_same(absa(TEXTS[0], categories=NAMES), fresh(TEXTS[0], categories=NAMES))


def test_a_description_changes_what_is_read_and_not_the_name(encoder):
    absa = pipeline("absa", model=build(encoder, category_threshold=0, term_threshold=1))
    (plain,), (described,) = (
        absa(TEXTS[0], categories=asked)["aspects"] for asked in ("Food", {"Food": "curry, salad"})
    )
    assert plain["category"] == described["category"] == "Food"
    assert plain["detection_score"] != pytest.approx(described["detection_score"], abs=1e-3)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["food", "Food"], "repeat a name"),
        ([3], "is no category"),
        (["wine " * 200], "200 tokens"),
        (["#"], "0 tokens"),
    ],
)
def test_a_bad_name_is_refused(eager, names, message):
    with pytest.raises(ValueError, match=message):
        eager(TEXTS[0], categories=names)


def test_a_records_loss_does_not_depend_on_the_names_of_the_others(encoder):
    model = build(encoder, passage_tokens=32, max_span_tokens=6).eval()
    records = [
        *TIED[:2],
        {"text": " ".join(TEXTS), "aspects": [{"category": "bar", "sentiment": "neutral"}]},
        {"text": ""},
    ]
    losses = [
        model(**model.encode(batch, labelled=True), num_items_in_batch=1).loss for batch in [records, *zip(records)]
    ]
    assert losses[3] > 0
    torch.testing.assert_close(losses[0], sum(losses[1:]))


def test_a_model_of_terms_learns_categories_from_a_table_of_them(run, absa):
    with pytest.raises(ValueError, match="cannot serve `categories`"):
        absa(TEXTS[0], categories=NAMES)
    both = adapt(absa.model, DISCUSSED)
    relabelled = [record("Hot soup, cold tea.", ("soup", "good"), ("tea", "bad"))]
    assert (
        both.config.finds_terms,
        *(len(adapt(both, data).processor.supported_inputs) for data in (RECORDS, relabelled)),
    ) == (True, 2, 1)
    rows = [
        f'"{record["text"]}",{aspect["category"]},{aspect["sentiment"]}\n'
        for record in DISCUSSED
        for aspect in record["aspects"]
    ]
    Path("a.csv").write_text("text,aspect,sentiment\n" + "".join(rows))
    status, scores, _ = run("train joint --from MODEL --train a.csv --output-dir out --max-steps 2")
    assert (status, "Category + sentiment" in scores) == (0, True)
    found = json.loads(run("predict --model out --text Hello --categories", "food; price = cost, value")[1])
    assert {aspect["category"] for aspect in found["aspects"]} - {None} | {*found["not_mentioned"]} == {"food", "price"}


def test_a_model_that_never_judged_a_term_answers_only_about_categories(encoder, taught):
    def relabelled(record):
        return record | {
            "aspects": [aspect | {"sentiment": aspect["sentiment"] + " enough"} for aspect in record["aspects"]]
        }

    for model in (build(encoder, DISCUSSED), adapt(taught.model, map(relabelled, DISCUSSED))):
        absa = pipeline("absa", model=model, threshold=0)
        aspects = absa(TEXTS[0])["aspects"]
        assert [(aspect["term"], aspect["category"]) for aspect in aspects] == [
            (None, name) for name in model.config.categories
        ]
        assert [aspect["category"] for aspect in absa(TEXTS[0], categories=["bar"])["aspects"]] == ["bar"]
        assert judgements(absa, DISCUSSED).keys() <= {"category", "category_sentiment"}
        with pytest.raises(ValueError, match="cannot serve `terms`"):
            absa(TEXTS[0], terms=["curry"])
        assert "accuracy" not in evaluate_model(model, RECORDS)
    assert adapt(model, RECORDS).config.finds_terms
    model = build(encoder, DISCUSSED)
    food = [
        record | {"aspects": [aspect for aspect in record["aspects"] if aspect["category"] == "food"]}
        for record in DISCUSSED
    ]
    assert adapt(model, food).config.categories == model.config.categories != ["food"]
