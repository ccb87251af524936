"""Labelled tables, as people make them."""

import json
from datetime import datetime

import pandas as pd
import pytest
from datasets import ClassLabel, Dataset
from hypothesis import given
from hypothesis import strategies as st

from absa_hf import read_records

SOUP, TEA = "Hot soup, cold tea.", "Tea, then more tea."
ROWS = [[SOUP, "soup", "positive"], [TEA, "more tea", "neutral"], [SOUP, "tea", "negative"], ["We left.", None, None]]
EXPECTED = [(SOUP, [(4, "positive"), (15, "negative")]), (TEA, [(10, "neutral")]), ("We left.", [])]


def table(rows=ROWS, columns="text term sentiment"):
    return pd.DataFrame(rows, columns=columns.split())


def terms(dataset):
    return [
        (record["text"], [(aspect["start"], aspect["sentiment"]) for aspect in record["aspects"]]) for record in dataset
    ]


def categories(dataset):
    return [
        {aspect["category"]: aspect["sentiment"] or aspect["rating"] for aspect in record["aspects"]}
        for record in dataset
    ]


SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, sep=";", encoding="utf-8-sig"),
    "a.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.txt": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_kind_of_file_gives_the_same_records(tmp_path, name):
    SAVERS[name](table(columns="Review Aspect Polarity"), tmp_path / name)
    dataset = read_records(tmp_path / name)
    assert (terms(dataset), dataset[0]["complete"]) == (EXPECTED, ["terms"])


def test_tables_in_memory_and_named_columns():
    frame, columns = table(columns="a b c"), {"text": "A", "term": "b", "sentiment": "c"}
    for source in (frame, Dataset.from_pandas(frame), frame.to_dict("records")):
        assert terms(read_records(source, columns=columns)) == EXPECTED
    assert read_records(table(), partial=True)[0]["complete"] == []
    assert read_records(read_records(table())).to_list() == read_records(table()).to_list()


@pytest.mark.parametrize(
    "labels",
    [
        ("POSITIVE ", "Neutral", "negative"),
        ("pos", "NEU", "Neg"),
        (1, 0, -1),
        ("+1", "0,0", "-1.0"),
        ("+", "neutral", "-"),
    ],
)
def test_labels_in_any_case_and_as_numbers(labels):
    assert terms(read_records(table().assign(sentiment=[*labels, None]))) == EXPECTED


def test_other_numbers_are_not_guessed_at(caplog):
    frame = table().assign(sentiment=[2, 1, 0, None])
    assert terms(read_records(frame))[0][1] == [(4, "2"), (15, "0")]
    assert "The labels 0, 1, 2 stay numbers" in caplog.text
    assert terms(read_records(frame, labels={0: "negative", 1: "neutral", 2: "positive"})) == EXPECTED
    named = Dataset.from_pandas(frame[:3].astype({"sentiment": int})).cast_column(
        "sentiment", ClassLabel(names=["neg", "neu", "pos"])
    )
    assert terms(read_records(named)) == EXPECTED[:2]
    assert terms(read_records(table().assign(sentiment=["Gut", "so so", "GUT", None])))[0][1] == [
        (4, "Gut"),
        (15, "Gut"),
    ]


def test_offsets_opinions_and_setfits_ordinal():
    assert terms(read_records(table([[TEA, 15, 18, "neutral"]], "text from to label"))) == [(TEA, [(15, "neutral")])]
    rows = [["The price of rice, and rice", "rice", "positive", ordinal] for ordinal in (0, 2)]
    assert terms(read_records(table(rows, "text span label ordinal")))[0][1] == [(13, "positive"), (23, "positive")]
    (record,) = read_records(
        table([["Hot tea, then a weak, cold tea", "tea", "cold; weak", "neg"]], "text term opinions label")
    )
    assert (record["aspects"][0]["start"], len(record["aspects"][0]["opinions"]), record["complete"]) == (
        27,
        2,
        ["terms", "opinions"],
    )


@given(st.lists(st.text("abé😀", min_size=1, max_size=3), min_size=1, max_size=6), st.data())
def test_an_offset_or_an_ordinal_finds_the_occurrence(words, data):
    words = [word.replace("😀", "") or "😀" for word in words]
    index = data.draw(st.integers(0, len(words) - 1))
    text, start = " ".join(words), len(" ".join([*words[:index], ""]))
    ordinal = sum(text.startswith(words[index], place) for place in range(start))
    for column, value in [("start", start), ("ordinal", ordinal)]:
        assert terms(read_records([{"text": text, "term": words[index], "label": "pos", column: value}]))[0][1] == [
            (start, "positive")
        ]


def test_every_row_that_cannot_be_used_is_named(tmp_path, caplog):
    lines = [
        "text,term,start,sentiment",
        "Hot soup and tea,soup,2,pos",
        ",tea,,neg",
        ",cake,,neg",
        "Tea or tea,tea,,pos",
        "Tea or tea,cake,,pos",
        "Fine,,,pos",
        "A bar,bar,x,",
    ]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert terms(read_records(tmp_path / "a.csv"))[0][1] == [(4, "positive"), (13, "negative")]
    reasons = {
        2: "the text has 't so'",
        4: "has no text",
        5: "occurs 2 times",
        6: "not a word of the text",
        7: "no term or category",
        8: "no whole number",
    }
    for line, reason in reasons.items():
        assert any(f"a.csv, line {line}: " in message and reason in message for message in caplog.messages)
    assert "line 3" not in caplog.text and "Taken to list all terms" in caplog.text


def test_categories_by_row_or_by_column():
    long = table([[SOUP, "Food", "pos"], [SOUP, "drinks", "neg"], [TEA, "food", "neu"]], "text aspect label")
    wide = table([[SOUP, "pos", "neg"], [TEA, "neu", None]], "text Food drinks_sentiment")
    for dataset in map(read_records, (long, wide)):
        assert categories(dataset) == [{"Food": "positive", "drinks": "negative"}, {"Food": "neutral"}]
        assert dataset[0]["complete"] == ["categories"]


def test_stars_and_the_columns_that_rate_categories(caplog):
    rows = [
        [1, "a", "5 stars", 5, "4,0", 2, 120, "Hotel"],
        [2, "b", "★★☆☆☆", -1, "N/A", 3, 90, "Inn"],
        [3, "c", "4/5", 2, 0, 1, 3, "Inn"],
        [4, "d", "good", 1, 1, 1, 4, "Inn"],
    ]
    frame = table(rows, "id review Stars value_rating Service nights price category")
    dataset = read_records(frame)
    assert (list(dataset["rating"]), dataset[0]["nights"], dataset[0]["complete"]) == ([5, 2, 4, None], 2, [])
    assert categories(dataset) == [{"value": 5, "Service": 4}, {}, {"value": 2}, {"value": 1, "Service": 1}]
    assert "row 4: The rating is not used: 'good'" in caplog.text
    assert categories(read_records(frame, columns={"aspects": ["service"]}))[0] == {"Service": 4}
    assert list(read_records(table([["a", 0], ["b", 4]], "text label"))["rating"]) == [0, 4]
    assert "Not read as labels: 'id', 'nights', 'price', 'category'" in caplog.text


@pytest.mark.parametrize(("last", "read"), [(4, 4), (0, None), (-1, None), (55, None)])
def test_one_rating_does_not_move_the_scale(caplog, last, read):
    stars = [1, 2, 3, 4, 5 if read is None else 4] * 2
    dataset = read_records(table([["a", rating, 5] for rating in [*stars, last]], "text stars Guest_service"))
    assert (list(dataset["rating"]), categories(dataset)[0]) == ([*stars, read], {"Guest_service": 5})
    assert (f"row 11: The rating is not used: {last} is not on the scale" in caplog.text) == (read is None)


def test_named_numbers_and_words_are_sentiments_in_any_column():
    named = read_records(table([["a", 0], ["b", 1]], "text label"), labels={0: "positive", 1: "negative"})
    words = read_records(table([["a", "pos", 1], ["b", "neg", -1]], "text overall food"))
    assert list(named["sentiment"]) == list(words["sentiment"]) == ["positive", "negative"]
    assert categories(words) == [{"food": "positive"}, {"food": "negative"}]


def test_the_rows_of_one_text():
    rows = [[SOUP, "food", "pos"], [None, "drinks", "neg"], [SOUP.replace(" ", "\xa0") + " ", "price", "None"]]
    dataset = read_records(table(rows, "text category sentiment"))
    assert (categories(dataset), dataset[0]["not_mentioned"]) == (
        [{"food": "positive", "drinks": "negative"}],
        ["price"],
    )
    assert categories(read_records(dataset.to_pandas())) == categories(dataset)
    rated = read_records(table([[SOUP, 3, "food", 5], [SOUP, 3, "drinks", 1]], "text overall category rating"))
    assert (categories(rated), rated[0]["rating"]) == ([{"food": 5, "drinks": 1}], 3)


def region(key, start, end, kind, name):
    return {"id": key, "type": kind, "value": {"start": start, "end": end, "text": SOUP[start:end], kind: [name]}}


def test_label_studio(tmp_path, caplog):
    result = [
        region("a", 4, 8, "labels", "Positive"),
        region("b", 15, 18, "labels", "Drinks"),
        region("b", 15, 18, "choices", "Negative"),
        region("c", 0, 3, "labels", "Opinion"),
        {"type": "relation", "from_id": "c", "to_id": "a"},
    ]
    tasks = [
        {"id": 1, "annotations": [{"result": result}, {"result": [], "was_cancelled": True}], "data": {"text": SOUP}},
        {"id": 2, "annotations": [], "data": {"text": TEA}},
        {"id": 3, "annotations": [{"result": []}], "data": {"text": "We left."}},
    ]
    (tmp_path / "a.json").write_text(json.dumps(tasks))
    dataset = read_records(tmp_path / "a.json")
    soup, tea = dataset[0]["aspects"]
    assert (terms(dataset), soup["opinions"][0]["text"], tea["category"]) == (EXPECTED[::2], "Hot", "Drinks")
    assert "row 2: Not used" in caplog.text
    (tmp_path / "b.json").write_text(json.dumps([{"text": SOUP, "label": [result[0]["value"]]}]))
    assert terms(read_records(tmp_path / "b.json")) == [(SOUP, [(4, "positive")])]


def test_label_studios_short_form_and_its_ratings():
    regions = [region("", *span, "labels", "Food")["value"] for span in [(4, 8), (15, 18)]]
    task = {"id": 1, "text": SOUP, "label": regions, "sentiment": ["Positive", "Negative"], "annotator": 2}
    tasks = [task | {"sentiment": ["Neutral"] * 2, "annotator": 1}, task, {"id": 2, "text": TEA}]
    assert terms(read_records(tasks)) == EXPECTED[:1]
    with pytest.raises(ValueError, match="2 regions and 1 sentiments"):
        read_records([task | {"sentiment": "Positive"}])
    result = [{"from_name": name, "value": {"rating": stars}} for name, stars in [("overall", 4), ("food", 5)]]
    for results, expected in [(result, {"food": 5}), (result[:1], {})]:
        dataset = read_records([{"data": {"text": SOUP}, "annotations": [{"result": results}]}])
        assert (dataset[0]["rating"], categories(dataset)) == (4, [expected])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ("text a b", {}, "named like one of labels.*--term-column"),
        ("text sentiment polarity", {}, "Any of the columns 'sentiment', 'polarity'"),
        ("text term label", {"columns": {"term": "thing"}}, "no column 'thing'"),
        ("text term label", {"columns": {"span": "term"}}, "role 'span'"),
    ],
)
def test_what_is_ambiguous_is_named(columns, options, message):
    with pytest.raises(ValueError, match=message):
        read_records(table([["a", "b", "c"]], columns), **options)


def test_plus_and_minus_under_categories():
    rows = [["Hot soup.", "pos", "+", "+"], ["Cold soup.", "neg", "-", None], ["Rude.", "neg", None, "-"]]
    found = categories(read_records(table(rows, "review sentiment food service")))
    assert found == [{"food": "positive", "service": "positive"}, {"food": "negative"}, {"service": "negative"}]


def test_a_category_with_no_term_below_a_merged_cell():
    rows = [[SOUP, "soup", "food", "positive"], [None, "NULL", "service", "negative"]]
    found = categories(read_records(table(rows, "text term category sentiment")))
    assert found == [{"food": "positive", "service": "negative"}]


def test_a_column_of_dates_and_words_is_kept_as_text():
    frame = table(ROWS[:2]).assign(date=[datetime(2024, 3, 1), "unknown"])
    assert list(read_records(frame)["date"]) == ["2024-03-01T00:00:00", "unknown"]


def test_label_studio_takes_no_category_for_a_sentiment_and_names_what_it_leaves(caplog):
    result = [region("a", 4, 8, "labels", "Positive"), region("b", 15, 18, "labels", "Drinks")]
    result += [{"from_name": "tone", "value": {"choices": ["Calm", "Curt"]}}]
    (record,) = read_records([{"data": {"text": SOUP}, "annotations": [{"result": result}]}])
    assert [(aspect["category"], aspect["sentiment"]) for aspect in record["aspects"]] == [
        (None, "positive"),
        ("Drinks", None),
    ]
    assert "only the first is used" in caplog.text
    assert "['Calm'] for the whole text are not used" in caplog.text
