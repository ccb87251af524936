"""What every architecture promises. A subclass supplies `build(encoder, **settings)`: a tiny model without dropout."""

import json
import os

import pytest
import torch
from checks import assert_same, assert_well_formed, quiet_arguments, weights_of, without_nulls
from safetensors.torch import load_file, save_file
from samples import QUESTIONS, RECORDS
from transformers import AutoModel, AutoTokenizer, Trainer, pipeline

import absa_hf


class ModelContract:
    records = RECORDS
    questions = QUESTIONS
    learning_rate, learnt_loss = 3e-3, 0.5

    @pytest.fixture
    def make(self, encoder):
        def make(**settings):
            torch.manual_seed(0)
            return self.build(encoder, **settings)

        return make

    @pytest.fixture
    def model(self, make):
        return make().eval()

    def answers(self, model, **options):
        return pipeline("absa", model=model, device="cpu")(self.questions, **options)

    def test_a_new_model_is_wholly_in_training_mode(self, make):
        assert all(module.training for module in make().modules())

    def test_predictions_are_records(self, model):
        for question, record in zip(self.questions, self.answers(model), strict=True):
            assert_well_formed(record, question["text"])

    def test_predictions_fit_the_schema(self, model):
        answers = self.answers(model)
        stored = absa_hf.to_dataset(answers).to_list()
        assert_same(without_nulls(stored), without_nulls(answers))

    def test_a_blank_text_gets_no_verdict(self, model):
        for record in pipeline("absa", model=model, device="cpu")(
            [self.questions[0] | {"text": text} for text in ("", " \n")]
        ):
            assert not (record["aspects"] or record.get("sentiment") or record.get("segments"))

    def test_the_batch_does_not_change_a_prediction(self, model):
        assert_same(self.answers(model), self.answers(model, batch_size=1))

    def test_labels_in_the_input_do_not_change_a_prediction(self, model):
        labelled = [question | record for question, record in zip(self.questions, self.records, strict=True)]
        assert pipeline("absa", model=model, device="cpu")(labelled) == self.answers(model)

    def test_half_precision_stays_close(self, make, tmp_path):
        model = make()
        absa_hf.AbsaTrainer(
            model, quiet_arguments(tmp_path, max_steps=40, learning_rate=self.learning_rate), train_dataset=self.records
        ).train()
        inputs = model.eval().encode(self.questions)
        exact = model(**inputs).logits.softmax(-1)
        assert exact.std(dim=0).max() > 0.1
        torch.testing.assert_close(model.bfloat16()(**inputs).logits.float().softmax(-1), exact, atol=0.03, rtol=0)

    @pytest.mark.parametrize("device", ["cuda", "mps"])
    def test_an_accelerator_agrees_with_the_cpu(self, model, device):
        if not getattr(torch, device).is_available():
            pytest.skip(f"no {device} device")
        assert_same(self.answers(model), pipeline("absa", model=model, device=device)(self.questions), 1e-3)

    def test_a_checkpoint_reloads_whole(self, model, encoder, tmp_path):
        model.save_pretrained(tmp_path)
        reloaded = AutoModel.from_pretrained(tmp_path)
        assert type(reloaded) is type(model)
        assert self.answers(reloaded) == self.answers(model) == self.answers(str(tmp_path))
        assert AutoTokenizer.from_pretrained(tmp_path)("great wine") == model.tokenizer("great wine")
        assert [weight.requires_grad for weight in reloaded.parameters()] == [
            w.requires_grad for w in model.parameters()
        ]
        config = (tmp_path / "config.json").read_text()
        assert json.loads(config)["format_version"] == 1
        assert not [path for path in tmp_path.glob("*.json") if encoder in path.read_text(encoding="utf-8")]
        assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".py", ".safetensors"}

    def test_a_missing_weight_is_an_error(self, model, tmp_path):
        model.save_pretrained(tmp_path)
        weights = {name: tensor.clone() for name, tensor in load_file(tmp_path / "model.safetensors").items()}
        lost, _ = weights.popitem()
        save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
        with pytest.raises(OSError, match=lost):
            AutoModel.from_pretrained(tmp_path)

    def test_a_missing_tokenizer_is_an_error(self, model, tmp_path):
        model.save_pretrained(tmp_path)
        for path in tmp_path.glob("tokenizer*"):
            path.unlink()
        with pytest.raises((OSError, ValueError), match="tokenizer"):
            AutoModel.from_pretrained(tmp_path)

    def test_a_newer_format_is_an_error(self, model, tmp_path):
        model.config.format_version = 99
        model.save_pretrained(tmp_path)
        with pytest.raises(ValueError, match="format version 99"):
            AutoModel.from_pretrained(tmp_path)

    def test_a_bare_encoder_is_not_a_checkpoint(self, model, encoder):
        with pytest.raises(ValueError, match="from_encoder"):
            type(model).from_pretrained(encoder)

    def test_a_misspelt_setting_is_an_error(self, make):
        with pytest.raises(TypeError, match="dropuot"):
            make(dropuot=0.5)

    def test_new_labels_get_a_fresh_head_and_keep_the_rest(self, model, tmp_path, caplog):
        model.save_pretrained(tmp_path)
        with pytest.raises(ValueError, match="ignore_mismatched_sizes"):
            AutoModel.from_pretrained(tmp_path, id2label={0: "bad", 1: "good"})
        torch.use_deterministic_algorithms(True)  # fills uninitialised memory with NaN
        try:
            relabelled = AutoModel.from_pretrained(
                tmp_path, id2label={0: "bad", 1: "good"}, ignore_mismatched_sizes=True
            )
        finally:
            torch.use_deterministic_algorithms(False)
        before = model.state_dict()
        for name, tensor in relabelled.state_dict().items():
            assert torch.equal(tensor, before[name]) if tensor.shape == before[name].shape else tensor.isfinite().all()
        assert relabelled(**relabelled.encode(self.questions)).logits.shape[-1] == 2
        assert "train the model before it predicts" in caplog.text

    def test_every_trainable_weight_gets_a_gradient(self, model):
        model.train()(**absa_hf.AbsaCollator(model)(self.records)).loss.backward()
        trainable = {name: weight.grad for name, weight in model.named_parameters() if weight.requires_grad}
        assert [name for name, grad in trainable.items() if grad is None or not grad.isfinite().all()] == []
        # A softmax cancels the bias of an encoder's attention keys.
        assert [name for name, grad in trainable.items() if not grad.any() and not name.endswith("key.bias")] == []

    @pytest.mark.parametrize("text", ["", "Nothing is labelled here."])
    def test_a_batch_without_labels_teaches_nothing(self, model, text):
        loss = model.train()(**absa_hf.AbsaCollator(model)([{"text": text}])).loss
        loss.backward()
        assert loss == 0
        assert not any(weight.grad.any() for weight in model.parameters() if weight.grad is not None)

    def test_it_learns_a_few_records_by_heart(self, make, tmp_path):
        args = quiet_arguments(tmp_path, max_steps=150, learning_rate=self.learning_rate)
        trainer = absa_hf.AbsaTrainer(
            make(), args, train_dataset=self.records, eval_dataset=self.records, learning_rates={}
        )
        trainer.train()
        metrics = trainer.evaluate()
        scores = {name: value for name, value in metrics.items() if name.endswith(("accuracy", "f1"))}
        assert set(scores.values()) == {1.0}, scores
        assert metrics["eval_loss"] < self.learnt_loss

    def test_a_stock_trainer_predicts_a_row_for_each_record(self, model, tmp_path):
        args = quiet_arguments(
            tmp_path, per_device_eval_batch_size=3, remove_unused_columns=False, label_names=["labels"]
        )
        logits, labels, _ = Trainer(model, args, absa_hf.AbsaCollator(model)).predict(self.records)
        assert len(logits[0] if isinstance(logits, tuple) else logits) == len(labels) == len(self.records)

    def test_the_trainer_predicts_in_order(self, model, tmp_path):
        args = quiet_arguments(tmp_path, train_sampling_strategy="group_by_length")
        predictions = absa_hf.AbsaTrainer(model, args).predict(self.records).predictions
        assert [record["text"] for record in predictions] == [record["text"] for record in self.records]

    def test_resuming_equals_not_stopping(self, make, tmp_path):
        def train(resume):
            values = {"max_steps": 4, "save_strategy": "steps", "save_steps": 2, "per_device_train_batch_size": 2}
            trainer = absa_hf.AbsaTrainer(
                make(dropout=0.2), quiet_arguments(tmp_path, **values), train_dataset=self.records
            )
            trainer.train(resume_from_checkpoint=resume)
            return weights_of(trainer.model)

        torch.testing.assert_close(train(None), train(str(tmp_path / "checkpoint-2")), rtol=0, atol=0)

    def test_adapting_to_its_own_records_changes_nothing(self, model):
        assert self.answers(absa_hf.adapt(model, self.records)) == self.answers(model)

    def test_cut_weights_are_an_error(self, model, tmp_path):
        model.save_pretrained(tmp_path)
        os.truncate(tmp_path / "model.safetensors", 3000)
        with pytest.raises(OSError, match="cut short"):
            AutoModel.from_pretrained(tmp_path)

    def test_accumulation_in_a_stock_trainer_equals_one_large_batch(self, make, tmp_path):
        def step(batch_size, accumulation):
            model = make()
            args = quiet_arguments(
                tmp_path,
                max_steps=1,
                per_device_train_batch_size=batch_size,
                gradient_accumulation_steps=accumulation,
                optim="sgd",
                learning_rate=0.1,
                max_grad_norm=0,
                remove_unused_columns=False,
            )
            Trainer(model, args, absa_hf.AbsaCollator(model), self.records).train()
            return weights_of(model)

        whole, start = step(8, 1), weights_of(make())
        assert any(not torch.allclose(whole[name], start[name], atol=1e-3) for name in whole)
        torch.testing.assert_close(step(2, 4), whole, atol=1e-5, rtol=0)


class TermContract(ModelContract):
    """What a model that judges terms promises besides."""

    def test_it_answers_for_the_terms_that_it_is_asked_about(self, model):
        assert [[aspect["term"] for aspect in record["aspects"]] for record in self.answers(model)] == [
            record["terms"] for record in self.questions
        ]

    def test_blank_and_long_texts_are_answered(self, model):
        long = "and so on " * 200 + "the curry was superb"
        blank, far = pipeline("absa", model=model, device="cpu")(["", long], terms=["curry"])
        assert (blank["aspects"], blank["not_mentioned"]) == ([], ["curry"])
        assert [aspect["start"] for aspect in far["aspects"]] == [long.index("curry")]

    def test_encode_gives_a_row_of_logits_for_each_term(self, model):
        for terms, rows in [(["curry"], 1), (["curry", "waiter"], 2), (["piano"], 0)]:
            assert model(**model.encode([{"text": RECORDS[0]["text"], "terms": terms}])).logits.shape == (rows, 3)

    def test_a_stock_trainer_predicts_every_term_beside_its_label(self, model, tmp_path):
        args = quiet_arguments(
            tmp_path, per_device_eval_batch_size=3, remove_unused_columns=False, label_names=["labels"]
        )
        logits, labels, _ = Trainer(model, args, absa_hf.AbsaCollator(model)).predict(self.records)
        assert (labels != -100).sum(axis=1).tolist() == [len(record["aspects"]) for record in self.records]
        torch.testing.assert_close(torch.tensor(logits[labels != -100]), model(**model.encode(self.questions)).logits)
