"""What users stored with a released version opens whole. `fixtures/format_1/README.md` describes the files."""

import json
from pathlib import Path

import pytest
from checks import assert_same
from transformers import pipeline

import absa_hf

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"
CHECKPOINTS = ["joint", "joint-lora", "lsa", "ram", "hier-gcn", "man", "milnet"]
JOBS = {"joint": ["--categories", "food,service,room"], "man": [], "milnet": []}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_answers_as_it_did_and_keeps_its_settings_when_saved_again(name, tmp_path):
    stored = FORMAT_1 / "checkpoints" / name
    pipeline("absa", model=str(stored), device="cpu").save_pretrained(tmp_path)
    for folder in (stored, tmp_path):
        absa = pipeline("absa", model=str(folder), device="cpu")
        for call in read_json(FORMAT_1 / "answers" / f"{name}.json"):
            assert_same(absa(call["inputs"], **call["options"]), call["records"])

    before, after = (read_json(folder / "config.json") for folder in (stored, tmp_path))
    settings = before.keys() - {"transformers_version", "encoder_config", "use_cache"}  # these belong to transformers
    assert {key: after[key] for key in settings} == {key: before[key] for key in settings}


@pytest.mark.parametrize("extension", ["jsonl", "csv", "tsv", "xlsx", "parquet"])
@pytest.mark.parametrize("name", JOBS)
def test_a_jobs_output_gives_the_report_that_it_did(name, extension):
    report = absa_hf.Report(FORMAT_1 / "jobs" / f"{name}.{extension}", by="hotel")
    for table, rows in read_json(FORMAT_1 / "jobs" / f"{name}.report.json").items():
        assert_same(json.loads(getattr(report, table)().to_json(orient="records")), rows)


@pytest.mark.parametrize("name", JOBS)
def test_stored_records_are_read_as_labels_and_equal_those_of_the_same_job_today(name, run):
    stored = FORMAT_1 / "jobs" / f"{name}.jsonl"
    model, reviews = FORMAT_1 / "checkpoints" / name, FORMAT_1 / "jobs" / "reviews.csv"
    assert run("predict -o today.jsonl --model", str(model), str(reviews), *JOBS[name])[0] == 0
    assert_same(read_json_lines(Path("today.jsonl")), read_json_lines(stored))

    scores = absa_hf.score(read_json_lines(stored), absa_hf.read_records(stored))
    assert {value for score, value in scores.items() if score.endswith(("accuracy", "f1"))} == {1.0}
