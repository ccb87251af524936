"""The code in the README, the docs and the model cards runs as it is written."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from absa_hf.checkpoints import bundled_names
from absa_hf.cli import main
from absa_hf.training.arguments import DEFAULT_ENCODER

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_runs_and_prints_what_its_comments_say(page, capsys):
    for code in blocks(page, "python"):
        exec(code, {})
        printed = capsys.readouterr().out
        assert printed
        assert all(line in printed.splitlines() for line in re.findall(r"^# (.*)", code, re.MULTILINE))


def commands(name):
    return [shlex.split(line)[1:] for block in blocks(ROOT / "docs" / name, "sh") for line in block.splitlines()]


@pytest.mark.parametrize("name", ["command-line.md", "reports.md", "runtimes.md"])
def test_the_commands_run(name):
    assert {main(command) for command in commands(name)} == {0}


def test_the_guide_leads_to_a_pushed_model(hub, tmp_path):
    """The stand-in Hub is the only one that the commands know, so it serves the encoder too."""
    files = ("config.json", "model.safetensors")
    hub.files[DEFAULT_ENCODER] = {name: Path(hf_hub_download(DEFAULT_ENCODER, name)).read_bytes() for name in files}
    code = "import json, sys; from absa_hf.cli import main; print([main(one) for one in json.loads(sys.argv[1])])"
    assert set(hub.run(code, json.dumps(commands("guide.md")), cwd=tmp_path)) == {0}
    assert "you/books" in hub.private
    assert b"Term + sentiment F1" in hub.files["you/books"]["README.md"]
    assert not [name for name, content in hub.files["you/books"].items() if b"ending feels rushed" in content]


def test_each_bundled_model_has_a_card():
    assert sorted(card.stem for card in ROOT.glob("model_cards/*.md")) == bundled_names()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
