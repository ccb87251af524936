import itertools

import numpy as np
import pandas as pd
import pytest
from checks import assert_same, assert_well_formed, spans_of
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from samples import RECORDS
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from absa_hf import JointModel, LsaModel, RamModel
from absa_hf.core.batching import length_sorted_batches
from absa_hf.core.records import MAX_TEXT_LENGTH

TEXTS = [record["text"] for record in RECORDS]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        np.array,
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: pd.DataFrame({"text": texts, "stars": 5}),
        lambda texts: Dataset.from_dict({"text": texts}),
        lambda texts: Dataset.from_dict({"text": texts})["text"],
        lambda texts: [{"text": text} for text in texts],
    ],
)
def test_a_collection_gives_a_list_in_order(absa, container):
    results = absa(container(TEXTS))
    assert type(results) is list
    assert results == absa(TEXTS)
    assert [type(result["text"]) for result in results] == [str] * len(TEXTS)


@pytest.mark.parametrize(
    "stream",
    [
        iter,
        lambda texts: map(str, texts),
        lambda texts: KeyDataset(Dataset.from_dict({"text": texts}), "text"),
        lambda texts: Dataset.from_dict({"text": texts}).to_iterable_dataset(),
    ],
)
def test_a_stream_gives_a_stream(absa, stream):
    results = absa(stream(TEXTS))
    assert [next(results), *results] == absa(TEXTS)


@pytest.mark.parametrize("text", ["Slow service.", ""])
def test_an_endless_stream_is_read_only_a_little_ahead(absa, text):
    counter = itertools.count()
    assert next(absa((text for _ in counter), terms=["wine"]))["text"] == text
    assert next(counter) <= 2000


def test_nothing_gives_nothing(absa):
    assert absa([]) == list(absa(iter([]))) == []


def test_every_row_keeps_its_place(absa):
    rows = ["Great wine.", None, float("nan"), pd.NA, "", " \n", 42, np.float32(1.5), "Great wine."]
    results = absa(rows)
    assert [result["text"] for result in results] == ["Great wine.", "", "", "", "", " \n", "42", "1.5", "Great wine."]
    assert [result["aspects"] for result in results[1:6]] == [[]] * 5
    assert results[0] == results[-1] and results[0]["aspects"] is not results[-1]["aspects"]
    assert absa(None) == {"text": "", "aspects": [], "not_mentioned": [], "complete": ["terms", "opinions"]}


@given(st.lists(st.sampled_from([*TEXTS, "", " ".join(TEXTS)]), max_size=8), st.integers(1, 200))
def test_a_result_does_not_depend_on_its_batch(absa, texts, batch_tokens):
    assert_same(absa(texts, batch_tokens=batch_tokens), [absa(text) for text in texts])


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 3))), st.integers(1, 120), st.none() | st.integers(1, 4))
def test_batches_hold_each_item_once_within_the_budget(items, budget, most):
    lengths, rows = [length for length, _ in items], [count for _, count in items]
    batches = list(length_sorted_batches(lengths, rows, budget, most))
    order = [index for batch in batches for index in batch]
    assert sorted(order) == list(range(len(items)))
    assert [lengths[index] for index in order] == sorted(lengths, reverse=True)
    for batch in batches:
        assert len(batch) == 1 or sum(rows[index] for index in batch) * lengths[batch[0]] <= budget
        assert len(batch) <= (most or len(items))


def test_each_occurrence_is_judged_at_its_own_place(absa):
    result = absa("Great wine at the bar, awful WINE in the room.", terms=["wine", "webcam", "Wine", "webcam"])
    assert spans_of(result) == [("wine", 6, 10), ("WINE", 29, 33)]
    assert result["aspects"][0]["scores"] != result["aspects"][1]["scores"]
    assert result["not_mentioned"] == ["webcam"]
    assert "terms" not in result["complete"]


def test_offsets_select_one_occurrence_and_nested_terms_are_all_answered(absa):
    text = "battery life, not that battery"
    assert spans_of(absa(text, terms=[{"start": np.int64(23), "end": 30}])) == [("battery", 23, 30)]
    assert [span[1:] for span in spans_of(absa(text, terms=["battery life", "battery"]))] == [(0, 7), (0, 12), (23, 30)]


def test_terms_may_be_one_none_a_generator_or_an_inputs_own(absa):
    assert spans_of(absa("great wine", terms="wine")) == [("wine", 6, 10)]
    assert absa("great wine", terms=[])["aspects"] == []
    results = absa(["a bar", {"text": "a bar, a bed", "terms": ["bed"]}, "the bar"], terms=iter(["bar"]))
    assert [spans_of(result) for result in results] == [[("bar", 2, 5)], [("bed", 9, 12)], [("bar", 4, 7)]]


def test_a_table_may_give_terms_for_only_some_rows(absa):
    rows = [{"text": "a bar", "terms": ["bar"]}, {"text": "a bed"}]
    assert absa(pd.DataFrame(rows)) == absa(rows)


def test_a_term_that_the_tokenizer_drops_is_still_answered(absa):
    assert spans_of(absa("\ufffd", terms=["\ufffd"])) == [("\ufffd", 0, 1)]


def test_found_and_given_terms_share_a_batch(absa):
    inputs = [TEXTS[0], {"text": TEXTS[1], "terms": ["screen"]}, TEXTS[2]]
    assert_same(absa(inputs), [absa(item) for item in inputs])


def test_options_given_at_the_start_hold_for_every_call(checkpoint):
    absa = pipeline("absa", model=checkpoint, terms=["bed"], batch_size=2, local_files_only=True)
    assert absa("a bar")["not_mentioned"] == ["bed"]
    assert spans_of(absa("a bar", terms=["bar"])) == [("bar", 2, 5)]


def test_a_model_left_in_training_mode_answers_without_dropout(encoder):
    absa = pipeline("absa", model=JointModel.from_encoder(encoder, dropout=0.5))
    assert absa("great wine", terms=["wine"]) == absa("great wine", terms=["wine"])


def test_a_text_of_a_million_characters_is_read_to_its_end(absa):
    text = "We came by on a Tuesday. " * 40_000 + "Awful soup."
    assert spans_of(absa(text, terms=["soup"])) == [("soup", 1_000_006, 1_000_010)]


@pytest.mark.parametrize(
    ("inputs", "options", "error", "message"),
    [
        (["fine", "x" * (MAX_TEXT_LENGTH + 1)], {}, ValueError, "Input 1: .* the limit is 2,000,000"),
        (["fine", ["nested"]], {}, TypeError, "Input 1: Expected a text"),
        (b"bytes", {}, TypeError, "not the bytes"),
        ({"a", "b"}, {}, TypeError, "no order"),
        ({"review": "fine"}, {}, ValueError, "no key 'text'"),
        ("fine", {"aspects": ["a"]}, TypeError, "no option 'aspects'. Use any of terms"),
        ("fine", {"attention": True}, TypeError, "no option 'attention'"),
        ("fine", {"categories": ["price"]}, ValueError, "cannot serve `categories`.*`terms=`"),
        ({"text": "fine", "segments": ["fine"]}, {}, ValueError, "cannot serve `segments`"),
        ("fine", {"terms": [" "]}, ValueError, "is no term"),
        ("fine", {"terms": [(0, 4)]}, ValueError, "'start': 4"),
        ("fine", {"terms": [{"start": 2, "end": 9}]}, ValueError, "2:9 .* 4 characters"),
        ("fine", {"terms": [{"start": -1, "end": 2}]}, ValueError, "-1:2"),
        ("fine day", {"terms": [{"term": "day", "start": 0, "end": 4}]}, ValueError, "hold 'fine', not 'day'"),
        ("fine", {"batch_size": 0}, ValueError, "above 0"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(absa, inputs, options, error, message):
    with pytest.raises(error, match=message):
        absa(inputs, **options)


def test_a_model_of_another_task_is_refused(encoder):
    with pytest.raises(ValueError, match="BertModel, not an ABSA model"):
        pipeline("absa", model=encoder)


@pytest.mark.parametrize("architecture", [LsaModel, RamModel])
def test_a_model_that_finds_no_terms_judges_the_extractors(absa, checkpoint, encoder, architecture):
    judge, found = pipeline("absa", model=architecture.from_encoder(encoder)), absa(TEXTS[0])
    given = judge(TEXTS[0], terms=found["aspects"])
    for extractor in (absa, absa.model, checkpoint):
        raw, asked, blank = judge([TEXTS[0], {"text": TEXTS[1], "terms": ["screen"]}, None], extractor=extractor)
        assert_well_formed(raw, TEXTS[0])
        assert_same(
            [aspect.pop("detection_score") for aspect in raw["aspects"]],
            [aspect["detection_score"] for aspect in found["aspects"]],
        )
        assert_same(raw, given | {"complete": ["terms"]})
        assert (len(asked["aspects"]), asked["complete"], blank["aspects"]) == (1, [], [])
    with pytest.raises(ValueError, match="does not find terms"):
        judge(TEXTS[0], extractor=judge)
    with pytest.raises(ValueError, match="judges given terms"):
        judge.model.encode(TEXTS)
