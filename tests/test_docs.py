"""The code in the README, the docs and the model cards runs as it is written."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from checks import needs_onnxruntime
from huggingface_hub import hf_hub_download

import absa_hf
from absa_hf.checkpoints import bundled_names
from absa_hf.cli import main
from absa_hf.training.arguments import DEFAULT_ENCODER

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("model_cards/*.md"))]
LINKING_PAGES = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def python_pages():
    for page in PAGES:
        if code := "".join(blocks(page, "python")):
            yield pytest.param(page, id=page.name, marks=[needs_onnxruntime] if 'runtime="int8"' in code else [])


@pytest.mark.parametrize("page", list(python_pages()))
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
    code = "import json, sys; from absa_hf.cli import main; print(list(map(main, json.loads(sys.argv[1]))))"
    assert set(hub.run(code, json.dumps(commands("guide.md")), cwd=tmp_path)) == {0}
    assert "you/books" in hub.private
    assert b"Term + sentiment F1" in hub.files["you/books"]["README.md"]
    assert not [name for name, content in hub.files["you/books"].items() if b"ending feels rushed" in content]


def test_each_bundled_model_has_a_card():
    assert sorted(card.stem for card in ROOT.glob("model_cards/*.md")) == bundled_names()


@pytest.mark.parametrize("name", bundled_names())
def test_a_card_holds_the_notes_that_it_is_written_from(name):
    notes = (ROOT / f"examples/recipes/card_notes/{name}.md").read_text(encoding="utf-8")
    card = (ROOT / f"model_cards/{name}.md").read_text(encoding="utf-8")
    for part in notes.split("## Limits"):  # the card puts the settings between the two
        assert part.strip() in card


def test_the_reference_has_a_row_for_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", reference, re.MULTILINE))
    assert set(absa_hf.__all__) - set(re.findall(r"`(\w+)", first_cells)) == set()


def table_cells(page, title):
    """Return the other cells of each row whose first cell is `title`."""
    rows = re.findall(rf"^\| {re.escape(title)} \| (.*) \|$", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE)
    return [row.split(" | ") for row in rows]


@pytest.mark.parametrize(
    ("readme_row", "speed_row"),
    [
        ("Sentences a second", "torch"),
        ('The same with `runtime="int8"`', "int8"),
        ("Sentences a second for PyABSA, on the same encoder", "PyABSA"),
    ],
)
def test_the_readme_repeats_the_measured_speeds(readme_row, speed_row):
    (headline,) = table_cells("README.md", readme_row)
    assert headline == [cells[0] for cells in table_cells("docs/speed.md", speed_row)]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((path, anchor))
    assert broken == []
