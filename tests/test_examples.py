"""The scripts for users in `examples` run as they are, on the package's public names."""

import ast
import runpy
import tempfile
from pathlib import Path

import pytest
from transformers import AutoModel

import absa_hf
from absa_hf.cli import main

EXAMPLES = Path(__file__).parent.parent / "examples"
SCRIPTS = sorted(path.name for path in EXAMPLES.glob("*.py"))
EXPECTED_OUTPUT = {
    "analyse_reviews.py": ["curry: positive", "waiter: negative", "not mentioned: ['webcam']"],
    "fine_tune.py": ["term_sentiment_f1: ", "cover: positive"],
    "named_categories.py": ["food: positive (curry)", "service: negative (waiter)"],
    "paper_models.py": ["tacos: positive", "FOOD#QUALITY: positive", "cleanliness: ", "server was rude. negative"],
    "report_from_dataframe.py": ["breakfast", "report.html"],
}


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_runs_and_writes_only_to_a_temporary_folder(script, monkeypatch, tmp_path, tmp_path_factory, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("temporary")))
    before = modification_times(EXAMPLES)

    runpy.run_path(str(EXAMPLES / script), run_name="__main__")

    printed = capsys.readouterr().out
    for expected in EXPECTED_OUTPUT[script]:
        assert expected in printed
    assert list(tmp_path.iterdir()) == []
    assert modification_times(EXAMPLES) == before


def package_names(source):
    """Return the names that code takes from `absa_hf`, by an import or as an attribute."""
    dotted_names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            dotted_names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            dotted_names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            dotted_names.append(f"{node.value.id}.{node.attr}")
    return {name.removeprefix("absa_hf.") for name in dotted_names if name.startswith("absa_hf.")}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_uses_only_public_names(script):
    used = package_names((EXAMPLES / script).read_text(encoding="utf-8"))
    assert used
    assert used <= set(absa_hf.__all__)


def test_the_readme_links_every_script():
    readme = (EXAMPLES / "README.md").read_text(encoding="utf-8")
    assert [script for script in SCRIPTS if f"]({script})" not in readme] == []


@pytest.mark.parametrize(
    ("architecture", "table", "more_options", "model_class"),
    [
        ("joint", "labels.csv", [], absa_hf.JointModel),
        ("lsa", "labels.csv", ["--bf16"], absa_hf.LsaModel),
        ("hier-gcn", "labels.csv", ["--lora", "2"], absa_hf.HierGcnModel),
        ("milnet", "hotel_reviews.csv", ["--set", "filters=4"], absa_hf.MilnetModel),
    ],
)
def test_the_sample_tables_train_by_command(tmp_path, encoder, architecture, table, more_options, model_class):
    options = ["--train", EXAMPLES / table, "--encoder", encoder, "--output_dir", tmp_path, "--max_steps", 2]
    assert main(["train", architecture, *map(str, options), "--learning_rate", "0.004", *more_options]) == 0
    assert isinstance(AutoModel.from_pretrained(tmp_path), model_class)
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "`learning_rate=0.004`" in card
    assert "`steps=2`" in card
