import functools
import json
import threading
from pathlib import Path

import pytest
import torch
from encoders import save_encoder
from hub import Hub
from hypothesis import settings
from samples import RECORDS
from transformers import pipeline

import absa_hf
from absa_hf.cli import main

pytest.register_assert_rewrite("contract", "checks")
settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # tiny models are faster so


@pytest.fixture(scope="session")
def encoder_of(tmp_path_factory):
    """The folder of a tiny encoder of a family."""
    return functools.cache(lambda family: save_encoder(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def encoder(encoder_of):
    return encoder_of("bert")


@pytest.fixture(scope="session")
def eager_of(encoder_of):
    """A pipeline on an untrained joint model with short passages, which reports spans all over any text."""

    @functools.cache
    def build(family):
        folder = encoder_of(family)
        torch.manual_seed(0)
        sizes = {"head_size": 16, "passage_tokens": 32, "max_span_tokens": 6}
        model = absa_hf.JointModel.from_encoder(
            folder, records=RECORDS, term_threshold=0.01, opinion_threshold=0.02, **sizes
        )
        return pipeline("absa", model=model, device="cpu")

    return build


@pytest.fixture(scope="session")
def absa(eager_of):
    return eager_of("bert")


@pytest.fixture(scope="session")
def checkpoint(absa, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    absa.model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("home")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, checkpoint, encoder):
    """Run a command line in a folder that holds `labels.jsonl` and `reviews.csv`."""
    monkeypatch.chdir(tmp_path)
    Path("labels.jsonl").write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    Path("reviews.csv").write_text('id;Review;rating\n007;"Great wine; slow service.";5\n8;;1\n')

    def run(line, *more):
        arguments = [{"MODEL": checkpoint, "ENCODER": encoder}.get(word, word) for word in line.split()]
        capsys.readouterr()
        try:
            status = main([*arguments, *more])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
