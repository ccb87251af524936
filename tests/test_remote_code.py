"""The code that is saved beside a model, for users without the package. `test_hub.py` covers pushing it."""

import json
from pathlib import Path

import pytest
from checks import assert_same, quiet_arguments
from encoders import questions_for, tiny_model
from samples import BY_ARCHITECTURE, RECORDS
from transformers import AutoModel, pipeline

from absa_hf import AbsaTrainer, LsaConfig, LsaModel

WITHOUT_THE_PACKAGE = """
import json, sys
sys.modules["absa_hf"] = None
from transformers import AutoConfig, AutoModel, pipeline
"""
SAVE_AGAIN = """
answers = {}
for folder, questions in json.load(open(sys.argv[1])).items():
    AutoModel.from_pretrained(folder, trust_remote_code=True).save_pretrained(f"{folder}-again")
    pipeline("absa", model=f"{folder}-again", trust_remote_code=True).save_pretrained(f"{folder}-twice")
    answers[folder] = pipeline("absa", model=f"{folder}-twice", trust_remote_code=True)(questions)
print(json.dumps(answers))
"""


def code_in(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in Path(folder).glob("*.py")}


@pytest.fixture(scope="module")
def saved_again(hub, encoder, tmp_path_factory):
    """For each architecture: a Trainer's checkpoint, its answers, and those after two more saves as remote code."""
    root = tmp_path_factory.mktemp("remote")
    folders, questions, expected = {}, {}, {}
    for name, records in BY_ARCHITECTURE.items():
        model = tiny_model(name, encoder)
        args = quiet_arguments(root / name, max_steps=1, save_strategy="steps", save_steps=1)
        AbsaTrainer(model, args, train_dataset=records).train()
        folders[name] = str(root / name / "checkpoint-1")
        questions[folders[name]] = questions_for(model)
        expected[name] = pipeline("absa", model=model, device="cpu")(questions_for(model))
    (root / "questions.json").write_text(json.dumps(questions))
    answers = hub.run(WITHOUT_THE_PACKAGE + SAVE_AGAIN, root / "questions.json")
    return {name: (folder, expected[name], answers[folder]) for name, folder in folders.items()}


@pytest.mark.parametrize("name", BY_ARCHITECTURE)
def test_a_trainers_checkpoint_runs_and_saves_again_without_the_package(saved_again, name):
    folder, expected, answers = saved_again[name]
    assert_same(answers, expected)
    assert code_in(f"{folder}-twice") == code_in(f"{folder}-again") == code_in(folder)


@pytest.mark.parametrize("name", BY_ARCHITECTURE)
def test_a_checkpoint_holds_no_other_architectures_code(saved_again, name):
    folder, _, _ = saved_again[name]
    modeling_files = {f"modeling_{other.replace('-', '_')}.py" for other in BY_ARCHITECTURE}
    assert modeling_files & code_in(folder).keys() == {f"modeling_{name.replace('-', '_')}.py"}


def test_saving_a_subclass_publishes_neither_its_file_nor_its_parent_in_its_place(encoder, tmp_path):
    class MyModel(LsaModel):
        pass

    class MyConfig(LsaConfig):
        pass

    tiny_model("lsa", encoder).save_pretrained(tmp_path / "parent")
    MyModel.from_pretrained(tmp_path / "parent").save_pretrained(tmp_path / "loaded")
    MyModel.from_encoder(encoder, records=RECORDS).save_pretrained(tmp_path / "new")
    MyConfig().save_pretrained(tmp_path / "config")
    for name in ("loaded", "new", "config"):
        assert not any("MyModel" in source for source in code_in(tmp_path / name).values())
        assert "AutoModel" not in json.loads((tmp_path / name / "config.json").read_text()).get("auto_map", {})
    assert type(AutoModel.from_pretrained(tmp_path / "loaded")) is LsaModel


def test_registering_for_the_auto_classes_as_transformers_advises_changes_nothing(encoder, tmp_path):
    model = tiny_model("lsa", encoder)
    model.save_pretrained(tmp_path / "before")
    LsaConfig.register_for_auto_class()
    LsaModel.register_for_auto_class("AutoModel")
    model.save_pretrained(tmp_path / "after")
    assert code_in(tmp_path / "after") == code_in(tmp_path / "before")


def test_without_the_package_an_extractors_pipeline_keeps_its_threshold(hub, saved_again):
    code = """
ram, joint = sys.argv[1:]
absa = pipeline("absa", model=ram, trust_remote_code=True)
extractors = [pipeline("absa", model=joint, trust_remote_code=True, threshold=value) for value in (0, 1)]
print(json.dumps([bool(absa("Great wine.", extractor=extractor)["aspects"]) for extractor in extractors]))
"""
    assert hub.run(WITHOUT_THE_PACKAGE + code, saved_again["ram"][0], saved_again["joint"][0]) == [True, False]


def test_without_the_package_a_configuration_loads_alone_and_a_subclass_is_not_published(hub, checkpoint, tmp_path):
    LsaConfig(alpha=5).save_pretrained(tmp_path / "config")
    script = tmp_path / "my_script.py"
    script.write_text(
        WITHOUT_THE_PACKAGE
        + """
class MyModel(type(AutoModel.from_pretrained(sys.argv[1], trust_remote_code=True))):
    pass
MyModel.from_pretrained(sys.argv[1]).save_pretrained("mine")
print(json.dumps(AutoConfig.from_pretrained("config", trust_remote_code=True).alpha))
"""
    )
    run_script = "import runpy; runpy.run_path('my_script.py', run_name='__main__')"
    assert hub.run(run_script, checkpoint, cwd=tmp_path) == 5
    assert (tmp_path / "mine" / "model.safetensors").exists()
    assert not any("MyModel" in source for source in code_in(tmp_path / "mine").values())


def test_saving_a_configuration_does_not_replace_the_code_of_another_release(encoder, tmp_path):
    model = tiny_model("ram", encoder)
    model.save_pretrained(tmp_path)
    (tmp_path / "records.py").write_text("# as another release wrote it")
    before = code_in(tmp_path)
    model.config.save_pretrained(tmp_path)
    assert code_in(tmp_path) == before
    model.save_pretrained(tmp_path)
    assert code_in(tmp_path)["records.py"] != before["records.py"]
