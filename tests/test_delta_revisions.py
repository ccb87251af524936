"""A delta takes its encoder and its tokenizer from one commit of a repository on the stand-in Hub."""

import json
import shutil
from pathlib import Path

import pytest
from checks import assert_same

SAVE = """
import json, sys
from encoders import questions_for, tiny_model
from samples import RECORDS
from transformers import pipeline
from absa_hf import JointModel, add_lora
from absa_hf.training.delta import save_delta

joint, ram, recased = (tiny_model(name, "you/encoder").eval() for name in ("joint", "ram", "joint"))
add_lora(joint)
recased.tokenizer.backend_tokenizer.normalizer.lowercase = False
joint.tokenizer.save_pretrained("joint")
models = {"joint": joint, "ram": ram, "recased": recased, "unpinned": joint}
for folder, model in models.items():
    save_delta(model, folder)

# Earlier deltas named no commit and had a tokenizer of their own.
config = json.load(open("unpinned/config.json"))
config["delta"] = {key: config["delta"][key] for key in ("encoder_hash", "tensors")}
json.dump(config, open("unpinned/config.json", "w"))
joint.tokenizer.save_pretrained("unpinned")
print(json.dumps({folder: pipeline("absa", model=model)(questions_for(model)) for folder, model in models.items()}))
"""
LOAD = """
import json, sys
from encoders import questions_for
from transformers import AutoModel, pipeline

answers = {}
for folder in sys.argv[2:]:
    try:
        model = AutoModel.from_pretrained(folder, cache_dir=sys.argv[1])
        answers[folder] = pipeline("absa", model=model)(questions_for(model))
    except OSError as error:
        answers[folder] = str(error)
print(json.dumps(answers))
"""
PINNED = ["joint", "ram", "recased"]


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def delta_settings(folder):
    return json.loads((folder / "config.json").read_text())["delta"]


@pytest.fixture(scope="module")
def expected(hub, encoder):
    """What each model said before its delta was saved in the Hub's home."""
    hub.files["you/encoder"] = files_of(encoder)
    return hub.run(SAVE)


@pytest.fixture
def changed_main_branch(hub, expected, encoder, encoder_of):
    hub.files["you/encoder"] = files_of(encoder_of("roberta"))
    yield
    hub.files["you/encoder"] = files_of(encoder)


def test_only_a_changed_tokenizer_is_stored(hub, expected):
    assert set(files_of(hub.home / "joint")) == set(files_of(hub.home / "ram")) == {"config.json", "delta.safetensors"}
    assert "tokenizer.json" in files_of(hub.home / "recased")
    assert delta_settings(hub.home / "joint")["encoder_revision"] in hub.snapshots


def test_a_delta_with_no_revision_opens_and_its_cache_serves_a_pinned_one(hub, expected):
    # The first leaves the encoder's weights in the cache, but not its tokenizer.
    answers = hub.run(LOAD, "upgraded-cache", "unpinned", "joint")
    assert_same(answers, {folder: expected[folder] for folder in answers}, 5e-3)


@pytest.mark.usefixtures("changed_main_branch")
def test_a_change_on_the_main_branch_breaks_no_pinned_delta_and_a_cached_one_makes_no_request(hub, expected):
    answers = hub.run(LOAD, "new-cache", *PINNED, "unpinned")
    assert "not those that this model was trained over" in answers.pop("unpinned")
    assert_same(answers, {folder: expected[folder] for folder in PINNED}, 5e-3)

    for folder in list(hub.home.rglob(".no_exist")):  # A copied cache, or one filled from a mirror, has no such notes.
        shutil.rmtree(folder)
    requests = hub.requests
    assert hub.run(LOAD, "new-cache", *PINNED) == answers
    assert hub.requests == requests


@pytest.mark.usefixtures("changed_main_branch")
def test_a_model_keeps_its_revision_for_its_next_delta_and_saves_whole(hub):
    code = """
import json, sys
from transformers import AutoModel, AutoTokenizer
from absa_hf import JointModel
from absa_hf.training.delta import save_delta

loaded = AutoModel.from_pretrained("joint")
save_delta(loaded, "again")
save_delta(JointModel.from_encoder("you/encoder", revision=sys.argv[1]), "named")
loaded.save_pretrained("whole")
print(json.dumps(AutoTokenizer.from_pretrained("whole")("Great wine") == loaded.tokenizer("Great wine")))
"""
    commit = delta_settings(hub.home / "joint")["encoder_revision"]
    assert hub.run(code, commit)
    assert {delta_settings(hub.home / folder)["encoder_revision"] for folder in ("again", "named")} == {commit}
    assert delta_settings(hub.home / "whole") is None
