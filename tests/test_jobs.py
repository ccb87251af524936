"""From a file of reviews to a file of predictions."""

import csv
import datetime
import errno
import gzip
import io
import json
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from checks import assert_same
from encoders import tiny_model
from samples import TEXTS

from absa_hf.batch import excel, job, journal

FORMULA = '=HYPERLINK("x") great wine'
FRAME = pd.DataFrame({"id": ["007", "8", "-9"], "text": ["Café\nwine", FORMULA, ""], "score": ["a", "@b", "<r>c</r>"]})
LINE = "predict many.csv --model MODEL --terms service,wine -o"


def records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json", "wrapped.json", "a.jsonl.gz"])
@pytest.mark.parametrize("piped", [False, True])
def test_every_kind_of_input_gives_the_same_records(run, monkeypatch, name, piped):
    FRAME.to_csv("a.csv", index=False)
    FRAME.to_excel("a.xlsx", index=False, startrow=1, engine="openpyxl")  # which stores the second text as a formula
    FRAME.to_parquet("a.parquet")
    FRAME.to_json("a.json", orient="records")
    FRAME.to_json("a.jsonl.gz", orient="records", lines=True)
    Path("wrapped.json").write_text(json.dumps({"count": 3, "reviews": FRAME.to_dict("records")}, indent=1))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    assert run(f"predict {'-' if piped else name} --model MODEL") == run("predict a.csv --model MODEL")


def test_a_mistake_on_standard_input_is_named(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b'{"text": "a"}\n{'))))
    assert "standard input, line 2" in run("predict - --model MODEL")[2]


def test_a_workbook_as_people_keep_it(run):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("May")
    for row in (
        ["Reviews"],
        [],
        ["Id", "Review", "Date"],
        [7, "Great wine", datetime.date(2024, 5, 1)],
        [],
        [8, 42, None, "late"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save("a.xlsx")
    first, second = map(json.loads, run("predict a.xlsx --model MODEL")[1].splitlines())
    assert (first["Id"], first["Date"], second["Id"], second["text"], second["column_4"]) == (
        "007",
        "2024-05-01T00:00:00",
        8,
        "42",
        "late",
    )
    book.copy_worksheet(sheet)
    book.save("a.xlsx")
    assert "--sheet" in run("predict a.xlsx --model MODEL")[2]
    assert run("predict a.xlsx --model MODEL --sheet may")[0] == 0


@pytest.mark.parametrize("title", [[], ["Reviews"]])
def test_a_cell_named_like_a_column_of_reviews_is_no_header(run, title):
    book = openpyxl.Workbook()
    for row in (title, ["id", "type", "words"], [1, "Question", "Why?"], [2, "Review", datetime.date(2024, 10, 10)]):
        book.active.append(row)
    book.save("a.xlsx")
    assert "None of the columns 'id', 'type', 'words'" in run("predict a.xlsx --model MODEL")[2]
    assert run("predict a.xlsx --model MODEL --text-column words")[1].count("\n") == 2


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_flat_table_keeps_every_review_and_column_and_runs_no_formula(run, kind):
    FRAME.to_csv("a.csv", index=False)
    assert run(f"predict a.csv --model MODEL --terms wine,great -o out.{kind}")[0] == 0
    if kind == "csv":
        rows = list(csv.DictReader(io.StringIO(Path("out.csv").read_text(encoding="utf-8-sig"))))
    elif kind == "xlsx":
        header, *cells = openpyxl.load_workbook("out.xlsx").active.rows
        assert "f" not in {cell.data_type for row in cells for cell in row}
        rows = [{name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in cells]
    else:
        rows = pd.read_parquet("out.parquet").fillna({"term": ""}).to_dict("records")
    guard = "'" if kind == "csv" else ""
    assert [(int(row["row"]), row["id"], row["text"] or "", row["input_score"], row["term"] or "") for row in rows] == [
        (1, "007", "Café\nwine", "a", "wine"),
        (2, "8", guard + FORMULA, guard + "@b", "great"),
        (2, "8", guard + FORMULA, guard + "@b", "wine"),
        (3, "-9", "", "<r>c</r>", ""),
    ]
    assert not list(Path().glob("*.unfinished"))


def test_types_come_through_parquet_and_mixed_ones_become_text(run):
    frame = pd.DataFrame(
        {"text": ["a", "b"], "when": pd.to_datetime(["2024-05-01", None]), "n": [2**60, 1], "tags": [["x"], []]}
    )
    frame.to_parquet("a.parquet")
    run("predict a.parquet --model MODEL --terms z -o out.parquet")
    assert pd.read_parquet("out.parquet")[list(frame)].to_json(date_format="iso") == frame.to_json(date_format="iso")
    Path("b.jsonl").write_text('{"text": "a", "id": 7}\n{"text": "b", "id": "7a", "late": true, "m": {}}')
    run("predict b.jsonl --model MODEL --terms z -o b.parquet")
    assert pd.read_parquet("b.parquet")[["id", "late"]].to_numpy().tolist() == [["7", None], ["7a", True]]


def test_excels_limits_lose_nothing(run, monkeypatch):
    monkeypatch.setattr(excel, "EXCEL_ROWS", 3)
    Path("a.txt").write_text("wine\n" * 5)
    run("predict a.txt --model MODEL --terms wine -o out.xlsx")
    assert [sheet.max_row for sheet in openpyxl.load_workbook("out.xlsx")] == [3, 3, 2]
    assert run("report out.xlsx")[1].startswith("5 reviews")
    Path("b.txt").write_text("wine\n" + "long " * 7000)
    assert "line 2" in run("predict b.txt --model MODEL -o long.xlsx")[2]


@pytest.fixture
def many(run, monkeypatch):
    monkeypatch.setattr(job, "CHUNK_CHARACTERS", 1000)
    pd.DataFrame({"text": TEXTS * 5}).to_csv("many.csv")


def stop_at(monkeypatch, owner, name, call, error):
    """Let a method fail at one of its calls."""
    original, calls = getattr(owner, name), iter(range(1, 1000))

    def failing(self, *arguments):
        if next(calls) == call:
            if name == "add":
                with self.path.open("ab") as file:
                    file.write(b'[{"text": nu')
            raise error
        return original(self, *arguments)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize(("step", "call"), [("add", 1), ("add", 4), ("deliver", 1), ("remove", 1)])
def test_a_stopped_job_ends_with_the_same_output(run, many, monkeypatch, caplog, step, call, error):
    run(f"{LINE} whole.csv")
    stop_at(monkeypatch, journal.Journal, step, call, error)
    assert run(f"{LINE} out.csv")[0] in (1, 130)
    assert Path("out.csv").exists() == (step == "remove")
    assert run(f"{LINE} out.csv")[0] == 0
    assert ("Going on after" in caplog.text) == ((step, call) != ("add", 1))
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert not Path("out.csv.unfinished").exists()


@pytest.mark.parametrize("changed", ["input", "model", "options"])
def test_a_job_that_has_changed_does_not_go_on(run, many, monkeypatch, encoder, changed):
    stop_at(monkeypatch, journal.Journal, "add", 3, KeyboardInterrupt())
    run(f"{LINE} out.jsonl")
    tiny_model("joint", encoder).save_pretrained("other")
    if changed == "input":
        Path("many.csv").write_text(Path("many.csv").read_text().replace("39,", "40,"))
    line = f"{LINE} out.jsonl " + {"model": "--model other", "options": "--terms bed"}.get(changed, "")
    assert f"differs in its {changed}." in run(line)[2]
    assert run(line, "--restart")[0] == 0
    assert len(records("out.jsonl")) == 40


def test_two_processes_do_not_share_a_job(run, many):
    with journal.Journal(Path("out.csv")).locked():
        assert "Another process" in run(f"{LINE} out.csv")[2]


def test_a_killed_job_goes_on(run, checkpoint, caplog):
    pd.DataFrame({"text": [f"{text} {index}" for index in range(700) for text in TEXTS]}).to_csv("many.csv")
    command = [sys.executable, "-m", "absa_hf", *LINE.replace("MODEL", checkpoint).split(), "out.jsonl"]
    answers = Path("out.jsonl.unfinished/answers")
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (answers.exists() and answers.read_bytes().count(b"\n") > 1):
            time.sleep(0.01)
        process.kill()
    assert (process.returncode, Path("out.jsonl").exists()) == (-signal.SIGKILL, False)
    assert run(f"{LINE} out.jsonl")[0] == run(f"{LINE} whole.jsonl")[0] == 0
    assert "Going on after" in caplog.text
    assert_same(records("out.jsonl"), records("whole.jsonl"), 1e-6)


@pytest.mark.skipif(not find_spec("ray"), reason="needs the `ray` extra")
def test_ray_gives_the_output_of_a_single_process(run, checkpoint):
    pd.DataFrame({"text": [f"{text} {index}" for index in range(400) for text in TEXTS]}).to_csv("many.csv")
    command = [sys.executable, "-m", "absa_hf", *LINE.replace("MODEL", checkpoint).split(), "ray.jsonl", "--ray"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == run(f"{LINE} whole.jsonl")[0] == 0, done.stderr
    assert_same(records("ray.jsonl"), records("whole.jsonl"))
