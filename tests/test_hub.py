"""Pushing with the real client to a stand-in Hub, and loading what was pushed with and without the package."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from checks import assert_same, quiet_arguments
from encoders import questions_for, tiny_model
from huggingface_hub import ModelCard
from transformers import AutoModel, pipeline

from absa_hf import ARCHITECTURES, AbsaTrainer, LsaModel

WAYS = ("model", "pipeline", "saved", "trainer", "command")
PUSH = """
import json, sys
from pathlib import Path
from checks import quiet_arguments
from encoders import questions_for, tiny_model
from samples import BY_ARCHITECTURE
from transformers import AutoModel, pipeline
import absa_hf
from absa_hf.cli import main

expected = {}
for name, records in BY_ARCHITECTURE.items():
    def remember(way, model):
        expected[f"you/{name}-{way}"] = questions_for(model), pipeline("absa", model=model)(questions_for(model))
    model = tiny_model(name, sys.argv[1])
    model.config.encoder_name = "someone/encoder"
    model.push_to_hub(f"you/{name}-model", private=True, tags=["mine"])
    pipeline("absa", model=model).push_to_hub(f"you/{name}-pipeline")
    model.save_pretrained(f"{name}-saved", push_to_hub=True)
    for way in ("model", "pipeline", "saved"):
        remember(way, model)

    Path(f"{name}-trainer").mkdir()
    Path(f"{name}-trainer/my-notes.txt").write_text("private")
    args = quiet_arguments(f"{name}-trainer", max_steps=2, save_strategy="steps", save_steps=1, push_to_hub=True)
    trainer = absa_hf.AbsaTrainer(model, args, train_dataset=records, eval_dataset=records)
    trainer.train()
    trainer.save_state()
    trainer.push_to_hub(license="mit", dataset="you/reviews")
    remember("trainer", model)

    Path("My labels.jsonl").write_text("".join(json.dumps(record) + "\\n" for record in records))
    line = f"train {name} --from you/{name}-model --output-dir {name} --max-steps 2 --push-to-hub --hub-model-id"
    assert not main([*line.split(), f"you/{name}-command", "--train", str(Path("My labels.jsonl").resolve())])
    remember("command", AutoModel.from_pretrained(name))
print(json.dumps(expected))
"""
LOAD = """
import json, sys
installed = sys.argv[1] == "installed"
if installed:
    import absa_hf
else:
    sys.modules["absa_hf"] = None
from transformers import pipeline

found = {}
for repo, questions in json.load(open("questions.json")).items():
    absa = pipeline("absa", model=repo, **{} if installed else {"trust_remote_code": True})
    assert {type(one).__module__.startswith("absa_hf.") for one in (absa, absa.model)} == {installed}
    try:
        raw = installed or absa("Slow service today.")
    except ValueError as error:
        raw = str(error)
    found[repo] = absa(questions), raw
for snippet in json.load(open("snippets.json")) if installed else ():
    exec(snippet)
print(json.dumps(found))
"""


def card_of(hub, repo):
    return ModelCard(hub.files[repo]["README.md"].decode())


@pytest.fixture(scope="module")
def pushed(hub, encoder):
    """For each repository, some inputs and what the model said of them before it was pushed."""
    expected = hub.run(PUSH, encoder)
    (hub.home / "questions.json").write_text(json.dumps({repo: case[0] for repo, case in expected.items()}))
    snippets = [re.search(r"```python\n(.*?)```", card_of(hub, repo).text, re.DOTALL)[1] for repo in expected]
    (hub.home / "snippets.json").write_text(json.dumps(snippets))
    return expected


@pytest.fixture(scope="module", params=["installed", "remote code"])
def loaded(request, hub, pushed):
    return hub.run(LOAD, request.param)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_what_was_pushed_predicts_the_same(pushed, loaded, name):
    for repo in (f"you/{name}-{way}" for way in WAYS):
        answers, raw = loaded[repo]
        assert_same(answers, pushed[repo][1])
        assert any(record["aspects"] or record.get("segments") for record in answers)
        assert raw is True or ("extractor needs absa-hf" in raw if name in ("lsa", "ram") else raw["text"])


def test_only_the_model_is_published(hub, pushed, encoder):
    paths = {path for _, paths in hub.commits for path in paths if not path.endswith(".py")}
    assert paths == {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    for local in (encoder, str(hub.home), str(Path(__file__).parent.parent)):
        assert not [path for files in hub.files.values() for path in files if local.encode() in files[path]]
    assert hub.private == {f"you/{name}-model" for name in ARCHITECTURES}
    assert [repo for repo, _ in hub.commits].count("you/man-trainer") == 3


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_cards(hub, pushed, name):
    plain, trained, command = (card_of(hub, f"you/{name}-{way}") for way in ("model", "trainer", "command"))
    assert ("mine" in plain.data.tags, plain.data.eval_results) == (True, None)
    assert (trained.data.license, trained.data.datasets, command.data.datasets) == (
        "mit",
        ["you/reviews"],
        ["my-labels"],
    )
    for card in (trained, command):
        assert (card.data.base_model, card.data.language) == ("someone/encoder", "en")
        assert all(f"| {100 * result.metric_value:.1f} |" in card.text for result in card.data.eval_results)
        assert all(
            part in card.text
            for part in ("Labels:", "## Limits", "`learning_rate=", ARCHITECTURES[name].card_text.citation)
        )
    assert f"`from=you/{name}-model`" in command.text


def test_a_hub_dataset_is_read_for_prediction_and_for_scoring(hub, checkpoint):
    hub.files["you/opinions"] = {
        "train.csv": b"text,term,label\nGreat wine,wine,positive\nA bar,bar,neutral\n",
        "test.csv": b"text,term,label\nA bed,bed,neutral\n",
    }
    code = """
import json, sys
from absa_hf.cli import main
lines = ["predict you/opinions", "predict you/opinions --split train -o hub.jsonl"]
lines += ["evaluate you/opinions --split test", "predict you/none"]
print(json.dumps([main([*line.split(), "--model", sys.argv[1]]) for line in lines]))
"""
    assert hub.run(code, checkpoint) == [1, 0, 0, 1]
    del hub.files["you/opinions"]
    assert [json.loads(line)["label"] for line in (hub.home / "hub.jsonl").open()] == ["positive", "neutral"]


def test_a_local_folder_needs_no_network(encoder, tmp_path):
    expected = []
    for name in ARCHITECTURES:
        (model := tiny_model(name, encoder)).save_pretrained(tmp_path / name)
        expected.append(
            [
                str(tmp_path / name),
                questions_for(model),
                pipeline("absa", model=model, device="cpu")(questions_for(model)),
            ]
        )
    code = """
import json, os, sys
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo") and os._exit(7))
import absa_hf
from transformers import pipeline
cases = json.load(sys.stdin)
print(json.dumps([[path, asked, pipeline("absa", model=path, device="cpu")(asked)] for path, asked, _ in cases]))
"""
    run = subprocess.run(
        [sys.executable, "-c", code], input=json.dumps(expected), capture_output=True, text=True, check=True
    )
    assert_same(json.loads(run.stdout), expected)


def test_optimizer_pickles_are_never_pushed(encoder, tmp_path):
    with pytest.raises(ValueError, match="pickles"):
        AbsaTrainer(tiny_model("ram", encoder), quiet_arguments(tmp_path, push_to_hub=True, hub_strategy="checkpoint"))


def test_a_checkpoint_of_another_kind_or_without_weights_is_an_error(encoder, checkpoint, tmp_path):
    with pytest.raises(ValueError, match="'absa-joint', not 'absa-lsa'"):
        LsaModel.from_pretrained(checkpoint)
    with pytest.raises(ValueError, match="not an ABSA model"):
        pipeline("absa", model=encoder)
    tiny_model("lsa", encoder).save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(Path(checkpoint, "model.safetensors").read_bytes())
    with pytest.raises(OSError, match="lacks"):
        AutoModel.from_pretrained(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(OSError, match=r"model\.safetensors"):
        AutoModel.from_pretrained(tmp_path)


def test_a_resized_vocabulary_reloads(encoder, tmp_path):
    for name in ("joint", "man"):
        model = tiny_model(name, encoder)
        model.tokenizer.add_tokens(["zucchini"])
        model.resize_token_embeddings(len(model.tokenizer), mean_resizing=False)
        model.save_pretrained(tmp_path / name)
        assert_same(*(pipeline("absa", model=source)("zucchini") for source in (str(tmp_path / name), model)), 1e-6)


def test_pushing_a_configuration_leaves_the_repositorys_code_alone(hub, checkpoint):
    code = """
import json, sys
import absa_hf
config = absa_hf.JointConfig.from_pretrained(sys.argv[1], term_threshold=0.7)
print(json.dumps(bool(config.push_to_hub("you/settings"))))
"""
    assert hub.run(code, checkpoint)
    files = hub.files.pop("you/settings")
    assert list(files) == ["config.json"]
    assert json.loads(files["config.json"])["term_threshold"] == 0.7
