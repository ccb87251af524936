import json
import shutil
import sys
from pathlib import Path

import pytest
from checks import assert_same, spans_of
from samples import RECORDS, TEXTS
from transformers import AutoModel

from absa_hf import evaluate_model


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_a_pipe_gets_one_record_for_each_row(run, absa):
    status, out, err = run("predict reviews.csv --model MODEL")
    assert (status, err) == (0, "")
    expected = [
        absa("Great wine; slow service.") | {"id": "007", "input_rating": "5"},
        absa("") | {"id": "8", "input_rating": "1"},
    ]
    assert_same(records(out), expected)


def test_text_and_terms(run):
    (result,) = records(run("predict --model MODEL --terms wine,bed --text", "Café\u2028wine \udcff")[1])
    assert (spans_of(result), result["not_mentioned"]) == ([("wine", 5, 9)], ["bed"])


def test_a_json_row_may_name_its_own_terms(run):
    Path("a.jsonl").write_text('{"text": "a bar, a bed", "terms": ["bed"], "categories": "Bars"}')
    (result,) = records(run("predict a.jsonl --model MODEL")[1])
    assert (spans_of(result), result["categories"]) == ([("bed", 9, 12)], "Bars")


def test_a_terminal_gets_a_table_in_which_text_stays_text(run, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")  # no colours
    _, out, _ = run("predict --model MODEL --terms wine,bed --text", "[b]wine[/] \x1b[2J :x:")
    assert "Sentiment" in out and "not mentioned" in out
    assert "[b]wine[/] \ufffd[2J :x:" in out
    assert "rows/s" in run("predict reviews.csv --model MODEL")[2]  # the progress bar


def test_an_output_file_is_whole_and_never_replaced_unasked(run):
    assert run("predict reviews.csv --model MODEL -o out/a.jsonl")[:2] == (0, "")
    written = Path("out/a.jsonl").read_text()
    assert written == run("predict reviews.csv --model MODEL")[1]
    assert "--overwrite" in run("predict --text hi --model MODEL -o out/a.jsonl")[2]
    assert "is the input" in run("predict out/a.jsonl --model MODEL -o out/a.jsonl --overwrite")[2]
    Path("bad.jsonl").write_text('{"text": "fine"}\n{"text": ["no"]}')
    assert "line 2" in run("predict bad.jsonl --model MODEL -o out/a.jsonl --overwrite")[2]
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [("a.jsonl", written)]


def test_evaluate(run, absa):
    expected = evaluate_model(absa.model, RECORDS)
    assert json.loads(run("evaluate labels.jsonl --model MODEL --json")[1]) == expected
    out = run("evaluate labels.jsonl --model MODEL --mistakes wrong.jsonl")[1]
    assert f"accuracy  {expected['accuracy']:6.1%} [" in out and "as negative" in out and "spurious" in out
    wrong = [mistake for mistake in records(Path("wrong.jsonl").read_text()) if mistake["task"] == "given_term"]
    assert len(wrong) == round(11 * (1 - expected["accuracy"])) > 0
    details = json.loads(run("evaluate labels.jsonl --model MODEL --json --details")[1])
    assert sum(cell["count"] for cell in details["confusion"]["given_term"]) == 11


@pytest.mark.parametrize(
    ("how", "score", "shown"),
    [
        ("man --encoder ENCODER", "category_macro_f1", "food"),
        ("man --vectors random --aspect-columns none --set embedding_size=8", "overall_accuracy", "(overall)"),
        ("milnet --encoder ENCODER", "rating_error", "(segment)"),
        (
            "milnet --encoder ENCODER --lora 2 --set segment_encoder=transformer segments=clauses",
            "rating_error",
            "rated",
        ),
        ("hier-gcn --encoder ENCODER --set threshold=0", "category_sentiment_f1", "food"),
    ],
)
def test_a_csv_trains_with_one_command(run, monkeypatch, how, score, shown):
    food = ["negative", "positive"] if "hier" in how else [2, 4]
    rows = [f'{index},"{text}",{1 + 4 * (index % 2)},{food[index % 2]}' for index, text in enumerate(TEXTS)]
    Path("stars.csv").write_text("\n".join(["id,Review,Stars,food", *rows]))
    status, _, err = run(f"train {how} --train stars.csv --output-dir out --max-steps 2")
    assert status == 0, err
    assert score in json.loads(run("evaluate stars.csv --model out --json")[1])
    assert run("evaluate stars.csv --model out")[0] == 0
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)
    assert shown in run("predict --model out --text wine")[1]


def test_going_on_with_other_labels(run, absa):
    Path("own.csv").write_text(
        "text,term,label\n" + "".join(f"wine {n},wine,{['positive', 'awful'][n % 2]}\n" for n in range(9))
    )
    assert run("train joint --train own.csv --from MODEL --output-dir out --max-steps 1 --learning-rate 0")[0] == 0
    model = AutoModel.from_pretrained("out")
    assert (model.config.labels, model.config.finds_opinions) == (["awful", "positive"], True)
    assert model.encoder.embeddings.word_embeddings.weight.equal(absa.model.encoder.embeddings.word_embeddings.weight)
    assert (model.reader.classifier.weight[1] - absa.model.reader.classifier.weight[2]).abs().max() < 2e-3


def test_early_stopping(run):
    line = "train ram --train labels.jsonl --encoder ENCODER --output-dir out --max-steps 50 --eval-steps 1"
    assert run(line, "--learning-rate", "0", "--early-stopping", "2")[0] == 0
    assert "`steps=3`" in Path("out/README.md").read_text()


@pytest.mark.parametrize(
    "how",
    [
        "joint --encoder ENCODER",
        "joint --encoder ENCODER --lora 2 --eval_strategy epoch",
        "joint --from MODEL --save-strategy no",
        "lsa --encoder ENCODER --set variant=P window=left",
        "ram --encoder ENCODER --set hops=2 hidden_size=8",
        "ram --vectors random --set embedding_size=8 hidden_size=8",
    ],
)
def test_train_then_predict(run, caplog, how):
    status, out, err = run(f"train {how} --train labels.jsonl --output-dir out --num-train-epochs 2 --seed 3")
    assert status == 0, err
    assert "Training: 7 records; terms: " in caplog.text and "accuracy" in out
    assert {path.suffix for path in Path("out").iterdir()} == {".json", ".py", ".safetensors", ".md"}
    assert spans_of(records(run("predict --model out --terms wine --text wine")[1])[0]) == [("wine", 0, 4)]
    config = AutoModel.from_pretrained("out").config
    assert all(
        str(getattr(config, name)) == value for name, value in (word.split("=") for word in how.split() if "=" in word)
    )


def test_an_interrupted_run_is_resumed_and_never_overwritten(run):
    line = "train joint --train labels.jsonl --encoder ENCODER --output-dir out --max-steps 4"
    line += " --save-steps 2 --save-total-limit 2"
    assert run(line)[0] == 0
    whole = Path("out/model.safetensors").read_bytes()
    shutil.rmtree("out/checkpoint-4")
    Path("out/model.safetensors").unlink()
    assert "checkpoint-2 of an earlier run" in run(line, "--overwrite")[2]
    assert run(line, "--resume")[0] == 0
    assert Path("out/model.safetensors").read_bytes() == whole


@pytest.mark.parametrize(("flag", "finds"), [("", True), ("--partial", False)])
def test_training_says_what_it_assumed_and_what_it_left_out(run, caplog, flag, finds):
    Path("plain.json").write_text("".join(json.dumps(record | {"complete": None}) + "\n" for record in RECORDS))
    Path("dev.jsonl").write_text(json.dumps(RECORDS[0]))
    run(f"train joint --train plain.json --dev dev.jsonl --encoder ENCODER --output-dir out --max_steps 1 {flag}")
    assert "Left out 1 training records" in caplog.text
    assert (
        ("taken to list all terms and opinions" in caplog.text)
        == ("not to find any" not in caplog.text)
        == finds
        == AutoModel.from_pretrained("out").processor.finds_terms
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: command"),
        ("predict", "--text"),
        ("predict reviews.csv --colour", "--colour"),
        ("predict missing.csv", "missing.csv does not exist"),
        ("predict reviews.csv --text-column body", "only 'id', 'Review', 'rating'"),
        ("predict reviews.csv --encoding klingon", "no encoding 'klingon'"),
        ("predict reviews.csv --device cuda:99", "no device 'cuda:99'"),
        ("predict reviews.csv -o out.txt", ".jsonl"),
        ("predict reviews.csv --model ./nowhere", "Cannot load the model './nowhere'"),
        ("predict reviews.csv --model ENCODER", "not an ABSA one"),
        ("evaluate reviews.csv --model MODEL", "They label only reviews"),
        ("predict reviews.csv --model MODEL --categories a", "cannot serve `categories`"),
        ("train hier-gcn --train labels.jsonl --output-dir out", "no category with a sentiment"),
        ("train joint --output-dir out", "--train"),
        ("train joint --train labels.jsonl --output-dir out --from MODEL --encoder ENCODER", "Give one of them"),
        ("report reviews.csv", "Run `absa-hf predict` on it first"),
        ("train joint --train labels.jsonl --output-dir out --encoder ENCODER --metric-for-best-model f1", "macro_f1"),
        ("train joint --train labels.jsonl --output-dir out --encoder ENCODER --set term_threshold=40", "0 to 1"),
        ("train joint --train labels.jsonl --output-dir out --encoder ./nowhere", "no folder ./nowhere"),
        ("train bert --train labels.jsonl --output-dir out", "invalid choice"),
        ("train joint --train labels.jsonl --output-dir .", "is not empty"),
        ("train joint --train labels.jsonl --output-dir out --epochs 3", "--epochs"),
        ("train joint --train labels.jsonl --output-dir out --encoder MODEL", "--from"),
        ("train joint --train labels.jsonl --output-dir out --vectors random", "--encoder"),
        ("train ram --train labels.jsonl --output-dir out --encoder ENCODER --lora", "no encoder for LoRA"),
        ("train ram --train labels.jsonl --output-dir out --encoder ENCODER --set hops=0", "hops=0"),
        ("train lsa --train labels.jsonl --output-dir out --encoder ENCODER --set variant=Q", "variant"),
        ("train lsa --train labels.jsonl --output-dir out --from MODEL", "is a JointModel"),
    ],
)
def test_a_mistake_gets_one_clear_line(run, line, message):
    status, out, err = run(line)
    (error,) = err.splitlines()
    assert status in (1, 2) and not out
    assert "error: " in error and message in error
