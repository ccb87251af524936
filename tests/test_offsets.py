"""For any text at all, spans point exactly into it."""

import unicodedata
from itertools import pairwise

import pytest
from checks import assert_well_formed, spans_of
from encoders import make_tokenizer
from hypothesis import given
from hypothesis import strategies as st

from absa_hf.core.passages import cut_passages, tokenize
from absa_hf.core.sentences import sentence_starts
from absa_hf.core.words import PhraseFinder

FRAGMENTS = [
    *[
        "wine",
        "Great",
        "naïve",
        "cre\u0300me",
        "Wi-Fi",
        "didn’t",
        "İzmir",
        "ﬁne",
        "Экран",
        "खाना",
        "x" * 120,
        "½",
        "3.5",
    ],
    *[" ", " ", "  ", "\t", "\r\n", "\n\n", "\u00a0", "\u200b", "\u00ad", "\ufeff", "\0", "\ud83d", "\u2028"],
    *[
        ".",
        ". ",
        "?! ",
        ",",
        "“",
        "”",
        "(",
        "—",
        "。",
        "面条",
        "อร่อย",
        "👍🏽",
        "👨‍👩‍👧",
        "[SEP]",
        "[CLS]",
        "[PAD]",
        "<s>",
    ],
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join)
TOKENIZERS = ["bert", "roberta", "deberta-v2"]


def splits_a_word(text, index):
    def spaced(char):
        return char.isalnum() and unicodedata.name(char, "").startswith(("LATIN", "CYRILLIC", "DEVANAGARI", "DIGIT"))

    return (
        0 < index < len(text)
        and spaced(text[index - 1])
        and (spaced(text[index]) or unicodedata.combining(text[index]))
    )


@pytest.mark.parametrize("family", TOKENIZERS)
@given(text=texts)
def test_found_spans_are_whole_words_of_the_text(eager_of, family, text):
    result = eager_of(family)(text)
    assert_well_formed(result, text)
    assert all(aspect["end"] <= other["start"] for aspect, other in pairwise(result["aspects"]))
    for item in (item for aspect in result["aspects"] for item in (aspect, *aspect["opinions"])):
        assert not splits_a_word(text, item["start"]) and not splits_a_word(text, item["end"])


@pytest.mark.parametrize("family", TOKENIZERS)
@given(before=texts, after=texts, term=st.sampled_from(["soup", "crème brûlée", "服务", "check-in", "C++", "🍕"]))
def test_a_given_term_is_answered_wherever_it_stands(eager_of, family, before, after, term):
    text = f"{before}. {term} {after}"
    result = eager_of(family)(text, terms=[term])
    assert_well_formed(result, text)
    assert (term, len(before) + 2, len(before) + 2 + len(term)) in spans_of(result)


@given(text=texts, size=st.integers(1, 40), margin=st.integers(0, 30), join=st.booleans())
def test_passages_tile_the_text(text, size, margin, join):
    (tokens,) = tokenize(make_tokenizer("bert"), [text], "en")
    passages = cut_passages(tokens, None, size, margin, limit=100, join=join)
    assert [index for passage in passages for index in passage.assigned] == list(range(len(tokens.ids)))
    for passage in passages:
        assert passage.first <= passage.assigned.start < passage.assigned.stop <= passage.end <= passage.first + size


@pytest.mark.parametrize("family", TOKENIZERS)
def test_special_tokens_in_a_text_are_just_text(eager_of, family):
    model = eager_of(family).model
    ids = model.encode(["a [SEP] b [PAD][CLS] c"])["input_ids"][0, 1:-1].tolist()
    assert not {model.tokenizer.cls_token_id, model.tokenizer.sep_token_id, model.tokenizer.pad_token_id} & set(ids)
    assert spans_of(eager_of(family)("a [SEP] b", terms=["sep"])) == [("SEP", 3, 6)]


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("Nice price, nice rice.", "rice", [(17, 21)]),
        ("A fine steak.", "tea", []),
        ("Two rooms.", "room", []),
        ("Room, ROOM and room.", "rOOm", [(0, 4), (6, 10), (15, 19)]),
        ("The battery \r\n life.", "battery life", [(4, 19)]),
        ("Good screen.Keys stick.", "keys", [(12, 16)]),
        ("The chef’s menu", "chef's menu", [(4, 15)]),
        ("The chef’s menu", "chef", [(4, 8)]),
        ("We won't return", "won", []),
        ("Près de l'hôtel", "HÔTEL", [(10, 15)]),
        ("Un cafe\u0301 noir", "café", [(3, 8)]),
        ("Un cafe\u0301 noir", "cafe", []),
        ("Die Straße war laut", "STRASSE", [(4, 10)]),
        ("İskender çok iyi", "iskender", [(0, 8)]),
        ("Экранный экран", "ЭКРАН", [(9, 14)]),
        ("这里的米饭很香", "米饭", [(3, 5)]),
        ("iPhone13很好", "iphone13", [(0, 8)]),
        ("I like C++ (a lot)", "c++", [(7, 10)]),
        ("Any text", ".*", []),
        ("🎉👍🏽 pool", "pool", [(4, 8)]),
        ("\u200fpool\u200f", "pool", [(1, 5)]),
        ("bath\u00adroom", "room", []),
    ],
)
def test_phrases_match_whole_words(text, phrase, found):
    assert PhraseFinder(text).find(phrase) == found


def test_passages_are_runs_of_whole_sentences(absa):
    (tokens,) = tokenize(absa.tokenizer, ["The wine is great. " * 5], "en")
    assert [(passage.first, passage.end) for passage in cut_passages(tokens, None, 12, 2, 100)] == [
        (0, 10),
        (10, 20),
        (20, 25),
    ]


def test_a_requested_span_is_never_cut(absa):
    (tokens,) = tokenize(absa.tokenizer, ["The wine is great. " * 5], "en")
    first = cut_passages(tokens, [(31, 46)], 12, 2, 100)[0]
    assert (first.end, first.term_tokens()) == (12, [(8, 12)])
    with pytest.raises(ValueError, match="too long for the encoder"):
        cut_passages(tokens, [(0, 90)], 12, 2, 15)


def test_the_context_is_the_terms_sentence(absa):
    text = " \tLovely room.\r\n\r\nThe  bed sagged! Fine.  "
    contexts = [aspect["context"] for aspect in absa(text, terms=["room", "bed"])["aspects"]]
    assert [text[context["start"] : context["end"]] for context in contexts] == ["Lovely room.", "The  bed sagged!"]


@pytest.mark.parametrize("filler", ["We sat down. ", "and we sat down ", "面", "y", "\n\n"])
def test_nothing_is_truncated(absa, filler):
    text = filler * 3000 + " the soup was awful"
    (aspect,) = absa(text, terms=["soup"])["aspects"]
    assert aspect["start"] == text.index("soup")
    if filler.strip() != "y":  # which is one word
        assert aspect["context"]["end"] - aspect["context"]["start"] < 200
    assert absa(text)["aspects"][-1]["end"] >= aspect["end"]


def test_sentences_of_a_long_text_are_those_of_its_parts():
    sentence = "Dr. Lee liked the soup. "
    assert sentence_starts(sentence * 1000) == list(range(0, len(sentence) * 1000, len(sentence)))
