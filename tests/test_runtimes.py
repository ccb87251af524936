"""int8, half precision and the ONNX export."""

import copy
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from checks import RUNTIMES, assert_same, assert_well_formed, needs_onnxruntime, quiet_arguments, weights_of
from encoders import FAMILIES, questions_for, tiny_model
from samples import BY_ARCHITECTURE, QUESTIONS, RECORDS
from transformers import AutoModel, AutoTokenizer, pipeline

import absa_hf
from absa_hf.core import extras, runtimes, workers
from absa_hf.runtimes import int8

TEXTS = [record["text"] for record in RECORDS]


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    (folder := tmp_path_factory.getbasetemp() / "int8").mkdir(exist_ok=True)
    monkeypatch.setattr(int8, "cached_assets_path", lambda *_: folder)


def scores_of(records):
    items = [item for record in records for item in (*record["aspects"], record)]
    return torch.tensor([list(item["scores"].values()) for item in items if item.get("scores")])


def assert_near_but_not_equal(actual, other, tolerance):
    assert 0 < (scores_of(actual) - scores_of(other)).abs().max() < tolerance


@pytest.mark.parametrize("family", FAMILIES)
@needs_onnxruntime
def test_int8_states_are_near_those_of_torch_at_any_shape(encoder_of, family):
    model = tiny_model("joint", encoder_of(family)).eval()
    runner = int8.Int8Runner(model)
    for texts in (TEXTS[:1], [*TEXTS, "wine " * 40]):
        inputs = model.tokenizer(texts, padding=True, return_tensors="pt", return_token_type_ids=False)
        real = inputs["attention_mask"].bool()
        exact, rounded = runtimes.run_fp32(model, **inputs)[real], runner(model, **inputs)[real]
        assert 1e-4 < (rounded - exact).norm() / exact.norm() < 0.05


@pytest.mark.parametrize("architecture", ["joint", "lsa", "hier-gcn", "milnet"])
@needs_onnxruntime
def test_int8_serves_each_architecture_whatever_the_batch(encoder, architecture):
    if architecture == "milnet":
        model = absa_hf.MilnetModel.from_encoder(
            encoder, records=BY_ARCHITECTURE["milnet"], segment_encoder="transformer"
        )
    else:
        model = tiny_model(architecture, encoder)
    questions, before = questions_for(model), weights_of(model)
    absa = pipeline("absa", model=model, runtime="int8")
    answers = absa(questions)
    for question, record in zip(questions, answers, strict=True):
        assert_well_formed(record, question["text"])
    assert_same(absa(questions, batch_size=1), answers, 1e-3)
    assert_near_but_not_equal(answers, pipeline("absa", model=model, device="cpu")(questions), 0.02)
    torch.testing.assert_close(weights_of(model), before, rtol=0, atol=0)


@needs_onnxruntime
def test_a_converted_encoder_is_kept(checkpoint, monkeypatch):
    first = pipeline("absa", model=checkpoint, runtime="int8")(TEXTS)
    monkeypatch.setattr(int8, "convert", None)
    monkeypatch.setattr(int8, "FileLock", None)  # nothing is written
    absa = pipeline("absa", model=checkpoint, runtime="int8")
    assert absa(TEXTS) == copy.deepcopy(absa)(TEXTS) == first


@needs_onnxruntime
def test_int8_follows_training(encoder, tmp_path):
    model = tiny_model("joint", encoder)
    absa = pipeline("absa", model=model, runtime="int8")
    before = absa(QUESTIONS)
    arguments = quiet_arguments(tmp_path, max_steps=30, learning_rate=3e-3)
    absa_hf.AbsaTrainer(model, arguments, train_dataset=RECORDS).train()
    exact = pipeline("absa", model=model, device="cpu")(QUESTIONS)
    assert (scores_of(before) - scores_of(exact)).abs().max() > 0.2
    assert_near_but_not_equal(absa(QUESTIONS), exact, 0.03)


@needs_onnxruntime
def test_a_damaged_cache_is_named(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "cached_assets_path", lambda *_: tmp_path)
    (folder := tmp_path / int8._digest(AutoModel.from_pretrained(checkpoint))).mkdir()
    (folder / "encoder.onnx").write_text("cut short")
    with pytest.raises(OSError, match=f"{folder.name} is damaged"):
        pipeline("absa", model=checkpoint, runtime="int8")


def test_what_cannot_run_is_refused(absa, encoder):
    with pytest.raises(ValueError, match="RamModel has no transformer"):
        pipeline("absa", model=tiny_model("ram", encoder), runtime="int8")
    with pytest.raises(ValueError, match="dtype='float32'"):
        pipeline("absa", model=tiny_model("joint", encoder).bfloat16(), runtime="int8")
    with pytest.raises(ValueError, match="any of torch, fp32, int8"):
        pipeline("absa", model=absa.model, runtime="onnx")
    with pytest.raises(TypeError, match="when making one"):
        absa("Good wine.", runtime="int8")


@pytest.mark.parametrize(("python", "way_out"), [((3, 14), "with its `onnx` extra, or"), ((3, 15), "on Python 3.14")])
def test_without_onnxruntime_the_error_says_how_to_get_it_on_this_python(run, monkeypatch, python, way_out):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(extras, "sys", SimpleNamespace(version_info=python))
    status, _, error = run("predict --model MODEL --runtime int8 --text wine")
    assert (status, "needs onnxruntime" in error, way_out in error) == (1, True, True)


def test_onnx_runtime_is_told_not_to_report_before_it_is_imported():
    code = """
import os
from absa_hf.runtimes import int8
int8.import_extra = lambda module, extra: print(module, os.environ["ORT_DISABLE_TELEMETRY"])
int8._runtime()
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "onnxruntime 1\n"


@needs_onnxruntime
def test_the_command_runs_in_int8(run, checkpoint):
    status, output, _ = run("predict --model MODEL --runtime int8 --text", TEXTS[0])
    assert (status, json.loads(output)) == (0, pipeline("absa", model=checkpoint, runtime="int8")(TEXTS[0]))


@needs_onnxruntime
def test_the_export_is_standard_and_exact(run, absa):
    assert run("export --model MODEL -o served")[0] == 0
    inputs = AutoTokenizer.from_pretrained("served")(TEXTS, padding=True, return_tensors="pt")
    session = int8._runtime().InferenceSession("served/model.onnx")
    (states,) = session.run(["last_hidden_state"], {name: tensor.numpy() for name, tensor in inputs.items()})
    torch.testing.assert_close(torch.from_numpy(states), runtimes.run_fp32(absa.model, **inputs), atol=1e-4, rtol=0)
    graph = Path("served/model.onnx").read_bytes()
    assert b"com.microsoft" not in graph and os.fsencode(Path(torch.__file__).parent.parent) not in graph
    status, _, error = run("export --model MODEL -o served")
    assert (status, "no empty folder" in error) == (1, True)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_on_a_cpu_answers_as_plain_torch(encoder_of, family):
    model = tiny_model("joint", encoder_of(family))
    with torch.profiler.profile() as profile:
        answers = pipeline("absa", model=model, device="cpu")(QUESTIONS)
    assert any("mkldnn" in event.name for event in profile.events()) == runtimes._HAS_ONEDNN
    assert_same(answers, pipeline("absa", model=model, device="cpu", runtime="fp32")(QUESTIONS), 1e-5)


@pytest.fixture
def like_a_gpu(monkeypatch):
    monkeypatch.setitem(runtimes.HALF_PRECISION, "cpu", torch.float16)
    monkeypatch.setattr(workers, "_ACCELERATORS", ("cpu",))


@pytest.mark.parametrize("architecture", ["joint", "lsa", "hier-gcn"])
def test_a_gpus_defaults_keep_the_answers_and_their_order(encoder, architecture, request):
    model = tiny_model(architecture, encoder)
    questions = questions_for(model)
    exact = pipeline("absa", model=model, device="cpu", runtime="fp32")(questions, batch_size=2)
    request.getfixturevalue("like_a_gpu")
    assert_near_but_not_equal(pipeline("absa", model=model, device="cpu")(questions, batch_size=2), exact, 0.01)
    assert pipeline("absa", model=model, device="cpu", runtime="fp32")(questions, batch_size=2) == exact


def test_an_encoder_that_overflows_half_precision_runs_in_full(encoder, request):
    model = tiny_model("joint", encoder)
    model.encoder.encoder.layer[0].output.dense.weight.data *= 1e6
    exact = pipeline("absa", model=model, device="cpu", runtime="fp32")(QUESTIONS)
    request.getfixturevalue("like_a_gpu")
    assert pipeline("absa", model=model, device="cpu")(QUESTIONS) == exact


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_answers_as_a_cpu(encoder):
    model = tiny_model("joint", encoder)
    exact = pipeline("absa", model=model, device="cpu")(QUESTIONS)
    assert_near_but_not_equal(pipeline("absa", model=model, device="cuda")(QUESTIONS, batch_size=2), exact, 0.01)


@pytest.fixture
def two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_two_workers_share_the_threads_and_keep_the_answers(checkpoint, two_threads, runtime):
    absa, counts = pipeline("absa", model=checkpoint, device="cpu", runtime=runtime), []
    singly = [absa(text) for text in TEXTS]
    absa.model.register_forward_hook(lambda *_: counts.append(torch.get_num_threads()))
    assert_same(absa(TEXTS * 2, batch_size=1), singly * 2, 1e-3)
    with ThreadPoolExecutor(1) as later:
        assert (set(counts), torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == ({1}, 2, 2)
    with torch.autocast("cpu"):  # which would not reach another thread
        absa(TEXTS * 2, batch_size=1)
    assert counts[-1] == 2
    with ThreadPoolExecutor(1) as server:
        server.submit(absa, TEXTS * 2, batch_size=1).result()
    assert counts[-1] == 2
