"""Fine-tune `en-small` on labelled book reviews, score it before and after, then save and reload it.

The sample has only 14 reviews, so its scores mean little. Put your own table in place of `labels.csv`.
"""

import tempfile
from pathlib import Path

from transformers import AutoModel, TrainingArguments, pipeline

import absa_hf

records = absa_hf.read_records(Path(__file__).with_name("labels.csv"))
train, test = absa_hf.split_by_text(records, dev_share=0.25)

# `adapt` copies the model and gives it the labels and the categories of the training data.
model = absa_hf.adapt(AutoModel.from_pretrained(absa_hf.bundled("en-small")), train)
before = absa_hf.evaluate_model(model, test)

with tempfile.TemporaryDirectory() as folder:  # name a folder of your own to keep the model
    args = TrainingArguments(folder, learning_rate=1e-4, num_train_epochs=4, save_strategy="no")
    trainer = absa_hf.AbsaTrainer(model, args, train_dataset=train)
    trainer.train()
    trainer.save_model()

    after = absa_hf.evaluate_model(model, test)
    for name in ("term_f1", "term_sentiment_f1"):
        print(f"{name}: {before[name]:.2f} before, {after[name]:.2f} after")

    absa = pipeline("absa", model=folder)
    for aspect in absa("The plot is thin, but the cover is lovely.")["aspects"]:
        print(f"{aspect['term']}: {aspect['sentiment']}")
