"""Opinions that name no term, from the records on: scores, tables, the terminal, the report and `highlight`."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from samples import record as labelled

from absa_hf import Report, highlight, read_records, score
from absa_hf.batch.flat import column_order, flat_rows
from absa_hf.batch.writers import write_rows
from absa_hf.cli.display import print_aspects, print_scores, print_topics
from absa_hf.core.gold import gold_record
from absa_hf.data.joining import join_records
from absa_hf.evaluation.scoring import compare, compare_pipeline
from absa_hf.report.renderer import colour
from absa_hf.training.card import model_card

KINDS = [".jsonl", ".csv", ".tsv", ".xlsx", ".parquet"]


def predicted(marked, *sentiments, category=None):
    """A prediction from a text with `{sentences}` that hold `[terms]` and `<opinions>`, and a sentiment for each."""
    text, aspects, starts, labels = "", [], {}, iter(sentiments)
    for character in marked:
        if character == "{":
            aspect = {"term": None, "start": None, "end": None, "category": category, "sentiment": next(labels)}
            aspects.append(aspect | {"score": 0.9, "opinions": [], "detection_score": 0.8})
        if character in "{[<":
            starts[character] = len(text)
        elif character == "}":
            aspects[-1]["context"] = {"start": starts["{"], "end": len(text)}
        elif character == "]":
            aspects[-1] |= {"term": text[starts["["] :], "start": starts["["], "end": len(text)}
        elif character == ">":
            aspects[-1]["opinions"].append({"text": text[starts["<"] :], "start": starts["<"], "end": len(text)})
        else:
            text += character
    return {"text": text, "aspects": aspects, "not_mentioned": [], "complete": ["terms", "opinions"]}


def in_one_text(*records):
    return records[0] | {"aspects": [aspect for record in records for aspect in record["aspects"]]}


MIXED = predicted("{<Nice> [screen].} {Way <overpriced>.}", "positive", "negative")
BILLED = predicted("Hello. {They billed me twice.}", "negative")
TWO_IN_ONE = in_one_text(predicted("{<Fast> but ugly}", "positive"), predicted("{Fast but <ugly>}", "negative"))
IMPLICIT = [
    BILLED,
    TWO_IN_ONE,
    predicted("Not bad at first. {Now it is <bad> and <slow>.}", "negative"),
    predicted("{Not bad, then <bad>.}", "negative"),
    predicted("Never again. {<Never again>.}", "negative"),
    predicted("{- <awful>}\n{=<meh; :|>}", "negative", "neutral"),
    predicted("Café 🎉\r\n{It cost <a fortune>.}", "negative", category="price"),
    predicted("{It is what it is.}", "neutral"),
]


def write(path, records):
    def rows():
        if path.suffix == ".jsonl":
            return records
        return (row for number, record in enumerate(records, 1) for row in flat_rows(number, record, {}))

    write_rows(path, path.suffix, rows, column_order)
    return path


def labels_of(record):
    keys = ("term", "start", "category", "sentiment", "opinions")
    aspects = [
        [aspect[key] for key in keys] + [None if aspect["term"] else aspect["context"]] for aspect in record["aspects"]
    ]
    return record["text"], record.get("sentiment"), aspects


def implicit_scores(scores):
    return {name.removeprefix("implicit_sentiment_"): value for name, value in scores.items() if "implicit" in name}


class TestScores:
    def test_each_text_is_scored_by_its_set_of_sentiments(self):
        gold = [MIXED, BILLED, TWO_IN_ONE, predicted("A fact.")]
        answers = [
            in_one_text(MIXED, MIXED),
            predicted("{Hello.} They billed me twice.", "positive"),
            predicted("{Fast but ugly}", "negative"),
            predicted("{A fact.}", "neutral"),
        ]
        comparison = compare(answers, gold)
        assert implicit_scores(comparison.scores()) == {"precision": 0.5, "recall": 0.5, "f1": 0.5}
        assert "implicit_sentiment_f1" in comparison.intervals()
        mistakes = [(row["record"], row["subject"], row["gold"], row["predicted"]) for row in comparison.mistakes()]
        assert mistakes == [(2, "", "negative", "positive"), (3, "Fast", "positive", None), (4, "", None, "neutral")]

    def test_they_change_no_other_score_and_count_only_if_both_sides_have_them(self):
        terms_only = MIXED | {"aspects": MIXED["aspects"][:1]}
        expected = score([terms_only], [terms_only])
        assert score([MIXED], [terms_only]) == score([terms_only], [MIXED]) == expected
        assert score([MIXED], [MIXED]).items() > expected.items()
        assert not implicit_scores(score([MIXED | {"complete": ["opinions"]}], [MIXED]))

    @pytest.mark.parametrize(
        ("term_category", "complete", "is_scored"),
        [
            ("display", ["terms", "categories"], True),
            (None, ["terms", "categories"], False),
            ("a", ["categories"], False),
        ],
    )
    def test_a_category_is_such_an_opinion_only_where_terms_have_categories(self, term_category, complete, is_scored):
        aspects = [
            {"term": "screen", "category": term_category, "sentiment": "positive"},
            {"category": "price", "sentiment": "negative"},
        ]
        scores = score([MIXED], [{"text": MIXED["text"], "aspects": aspects, "complete": complete}])
        assert implicit_scores(scores).get("f1") == (1 if is_scored else None)

    def test_a_set_that_marks_none_and_a_conflict_count_neither_way(self):
        unmarked = labelled(BILLED["text"], complete=["terms"])
        conflict = labelled(BILLED["text"], (None, "conflict"))
        assert score([MIXED, BILLED, BILLED], [MIXED, unmarked, conflict])["implicit_sentiment_precision"] == 1

    def test_a_model_that_finds_them_is_scored_with_no_categories_named(self, absa, monkeypatch, capsys):
        def answer(questions):
            for question in questions:
                yield BILLED if isinstance(question, str) else predicted(BILLED["text"])

        answer.model = absa.model
        gold = predicted("Hello. {They billed me <twice>.}", "negative", category="billing")
        gold["complete"].append("categories")
        monkeypatch.setattr(absa.model.config, "finds_implicit_opinions", False, raising=False)
        assert not implicit_scores(compare_pipeline(answer, [gold]).scores())
        absa.model.config.finds_implicit_opinions = True
        scores = compare_pipeline(answer, [gold]).scores()
        assert scores["implicit_sentiment_f1"] == 1

        print_scores(scores)
        assert re.search(r"No term: sentiment .* F1 +100.0%", capsys.readouterr().out)
        assert "No-term sentiment F1" in model_card(absa.model, "name", {"dev": scores}).text


class TestReading:
    @pytest.mark.parametrize("kind", KINDS)
    @pytest.mark.parametrize("records", [[MIXED, *IMPLICIT, predicted("A fact.")], IMPLICIT, [BILLED]], ids=len)
    def test_an_output_reads_back_as_the_same_aspects(self, tmp_path, kind, records):
        again = read_records(write(tmp_path / f"out{kind}", records))
        assert list(map(labels_of, again)) == list(map(labels_of, records))
        assert "terms" in again[0]["complete"]

    def test_offsets_are_written_only_where_the_words_are_ambiguous(self, tmp_path):
        assert "_start" not in (text := write(tmp_path / "a.csv", [MIXED, BILLED, TWO_IN_ONE]).read_text())
        assert "_offsets" not in text

    def test_corrected_words_win_over_stale_offsets(self, tmp_path, caplog):
        table = pd.read_csv(write(tmp_path / "a.csv", IMPLICIT[3:5]))
        table["opinions"], table["context"] = ["then bad", None], ["not  bad, then bad.", "Once more."]
        first, second = (record["aspects"][0] for record in read_records(table))
        assert (first["opinions"], first["context"]) == (
            [{"text": "then bad", "start": 9, "end": 17}],
            {"start": 0, "end": 18},
        )
        assert (second["opinions"], second["context"], second["sentiment"]) == ([], None, "negative")
        assert "The context is not used: 'Once more.'" in caplog.text

    def test_a_table_written_by_hand(self):
        rows = [
            ["Nice screen. Way overpriced.", "screen", "pos", "Nice", "dinner"],
            [None, None, "neg", "overpriced", "lunch"],
            ["They billed me twice.", "NULL", "neg", None, "lunch"],
            ["I unpacked it.", None, "neutral", None, "lunch"],
        ]
        records = read_records(pd.DataFrame(rows, columns=["text", "term", "sentiment", "opinion", "context"]))
        assert [[aspect["term"] for aspect in record["aspects"]] for record in records] == [
            ["screen", None],
            [None],
            [],
        ]
        assert (records[0]["aspects"][1]["opinions"][0]["start"], records[0]["context"]) == (17, "dinner")

    @pytest.mark.parametrize(
        "content",
        [
            "way overpriced####[([-1], [1], 'NEG')]####books",
            "way overpriced\t-1,-1 PRICE#GENERAL 0 1,2",
            "way overpriced####[['NULL', 'price', 'negative', 'overpriced']]",
            '<sentences><sentence><text>way overpriced</text><Opinions><Opinion target="NULL" category="PRICE" '
            'polarity="negative" from="0" to="0"/></Opinions></sentence></sentences>',
        ],
    )
    def test_published_formats_keep_their_null_terms(self, tmp_path, content):
        (tmp_path / "a.txt").write_text(content)
        (aspect,) = read_records(tmp_path / "a.txt")[0]["aspects"]
        assert (aspect["term"], aspect["start"], aspect["sentiment"]) == (None, None, "negative")
        assert [opinion["start"] for opinion in aspect["opinions"]] == ([] if "<" in content else [4])

    def test_the_context_places_opinion_words_is_checked_and_moves_with_a_joined_text(self):
        aspect = {"sentiment": "negative", "opinions": ["bad"], "context": {"start": 9, "end": 17}}
        gold = gold_record({"text": "Not bad. Now bad.", "aspects": [aspect]})
        assert gold["aspects"][0]["opinions"][0]["start"] == 13
        assert join_records([gold, gold])["aspects"][1]["context"] == {"start": 27, "end": 35}
        with pytest.raises(ValueError, match="9:17 hold no words"):
            gold_record({"text": "Bad.", "aspects": [aspect]})

    def test_a_corrected_table_goes_into_train(self, run):
        marked = "{<Good> [soup].} {<Cold> [tea].} {<Never> again.} Day "
        write(Path("corrected.csv"), [predicted(marked + day, "positive", "negative", "negative") for day in "12345"])
        assert run("train joint --train corrected.csv --encoder ENCODER --output-dir model --max-steps 1")[0] == 0
        assert json.loads(Path("model/config.json").read_text())["finds_terms"]


class TestReport:
    RECORDS = [MIXED, BILLED, TWO_IN_ONE, predicted("{[None] left}", "negative"), predicted("{[(No term)]}", "neutral")]

    @pytest.mark.parametrize("kind", KINDS)
    def test_they_are_one_topic_that_comes_last_and_quotes_its_evidence(self, tmp_path, kind):
        report = Report(write(tmp_path / f"out{kind}", self.RECORDS))
        topics = report.topics()
        assert list(topics["topic"]) == ['"(no term)"', "none", "screen", "(no term)"]
        assert list(topics.iloc[-1][["reviews", "negative", "mixed"]]) == [3, 2, 1]
        quotes = report.quotes(["(no term)"])[["before", "term", "after"]].to_numpy().tolist()
        assert sorted(quotes) == [
            ["", "", "They billed me twice."],
            ["", "Fast", " but ugly"],
            ["Fast but ", "ugly", ""],
            ["Way ", "overpriced", "."],
        ]
        assert "(no term)" not in set(report.merged()["topic"])

    def test_it_is_shown_besides_the_top_topics(self, capsys):
        report = Report([record | {"shop": "a"} for record in self.RECORDS], by="shop")
        page = report.to_html(top=1)
        assert '<th dir="auto">(no term)</th>' in page and "2 less mentioned topics" in page
        assert max(map(float, re.findall(r'style="width:([\d.]+)%', page))) == 100
        print_topics(report)
        assert "5 reviews, 3 topics" in capsys.readouterr().out

    def test_a_category_or_the_user_names_their_topic(self):
        report = Report([BILLED, IMPLICIT[6]], merge={"general": ["(no term)"]})
        assert (list(report.topics()["topic"]), report.rates_everything) == (["general", "price"], False)
        assert "gathers the opinions" not in report.to_html()


def test_the_terminal_shows_the_sentiment_the_words_and_the_sentence(capsys):
    print_aspects([MIXED, BILLED])
    printed = capsys.readouterr().out
    assert re.search(r"\(no term\) +negative +0.90 +overpriced +Way overpriced\.", printed)
    assert re.search(r"\(no term\) +negative +0.90 +They billed me twice\.", printed)


class TestHighlight:
    @staticmethod
    def marks(record):
        return re.findall(r"<mark [^>]*background:(#\w{6})[^>]*>([^<]*)", highlight(record))

    def test_it_marks_the_opinion_words_or_else_the_sentence(self):
        assert self.marks(MIXED) == [(colour("positive"), "screen"), (colour("negative"), "overpriced")]
        assert self.marks(BILLED) == [(colour("negative"), "They billed me twice.")]
        assert "<li>" not in highlight(MIXED) + highlight(BILLED)

    def test_one_that_another_covers_is_listed(self):
        html = highlight(in_one_text(BILLED, predicted("Hello. {They billed me twice.}", "neutral")))
        assert re.search(r"<li><b>\(no term\)</b><small[^>]*>negative", html)

    def test_an_opinion_without_offsets_is_no_error(self):
        unplaced = [{"text": "absent", "start": None, "end": None}, {"text": "absent"}, "absent"]
        record = MIXED | {"aspects": [aspect | {"opinions": unplaced} for aspect in MIXED["aspects"]]}
        assert [words for _, words in self.marks(record)] == ["screen", "Way overpriced."]
