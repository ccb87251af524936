"""A seventh architecture, defined wholly in this file from public names, works with everything that the six do."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from checks import assert_same, assert_well_formed, quiet_arguments
from huggingface_hub import ModelCard
from samples import TEXTS
from transformers import AutoModel, pipeline
from transformers.modeling_outputs import SequenceClassifierOutput

import absa_hf


class MeanConfig(absa_hf.AbsaConfig):
    model_type = "absa-mean"

    dropout: float = 0.0


@dataclass
class Review:
    ids: list[int]

    def __len__(self):
        return len(self.ids)


class MeanProcessor(absa_hf.AbsaProcessor):
    def split(self, requests):
        return [[Review(self.tokenizer(request.text)["input_ids"])] for request in requests]

    def collate(self, chunks):
        return dict(self.tokenizer.pad({"input_ids": [review.ids for review in chunks]}, return_tensors="pt"))

    def label_tensors(self, records):
        return {"labels": torch.tensor([self.config.labels.index(record["sentiment"]) for record in records])}

    def decode(self, chunks, outputs):
        return [dict(zip(self.config.labels, row, strict=True)) for row in outputs.logits.softmax(dim=-1).tolist()]

    def assemble(self, request, predictions):
        (scores,) = predictions
        sentiment = max(scores, key=scores.get)
        verdict = {"sentiment": sentiment, "score": scores[sentiment], "scores": scores}
        return {"text": request.text, "aspects": [], "not_mentioned": [], "complete": [], **verdict}


class MeanPolicy(absa_hf.TrainingPolicy):
    label_kinds = ("reviews",)
    learning_rates = {"classifier": 1e-2}

    def settings_for(self, records):
        return {"id2label": dict(enumerate(sorted({record["sentiment"] for record in records})))}


class MeanModel(absa_hf.AbsaModel):
    config_class = MeanConfig
    processor_class = MeanProcessor
    training_policy = MeanPolicy()
    card_text = absa_hf.CardText(summary="It judges a whole review by the mean of its states.")

    def __init__(self, config, encoder=None):
        super().__init__(config, encoder)
        self.dropout = torch.nn.Dropout(config.dropout)
        self.classifier = torch.nn.Linear(self.encoder.config.hidden_size, len(config.labels))
        self.post_init()

    def forward(self, input_ids, attention_mask, labels=None, num_items_in_batch=None):
        weights = attention_mask / attention_mask.sum(dim=1, keepdim=True)
        means = (self.run_encoder(input_ids, attention_mask) * weights[..., None]).sum(dim=1)
        logits = self.classifier(self.dropout(means))
        if labels is None:
            return SequenceClassifierOutput(logits=logits)
        total = torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
        return SequenceClassifierOutput(loss=total / (num_items_in_batch or len(labels)), logits=logits)


SENTIMENTS = ["bad", "good", "good", "bad", "good", "bad", "good", "bad"]
RECORDS = [{"text": text, "sentiment": sentiment} for text, sentiment in zip(TEXTS, SENTIMENTS, strict=True)]


@pytest.fixture(scope="module", autouse=True)
def registered():
    absa_hf.register_architecture("mean", MeanModel)
    yield
    del absa_hf.ARCHITECTURES["mean"]


def test_it_is_trained_scored_saved_and_run_from_python(encoder, tmp_path):
    torch.manual_seed(0)
    model = MeanModel.from_encoder(encoder, records=RECORDS)
    assert absa_hf.evaluate_model(model, RECORDS)["overall_accuracy"] < 1

    args = quiet_arguments(tmp_path, max_steps=60, learning_rate=3e-3)
    trainer = absa_hf.AbsaTrainer(model, args, train_dataset=RECORDS, eval_dataset=RECORDS)
    trainer.train()
    assert trainer.evaluate()["eval_overall_accuracy"] == 1

    trainer.save_model()
    assert type(AutoModel.from_pretrained(tmp_path)) is MeanModel
    assert list(tmp_path.glob("*.py")) == []
    answers = pipeline("absa", model=str(tmp_path), device="cpu")(TEXTS)
    assert [answer["sentiment"] for answer in answers] == SENTIMENTS
    assert_same(answers, pipeline("absa", model=model, device="cpu")(TEXTS, batch_size=1))
    assert_well_formed(answers[0], TEXTS[0])

    adapted = absa_hf.adapt(model, [*RECORDS, {"text": "So so.", "sentiment": "fair"}])
    assert adapted.config.labels == ["bad", "fair", "good"]
    torch.testing.assert_close(adapted.classifier.weight[[0, 2]], model.classifier.weight)


def test_every_command_takes_it(run):
    Path("verdicts.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    status, _, messages = run(
        "train mean --train verdicts.jsonl --encoder ENCODER --set dropout=0.1 --output-dir out --max-steps 4"
    )
    assert status == 0, messages
    card = ModelCard.load("out/README.md").text
    assert MeanModel.card_text.summary in card and "`dropout=0.1`" in card

    status, scores, _ = run("evaluate verdicts.jsonl --model out --json")
    assert (status, list(json.loads(scores))) == (0, ["overall_accuracy", "overall_macro_f1"])
    assert run("predict verdicts.jsonl --model out -o answers.csv")[0] == 0
    assert "overall_sentiment" in Path("answers.csv").read_text().splitlines()[0]
    assert run("report answers.csv -o report.html")[0] == 0
