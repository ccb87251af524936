"""Assertions about predictions."""

import json
import sys
from importlib.util import find_spec

import pytest
import torch
from transformers import TrainingArguments

ASPECT_KEYS = {"term", "start", "end", "category", "sentiment", "score", "scores", "opinions", "context"}

needs_onnxruntime = pytest.mark.skipif(
    sys.version_info >= (3, 15) and not find_spec("onnxruntime"), reason="onnxruntime has no build for this Python"
)
RUNTIMES = ["torch", pytest.param("int8", marks=needs_onnxruntime)]


def assert_same(actual, other, tolerance=1e-4):
    """Equal, but for a tolerance on numbers."""
    if isinstance(actual, dict):
        assert actual.keys() == other.keys()
        for key in actual:
            assert_same(actual[key], other[key], tolerance)
    elif isinstance(actual, list):
        assert len(actual) == len(other)
        for pair in zip(actual, other, strict=True):
            assert_same(*pair, tolerance)
    else:
        assert actual == (pytest.approx(other, abs=tolerance) if isinstance(actual, float) else other)


def assert_well_formed(record, text):
    assert record.keys() >= {"text", "aspects", "not_mentioned", "complete"}
    assert record["text"] == text
    assert json.loads(json.dumps(record, allow_nan=False)) == record
    spans = [(aspect["start"], aspect["end"]) for aspect in record["aspects"] if aspect["term"]]
    entries = {(aspect["start"], aspect["end"], aspect["category"]) for aspect in record["aspects"] if aspect["term"]}
    assert (spans, len(spans)) == (sorted(spans), len(entries))
    verdicts = [*record["aspects"], record] if record.get("sentiment") else record["aspects"]
    for item in verdicts:
        assert item["score"] == item["scores"][item["sentiment"]] == max(item["scores"].values())
        assert sum(item["scores"].values()) == pytest.approx(1, abs=1e-4)
    placed = [(segment["text"], segment) for segment in record.get("segments", ())]
    for aspect in record["aspects"]:
        assert aspect.keys() >= ASPECT_KEYS
        assert 0 <= aspect["context"]["start"] < aspect["context"]["end"] <= len(text)
        if aspect["term"] is None:
            assert aspect["category"] and aspect["start"] is aspect["end"] is None
        else:
            assert aspect["context"]["start"] <= aspect["start"] < aspect["end"] <= aspect["context"]["end"]
            placed += [(aspect["term"], aspect), *((opinion["text"], opinion) for opinion in aspect["opinions"])]
    for words, item in placed:
        assert words and text[item["start"] : item["end"]] == words == words.strip()


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def spans_of(record):
    return [(aspect["term"], aspect["start"], aspect["end"]) for aspect in record["aspects"]]


def quiet_arguments(folder, **values):
    defaults = {"use_cpu": True, "disable_tqdm": True, "save_strategy": "no", "logging_strategy": "no"}
    return TrainingArguments(str(folder), **defaults | values)


def weights_of(model):
    return {name: tensor.clone() for name, tensor in model.state_dict().items()}


def as_tensor(*values):
    return torch.tensor(values, dtype=torch.float32)
