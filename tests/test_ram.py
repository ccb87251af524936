import math

import numpy as np
import pytest
import torch
from checks import as_tensor, assert_same
from contract import TermContract
from samples import RECORDS
from torch import nn
from transformers import AutoModel, pipeline

from absa_hf import RamConfig, RamModel
from absa_hf.core.layers import BiRnn
from absa_hf.core.terms import signed_offsets
from absa_hf.models.ram.modeling_ram import EpisodeCell, Scorer, weigh_memory

TINY = {"hidden_size": 12, "episode_size": 10, "dropout": 0}


class TestContract(TermContract):
    learning_rate = 1e-2

    def build(self, encoder, **settings):
        return RamModel.from_encoder(encoder, records=RECORDS, **TINY | settings)


class TestContractWithItsOwnWords(TermContract):
    learning_rate = 1e-2

    def build(self, encoder, **settings):
        return RamModel.from_vectors(records=RECORDS * 2, embedding_size=16, **TINY | settings)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def by_the_paper(model, ids, first, last):
    """The paper's equations for one target, a token at a time, over torch's own bidirectional LSTM."""
    config, weights = model.config, {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    x = model.embed(torch.tensor(ids))
    states, v = stock_lstm(model.lstm)(x)[0].detach().numpy(), x[first : last + 1].mean(0).detach().numpy()
    t_max = len(ids) if config.max_distance == "sentence" else config.max_distance
    memory = []
    for t, state in enumerate(states):
        offset = t - first if t < first else t - last if t > last else 0
        u = max(-1, min(1, offset / t_max))
        memory.append(
            [*(state * (1 - abs(u) if config.position_weighting else 1)), u if config.signed_offset else abs(u)]
        )

    (w_r, w_z, w_x), (u_r, u_z) = np.split(weights["cell.inputs.weight"], 3), np.split(weights["cell.gates.weight"], 2)
    e, alphas = np.zeros(config.episode_size), []
    for hop in range(config.hops):
        name = f"scorers.{0 if config.share_hops else hop}"
        w = np.hstack([weights[f"{name}.memory.weight"], weights[f"{name}.query.weight"]])
        g = [w @ np.array([*m, *e, *(v if config.use_target else [])]) for m in memory]
        if config.scorer == "additive":
            g = [weights[f"{name}.output.1.weight"] @ np.tanh(row + weights[f"{name}.memory.bias"]) for row in g]
        alphas.append(np.exp(g).ravel() / np.exp(g).sum())
        i = alphas[-1] @ np.array(memory)
        r, z = sigmoid(w_r @ i + u_r @ e), sigmoid(w_z @ i + u_z @ e)
        e = (1 - z) * e + z * np.tanh(w_x @ i + weights["cell.candidate.weight"] @ (r * e))
    return weights["classifier.weight"] @ e + weights["classifier.bias"], np.array(alphas)


def stock_lstm(ours):
    first = ours.forwards[0]
    stock = nn.LSTM(first.input_size, first.hidden_size, len(ours.forwards), bidirectional=True, batch_first=True)
    stock.load_state_dict(
        {
            name.replace("l0", f"l{layer}{suffix}"): tensor
            for suffix, direction in [("", ours.forwards), ("_reverse", ours.backwards)]
            for layer, lstm in enumerate(direction)
            for name, tensor in lstm.state_dict().items()
        }
    )
    return stock


@pytest.mark.parametrize(
    "settings",
    [
        {"scorer": "linear"},
        {"scorer": "additive", "max_distance": 3},
        {"hops": 1, "lstm_layers": 1, "max_distance": "sentence"},
        {"hops": 5, "share_hops": True, "use_target": False},
        {"signed_offset": False, "position_weighting": False},
    ],
)
def test_a_padded_batch_follows_the_papers_equations(encoder, settings):
    model = RamModel.from_encoder(encoder, **TINY | settings).eval()
    for weight in model.scorers.parameters():
        weight.data *= 6  # so that the attention is far from flat
    text = "great battery life and the battery life is awful"  # the second of two occurrences, two words long
    outputs = model(
        **model.encode([{"text": text, "terms": [{"start": 27, "end": 39}]}, {"text": "a " * 20, "terms": "a"}])
    )
    logits, alphas = by_the_paper(model, model.tokenizer.convert_tokens_to_ids(text.split()), first=5, last=6)
    np.testing.assert_allclose(outputs.logits[0].detach(), logits, atol=1e-5)
    np.testing.assert_allclose(outputs.attentions[0, :, :9].detach(), alphas, atol=1e-5)
    assert not outputs.attentions[0, :, 9:].any()


def test_memory_is_weighted_from_the_nearer_edge_and_the_offset_is_signed_and_unscaled():
    offsets = signed_offsets(torch.tensor([2]), torch.tensor([4]), 10)
    memory = weigh_memory(torch.full((1, 10, 1), 2.0), offsets, 4, RamConfig())[0]
    torch.testing.assert_close(memory[:, 0], as_tensor(1, 1.5, 2, 2, 1.5, 1, 0.5, 0, 0, 0))
    torch.testing.assert_close(memory[:, 1], as_tensor(-0.5, -0.25, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1))


def test_the_cell_resets_before_the_recurrent_matrix_and_z_weighs_the_candidate():
    cell = EpisodeCell(1, 2)
    ln3 = math.log(3)  # gates of 3/4 and 1/4
    cell.load_state_dict(
        {
            "inputs.weight": as_tensor(ln3, -ln3, ln3, ln3, 0, 0)[:, None],
            "gates.weight": torch.zeros(4, 2),
            "candidate.weight": as_tensor([0, 1], [1, 0]),
        }
    )
    expected = as_tensor(0.25 * 1 + 0.75 * math.tanh(0.25 * 2), 0.25 * 2 + 0.75 * math.tanh(0.75 * 1))
    torch.testing.assert_close(cell(as_tensor(1), as_tensor(1, 2)), expected)


@pytest.mark.parametrize(("scorer", "depends"), [("linear", False), ("additive", True)])
def test_only_the_additive_scorer_depends_on_the_episode(scorer, depends):
    torch.manual_seed(0)
    score, memory = Scorer(4, 3, RamConfig(scorer=scorer)), torch.randn(1, 5, 4)
    first, other = (score(memory, 3 * torch.randn(1, 3)).softmax(-1) for _ in range(2))
    assert torch.allclose(first, other, atol=1e-5) != depends


def test_the_lstm_equals_a_packed_one():
    lstm, states, lengths = BiRnn(nn.LSTM, 3, 4, layers=2), torch.randn(3, 6, 3), torch.tensor([6, 4, 1])
    mask = torch.arange(6) < lengths[:, None]
    packed = stock_lstm(lstm)(nn.utils.rnn.pack_padded_sequence(states, lengths, batch_first=True))[0]
    torch.testing.assert_close(lstm(states, mask)[mask], nn.utils.rnn.pad_packed_sequence(packed, True)[0][mask])


def test_the_loss_adds_the_squared_norm_of_the_matrices(encoder):
    model = RamModel.from_encoder(encoder, l2=0, **TINY)
    batch = model.encode(RECORDS, labelled=True)
    plain = model(**batch).loss
    model.config.l2 = 0.01
    matrices = [tensor for name, tensor in model.state_dict().items() if "weight" in name and "embeddings" not in name]
    torch.testing.assert_close(model(**batch).loss - plain, 0.01 * sum(matrix.square().sum() for matrix in matrices))


def test_the_pipeline_gives_each_hops_attention_by_word(encoder):
    absa, text = pipeline("absa", model=RamModel.from_encoder(encoder, **TINY)), "Fine. The gumbo was superb."
    plain, shown = (absa(text, terms=["gumbo"], attention=wanted)["aspects"][0] for wanted in (False, True))
    words = shown.pop("attention")
    assert_same(shown, plain)
    assert [word["text"] for word in words] == ["The", "gumbo", "was", "superb", "."]
    assert all(text[word["start"] : word["end"]] == word["text"] for word in words)
    np.testing.assert_allclose(np.sum([word["weights"] for word in words], axis=0), [1, 1, 1], atol=1e-5)


@pytest.mark.parametrize("frozen", [True, False])
def test_the_encoders_table_is_taken_frozen_or_tuned(encoder, frozen):
    model = RamModel.from_encoder(encoder, freeze_embeddings=frozen, **TINY)
    assert torch.equal(model.embeddings.weight, AutoModel.from_pretrained(encoder).get_input_embeddings().weight)
    assert model.embeddings.weight.requires_grad != frozen


def test_plain_tokenizer_output_is_refused(encoder):
    model = RamModel.from_encoder(encoder, **TINY)
    with pytest.raises(ValueError, match=r"model\.encode"):
        model(**model.tokenizer("great wine", return_tensors="pt"))
