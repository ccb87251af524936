"""The bundled models, which fetch their encoder from the Hub."""

import functools
import subprocess
import sys

import pytest
from checks import RUNTIMES, assert_same, assert_well_formed, spans_of
from transformers import pipeline

import absa_hf
from absa_hf.checkpoints import FOLDER, bundled_names

TEXT = "The pasta was delicious. Sadly the service was terrible."
EXPECTED = {
    "hier-gcn-restaurants": {"FOOD#QUALITY": "positive", "SERVICE#GENERAL": "negative"},
    "man-hotels": {"service": "negative"},
    "milnet-yelp": {0: "positive", 25: "negative"},
}


@functools.cache
def load(name):
    return pipeline("absa", model=absa_hf.bundled(name), device="cpu")


@pytest.mark.parametrize("name", bundled_names())
def test_each_reads_raw_text_and_saves_as_a_whole_model(name, tmp_path):
    result = load(name)(TEXT)
    assert_well_formed(result, TEXT)
    items = result["aspects"] or result["segments"]
    found = {item.get("term") or item.get("category") or item["start"]: item["sentiment"] for item in items}
    expected = EXPECTED.get(name, {"pasta": "positive", "service": "negative"})
    assert found == expected or (name == "man-hotels" and found.items() > expected.items())
    load(name).save_pretrained(tmp_path)
    assert (tmp_path / "model.safetensors").exists()
    assert_same(pipeline("absa", model=str(tmp_path), device="cpu")(TEXT), result)


@pytest.mark.parametrize("filler", ["We spent the day by the lake. ", "and then we walked on a bit "])
def test_a_term_is_found_far_into_a_text(filler):
    text = filler * 150 + "but the pizza was terrible"
    assert ("pizza", text.index("pizza"), text.index("pizza") + 5) in spans_of(load("en-small")(text))


def test_categories_are_found_with_no_term():
    record = load("en-small")("The soup was lovely, but it cost us a fortune.", categories=["price", "food", "battery"])
    found = [(aspect["category"], aspect["term"], aspect["sentiment"]) for aspect in record["aspects"]]
    assert (found, record["not_mentioned"]) == (
        [("food", "soup", "positive"), ("price", None, "negative")],
        ["battery"],
    )


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_default_is_not_fooled_by_negation_or_contrast(runtime, tmp_path, monkeypatch):
    monkeypatch.setattr("absa_hf.runtimes.int8.cached_assets_path", lambda *_: tmp_path)
    absa = pipeline("absa", runtime=runtime)
    record = absa("The seats were not comfortable, although the crew was anything but rude.")
    found = [(aspect["term"], aspect["sentiment"]) for aspect in record["aspects"]]
    assert (absa.model.name_or_path, found) == (
        absa_hf.bundled("en-base"),
        [("seats", "negative"), ("crew", "positive")],
    )


def test_found_terms_keep_their_own_characters():
    text = "\t🎉👍🏽 Didn’t expect much —\u00a0but the cre\u0300me bru\u0302le\u0301e was excellent!\r\n"
    assert [term for term, *_ in spans_of(load("en-small")(text))] == ["cre\u0300me bru\u0302le\u0301e"]


def test_the_english_extractor_is_not_used_for_another_language(encoder):
    absa = pipeline("absa", model=absa_hf.RamModel.from_encoder(encoder, language="de"))
    with pytest.raises(ValueError, match="extractor for English"):
        absa("Die Suppe war kalt.")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="Choose from en-base, en-small"):
        absa_hf.bundled("en-huge")


def test_they_stay_small():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*")) < 50e6


def test_two_commands_at_once_both_succeed_and_print_no_warning():
    command = [sys.executable, "-m", "absa_hf", "predict", "--text", TEXT]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    for output, warnings in [run.communicate() for run in runs]:
        assert ('"term": "pasta"' in output, warnings) == (True, "")
    assert [run.returncode for run in runs] == [0, 0]


def test_importing_needs_no_network_and_no_training_library():
    code = """
import sys
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo") and sys.exit(event))
import absa_hf.cli
assert not {"datasets", "peft"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
