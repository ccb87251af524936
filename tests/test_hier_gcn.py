import math

import numpy as np
import pytest
import torch
from checks import as_tensor, quiet_arguments
from contract import ModelContract
from samples import DISCUSSED, TEXTS, discussed
from transformers import AutoModel, pipeline

from absa_hf import AbsaTrainer, HierGcnConfig, HierGcnModel, adapt, score
from absa_hf.core.inputs import Request
from absa_hf.models.hier_gcn.modeling_hier_gcn import propagate
from absa_hf.models.hier_gcn.processing_hier_gcn import HierGcnProcessor


def build(encoder, records=DISCUSSED, **settings):
    torch.manual_seed(0)
    return HierGcnModel.from_encoder(encoder, records=records, **{"dropout": 0} | settings)


class TestContract(ModelContract):
    records, questions = DISCUSSED, [{"text": text} for text in TEXTS]

    def build(self, encoder, **settings):
        return build(encoder, **{"threshold": 0.3} | settings)


@pytest.mark.parametrize("variant", ["no-graph", "cartesian", "add-one"])
def test_each_baseline_learns(encoder, tmp_path, variant):
    args = quiet_arguments(tmp_path, max_steps=100, learning_rate=5e-3)
    trainer = AbsaTrainer(build(encoder, variant=variant), args, train_dataset=DISCUSSED, learning_rates={})
    trainer.train()
    assert trainer.evaluate(DISCUSSED)["eval_category_sentiment_f1"] == 1


def test_the_graphs_are_counted_by_sentence_and_saved(encoder, tmp_path):
    twice = discussed("a", food="positive", service="negative")
    twice["aspects"] *= 2
    records = [twice, discussed("b", food="negative"), discussed("c", food="positive", service="conflict")]
    build(encoder, records).save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path)
    # Food is in three sentences and service in two, both of which have positive food.
    torch.testing.assert_close(model.category_graph, as_tensor([1, 2 / 4], [2 / 3, 1]))
    torch.testing.assert_close(model.sentiment_graphs, as_tensor([[1, 1 / 4], [0, 1]], [[1, 0], [2 / 3, 1]]))


def test_a_rare_category_sends_to_its_frequent_companion(encoder):
    records = [discussed("a", rare="positive", usual="negative")] * 9 + [discussed("b", usual="positive")] * 90
    rare, usual = propagate(build(encoder, records).category_graph, torch.eye(2))
    assert (usual[0], rare[1]) == (pytest.approx(0.9), pytest.approx(0.09))


def test_the_trainers_own_dev_split_is_not_counted(encoder, tmp_path):
    records = [discussed(f"dish {index}", food="positive", service="negative") for index in range(10)]
    model = build(encoder, records)
    AbsaTrainer(model, quiet_arguments(tmp_path, eval_strategy="epoch"), train_dataset=records)
    assert model.category_graph[0, 1] == pytest.approx(9 / 10)


@pytest.mark.parametrize(
    "settings", [{}, {"feedback": True}, {"category_graph": False, "layers": 1}, {"sentiment_graph": False}]
)
def test_it_follows_the_equations_with_categories_as_columns(encoder, settings):
    model = build(encoder, **settings).eval()
    config, inputs = model.config, model.tokenizer(TEXTS[0], return_tensors="pt")
    w = {name: tensor.double().numpy() for name, tensor in model.state_dict().items()}
    h = model.encoder(**inputs).last_hidden_state[0].detach().double().numpy()
    gelu = np.vectorize(lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2)

    def linear(name, x):
        return w[f"{name}.weight"] @ x + w[f"{name}.bias"][:, None]

    def norm(x):
        return (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5)

    x = np.stack([np.exp(h @ u) @ h / np.exp(h @ u).sum() for u in w["attention.weight"]], axis=1)
    s = np.tanh(linear("pool", h[:1].T)).repeat(3, axis=1)
    mc = w["category_graph"] if config.category_graph else np.eye(3)
    ms = w["sentiment_graphs"] if config.sentiment_graph else [np.eye(3)] * 3
    for depth in range(config.layers):
        layer = f"layers.{depth}"
        x = np.tanh(linear(f"{layer}.feedback", np.vstack([x, s]))) if config.feedback and depth else x
        x = norm(gelu(linear(f"{layer}.category", x @ mc)))
        fused = np.tanh(linear(f"{layer}.fuse", np.vstack([x, s])))
        each = zip(np.split(w[f"{layer}.by_sentiment.weight"], 3), ms, strict=True)
        s = norm(
            np.max([np.tanh(linear(f"{layer}.dense", gelu(weight @ fused @ graph))) for weight, graph in each], axis=0)
        )

    output = model(**inputs)
    detection = (w["detector.weight"][0] * x.T).sum(1) + w["detector.bias"][0]
    np.testing.assert_allclose(output.detection_logits[0].detach(), detection, atol=1e-4)
    np.testing.assert_allclose(output.logits[0].detach(), linear("classifier", s).T, atol=1e-4)


@pytest.mark.parametrize("variant", ["gcn", "add-one", "cartesian"])
def test_the_loss_has_a_sentiment_term_for_gold_categories_only_and_one_divisor(encoder, variant):
    model = build(encoder, variant=variant)
    output = model(**model.encode([discussed(TEXTS[5], service="negative")], labelled=True))
    there, scores = output.detection_logits[0].sigmoid(), output.logits[0].softmax(-1)
    likelihood = (1 - there[0]) * (1 - there[1]) * there[2] * scores[2, 0]
    if variant == "cartesian":
        pairs = output.logits[0].sigmoid()
        likelihood = (1 - pairs).prod() / (1 - pairs[2, 0]) * pairs[2, 0]
    torch.testing.assert_close(output.loss, -likelihood.log() / 3)


def test_unannotated_is_not_absent(encoder):
    record = discussed("a", food="conflict") | {"complete": [], "not_mentioned": ["Room"]}
    assert build(encoder).encode([record], labelled=True)["labels"].tolist() == [[-2, -1, -100]]
    with pytest.raises(ValueError, match="No record says that a category is absent"):
        build(encoder, [record | {"complete": []} for record in DISCUSSED])


def test_a_label_on_a_review_is_pooled_over_its_sentences(encoder):
    model = build(encoder)
    apart = model(**model.encode([TEXTS[7]])).detection_logits
    pooled = model(**model.encode([DISCUSSED[7]], labelled=True)).detection_logits
    assert len(apart) == 2
    torch.testing.assert_close(pooled[0], apart.amax(dim=0))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["positive"]),  # a logit of 0.2 is over a half, although it is under 0.5
        ({"threshold": 0.6}, []),
        ({"variant": "add-one"}, []),
        ({"variant": "cartesian"}, ["negative", "positive"]),
        ({"variant": "cartesian", "one_sentiment": True}, ["positive"]),
    ],
)
def test_decoding(encoder, settings, expected):
    processor = HierGcnProcessor(HierGcnConfig(categories=["food"], **settings), build(encoder).tokenizer)
    (sentences,) = processor.split([Request("Soup.")])
    (found,) = processor.decode(sentences, {"detection_logits": as_tensor([0.2]), "logits": as_tensor([[1, -3, 1.5]])})
    assert [aspect["sentiment"] for aspect in found] == expected


def test_a_review_is_judged_by_sentence_and_categories_narrow_it(encoder):
    absa = pipeline("absa", model=build(encoder, threshold=0), device="cpu")
    record = absa("Slow service. " * 40 + "and so on " * 100, categories=["FOOD", "food"])
    assert {aspect["category"] for aspect in record["aspects"]} == {"food"}
    assert record["aspects"][1]["context"] == {"start": 14, "end": 27}
    assert record["aspects"][-1]["context"]["end"] == len(record["text"]) - 1
    assert (record["complete"], absa("Slow.")["complete"]) == ([], ["categories"])
    absa.model.config.threshold = 1
    assert absa("Slow.", categories="room")["not_mentioned"] == ["room"]
    with pytest.raises(ValueError, match=r"no category 'price'\. It knows food, room, service"):
        absa("Slow.", categories=["price"])
    with pytest.raises(ValueError, match="cannot serve `terms`"):
        absa("Slow.", terms=["soup"])


def test_a_category_unseen_in_training_is_a_miss():
    scores = score(
        [discussed("a", food="positive", room="negative")],
        [discussed("a", Food="positive", price="negative", room="neutral")],
    )
    assert (scores["category_sentiment_precision"], scores["category_sentiment_recall"]) == (1 / 2, 1 / 3)
    assert (scores["category_recall"], "accuracy" in scores) == (2 / 3, False)


def test_adapting_to_new_categories_keeps_the_encoder(encoder):
    model = build(encoder)
    adapted = adapt(model, [discussed("a", price="negative", food="positive"), discussed("b", price="positive")])
    assert (adapted.config.categories, adapted.config.labels) == (["food", "price"], ["negative", "positive"])
    torch.testing.assert_close(adapted.encoder.state_dict(), model.encoder.state_dict())
    torch.testing.assert_close(adapted.classifier.weight, model.classifier.weight[[0, 2]])
    assert adapted.category_graph[0, 1] == 0.5
