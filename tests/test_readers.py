import gzip
import json
from xml.sax.saxutils import escape, quoteattr

import pytest
from datasets import concatenate_datasets
from hypothesis import given
from hypothesis import strategies as st

from absa_hf import features, read_records
from absa_hf.core.gold import gold_record
from absa_hf.data.reading import read_file

SEMEVAL_2014 = """<?xml version="1.0" encoding="UTF-8"?>
<sentences>
  <sentence id="7">
    <text>Fish &amp; chips, odd tea.</text>
    <aspectTerms>
      <aspectTerm term="Fish &amp; chips" polarity="positive" from="0" to="12"/>
      <aspectTerm term="tea" polarity="conflict" from="18" to="21"/>
    </aspectTerms>
    <aspectCategories><aspectCategory category="food" polarity="positive"/></aspectCategories>
  </sentence>
  <sentence id="8"><text>We left.</text></sentence>
</sentences>
"""
SEMEVAL_2016 = """<Reviews><Review rid="r1"><sentences>
<sentence id="r1:0"><text>Soup was cold, rude too.</text><Opinions>
  <Opinion target="soup" category="FOOD#QUALITY" polarity="negative" from="0" to="4"/>
  <Opinion target="NULL" category="SERVICE#GENERAL" polarity="negative" from="3" to="9"/>
</Opinions></sentence>
<sentence id="r1:1" OutOfScope="TRUE"><text>Next door has soup.</text></sentence>
</sentences></Review></Reviews>
"""
ARTS = {
    "1_0": {"sentence": "Loud fan.", "term": "fan", "polarity": "negative", "id": "1_0", "from": 5, "to": 8},
    "1_0_adv1": {"sentence": "Quiet fan.", "term": "fan", "polarity": "positive", "id": "1_0", "from": -1, "to": 2},
}
SOUP = [("soup", 4, "positive", None, ["hot"])]
FORMATS = {
    "semeval14.xml": (
        SEMEVAL_2014,
        [
            [
                ("Fish & chips", 0, "positive", None, []),
                ("tea", 18, "conflict", None, []),
                (None, None, "positive", "food", []),
            ],
            [],
        ],
        ["terms", "categories"],
    ),
    "semeval16.xml.gold": (
        SEMEVAL_2016,
        [[("Soup", 0, "negative", "FOOD#QUALITY", []), (None, None, "negative", "SERVICE#GENERAL", [])], []],
        ["terms", "categories"],
    ),
    "arts.json": (
        json.dumps(ARTS, indent=4),
        [[("fan", 5, "negative", None, [])], [("fan", 6, "positive", None, [])]],
        [],
    ),
    "numbers.seg": (
        "Hot $T$ , cold tea .\nsoup\n1\nHot soup, cold $T$ .\ntea\n-1\n$T$ oh $T$\nann lee\n0\n",
        [[("soup", 4, "positive", None, []), ("tea", 16, "negative", None, [])], [("ann lee", 0, "neutral", None, [])]],
        [],
    ),
    "words.txt": (" Hot $T$\nsoup\nPositive", [[("soup", 4, "positive", None, [])]], []),
    "tagged.atepc": (
        "Hot O -100\npea B-ASP Positive\nsoup I-ASP Positive\ntea B-ASP -100\n\n"
        "Hot O -999\npea B-ASP -999\nsoup I-ASP -999\ntea B-ASP Negative\n\n\nBye O -100\n",
        [[("pea soup", 4, "positive", None, []), ("tea", 13, "negative", None, [])], []],
        ["terms"],
    ),
    "aste.txt": (
        "Hot pea soup , very very good####[([1, 2], [0], 'POS'), ([1, 2], [4, 5, 6], 'POS')]\n",
        [[("pea soup", 4, "positive", None, ["Hot", "very very good"])]],
        ["terms", "opinions"],
    ),
    "dmaste.txt": (
        "A big red lamp . Love it####[([1, 3], [1], 'NEU'), ([-1], [5], 'POS')]####Home\n",
        [[("big red lamp", 2, "neutral", None, ["big"]), (None, None, "positive", None, ["Love"])]],
        ["terms", "opinions"],
    ),
    "asqp.txt": (
        "Hot soup !####[['soup', 'food', 'positive', 'Hot'], ['NULL', 'price', 'neutral', 'NULL']]\nBye####[]\n",
        [[("soup", 4, "positive", "food", ["Hot"]), (None, None, "neutral", "price", [])], []],
        ["terms", "opinions", "categories"],
    ),
    "m_absa.txt": (
        "No. #1 case####[['case', 'A#B', 'positive']]",
        [[("case", 7, "positive", "A#B", [])]],
        ["terms", "categories"],
    ),
    "acos.tsv": (
        "hot soup !\t1,2 FOOD#QUALITY 2 0,1\t-1,-1 PLACE#GENERAL 0 -1,-1\n",
        [[("soup", 4, "positive", "FOOD#QUALITY", ["hot"]), (None, None, "negative", "PLACE#GENERAL", [])]],
        ["terms", "opinions", "categories"],
    ),
    "categories.tsv": (
        "Fair price , poor soup\tFOOD#PRICES#1\tanecdotes/ other#-1\n",
        [[(None, None, "positive", "FOOD#PRICES", []), (None, None, "negative", "anecdotes/ other", [])]],
        ["categories"],
    ),
    "spot.txt": ("0 a1\n-\tCold soup , <s>\n0\twe left .\n\n4 a2\n+\tYum !\n", [[], []], []),
    "records.jsonl": (
        '{"text": "Bye", "aspects": null}\n'
        '{"text": "hot soup", "aspects": [{"term": "SOUP", "sentiment": "Positive", "opinions": ["hot"]}]}\n',
        [[], SOUP],
        [],
    ),
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
    "gz": lambda text: gzip.compress(text.encode()),
}


def summary(dataset):
    return [
        [
            (a["term"], a["start"], a["sentiment"], a["category"], [o["text"] for o in a["opinions"]])
            for a in record["aspects"]
        ]
        for record in dataset
    ]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_records(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read(read, name, saved):
    content, expected, complete = FORMATS[name]
    dataset = read(name + ".gz" * (saved == "gz"), SAVED_AS[saved](content))
    assert summary(dataset) == expected
    assert dataset[0]["complete"] == complete
    assert {key: dataset.features[key] for key in features()} == features()


def test_sets_can_be_united_and_saved_without_loss(read, tmp_path):
    sets = [read(name, content) for name, (content, *_) in FORMATS.items()]
    union = concatenate_datasets(sets)
    assert read_records([tmp_path / name for name in FORMATS]).to_list() == union.to_list()
    union.to_json(tmp_path / "union.jsonl")
    assert read_records(tmp_path / "union.jsonl").to_list() == union.to_list()


def test_a_prediction_is_a_training_record(read, absa):
    predicted = absa("Great wine, slow service.")
    (stored,) = read("predicted.jsonl", json.dumps(predicted))
    assert summary([stored]) == summary([predicted]) != [[]]
    assert stored["complete"] == predicted["complete"]
    assert absa.model(**absa.model.encode([stored], labelled=True)).loss > 0


def test_a_sentence_keeps_its_review_and_out_of_scope_is_not_complete(read):
    second = read("a.xml", SEMEVAL_2016)[1]
    assert (second["id"], second["review_id"], second["complete"]) == ("r1:1", "r1", [])


def test_spot_gives_stars_from_one_and_placed_segments(read):
    first, second = read("spot.txt", FORMATS["spot.txt"][0])
    assert (first["text"], first["rating"], second["rating"], second["id"]) == ("Cold soup , we left .", 1, 5, "a2")
    assert [(segment["start"], segment["end"], segment["sentiment"]) for segment in first["segments"]] == [
        (0, 11, "negative"),
        (12, 21, "neutral"),
    ]


def test_other_columns_pass_through(read):
    dataset = read("a.jsonl", '{"text": "a", "id": 7}\n{"text": "b", "id": "007", "shop": "x", "rating": 4}')
    assert [(row["id"], row["shop"], row["rating"]) for row in dataset] == [("7", None, None), ("007", "x", 4)]


@pytest.mark.parametrize(
    ("aspect", "start"),
    [
        ({"term": "tea", "opinions": ["awful"]}, 26),
        ({"term": "tea", "opinions": [{"start": 0, "end": 4}]}, 5),
        ({"term": "tea"}, None),
        ({"term": "tea", "opinions": ["absent"]}, None),
        ({"term": "coffee"}, None),
        ({"term": "lunch"}, 12),
        ({"start": 4, "end": 9}, 5),
    ],
)
def test_a_term_is_placed_only_where_that_is_no_guess(aspect, start):
    assert (
        gold_record({"text": "Good tea at lunch, a cold tea is awful", "aspects": [aspect]})["aspects"][0]["start"]
        == start
    )


def test_masked_terms_are_counted(read, caplog):
    read(
        "a.txt",
        "hot soup####[['soup', 'f', 'positive']]\ntea or tea####[['tea', 'f', 'positive'], ['x', 'f', 'neutral']]",
    )
    assert "masked 2 of 3 terms" in caplog.text and "'tea' on line 2" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": }', "line 3: .* is not JSON"),
        ("a.jsonl", '{"text": "a"}\n[1]', "line 2: .* is no object"),
        ("a.jsonl", '{"review": "a"}', "line 1: .* no `text`"),
        ("a.jsonl", '{"text": "a", "aspects": "a"}', "line 1: `aspects` must be a list"),
        ("a.jsonl", '{"text": "a", "aspects": [{"polarity": "good"}]}', "line 1: .* unknown key 'polarity'"),
        (
            "a.jsonl",
            '{"text": "a b", "aspects": [{"term": "b", "start": 0, "end": 1}]}',
            "line 1: .* hold 'a', not 'b'",
        ),
        ("a.jsonl", '{"text": "a b", "aspects": [{"term": "b", "start": 2}]}', "line 1: The offsets 2:None"),
        ("a.jsonl", '{"text": "a", "segments": ["a"]}', "line 1: `segments` is"),
        ("a.jsonl", '{"text": "a", "scores": {"good": "yes"}}', "line 1: `scores` must hold"),
        ("a.jsonl", '{"text": "a", "complete": ["term"]}', "line 1: `complete` holds 'term'"),
        ("a.jsonl", '{"text": "\\ud83d"}', "line 1: .* half of an emoji"),
        ("a.xml", SEMEVAL_2014.replace("&amp; chips,", "& chips,"), "line 4: The XML is broken"),
        ("a.xml", SEMEVAL_2014.replace("<text>We left.</text>", ""), "line 11: .* no <text>"),
        ("a.xml", SEMEVAL_2014.replace('from="18"', 'from="x"'), "line 3: The offsets of 'tea'"),
        ("a.json", json.dumps(ARTS | {"2_0": {"term": "x"}}, indent=1), "line 18: The ARTS case '2_0'"),
        ("a.json", '[{"text": "a"},', "It is not JSON"),
        ("a.tsv", "a\tFOOD#1\nb\tFOOD#7", "line 2: 'FOOD#7' is no label"),
        ("a.txt", "4 x\n+\tGood\n? Bad", "line 3: .* is neither"),
        ("a.seg", "a $T$\nb\n1\nc $T$\nd\nc $T$\nd\n1", "line 4: .* does not begin three lines"),
        ("a.seg", "a $T$\nb\n2", "line 3: The label '2'"),
        ("a.atepc", "a O -100\nb B-ASP", "line 2: .* is not a word, a tag"),
        ("a.txt", "a b####[]\na b####[([5], [0], 'POS')]", "line 2: Words 5 to 5"),
        ("a.txt", "a b####[]\na b", "line 2: .* has no `####"),
        ("a.txt", "a b####[__import__('os')]", "line 1: .* not a list of tuples"),
        ("a.tsv", "a b\t0,1 A 2 1,2\na b\t0,1 A 7 1,2", "line 2: .* is no quad"),
        ("a.tsv", "My title\na b\t0,1 A 2 1,2", "line 1: .* has no quad"),
        ("a.txt", "just words", "no known format"),
        ("a.txt", "\n", "is empty"),
        ("a.jsonl", '{"text": "café"}'.encode("cp1252"), "not UTF-8 text"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}' * 50)[:-9], "not a whole gzip file"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_record_is_named_by_file_and_line(read, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, content)


def test_only_a_record_that_does_not_say_is_assumed_complete(tmp_path):
    line = '{"text": "tea", "aspects": [{"term": "tea"}], "complete": %s}\n'
    (tmp_path / "a.jsonl").write_text(line % "[]" + line % "null")
    assert [record["complete"] for record in read_file(tmp_path / "a.jsonl", assume_complete=True)] == [[], ["terms"]]


def test_another_encoding_can_be_named(read):
    assert read("a.jsonl", '{"text": "café"}'.encode("utf-16"), encoding="utf-16")[0]["text"] == "café"


words = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="$#"), min_size=1, max_size=6)


@given(
    before=st.lists(words, max_size=4), term=st.lists(words, min_size=1, max_size=3), after=st.lists(words, max_size=4)
)
def test_every_format_points_at_the_same_term(tmp_path_factory, before, term, after):
    before = ["x", *before]
    text, phrase, start = " ".join(before + term + after), " ".join(term), len(" ".join(before)) + 1
    first, end, stop = len(before), len(before) + len(term), start + len(phrase)
    label = f'<aspectTerm term={quoteattr(phrase)} polarity="positive" from="{start}" to="{stop}"/>'
    tags = ["O -100"] * first + ["B-ASP 1"] + ["I-ASP 1"] * (len(term) - 1) + ["O -100"] * len(after)
    files = {
        "a.jsonl": json.dumps({"text": text, "aspects": [{"start": start, "end": stop, "sentiment": "positive"}]}),
        "a.xml": f"<sentences><sentence><text>{escape(text)}</text>{label}</sentence></sentences>",
        "a.seg": f"{' '.join([*before, '$T$', *after])}\n{phrase}\n1",
        "a.atepc": "\n".join(f"{word} {tag}" for word, tag in zip(text.split(" "), tags, strict=True)),
        "a.txt": f"{text}####[({list(range(first, end))}, [-1], 'POS')]",
        "a.tsv": f"{text}\t{first},{end} A 2 -1,-1",
    }
    folder = tmp_path_factory.mktemp("formats")
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    read = read_records([folder / name for name in files])
    assert [(record["text"], *row[0][:3]) for record, row in zip(read, summary(read), strict=True)] == [
        (text, phrase, start, "positive")
    ] * 6
