"""Files of reviews, as people save them."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_hf.batch.reviews import read_reviews

ROWS = [["id", "text"], ["007", 'Hot, "fresh"; good\ntea'], ["8", ""], ["9", "Café, slow"]]
EXPECTED = [(text, {"id": key}) for key, text in ROWS[1:]]


def table(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(review.input["text"], review.columns) for review in read_reviews(tmp_path / name, **options)]

    return read


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Reviews"], ["Exported in May, by the shop"], [], *ROWS],
        [["Reviews", ""], ["", ""], *ROWS],
        [["Exported", "May"], [], *ROWS],
        [[], ROWS[0], ["", ""], *ROWS[1:], [], ["", ""]],
        [["id", " Review Text "], *ROWS[1:]],
        [[*row, ""] for row in ROWS],
        [row[::-1] for row in ROWS],
    ],
)
def test_a_table_gives_the_clean_files_rows(read, rows, separator):
    assert read("a.CSV", table(rows, delimiter=separator).encode("utf-8-sig")) == EXPECTED


@given(
    cells=st.lists(st.tuples(st.text("ab1 ,;\t|\"'\n\ré", max_size=12), st.text('ab ,;"\n', max_size=12)), max_size=6),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_come_back_as_written(tmp_path_factory, cells, separator, quoting):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    rows = [["id", "text", "note"], *([str(index), *pair] for index, pair in enumerate(cells))]
    path.write_bytes(table(rows, delimiter=separator, quoting=quoting).encode())
    assert [(review.input["text"], review.columns["note"]) for review in read_reviews(path)] == cells


def test_commas_in_a_single_column_are_text(read):
    content = 'review\nGood, hot soup\n"Slow, ""rude"""\n""\nNice place, review\nCold, too\n'
    assert [text for text, _ in read("a.csv", content)] == [
        "Good, hot soup",
        'Slow, "rude"',
        "",
        "Nice place, review",
        "Cold, too",
    ]


def test_an_unnamed_index_and_cells_named_like_a_header(read):
    assert read("a.csv", ",text\n0,Good\n") == [("Good", {"column_1": "0"})]
    with pytest.raises(ValueError, match="None of the columns 'kind', 'words'"):
        read("a.csv", ",kind,words\n0,review,Good\n1,review,Bad\n")


def test_blanks_after_the_separator(read):
    assert read("a.csv", 'id, text\n1, "Good, hot"\n') == [("Good, hot", {"id": "1"})]


def test_no_column_is_lost(read):
    content = "body,text,rating,input_rating,note,note,\nSoup,Hi,5,4,a,b,c\n"
    columns = {
        "input_text": "Hi",
        "input_input_rating": "5",
        "input_rating": "4",
        "note": "a",
        "note_6": "b",
        "column_7": "c",
    }
    assert read("a.csv", content, text_column="Body") == [("Soup", columns)]


def test_each_line_of_a_text_file_is_a_row(read):
    assert [text for text, _ in read("a.txt", "\ufeffOne\r\n\r\n Two\u2028lines \n\n")] == [
        "One",
        "",
        " Two\u2028lines ",
    ]


def test_a_table_named_txt_is_a_table(read):
    assert read("a.txt", table(ROWS, delimiter="\t")) == EXPECTED
    assert len(read("a.txt", "Good for face,body,hands\nThe pump broke.\nFine")) == 3
    assert read("a.txt", "Export, May\nid,Date of your stay,review\n1,May,Good\n")[0][0] == "Good"
    assert read("piped", "Review\nGood, hot\n") == [("Good, hot", {})]


@pytest.mark.parametrize(
    "lines",
    [
        ["Great hotel, loved it.", "Comfortable, content, happy", "Nice, clean, cheap"],
        ["Good food,nice staff,great view", "Paid $1,200 and then $1,500"],
        ["Great", "Good food, bad service, ok", "Nice, clean, big", "ok, fine, meh"],
    ],
)
def test_reviews_with_commas_are_no_table(read, lines):
    expected = [(line, {}) for line in lines]
    assert read("a.txt", "\n".join(lines)) == read("a.csv", "\n".join(["review", *lines])) == expected


def test_a_row_that_holds_an_array_is_a_row(read):
    assert read("a.jsonl", '{"photos": [{"u": 1}], "stars": NaN, "text": "a"}')[0][0] == "a"
    assert read("a.jsonl", '{"message": "a", "tags": [{"n": 1}]}')[0][0] == "a"


def test_stray_quotes_between_tabs_are_text(read):
    texts = ['"Best pizza', '"Slow" service', 'It is 15"']
    content = "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts) + '2\t"A ""b"""\n'
    assert [text for text, _ in read("a.tsv", content)] == [*texts, 'A "b"']


@pytest.mark.parametrize("indent", [None, 1])
def test_the_rows_of_a_json_document(read, indent):
    document = {
        "message": "OK",
        "meta": {"tags": [{"a": 1}]},
        "data": {"reviews": [{"text": "a", "photos": [{"b": 1}]}]},
    }
    assert read("a.json", json.dumps(document, indent=indent)) == [("a", {"photos": [{"b": 1}]})]


def test_another_column_never_stands_in_for_a_missing_text(read):
    content = '{"text": "a", "comment": "b"}\n{"comment": "c"}\n{"Text": "d"}'
    assert read("a.jsonl", content) == [("a", {"comment": "b"}), (None, {"comment": "c"}), ("d", {})]


def test_json_lines_keep_their_types(read):
    content = '{"Review": "a", "id": 7, "aspects": [1]}\n\n{"id": NaN}\n'
    assert read("a.jsonl", content) == [("a", {"id": 7, "input_aspects": [1]}), (None, {"id": None})]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "id;words\n1;a\n", {}, "None of the columns 'id', 'words'.*--text-column"),
        ("a.csv", "comment,review\na,b\n", {}, "Any of the columns 'comment', 'review'"),
        ("a.csv", "id,text\n1,a\n", {"text_column": "body"}, "no column 'body', only 'id', 'text'"),
        ("a.csv", "id,text\n1,good, hot\n", {}, "line 2: The row has 3 cells"),
        ("a.csv", 'id,text\n1,a\n2,"open\n3,b\n', {}, "line 3: The row cannot be read"),
        ("a.csv", "text\ncafé".encode("cp1252"), {}, "not UTF-8 text.*--encoding"),
        ("a.txt", "good soup".encode("utf-16-le"), {}, "--encoding"),
        ("a.csv", "Reviews,,\n,,\nid,hotel,words\n1,A,Good\n", {}, "None of the columns 'id', 'hotel', 'words'"),
        ("a.csv", "Reviews\n\nid,hotel,words\n1,A,Good\n", {}, "None of the columns 'id', 'hotel', 'words'"),
        ("piped", "id,hotel,words\n1,A,Good\n", {}, "None of the columns 'id', 'hotel', 'words'"),
        ("a.csv", "id,text,stars\n1,Good\nroom,5\n2,a,1\n3,b,1\n", {}, "line 3: .* the rest of the row above"),
        ("a.json", '{"good": [{"text": "a"}], "bad": [{"text": "b"}]}', {}, "Any of the arrays"),
        ("a.xlsx.gz", "PK", {}, "not a whole Excel workbook"),
        ("a.csv", "", {}, "is empty"),
        ("a.jsonl", '{"txt": "b"}', {}, "line 1: None of the columns 'txt'"),
        ("a.xlsx", "PK", {}, "not a whole Excel workbook"),
        ("a.xls", "PK", {}, "Save it as CSV"),
        ("a.parquet", "PAR1", {}, "not a whole Parquet file"),
    ],
)
def test_what_is_ambiguous_is_named(read, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(name, content, **options)
