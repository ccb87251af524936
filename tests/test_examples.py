"""The training scripts in `examples`."""

import json
import runpy
import sys
from pathlib import Path

import pytest
from transformers import AutoModel

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.mark.parametrize(
    ("script", "table", "more", "kind", "score"),
    [
        ("run_terms.py", "labels.csv", [], "JointModel", "term_sentiment_f1"),
        ("run_terms.py", "labels.csv", ["--architecture", "lsa", "--bf16"], "LsaModel", "accuracy"),
        ("run_categories.py", "labels.csv", ["--lora", "2"], "HierGcnModel", "category_sentiment_f1"),
        ("run_ratings.py", "hotel_reviews.csv", ["--set", "filters=4"], "MilnetModel", "rating_accuracy"),
    ],
)
def test_a_script_trains_with_the_trainers_options(monkeypatch, tmp_path, encoder, script, table, more, kind, score):
    options = ["--train", EXAMPLES / table, "--encoder", encoder, "--output_dir", tmp_path, "--max_steps", 2]
    monkeypatch.setattr(sys, "argv", [script, *map(str, options), "--learning_rate", "0.004", *more])
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    assert type(AutoModel.from_pretrained(tmp_path)).__name__ == kind
    assert score in json.loads((tmp_path / "eval_results.json").read_text())
    assert all(part in (tmp_path / "README.md").read_text() for part in ("`learning_rate=0.004`", "`steps=2`"))
