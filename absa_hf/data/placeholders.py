"""The three-line form: a text with `$T$` in place of the term, the term, and its label."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.records import CONFLICT, SENTIMENTS, Record, brief, span_of
from .files import FileFormatError
from .jsonl import Located

PLACEHOLDER = "$T$"
_NUMBERED = dict(zip(("-1", "0", "1"), SENTIMENTS, strict=True))


def read_placeholders(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[Located]:
    """A record for each run of instances of one sentence. The form does not say that it lists every term."""
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    records: list[Located] = []
    for index in range(0, len(filled), 3):
        number, template = filled[index]
        rest = [line for _, line in filled[index + 1 : index + 3]]
        if PLACEHOLDER not in template or len(rest) < 2 or PLACEHOLDER in rest[1]:
            problem = f"{brief(template)} does not begin three lines: a text with {PLACEHOLDER}, the term and its label."
            raise FileFormatError(path, number, f"{problem} Add what is missing.")
        term, label = rest
        text, start = template.replace(PLACEHOLDER, term), template.index(PLACEHOLDER)
        aspect = {"start": start, "end": start + len(term), "sentiment": sentiment_of(path, filled[index + 2][0], label)}
        if not (records and _add(records[-1][1], text, aspect)):
            records.append((number, {"text": text, "aspects": [aspect]}))
    return iter(records)


def sentiment_of(path: Path, line: int, label: str) -> str:
    """A label as a word. Numbers other than -1, 0 and 1 belong to a scale that the file does not state."""
    label = label.removeprefix("+").removesuffix(".0")
    if label not in _NUMBERED and not any(map(str.isalpha, label)):
        problem = f"The label {brief(label)} is not -1, 0 or 1. Use those, or words such as {SENTIMENTS[0]} or {CONFLICT}."
        raise FileFormatError(path, line, problem)
    return _NUMBERED.get(label, label)


def _add(record: Record, text: str, aspect: Record) -> bool:
    """Add an aspect of `text` to a record of the same sentence, which may be spaced otherwise, unless it is there."""
    own, other = ([index for index, char in enumerate(one) if not char.isspace()] for one in (record["text"], text))
    if [record["text"][index] for index in own] != [text[index] for index in other]:
        return False
    start, end = own[other.index(aspect["start"])], own[other.index(aspect["end"] - 1)] + 1
    if (start, end) in map(span_of, record["aspects"]):
        return False
    record["aspects"].append(aspect | {"start": start, "end": end})
    return True
