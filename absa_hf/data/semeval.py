"""The XML of SemEval-2014, -2015 and -2016 and of MAMS, and the JSON of ARTS: sets that state character offsets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..core.records import brief
from .aliases import Lines, Located, RawAspect, RawRecord
from .files import FileFormatError, at_line

_LABEL_TAGS = ("aspectTerm", "aspectCategory", "Opinion")
_IMPLICIT_TERM = "NULL"
_ARTS_KEYS = ("sentence", "term", "polarity", "from", "to")
_ARTS_CASE_NAME = re.compile(r'"([^"]*)"\s*:\s*\{')


def read_xml(path: Path, lines: Lines) -> Iterator[Located[RawRecord]]:
    """Yield a record for each `<sentence>`. The sentences of a `<Review>` carry its id as `review_id`."""
    root, line_of = _parse_xml(path, "".join(line for _, line in lines))
    if next(root.iter("sentence"), None) is None:
        raise FileFormatError(path, None, f"<{root.tag}> holds no <sentence>. Give a SemEval or MAMS file.")
    if root.find("Review/Opinions") is not None:
        problem = "Its opinions are on whole reviews. Give the file that labels sentences (subtask 1)."
        raise FileFormatError(path, None, problem)
    complete = _annotations(root)
    review_ids = {sentence: review.get("rid") for review in root.iter("Review") for sentence in review.iter("sentence")}

    for sentence in root.iter("sentence"):
        with at_line(path, line_of[sentence]):
            record = _read_sentence(sentence, complete, review_ids.get(sentence))
        yield line_of[sentence], record


def read_arts(path: Path, lines: Lines) -> Iterator[Located[RawRecord]]:
    """Yield a record for each test case. A source sentence and its variants share one `id`."""
    content = "".join(line for _, line in lines)
    try:
        cases = json.loads(content)
    except json.JSONDecodeError as error:
        problem = f"It is not JSON ({error.msg}). Give JSON Lines, with one whole record on each line, or an ARTS file."
        raise FileFormatError(path, error.lineno, problem) from None
    if not isinstance(cases, dict) or "text" in cases:
        raise FileFormatError(path, 1, "It is one JSON document. Save it as JSON Lines, one record on each line.")

    line_of = {match[1]: number for number, line in lines for match in _ARTS_CASE_NAME.finditer(line)}
    for name, case in cases.items():
        number = line_of.get(name, 1)
        with at_line(path, number):
            if not (isinstance(case, dict) and all(isinstance(case.get(key), str | int) for key in _ARTS_KEYS)):
                raise ValueError(f"The ARTS case {name!r} is {brief(case)}. Give it the keys {', '.join(_ARTS_KEYS)}.")
            fields = {key: str(value) for key, value in case.items()}
            aspect = _read_aspect(fields["sentence"], fields)
        yield number, {"text": fields["sentence"], "aspects": [aspect], "id": fields.get("id", name)}


def _annotations(root: Element) -> list[str]:
    """Return what a file annotates. These sets list every term, or every category, if they list any."""
    attributes = {name for element in root.iter() for name in element.attrib}
    annotations = []
    if "term" in attributes or "target" in attributes:
        annotations.append("terms")
    if "category" in attributes:
        annotations.append("categories")
    return annotations


def _read_sentence(sentence: Element, complete: list[str], review_id: str | None) -> RawRecord:
    text = sentence.findtext("text")
    if text is None:
        raise ValueError("The <sentence> has no <text>. Add it, or remove the sentence.")
    aspects = [_read_aspect(text, element.attrib) for element in sentence.iter() if element.tag in _LABEL_TAGS]
    is_out_of_scope = sentence.get("OutOfScope", "").upper() == "TRUE"  # such a sentence was left unlabelled
    record: RawRecord = {"text": text, "aspects": aspects, "complete": [] if is_out_of_scope else complete}
    if sentence_id := sentence.get("id"):
        record["id"] = sentence_id
    if review_id:
        record["review_id"] = review_id
    return record


def _read_aspect(text: str, fields: dict[str, str]) -> RawAspect:
    """Return the aspect that an XML element's attributes, or an ARTS case, describe.

    A few published offsets do not hold their term. Those are left out, so that the term is searched for instead.
    """
    aspect: RawAspect = {"category": fields.get("category"), "sentiment": fields.get("polarity")}
    term = fields.get("term", fields.get("target", _IMPLICIT_TERM))
    if term == _IMPLICIT_TERM and aspect["category"] is None:
        raise ValueError(f"The label {brief(fields)} names no term, target or category. Add one.")
    if term == _IMPLICIT_TERM or not term.strip():
        return aspect

    aspect |= {"term": term, "opinions": [fields.get("opinion_words", "")]}
    offsets = [fields.get(key, "0").strip() for key in ("from", "to")]
    if not all(offset.removeprefix("-").isdecimal() for offset in offsets):
        raise ValueError(f"The offsets of {brief(term)} are {offsets}. Give `from` and `to` as whole numbers.")
    start, end = map(int, offsets)
    if 0 <= start < end <= len(text) and text[start:end].lower() == term.lower():
        aspect |= {"start": start, "end": end}
    return aspect


def _parse_xml(path: Path, content: str) -> tuple[Element, dict[Element, int]]:
    """Return the tree, and the line of each element, which ElementTree's own parser does not keep."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    line_of = {}
    blank_lines = content.count("\n", 0, content.index("<"))  # stripped below, as XML allows none before `<?xml`

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        line_of[builder.start(tag, attributes)] = blank_lines + parser.CurrentLineNumber

    parser.StartElementHandler = start_element
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(content.lstrip(), True)
    except expat.ExpatError as error:
        problem = f"The XML is broken at column {error.offset + 1} ({expat.ErrorString(error.code)}). Mend it there."
        raise FileFormatError(path, blank_lines + error.lineno, problem) from None
    return builder.close(), line_of
