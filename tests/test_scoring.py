import pytest
from samples import record

from absa_hf import score

TEXT = "good soup, bad tea, odd cake, a spoon"
GOLD = record(
    TEXT, ("soup", "positive", "good"), ("tea", "negative", "bad"), ("cake", "conflict", "odd"), ("spoon", "neutral")
)


def test_given_terms():
    answers = [("soup", "positive"), ("tea", "positive"), ("cake", "negative"), ("spoon", "neutral")]
    # F1 is 2/3 for positive, 0 for negative and 1 for neutral; the conflict counts nowhere.
    assert score([record(TEXT, *answers, complete=[])], [GOLD]) == pytest.approx({"accuracy": 2 / 3, "macro_f1": 5 / 9})


def test_an_unanswered_term_is_wrong():
    assert score([record(TEXT, ("soup", "positive"), complete=[])], [GOLD])["accuracy"] == pytest.approx(1 / 3)


def test_found_terms_match_exactly():
    found = [
        ("soup", "positive", "good", "odd"),
        ("tea", "positive", "bad"),
        ("cake", "negative", "odd"),
        ("a spoon", "neutral"),
    ]
    counts = {"term": (3, 4, 4), "term_sentiment": (1, 3, 3), "triplet": (1, 3, 2)}  # right, found, wanted
    expected = {}
    for name, (right, many, wanted) in counts.items():
        expected |= {
            f"{name}_precision": right / many,
            f"{name}_recall": right / wanted,
            f"{name}_f1": 2 * right / (many + wanted),
        }
    assert score([record(TEXT, *found)], [GOLD]) == pytest.approx(expected)


def test_two_polarities_count_neither_way_and_a_repeated_term_once():
    gold = record("soup and tea", ("soup", "positive"), ("soup", "negative"), ("tea", "neutral"), ("tea", "neutral"))
    scores = score([record("soup and tea", ("soup", "neutral"), ("tea", "neutral"))], [gold])
    assert (scores["term_f1"], scores["term_sentiment_f1"]) == (1, 1)


def test_a_masked_term_counts_neither_way():
    gold, found = (
        record("tea, tea, soup", ("tea", "positive"), ("soup", "neutral")),
        record("tea, tea, soup", ("soup", "neutral")),
    )
    found["aspects"].append({"start": 0, "end": 3, "sentiment": "negative"})
    assert score([found], [gold])["term_f1"] == 1
    assert score([found], [record("tea, tea, soup", ("tae", "positive"), ("soup", "neutral"))])["term_f1"] == 1
    assert score([found], [record("tea, tea, soup", ("soup", "neutral"))])["term_precision"] == 0.5


def test_only_complete_references_score_what_was_found():
    found = record(TEXT, ("soup", "positive", "good"))
    assert score([found], [GOLD | {"complete": []}]) == {}
    assert "triplet_f1" not in score([found], [GOLD | {"complete": ["terms"]}])
    assert score([found, found], [GOLD, GOLD | {"complete": []}]) == score([found], [GOLD])


def test_predictions_must_line_up():
    with pytest.raises(ValueError, match="1 predictions for 2 references"):
        score([GOLD], [GOLD, GOLD])
    with pytest.raises(ValueError, match="same order"):
        score([record("other")], [GOLD])
