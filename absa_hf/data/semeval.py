"""The XML of SemEval-2014, -2015 and -2016 and of MAMS, and the JSON of ARTS: sets that state character offsets."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..core.records import Record, brief
from .aliases import Located
from .files import FileFormatError, at_line

_ARTS_KEYS = ("sentence", "term", "polarity", "from", "to")


def read_xml(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A record for each `<sentence>`. Those of a `<Review>` carry its `review_id`."""
    root, line_of = _parse(path, "".join(line for _, line in lines))
    if next(root.iter("sentence"), None) is None:
        raise FileFormatError(path, None, f"<{root.tag}> holds no <sentence>. Give a SemEval or MAMS file.")
    if root.find("Review/Opinions") is not None:
        problem = "Its opinions are on whole reviews. Give the file that labels sentences (subtask 1)."
        raise FileFormatError(path, None, problem)
    keys = {key for element in root.iter() for key in element.attrib}
    complete = ["terms"] * bool(keys & {"term", "target"}) + ["categories"] * ("category" in keys)
    reviews = {sentence: review.get("rid") for review in root.iter("Review") for sentence in review.iter("sentence")}

    for sentence in root.iter("sentence"):
        with at_line(path, line_of[sentence]):
            if (text := sentence.findtext("text")) is None:
                raise ValueError("The <sentence> has no <text>. Add it, or remove the sentence.")
            labels = [item for item in sentence.iter() if item.tag in ("aspectTerm", "aspectCategory", "Opinion")]
            aspects = [_aspect(text, label.attrib) for label in labels]
        names = {"id": sentence.get("id"), "review_id": reviews.get(sentence)}
        yield (
            line_of[sentence],
            {
                "text": text,
                "aspects": aspects,
                "complete": [] if sentence.get("OutOfScope", "").upper() == "TRUE" else complete,
                **{key: name for key, name in names.items() if name},
            },
        )


def read_arts(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A record for each test case. Its `id` is shared by a source sentence and its variants."""
    content = "".join(line for _, line in lines)
    try:
        cases = json.loads(content)
    except json.JSONDecodeError as error:
        problem = f"It is not JSON ({error.msg}). Give JSON Lines, with one whole record on each line, or an ARTS file."
        raise FileFormatError(path, error.lineno, problem) from None
    if not isinstance(cases, dict) or "text" in cases:
        raise FileFormatError(path, 1, "It is one JSON document. Save it as JSON Lines, one record on each line.")
    line_of = {match[1]: number for number, line in lines for match in re.finditer(r'"([^"]*)"\s*:\s*\{', line)}
    for name, case in cases.items():
        with at_line(path, line := line_of.get(name, 1)):
            if not (isinstance(case, dict) and all(isinstance(case.get(key), str | int) for key in _ARTS_KEYS)):
                raise ValueError(f"The ARTS case {name!r} is {brief(case)}. Give it the keys {', '.join(_ARTS_KEYS)}.")
            fields = {key: str(value) for key, value in case.items()}
            aspect = _aspect(fields["sentence"], fields)
        yield line, {"text": fields["sentence"], "aspects": [aspect], "id": fields.get("id", name)}


def _aspect(text: str, fields: dict[str, str]) -> Record:
    """Offsets that do not hold their term, as a few published ones do not, give way to a search for it."""
    aspect: Record = {"category": fields.get("category"), "sentiment": fields.get("polarity")}
    term = fields.get("term", fields.get("target", "NULL"))
    if term == "NULL" and aspect["category"] is None:
        raise ValueError(f"The label {brief(fields)} names no term, target or category. Add one.")
    if term == "NULL" or not term.strip():
        return aspect
    aspect |= {"term": term, "opinions": [fields.get("opinion_words", "")]}
    offsets = [fields.get(key, "0").strip() for key in ("from", "to")]
    if not all(offset.removeprefix("-").isdecimal() for offset in offsets):
        raise ValueError(f"The offsets of {brief(term)} are {offsets}. Give `from` and `to` as whole numbers.")
    start, end = map(int, offsets)
    holds = 0 <= start < end <= len(text) and text[start:end].lower() == term.lower()
    return aspect | {"start": start, "end": end} if holds else aspect


def _parse(path: Path, content: str) -> tuple[Element, dict[Element, int]]:
    """The tree, and the line of each element, which ElementTree's own parser does not keep."""
    builder, parser, line_of = TreeBuilder(), expat.ParserCreate(), {}
    skipped = content.count("\n", 0, content.index("<"))

    def start(tag: str, attributes: dict[str, str]) -> None:
        line_of[builder.start(tag, attributes)] = skipped + parser.CurrentLineNumber

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, builder.end, builder.data
    try:
        parser.Parse(content.lstrip(), True)
    except expat.ExpatError as error:
        problem = f"The XML is broken at column {error.offset + 1} ({expat.ErrorString(error.code)}). Mend it there."
        raise FileFormatError(path, skipped + error.lineno, problem) from None
    return builder.close(), line_of
