import json
import shutil

import pytest
import torch
from checks import assert_same, quiet_arguments, weights_of
from datasets import Dataset
from encoders import tiny_model
from safetensors.torch import load_file, save_file
from samples import BY_ARCHITECTURE, QUESTIONS, RECORDS, record
from transformers import AutoModel, AutoTokenizer, Trainer, pipeline

from absa_hf import (
    AbsaCollator,
    AbsaTrainer,
    JointModel,
    LsaModel,
    MilnetModel,
    RamModel,
    adapt,
    add_lora,
    evaluate_model,
    split_by_text,
)
from absa_hf.core.gold import gold_record
from absa_hf.data.joining import joined_passages
from absa_hf.data.schema import to_dataset
from absa_hf.training.delta import save_delta
from absa_hf.training.hyperparameters import default_arguments
from absa_hf.training.lora import merge_lora


def new_model(encoder, lora=False, architecture=JointModel):
    torch.manual_seed(0)
    model = architecture.from_encoder(encoder, records=RECORDS)
    if lora:
        add_lora(model, rank=2)
    return model


def trained(model, folder, resume=None, **values):
    args = quiet_arguments(folder, **{"max_steps": 6, "learning_rate": 1e-2, "per_device_train_batch_size": 2} | values)
    trainer = AbsaTrainer(model, args, train_dataset=RECORDS)
    trainer.train(resume_from_checkpoint=resume)
    return trainer


def answers(model):
    return pipeline("absa", model=model, device="cpu")(QUESTIONS)


def test_copies_of_a_text_stay_on_one_side():
    records = [
        {"text": text} for index in range(20) for text in (f"It isn't dish {index}.", f"it is n't DISH {index} .")
    ]
    for kind in (list, Dataset.from_list):
        train, dev = split_by_text(kind(records), 0.25, seed=1)
        assert (type(dev), len(train), len(dev)) == (type(kind(records)), 30, 10)
        assert all(
            dev[index]["text"].split()[-1].rstrip(".") == dev[index + 1]["text"].split()[-2]
            for index in range(0, 10, 2)
        )


def test_a_small_dev_split_has_something_to_score():
    records = RECORDS[:2] + [{"text": f"Day {index}."} for index in range(8)]
    assert all(split_by_text(records, seed=seed)[1][0] in RECORDS for seed in range(10))


def test_a_dev_split_is_made_before_sentences_are_joined(encoder, tmp_path):
    dataset = to_dataset([gold_record(record) for record in RECORDS])
    args = quiet_arguments(tmp_path, eval_strategy="epoch")
    trainer = AbsaTrainer(new_model(encoder), args, train_dataset=dataset)
    (held,) = trainer.eval_dataset
    assert len(trainer.train_dataset) == len(RECORDS) - 1 + 1
    assert not any(held["text"] in record["text"] for record in trainer.train_dataset)
    assert args.remove_unused_columns  # the caller's own arguments are as they were


def test_joined_passages_keep_their_labels_and_what_they_are_complete_for():
    parts = [
        record("Hot soup", ("soup", "positive", "Hot")),
        record("Tea.", complete=[]),
        record("Too salty.") | {"aspects": [{"term": "soup", "sentiment": "negative"}]},
        record("Cold soup!", ("soup", "negative", "Cold")),
    ]
    (passage,) = joined_passages(map(gold_record, parts))
    assert (passage["text"], passage["complete"]) == ("Hot soup. Cold soup!", ["terms", "opinions"])
    assert [(aspect["start"], aspect["opinions"][0]["start"]) for aspect in gold_record(passage)["aspects"]] == [
        (4, 0),
        (15, 10),
    ]


@pytest.mark.parametrize("name", ["man", "hier-gcn"])
def test_adapting_keeps_each_categorys_weights_by_its_name(encoder, name):
    model, records = tiny_model(name, encoder).eval(), BY_ARCHITECTURE[name]
    model.config.update({"category_graph": False, "sentiment_graph": False} if name == "hier-gcn" else {})
    adapted = adapt(model, records, categories=["bar", *model.config.categories[::-1]]).eval()
    old, new = (candidate(**candidate.encode([records[0]["text"]])) for candidate in (model, adapted))
    for key in ["aspect_logits"] if name == "man" else ["logits", "detection_logits"]:
        torch.testing.assert_close(new[key][:, 1:].flip(1), old[key])


def test_a_large_run_is_not_evaluated_at_every_step(encoder):
    model = MilnetModel.from_encoder(encoder, records=BY_ARCHITECTURE["milnet"], segment_encoder="transformer")
    assert default_arguments(model, 100_000)["eval_steps"] == 0.25


def test_the_trainer_takes_a_table_and_refuses_no_labels(encoder, tmp_path):
    rows = {"text": ["Slow service.", "Great wine."], "term": ["service", "wine"], "sentiment": ["neg", "pos"]}
    model, args, table = tiny_model("ram", encoder), quiet_arguments(tmp_path, max_steps=1), Dataset.from_dict(rows)
    trainer = AbsaTrainer(model, args, train_dataset=table, eval_dataset=table.to_pandas())
    assert trainer.train().training_loss > 0
    assert trainer.evaluate()["eval_accuracy"] == evaluate_model(model, table)["accuracy"]
    frame = table.to_pandas()
    assert trainer.evaluate({"own": frame})["eval_own_accuracy"] == trainer.evaluate(table)["eval_accuracy"]
    for rows in (frame.iloc[[0, 1, 0]], frame[["text"]]):
        assert [answer["text"] for answer in trainer.predict(rows).predictions] == list(rows["text"])
    assert "test_accuracy" in trainer.predict(frame).metrics
    with pytest.raises(ValueError, match="no labels"):
        AbsaTrainer(model, args, train_dataset=table.select_columns("text"))


def test_the_collator_explains_stripped_records(encoder, tmp_path):
    model = new_model(encoder)
    with pytest.raises(ValueError, match="remove_unused_columns=False"):
        Trainer(model, quiet_arguments(tmp_path), AbsaCollator(model), RECORDS).train()


def test_predict_keeps_the_order_under_length_grouping(encoder, tmp_path):
    trainer = trained(new_model(encoder), tmp_path, train_sampling_strategy="group_by_length", bf16=True)
    output = trainer.predict(RECORDS)
    assert [record["text"] for record in output.predictions] == [record["text"] for record in RECORDS]
    assert output.metrics["test_accuracy"] == trainer.evaluate(RECORDS)["eval_accuracy"]


def test_predict_asks_a_model_that_finds_no_terms_about_the_records_own(encoder, tmp_path):
    model = new_model(encoder, architecture=RamModel)
    assert AbsaTrainer(model, quiet_arguments(tmp_path)).predict(RECORDS).predictions == answers(model)


def test_the_trainer_writes_a_card_and_no_pickle(encoder, tmp_path):
    trainer = trained(new_model(encoder), tmp_path, eval_strategy="steps", eval_steps=6)
    trainer.save_model()
    trainer.create_model_card()
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".py", ".safetensors", ".md"}
    card = (tmp_path / "README.md").read_text()
    assert f"| dev | {100 * trainer.evaluate()['eval_accuracy']:.1f} |" in card
    assert encoder not in card


@pytest.mark.parametrize("lora", [False, True])
def test_resuming_equals_not_stopping(encoder, tmp_path, lora):
    whole = trained(new_model(encoder, lora), tmp_path, save_strategy="steps", save_steps=3).model
    resumed = trained(new_model(encoder, lora), tmp_path, resume=str(tmp_path / "checkpoint-3")).model
    torch.testing.assert_close(weights_of(resumed), weights_of(whole), rtol=0, atol=0)


def test_lora_trains_few_weights_and_saves_an_ordinary_model(encoder, tmp_path):
    model, before = new_model(encoder, lora=True), weights_of(new_model(encoder))
    trained(model, tmp_path).save_model()
    expected, name = answers(model), "encoder.encoder.layer.0.output.dense"
    assert torch.equal(model.get_submodule(name).base_layer.weight, before[f"{name}.weight"])
    assert_same(answers(str(tmp_path)), expected)
    merge_lora(model)
    assert weights_of(model).keys() == before.keys()
    assert torch.linalg.matrix_rank(model.get_submodule(name).weight - before[f"{name}.weight"], atol=1e-5) == 2
    assert_same(answers(model), expected)


def test_under_lora_the_heads_keep_an_ordinary_rate(encoder, tmp_path):
    model = new_model(encoder, lora=True, architecture=LsaModel)
    groups = AbsaTrainer(model, quiet_arguments(tmp_path, learning_rate=2e-3)).create_optimizer().param_groups
    rates = {weight: group["lr"] for group in groups for weight in group["params"]}
    assert (rates[model.fuse.weight], rates[model.encoder.embeddings.LayerNorm.bias]) == (2e-4, 2e-3)


class TestDelta:
    @pytest.fixture(params=[JointModel, LsaModel, RamModel])
    def model(self, request, encoder, tmp_path):
        """A trained model, with its delta in `tmp_path / "delta"` over the encoder in `tmp_path / "encoder"`."""
        model = new_model(encoder, request.param is not RamModel, request.param)
        model.config.encoder_name = str(shutil.copytree(encoder, tmp_path / "encoder"))
        save_delta(trained(model, tmp_path, learning_rate=1e-3).model, tmp_path / "delta")
        return model

    def test_it_holds_only_what_training_changed_and_loads_as_a_whole_model(self, model, tmp_path):
        delta = load_file(tmp_path / "delta/delta.safetensors")
        assert {tensor.dtype for tensor in delta.values()} == {torch.float16}
        assert not [name for name in delta if name.endswith(("embeddings.weight", "dense.weight"))]
        assert AutoTokenizer.from_pretrained(tmp_path / "delta")("wine") == model.tokenizer("wine")
        loaded = AutoModel.from_pretrained(tmp_path / "delta")
        assert loaded.dtype == torch.float32
        assert_same(answers(loaded), answers(model), 5e-3)

        loaded.save_pretrained(tmp_path / "whole")
        shutil.rmtree(tmp_path / "encoder")
        assert json.loads((tmp_path / "whole/config.json").read_text())["delta"] is None
        assert answers(str(tmp_path / "whole")) == answers(loaded)

    @pytest.mark.parametrize(
        ("file", "message"), [("encoder/model", "not those that"), ("delta/delta", "tensors, not")]
    )
    def test_a_changed_encoder_or_a_missing_tensor_raises(self, model, tmp_path, file, message):
        path = tmp_path / f"{file}.safetensors"
        weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
        if "encoder" in file:
            weights["embeddings.word_embeddings.weight"][5, 0] += 0.01
        else:
            weights.popitem()
        save_file(weights, path, {"format": "pt"})
        with pytest.raises(OSError, match=message):
            AutoModel.from_pretrained(tmp_path / "delta")
