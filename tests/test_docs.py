"""The code in the README, the docs and the model cards runs as it is written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from absa_hf.checkpoints import bundled_names
from absa_hf.cli import main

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


def test_the_commands_run():
    lines = "".join(blocks(ROOT / "docs/command-line.md", "sh")).splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [0] * 5


def test_each_bundled_model_has_a_card():
    assert sorted(card.stem for card in ROOT.glob("model_cards/*.md")) == bundled_names()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
