"""Detecting a text's language, leaving unread what a model cannot read, and choosing a model for each text."""

import json
import logging
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
import pytest
import torch
from checks import assert_same, quiet_arguments
from datasets import Dataset
from encoders import tiny_model
from samples import BY_ARCHITECTURE, RECORDS, record
from transformers import AutoModel, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

import absa_hf
from absa_hf.batch.cluster import Worker, model_reference
from absa_hf.batch.job import Job, fallback_digest
from absa_hf.batch.journal import Journal
from absa_hf.checkpoints.loading import load_pipeline
from absa_hf.cli.display import print_aspects
from absa_hf.core import language_detection
from absa_hf.core.hooks import hooks
from absa_hf.core.inputs import Request
from absa_hf.core.language_codes import is_read
from absa_hf.core.language_detection import detect_language
from absa_hf.training.card import model_card

ENGLISH = "The curry was superb but our waiter was rude."
GERMAN = "Das Essen war schrecklich und der Kellner unfreundlich."
SPANISH = "El hotel es sucio y el personal muy grosero."
FINNISH = "Ruoka oli kylmää ja palvelu hidasta."
CHINESE = "服务太慢了。"
GERMAN_RECORD = record(GERMAN, ("Essen", "negative"), ("Kellner", "negative"))
SPANISH_RECORD = record(SPANISH, ("hotel", "negative"))


def unread(text, language):
    return {"text": text, "aspects": [], "not_mentioned": [], "complete": [], "unsupported_language": language}


def languages_of(records):
    return [item.get("unsupported_language") for item in records]


@pytest.fixture(scope="module")
def folders(encoder, tmp_path_factory):
    """Untrained stand-ins for the bundled models, which report terms all over any text."""
    root = tmp_path_factory.mktemp("models")
    for seed, (name, languages) in enumerate({"english": ["en"], "multi": ["en", "de", "es", "zh"]}.items()):
        torch.manual_seed(seed)
        settings = {"languages": languages, "term_threshold": 0.01, "head_size": 16}
        records = [*RECORDS, *BY_ARCHITECTURE["hier-gcn"]]
        absa_hf.JointModel.from_encoder(encoder, records=records, **settings).save_pretrained(root / name)
    return {name: str(root / name) for name in ("english", "multi")}


@pytest.fixture
def stand_ins(folders, monkeypatch):
    """Put the stand-ins in the place of the bundled models, and return the folders that are then loaded."""
    default = hooks.default_model.replace(absa_hf.bundled(), folders["english"])
    monkeypatch.setitem(PIPELINE_REGISTRY.supported_tasks["absa"], "default", {"model": (default, "main")})
    monkeypatch.setattr(hooks, "default_model", default)
    monkeypatch.setattr(hooks, "default_extractor", folders["english"])
    monkeypatch.setattr(hooks, "multilingual_model", folders["multi"])
    monkeypatch.setattr("absa_hf.checkpoints.loading.bundled", lambda _: folders["english"])
    loaded, load = [], AutoModel.from_pretrained

    def noting(name, **options):
        loaded.append(Path(name).name)
        return load(name, **options)

    monkeypatch.setattr(AutoModel, "from_pretrained", noting)
    return loaded


@pytest.fixture(scope="module")
def english(folders):
    return pipeline("absa", model=folders["english"], device="cpu")


@pytest.fixture(scope="module")
def multi(folders):
    return pipeline("absa", model=folders["multi"], device="cpu")


@pytest.mark.parametrize(
    "text",
    [
        *("", "-", "N/A", "12345", "👍👍👍", "way overpriced", "Freezes every morning", "THE KEYBOARD FEELS FANTASTIC"),
        *("Food: 1/5 | Service: 5/5 | Atmosphere: 1/5", "Room 👍 breakfast 👎", "crème brûlée", "Best coq au vin ever"),
        *("Crème brûlée was divine", "The 小笼包 were great", "amazing 小笼包 here", "meh ¯\\_(ツ)_/¯", "half \ud83d"),
        "see https://example.de/bewertungen/das-essen-war-schrecklich-und-kalt",
    ],
)
def test_english_is_not_refused(text):
    assert is_read(detect_language(text, ["en"]), ["en"])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        *((GERMAN, "de"), (GERMAN.upper(), "de"), (SPANISH, "es"), ("Het hotel was vies en de pizza slecht.", "nl")),
        *(("好吃", "zh"), ("美味しい", "ja"), ("سيء", "ar"), ("좋아요", "ko"), ("Экран — просто отличный.", "ru")),
        *(("плохо", "ru"), ("Samsung Galaxy отличный", "ru"), ("Courseraが大好きです", "ja")),
        *(("Maten var ikkje god, og eg kjem aldri att.", "nb"), ("這間餐廳的服務很差", "zh-TW")),
        *(("Makanan sedap tetapi perkhidmatan agak lambat.", "id"), ("Hrana je bila hladna i preskupa.", "hr")),
    ],
)
def test_another_language_is_caught_and_a_model_for_it_reads_it(text, language):
    assert not is_read(detect_language(text, ["en"]), ["en"])
    assert is_read(detect_language(text, [language]), [language])


def test_a_model_for_a_language_that_the_detector_lacks_refuses_nothing():
    assert detect_language(GERMAN, ["gsw"]) is None


def test_the_detector_sees_only_a_sample_and_no_plain_english(monkeypatch):
    seen = []
    monkeypatch.setattr(language_detection, "_wording", lambda sample: (seen.append(sample) or "", True))
    detect_language(ENGLISH, ["en"])
    detect_language(GERMAN * 10_000, ["en"])
    assert [len(sample) < 400 for sample in seen] == [True]


@pytest.mark.parametrize("name", BY_ARCHITECTURE)
def test_no_architecture_answers_a_text_that_it_cannot_read(name, encoder, stand_ins):
    model = tiny_model(name, encoder)
    assert model.config.languages == ["en"]
    absa = pipeline("absa", model=model, device="cpu")
    asked = {"terms": ["waiter", "Essen"]} if "terms" in model.processor.supported_inputs else {}
    for options in ({}, asked):
        assert_same(absa([GERMAN, ENGLISH], **options), [unread(GERMAN, "de"), absa(ENGLISH, **options)])
    overruled = absa(GERMAN, language="en", **asked)
    assert "unsupported_language" not in overruled
    model.config.languages = []
    assert absa(GERMAN, **asked) == overruled


def test_remote_code_checks_the_language_too(folders, hub):
    code = """
import json, sys
sys.modules["absa_hf"] = None
from transformers import pipeline
absa = pipeline("absa", model=sys.argv[1], trust_remote_code=True)
print(json.dumps([absa(sys.argv[2]), absa(sys.argv[2], language="en")]))
"""
    assert languages_of(hub.run(code, folders["english"], GERMAN)) == ["de", None]


def test_a_wrong_language_is_refused_with_the_way_out(english, encoder):
    with pytest.raises(ValueError, match=r"reads en, and not 'de'.*give the language 'en'"):
        english(GERMAN, language="de")
    with pytest.raises(ValueError, match="'English' in `language` is no language code"):
        english(ENGLISH, language="English")
    with pytest.raises(ValueError, match="'German' in `languages` is no language code"):
        absa_hf.JointModel.from_encoder(encoder, languages=["German"])


def test_sentences_are_split_by_the_rules_of_the_texts_language(english, multi):
    text = "Wir waren am 3. Mai dort und das Essen war kalt."
    (aspect,) = multi(text, terms=["Essen"])["aspects"]
    assert aspect["context"]["start"] == 0
    assert multi.model.processor.sentence_language(Request(text)) == "de"  # as in training
    (aspect,) = english(text, terms=["Essen"], language="en")["aspects"]
    assert aspect["context"]["start"] == text.index("Mai")


@pytest.mark.parametrize("options", [{}, {"terms": ["waiter", "Essen"]}, {"categories": ["food"], "threshold": 0.3}])
def test_the_default_gives_each_text_to_a_model_that_reads_it(english, multi, stand_ins, options):
    absa = pipeline("absa", device="cpu", **options)
    texts = [GERMAN, ENGLISH, FINNISH, CHINESE, "", "Sehr gut"]
    readers = [multi, english, multi, multi, english, english]
    assert_same(absa(texts), [reader(text, **options) for reader, text in zip(readers, texts, strict=True)])
    assert absa(FINNISH) == unread(FINNISH, "fi")
    assert_same(absa("Sehr gut", language="de"), multi("Sehr gut", **options))
    assert_same(absa(GERMAN, language="en"), english(GERMAN, language="en", **options))


def test_the_second_model_is_loaded_once_and_on_first_need(stand_ins):
    absa = pipeline("absa", device="cpu", runtime="fp32")
    absa([ENGLISH, FINNISH])
    assert stand_ins == ["english"]
    stream = absa(cycle([ENGLISH * 50, f"{GERMAN} " * 50]))
    assert [item["text"][:3] for item in islice(stream, 4)] == ["The", "Das"] * 2
    absa(SPANISH)
    assert (stand_ins, absa._fallback_pipeline.runtime) == (["english", "multi"], "fp32")


def test_the_default_model_is_not_routed_if_it_is_named(folders, stand_ins):
    for model in (folders["english"], pipeline("absa", device="cpu").model):
        assert pipeline("absa", model=model, device="cpu")(GERMAN) == unread(GERMAN, "de")


def test_a_fallback_of_another_architecture_is_refused(encoder, folders):
    absa = absa_hf.AbsaPipeline(tiny_model("man", encoder), fallback=folders["multi"], device="cpu")
    with pytest.raises(ValueError, match="is of type 'absa-joint'"):
        absa(GERMAN)


def test_the_extractor_has_to_read_the_language_too(encoder, english, stand_ins):
    def judge(*languages):
        return pipeline("absa", model=absa_hf.RamModel.from_encoder(encoder, languages=list(languages)), device="cpu")

    assert judge("de")(GERMAN)["aspects"]
    assert stand_ins[-1] == "multi"
    assert languages_of(judge("en", "de")([ENGLISH, GERMAN], extractor=english)) == [None, "de"]
    assert judge()(GERMAN, extractor=english)["aspects"]
    with pytest.raises(ValueError, match="for fi, which no bundled extractor reads"):
        judge("fi")(FINNISH)


def test_an_extractors_opinions_without_a_term_are_ignored(encoder, english, monkeypatch):
    absa = pipeline("absa", model=tiny_model("ram", encoder), extractor=english, device="cpu")
    expected, processor_class = absa(ENGLISH), english.model.processor_class
    assemble = processor_class.assemble

    def with_termless_opinion(*args):
        assembled = assemble(*args)
        assembled["aspects"].append({"term": None, "start": None, "end": None, "sentiment": "negative"})
        return assembled

    monkeypatch.setattr(processor_class, "assemble", with_termless_opinion)
    assert absa(ENGLISH) == expected


@pytest.mark.parametrize(
    ("records", "settings", "expected"),
    [
        (RECORDS * 10 + [GERMAN_RECORD] * 4, {}, ("en", ["en"])),
        (RECORDS * 100 + [GERMAN_RECORD] * 10, {}, ("en", ["en"])),
        (RECORDS + [GERMAN_RECORD] * 20 + [SPANISH_RECORD] * 5, {}, ("de", ["de", "en", "es"])),
        ([GERMAN_RECORD] * 2, {}, ("de", ["de"])),
        ([GERMAN_RECORD] * 2, {"language": "de-AT"}, ("de-AT", ["de-AT"])),
        ([GERMAN_RECORD] * 2, {"languages": ["fr", "it"]}, ("fr", ["fr", "it"])),
        ([GERMAN_RECORD] * 2, {"languages": []}, ("en", [])),
        ([record("a1 b2", ("a1", "negative"))], {}, ("en", [])),
    ],
)
def test_a_new_model_takes_its_languages_from_its_data(encoder, records, settings, expected):
    records = [*records, record("1 2", ("1", "positive"))]
    for model in (
        absa_hf.JointModel.from_encoder(encoder, records=records, **settings),
        absa_hf.RamModel.from_vectors(records=records, **settings),
    ):
        assert (model.config.language, model.config.languages) == expected


def test_going_on_from_a_model_loses_no_language(english, multi):
    german = [GERMAN_RECORD] * 8 + RECORDS[:1]
    adapted = absa_hf.adapt(english.model, german)
    assert (adapted.config.language, adapted.config.languages) == ("en", ["en", "de"])
    assert english.model.config.languages == ["en"]
    assert model_card(adapted, "you/model").data.language == ["en", "de"]
    assert absa_hf.adapt(multi.model, german).config.languages == multi.model.config.languages
    unchecked = absa_hf.adapt(english.model, german, languages=[])
    assert absa_hf.adapt(unchecked, german).config.languages == []


def test_training_scores_and_calibrates_on_every_row(folders, tmp_path, caplog):
    model, german = absa_hf.JointModel.from_pretrained(folders["english"]), [GERMAN_RECORD] * 60
    with caplog.at_level(logging.WARNING):
        trainer = absa_hf.AbsaTrainer(model, quiet_arguments(tmp_path), train_dataset=german)
    assert "set `model.config.languages = ['en', 'de']`" in caplog.text
    output = trainer.predict(german[:2])
    assert languages_of(output.predictions) == [None, None]
    assert "test_accuracy" in output.metrics
    assert "term_sentiment" in absa_hf.calibrate(model, german)


def test_the_train_command_takes_the_languages(run):
    status, *_ = run("train ram --train labels.jsonl --encoder ENCODER --output-dir out --set languages=en,no")
    assert (status, json.loads(Path("out/config.json").read_text())["languages"]) == (0, ["en", "no"])


@pytest.fixture
def reviews(run):
    table = pd.DataFrame({"text": [FINNISH, ENGLISH, GERMAN], "language": "x", "unsupported_language": "mine"})
    table.to_csv("mixed.csv", index=False)


@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx", "parquet"])
def test_the_reason_survives_every_format_and_the_report_counts_it(run, reviews, folders, extension):
    status, _, errors = run(f"predict mixed.csv -o out.{extension} --model", folders["english"])
    assert status == 0
    assert "2 texts are in a language that the model does not read (fi: 1, de: 1)" in errors
    assert "--language en" in errors

    readers = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}
    table = readers.get(extension, lambda path: pd.read_json(path, lines=True))(f"out.{extension}")
    assert table["unsupported_language"].dropna().tolist() == ["fi", "de"]
    assert set(table["input_unsupported_language"]) == {"mine"}
    for report in (absa_hf.Report(f"out.{extension}", by="language"), absa_hf.Report(table)):
        assert (report.count, set(report.quotes()["review"])) == (1, {2})
        assert "2 texts are in a language" in report.to_html()
    assert "2 texts are in a language" in run(f"report out.{extension}")[2]


def test_the_reason_survives_a_dataset_and_is_shown(english, capsys, caplog):
    records = english([ENGLISH, GERMAN])
    mapped = Dataset.from_dict({"text": [ENGLISH, GERMAN]}).map(
        lambda _: {key: [item.get(key) for item in records] for key in absa_hf.features()},
        batched=True,
        features=absa_hf.features(),
    )
    for dataset in (absa_hf.to_dataset(records), absa_hf.read_records(records), mapped):
        assert languages_of(dataset) == [None, "de"]
    assert absa_hf.score(records, [RECORDS[0], GERMAN_RECORD]) == absa_hf.score(records[:1], RECORDS[:1])
    assert "1 text is in a language" in caplog.text
    print_aspects(records[1:])
    assert "(not read)" in capsys.readouterr().out
    assert "Not read" in absa_hf.highlight(records[1])
    with pytest.raises(ValueError, match=r"nothing to report.*de: 1"):
        absa_hf.Report(records[1:])


@pytest.mark.parametrize(("option", "expected"), [("", ["fi", None, None]), ("--language en", [None] * 3)])
def test_predict_routes_if_no_model_is_named(run, reviews, stand_ins, option, expected):
    status, output, errors = run(f"predict mixed.csv {option}")
    assert (status, languages_of(map(json.loads, output.splitlines()))) == (0, expected)
    assert ("1 text is in a language" in errors) == any(expected)


def test_evaluate_counts_what_it_leaves_out(run, folders, stand_ins, caplog):
    Path("mixed.jsonl").write_text("".join(json.dumps(item) + "\n" for item in [*RECORDS, GERMAN_RECORD]))
    Path("german.jsonl").write_text(json.dumps(GERMAN_RECORD))

    def scores(line):
        return json.loads(run(f"evaluate --json {line}")[1])

    named = f"--model {folders['english']}"
    assert scores(f"mixed.jsonl {named}") == scores(f"labels.jsonl {named}") | {"unsupported_language": 1}
    assert "left out of the scores" in caplog.text
    assert "unsupported_language" not in scores("mixed.jsonl") | scores(f"mixed.jsonl {named} --language en")
    assert "has no text that this model reads" in run(f"evaluate german.jsonl {named}")[2]


def test_a_ray_worker_routes_as_the_job_does(stand_ins, folders, monkeypatch):
    absa, texts = load_pipeline(None), [GERMAN, ENGLISH, FINNISH]
    references = {"model": model_reference(None, absa.model, fallback_digest(absa))}
    assert_same(json.loads(Worker(references, {}, "torch")({"chunk": json.dumps(texts)})["chunk"]), absa(texts))
    monkeypatch.setattr(hooks, "multilingual_model", folders["english"])
    with pytest.raises(ValueError, match="default model is not the job's"):
        Worker(references, {}, "torch")


def test_a_job_is_resumed_only_with_the_same_choice_of_models(stand_ins, english, tmp_path):
    journal = Journal(tmp_path / "out.jsonl")
    named, routed = (Job(absa, None, list)._identity("") for absa in (english, load_pipeline(None)))
    with journal.locked():
        journal.begin(named)
        journal.add([])
        with pytest.raises(ValueError, match="differs in its fallback"):
            journal.begin(routed)
        journal.begin({key: named[key] for key in ("input", "model", "options", "release")}, restart=True)
        journal.add([])
        assert journal.begin(named) == 1  # A journal that says nothing about languages is resumed.
