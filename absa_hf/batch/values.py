"""How a Python value is written into a file: as a line of JSON, as a cell of a table, or as text."""

import base64
import json
import re

from ..core.sentences import encodable

FORMULA = re.compile(
    r"""
    (?! [-+]? [\d.,]+ (?:[eE][-+]?\d+)? \Z )  # A signed number is safe.
    '*                                        # A text that only looks guarded is guarded too, so that it reads back.
    (?: [\t\r] | \s*[-=+@] )
    """,
    re.VERBOSE,
)
"""Matches a cell that a spreadsheet would run as a formula. In CSV, an apostrophe is put before it as a guard."""

# JSON allows these three characters unescaped, but many programs take them for the end of a line.
_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def json_line(value: object) -> bytes:
    """Return a value as one line of UTF-8 JSON, with dates in ISO form and bytes in Base64."""
    line = json.dumps(value, ensure_ascii=False, default=to_text)
    if not line.isascii():
        line = _LINE_ENDS.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    return line.encode(errors="backslashreplace") + b"\n"


def to_cell(value: object) -> object:
    """Return a value in a form that one cell can hold: a list or a dict as JSON, and bytes in Base64."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, (list, tuple, dict)):
        return json_line(value).decode().rstrip()
    if isinstance(value, bytes):
        return to_text(value)
    return value


def to_text(value: object) -> str:
    """Return a value as a string: bytes in Base64, a date or a time in ISO form, and anything else by `str`."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value)
