import numpy as np
import pytest
import torch
from checks import as_tensor
from contract import ModelContract
from samples import RATED, TEXTS, discussed, rated
from transformers import pipeline

from absa_hf import ManModel, evaluate_model
from absa_hf.models.man.modeling_man import claimed_attention, overlap, smallest_losses

TINY = {"hidden_size": 8, "position_size": 4, "max_positions": 6, "dropout": 0}


def build(encoder, records=RATED, **settings):
    torch.manual_seed(0)
    return ManModel.from_encoder(encoder, records=records, **TINY | settings)


def sharp(encoder, **settings):
    """With attentions that are far from flat."""
    model = build(encoder, **settings)
    for name, weight in model.named_parameters():
        if "scorer" in name:
            torch.nn.init.normal_(weight, std=40 if "weight" in name else 0.3)
    return model


class TestContract(ModelContract):
    records, questions = RATED, [{"text": text} for text in TEXTS]
    learning_rate = 2e-2

    def build(self, encoder, **settings):
        return build(encoder, **{"least_stars": [3, 4]} | settings)


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"renormalize": False, "attention_scale": 1, "orthogonality": "identity"},
        {"self_attention": "pairwise", "query": "hidden"},
        {"position_attention": False, "position_size": 0, "bidirectional": False},
    ],
)
def test_it_follows_the_equations_whatever_the_padding(encoder, settings):
    model = sharp(encoder, **{"l2": 0.0, "self_orthogonal": 0.3, "position_orthogonal": 0.7} | settings)
    config, record = model.config, rated("Slow service and a dirty room today.", 2, food=5, service=1)
    w = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    x = model.embed(model.encode([record["text"]])["input_ids"][0])
    if config.position_size:
        x = torch.cat([x, model.positions.weight[[min(index + 1, 6) for index in range(len(x))]]], dim=1)
    directions = [model.lstm.forwards[0](x)[0], *(lstm(x.flip(0))[0].flip(0) for lstm in model.lstm.backwards)]
    h, x = torch.cat(directions, dim=1).detach().numpy(), x.detach().numpy()

    def scores(name, k, left):
        matrix = w[f"{name}.weight"][k]
        return config.attention_scale * np.tanh(left @ matrix @ h.T / np.sqrt(matrix.size) + w[f"{name}.bias"][k])

    vectors, alphas, betas = [], [], []
    for k in range(3):
        pairwise = config.self_attention == "pairwise"
        alpha = softmax(scores("self_scorer", k, h) if pairwise else scores("self_scorer", k, h).diagonal())
        z = alpha @ h if pairwise else alpha[:, None] * h
        alphas.append(alpha.mean(0) if pairwise else alpha)
        if config.position_attention:
            betas.append(softmax(scores("position_scorer", k, (x if config.query == "embeddings" else h).mean(0))))
            vectors.append(betas[-1] @ z / (betas[-1] @ alpha if config.renormalize and not pairwise else 1))
        else:
            vectors.append(z.sum(0))
    overall = w["classifier.weight"] @ np.concatenate(vectors) + w["classifier.bias"]
    aspects = [w["aspect_classifier.weight"][:, k] @ vectors[k] + w["aspect_classifier.bias"][:, k] for k in range(3)]

    def distance(maps):
        maps = np.array([row / np.linalg.norm(row) if config.orthogonality == "cosine" else row for row in maps])
        return np.linalg.norm(maps @ maps.T - np.eye(3)) if len(maps) else 0

    loss = -np.log(softmax(overall)[0]) - config.aspect_weight * np.log(softmax(aspects[0])[1] * softmax(aspects[2])[0])
    output = model(**model.encode([record, {"text": TEXTS[0] * 2}], labelled=True))
    np.testing.assert_allclose(output.logits[0].detach(), overall, atol=1e-5)
    np.testing.assert_allclose(output.aspect_logits[0].detach(), aspects, atol=1e-5)
    assert output.loss.item() == pytest.approx(loss + 0.3 * distance(alphas) + 0.7 * distance(betas), abs=1e-4)
    assert np.abs(alphas[0] - alphas[1]).max() > 0.02


def test_the_attentions_do_not_cancel(encoder):
    model = build(encoder, l2=0, self_orthogonal=0, position_orthogonal=0)
    inputs = model.encode(RATED, labelled=True)
    output = model(**inputs)
    output.loss.backward()
    assert all(matrix.any() for scorer in (model.self_scorer, model.position_scorer) for matrix in scorer.weight.grad)
    for maps in (output.self_attention, output.position_attention, output.word_weights):
        torch.testing.assert_close((maps * inputs["attention_mask"][:, None]).sum(-1), torch.ones(8, 3))


def test_l2_adds_the_squared_norm_of_the_matrices(encoder):
    plain, decayed = (build(encoder, l2=l2) for l2 in (0, 0.01))
    norm = sum(
        (weight**2).sum()
        for name, weight in plain.named_parameters()
        if weight.ndim > 1 and name != "embeddings.weight"
    )
    inputs = plain.encode(RATED, labelled=True)
    torch.testing.assert_close(decayed(**inputs).loss - plain(**inputs).loss, 0.01 * norm)


def test_the_orthogonal_term_is_of_aspects_by_aspects():
    apart, flat = as_tensor([[1, 0, 0, 0], [0, 1, 0, 0]]), as_tensor([[0.5, 0.5, 0, 0, 0], [0, 0, 0.5, 0.5, 0]])
    assert overlap(apart, False).item() == pytest.approx(0, abs=1e-5) == overlap(flat, True).item()
    assert overlap(flat, False).item() == pytest.approx(0.5**0.5)


def test_delta_keeps_the_smallest_losses_among_the_rated():
    losses = as_tensor([1, 4, 0], [5, 0, 0], [6, 3, 0])
    assert [
        smallest_losses(losses, losses > 0, *how).item() for how in [(None, False), (1, False), (1, True), (2, True)]
    ] == [19, 7, 9, 19]


def test_contributions_add_up_to_the_margin_and_rank_the_aspects(encoder):
    model = sharp(encoder)
    record = pipeline("absa", model=model, device="cpu")(TEXTS[0])
    logits, bias = model(**model.tokenizer(TEXTS[0], return_tensors="pt")).logits[0], model.classifier.bias
    influence, best = [aspect["influence"] for aspect in record["aspects"]], int(logits.argmax())
    assert influence == sorted(set(influence), reverse=True)
    assert sum(influence) + (bias[best] - bias[1 - best]).item() == pytest.approx(
        (logits[best] - logits[1 - best]).item(), abs=1e-5
    )


def test_ranking_by_attention_gives_each_word_to_one_aspect(encoder):
    torch.testing.assert_close(claimed_attention(as_tensor([[1.2, 0.5, 0.3], [0.2, 0.9, 0.9]])), as_tensor([1.2, 1.8]))
    model = sharp(encoder, ranking="attention")
    assert 2 < model(**model.encode([TEXTS[0]])).influence.sum() < 6


def test_a_long_review_is_read_whole_and_its_words_have_weights(encoder):
    absa = pipeline("absa", model=build(encoder), device="cpu")
    (aspect,) = absa("and so on " * 2000 + "rude", categories=["Service"], attention=True)["aspects"]
    assert (aspect["category"], len(aspect["attention"]), aspect["attention"][-1]["text"]) == ("service", 6001, "rude")
    assert sum(word["weights"][0] for word in aspect["attention"]) == pytest.approx(1, abs=1e-3)
    with pytest.raises(ValueError, match="`pairwise` self-attention takes 4,096"):
        pipeline("absa", model=build(encoder, self_attention="pairwise"))("a " * 5000)


def test_stars_become_labels(encoder):
    inputs = build(encoder).encode([rated("a", 3, food=4, price=1), rated("b", 4, room=3)], labelled=True)
    assert (inputs["labels"].tolist(), inputs["aspect_labels"].tolist()) == ([0, 1], [[1, -100, -100], [-100, 0, -100]])
    assert build(encoder, [rated("a", 2), rated("b", 9)]).config.least_stars == [7]
    with pytest.raises(ValueError, match="into 2 ranges"):
        build(encoder, id2label=dict(enumerate("abc"))).encode([rated("a", 2)], labelled=True)
    with pytest.raises(ValueError, match="rating 8 is not on the model's scale of 1 to 5"):
        evaluate_model(build(encoder), [rated("a", 8)])


def test_words_may_stand_for_stars_and_aspects_may_be_absent(encoder):
    records = [discussed(text, food=word) | {"sentiment": word} for text, word in [("a", "gut"), ("b", "schlecht")]]
    assert build(encoder, records).config.labels == ["gut", "schlecht"]
    record = pipeline("absa", model=build(encoder, [rated("a", 1), rated("b", 5)]))("Slow.")
    assert (record["aspects"], record["scores"].keys()) == ([], {"negative", "positive"})
