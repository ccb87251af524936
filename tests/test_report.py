"""From predictions to tables and a page."""

import json
import random
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd
import pytest
from encoders import questions_for, tiny_model
from samples import TEXTS
from transformers import pipeline

from absa_hf import ARCHITECTURES, Report, highlight
from absa_hf.report.dates import read_dates
from absa_hf.report.topics import topic_names

HOSTILE = '<img src=x onerror="document.title=1"></blockquote><script>document.title=2</script>'
TOPIC_OF = {"room": "room", "Rooms": "room", "staff": "staff", "employees": "staff", "breakfast": "breakfast"}


def said(*mentions, **columns):
    """A prediction with a sentence for each (term, sentiment)."""
    text, aspects = "", []
    for term, sentiment in mentions:
        start, opinion = len(text), f"very {sentiment}"
        text += f"{term} was {opinion}. "
        place = {"start": start, "end": start + len(term), "context": {"start": start, "end": len(text) - 1}}
        opinions = [{"text": opinion, "start": len(text) - len(opinion) - 2, "end": len(text) - 2}]
        aspects.append({"term": term, "sentiment": sentiment, "score": 0.9, "opinions": opinions, **place})
    return {"text": text, "aspects": aspects, **columns}


@pytest.fixture(scope="module")
def reviews():
    """Breakfast turns bad in July, and costs stars."""
    draw, records = random.Random(0), []
    for index in range(600):
        month = 1 + index % 12
        terms = draw.choices(["room", "room", "Rooms", "staff", "staff", "employees"], k=draw.randrange(4))
        mentions = [(term, draw.choice(["positive", "negative", "neutral"])) for term in terms]
        bad = draw.random() < (0.7 if month > 6 else 0.1)
        if index % 5 > 0:
            mentions.append(("breakfast", "negative" if bad else "positive"))
        stars = draw.choice([1, 2] if bad else [4, 5])
        records.append(said(*mentions, hotel=draw.choice(["007", "7", ""]), date=f"2025-{month:02}-15", stars=stars))
    return records


def verdicts(record):
    feelings = defaultdict(set)
    for aspect in record["aspects"]:
        feelings[TOPIC_OF[aspect["term"]]].add(aspect["sentiment"])
    strong = {topic: labels - {"neutral"} or labels for topic, labels in feelings.items()}
    return {topic: "mixed" if len(labels) > 1 else labels.pop() for topic, labels in strong.items()}


def test_counts_equal_an_independent_count(reviews):
    report = Report(iter(reviews), by="Hotel")
    for table, column, key in [
        (report.topics().assign(all=0), "all", lambda record: 0),
        (report.groups(), "hotel", lambda record: record["hotel"] or "(blank)"),
        (report.trends().astype({"period": str}), "period", lambda record: record["date"][:7]),
    ]:
        expected = Counter((key(record), *pair) for record in reviews for pair in verdicts(record).items())
        rows = table.to_dict("records")
        assert expected == Counter(
            {(row[column], row["topic"], label): row[label] for row in rows for label in report.labels}
        )
        assert table["reviews"].sum() == expected.total()
    assert report.sizes()["reviews"].sum() == report.count == 600
    mentions = Counter(aspect["term"].lower() for record in reviews for aspect in record["aspects"])
    assert dict(report.merged()[["term", "mentions"]].to_numpy()) == mentions
    assert report.opinions()["mentions"].sum() == mentions.total()


def test_the_interval_is_wilsons():
    row = Report([said(("bed", "negative"))] * 2 + [said(("bed", "positive"))] * 8).topics().iloc[0]
    assert [row[f"negative_{part}"] for part in ("share", "low", "high")] == pytest.approx(
        [0.2, 0.0567, 0.5098], abs=1e-4
    )


def test_it_finds_what_gets_worse_and_what_costs_stars(reviews):
    report = Report(reviews)
    changes = dict(report.changes()[["topic", "change"]].to_numpy())
    assert changes == {"breakfast": "rising", "room": "no clear change", "staff": "no clear change"}
    worst = report.ratings().iloc[0]
    stars = pd.Series([record["stars"] for record in reviews])
    complains = pd.Series([verdicts(record).get("breakfast") == "negative" for record in reviews])
    assert (worst["topic"], worst["complaints"]) == ("breakfast", complains.sum())
    assert [worst["stars"], worst["other_stars"]] == pytest.approx([stars[complains].mean(), stars[~complains].mean()])


def test_quotes_are_the_reviews_own_words(reviews):
    quotes = Report(reviews).quotes().to_dict("records")
    assert {quote["topic"] for quote in quotes} == set(TOPIC_OF.values())
    for quote in quotes:
        assert TOPIC_OF[quote["term"]] == quote["topic"]
        assert quote["before"] + quote["term"] + quote["after"] in reviews[quote["review"] - 1]["text"]


def test_forms_and_synonyms_are_merged_and_other_words_are_not():
    same = [["room", "rooms", "the room", "hotel room"], ["battery", "batteries", "battery life"], ["wifi", "wi-fi"]]
    same += [["staff", "employees"], ["service"], ["room service"], ["glass"], ["glasses"], ["bus", "buses"]]
    counts = {term: 10 - place for group in same for place, term in enumerate(group)}
    assert topic_names(counts) == {term: group[0] for group in same for term in group}
    assert topic_names(counts, {"Sleep": ["rooms"]})["hotel room"] == "Sleep"
    assert len(Report([said(("room", "positive"), ("rooms", "positive"))], merge=False).topics()) == 2


def test_a_category_is_the_topic_of_its_terms():
    record = said(("soup", "positive"), ("waiter", "negative"))
    record["aspects"][0]["category"] = "food"
    assert sorted(Report([record]).topics()["topic"]) == ["food", "waiter"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-03-25"],
        ["01/02/2024", "25/03/2024 14:00"],
        ["2/1/24", "3/25/24"],
        ["01.02.2024", "25.03.2024"],
        ["February 1, 2024", "25 Mar 2024"],
        ["1. 2. 2024", "Mon 25. 3. 2024"],
        ["Feb-24", "25-Mar-24"],
        ["45323", "Reviewed in Spain on March 25, 2024"],
        ["1706788800", "1711368000000"],
    ],
)
def test_dates_as_exports_write_them(cells):
    assert list(read_dates(cells).dt.strftime("%F")) == ["2024-02-01", "2024-03-25"]


def test_a_date_format_is_taken_as_it_is():
    assert read_dates(["01/02/2024"], "%d/%m/%y").isna().all()
    for form in ("%y-%m-%d", "%y-%m-%d %H:%M"):
        assert list(read_dates(["24-01-05 10:00"], form).dt.strftime("%F")) == ["2024-01-05"]
    with pytest.raises(ValueError, match="year could come first or last"):
        read_dates(["24-01-05"])


def test_columns_that_come_late_or_from_a_table():
    records = [said(("bed", "bad"))] * 11 + [said(("bed", "neutral"), ("crew", "good"), time="lunch")]
    table = pd.DataFrame({"rating": [1, 5] * 5 + [0, 31], "mixed": ["é", "e\u0301", None] * 4})
    report = Report(records, ["time", "mixed"], table=table, merge={"people": "crew"})
    assert report.sizes("time")["reviews"].tolist() == [11, 1]
    assert report.groups("mixed").query("topic == 'bed'")["reviews"].tolist() == [4, 8]
    assert report.ratings()[["complaints", "stars"]].to_numpy().tolist() == [[10, 3]]
    assert "people" in set(report.topics()["topic"])


def test_a_table_that_excel_has_saved_again(run):
    run("predict reviews.csv --model MODEL --terms wine -o out.csv")
    pd.read_csv("out.csv").drop(columns="opinions").to_csv("again.csv", sep=";", decimal=",", encoding="utf-16")
    assert run("report again.csv --encoding utf-16")[:2] == run("report out.csv")[:2]


def test_what_cannot_be_read_is_said():
    cells = [("01/02/2024", "5"), ("03/04/2024", "fine"), ("soon", "1")]
    records = [said(("bed", "negative"), date=date, stars=stars) for date, stars in cells]
    stars, dates = Report(records).notes
    assert "1 of the reviews have no readable rating" in stars
    assert "--date-format" in dates
    assert "1 of the reviews have no readable date" in Report(records, date_format="%d/%m/%Y").notes[1]
    with pytest.raises(ValueError, match="columns are: date, stars"):
        Report(records, by="hotel")


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_and_kind_of_output_gives_the_same_page(run, encoder, name):
    tiny_model(name, encoder).save_pretrained("model")
    columns = {"shop": ["007", "=b"] * 4, "rating": [1, 5, 4, 2] * 2, "date": pd.date_range("2025-01-01", periods=8)}
    pd.DataFrame({"text": TEXTS, **columns}).to_csv("in.csv", index=False)
    terms = "--terms wine,room,service" if name in ("lsa", "ram") else ""
    pages = set()
    for kind in ("jsonl", "csv", "xlsx", "parquet"):
        assert run(f"predict in.csv --model model {terms} -o out.{kind}")[0] == 0
        status, summary, _ = run(f"report out.{kind} --by shop -o page.html --overwrite")
        assert (status, summary[:9]) == (0, "8 reviews")
        pages.add(Path("page.html").read_text(encoding="utf-8"))
    (page,) = pages
    assert all(part in page for part in ("<blockquote", ">007<", ">=b<", 'id="trends"'))
    assert ("rates every topic" in page) == (name == "man")


def test_no_topics_and_no_predictions(run):
    assert (
        "found no topic"
        in Report([said(date=f"2025-01-0{day}", stars=day, shop="a") for day in (1, 2)], "shop").to_html()
    )
    assert "Run `absa-hf predict`" in run("report reviews.csv")[2]


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_highlighted_prediction_keeps_its_text(encoder, name):
    model = tiny_model(name, encoder)
    question = questions_for(model)[0]
    weights = {"attention": True} if name in ("ram", "man") else {}
    record = pipeline("absa", model=model)(question | {"text": question["text"] + HOSTILE}, **weights)
    html = highlight(record)._repr_html_()
    assert ("&lt;" in html, "<img" in html, "<script" in html) == (True, False, False)
    assert ("<mark" in html, "<span title" in html) == (name not in ("hier-gcn", "man"), bool(weights))


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(run, reviews, width):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    hostile = said((HOSTILE, "negative"), ("x" * 300, "positive"), hotel=HOSTILE, date="2025-03-01", stars=1)
    Path("out.jsonl").write_text("".join(json.dumps(record) + "\n" for record in [*reviews, hostile]))
    assert run("report out.jsonl --by hotel -o page.html")[0] == 0
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page, requests = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := Path("page.html").resolve().as_uri())
        assert (requests, page.title(), page.locator("img, script").count()) == ([address], "Review report", 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        names, counts = (page.locator(f"#topics {part}").all_inner_texts() for part in ("a", ".reviews"))
        expected = Counter(topic for record in reviews for topic in verdicts(record))
        assert dict(zip(names, map(int, counts), strict=True)) == {**expected, HOSTILE.lower(): 1, "x" * 300: 1}
        assert page.locator("#trends h3", has_text="▲").locator("bdi").all_inner_texts() == ["breakfast"]
        page.get_by_role("link", name="onerror").click()
        page.locator("summary", has_text="onerror").wait_for()
        assert page.locator("mark", has_text="onerror").text_content() == HOSTILE


def test_a_day_with_no_year_is_no_date():
    assert list(read_dates(["Mar-24", "Mar 15", "15 Mar 24"]).dt.year.fillna(0)) == [2024, 0, 2024]


def test_a_complaint_among_labels_of_ones_own(run):
    records = [said(("bed", label)) for label in ("not_bad", "negative", "VeryNegative")]
    report = Report(records)
    assert (report.topics()["negative"][0], set(report.quotes()["sentiment"])) == (2, {"not_bad", "negative"})
    Path("a.jsonl").write_text("".join(json.dumps(said(("bed", label))) + "\n" for label in ("gut", "schlecht")))
    assert "Name it with `complaint=` or `--complaint`" in run("report a.jsonl")[2]
    assert run("report a.jsonl --complaint schlecht")[0] == 0
    assert Report("a.jsonl", complaint="Schlecht").labels[:2] == ["schlecht", "gut"]
