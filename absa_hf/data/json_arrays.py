"""Finding and streaming the array of rows in a JSON document.

A place in a document is written as an `ijson` prefix. The rows of `[...]` are at "item", and those of
`{"data": {"reviews": [...]}}` are at "data.reviews.item".
"""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

import ijson

from .files import FileFormatError, file_kind, open_text
from .headers import NameTest

_ROOT = ""
_BLOCK_CHARACTERS = 1 << 16  # the size of ijson's own buffer
# An object with one of these keys is itself a row, and the array under the key is not a table.
_ARRAYS_OF_A_ROW = {"aspects", "segments", "terms"}
# This is a usual name for the text, but beside an array of rows it is the status of an API's response.
_STATUS_KEY = "message"


def find_json_array(path: Path, is_wanted: NameTest, encoding: str | None) -> str | None:
    """Return the prefix of the rows in a JSON document, or None if the file is JSON Lines or holds no array of rows."""
    keys_at: dict[str, set[str]] = {}  # the keys of the root object, and of the objects in each outermost array
    with open_text(path, encoding) as file:
        try:
            for prefix, event, value in ijson.parse(_as_utf8(file), multiple_values=True):
                starts_root_value = prefix == _ROOT and event not in ("map_key", "end_map")
                if starts_root_value and keys_at:  # a second value, so these are JSON Lines
                    return None
                if starts_root_value and event == "start_array":
                    return "item"
                if event == "map_key" and (prefix == _ROOT or _is_in_outermost_array(prefix)):
                    keys_at.setdefault(prefix, set()).add(value)
        except ijson.JSONError:
            # JSON Lines may hold a NaN, which ijson refuses. A real mistake is reported when the rows are read.
            if file_kind(path) != ".json":
                return None
    root_keys = keys_at.pop(_ROOT, set())
    return _choose_array(path, root_keys, keys_at, is_wanted)


def read_json_array(path: Path, prefix: str, encoding: str | None) -> Iterator[object]:
    """Yield the items at a prefix, without loading the whole document."""
    with open_text(path, encoding) as file:
        try:
            yield from ijson.items(_as_utf8(file), prefix, use_float=True)
        except ijson.JSONError as error:
            reason = " ".join(str(error).split())
            problem = f"It is not JSON ({reason}). Give an array of objects, or JSON Lines."
            raise FileFormatError(path, None, problem) from None


def _is_in_outermost_array(prefix: str) -> bool:
    return prefix.endswith(".item") and ".item." not in prefix


def _choose_array(path: Path, root_keys: set[str], arrays: dict[str, set[str]], is_wanted: NameTest) -> str | None:
    """Return the prefix of the array that holds the rows, or None if the root object is itself a row.

    Args:
        arrays: For the prefix of each array, the keys of the objects in it.
    """

    def holds_array(key: str) -> bool:
        return any(prefix.startswith(f"{key}.") for prefix in arrays)

    root_has_text = any(is_wanted(key) and not holds_array(key) for key in root_keys - {_STATUS_KEY})
    if root_has_text or root_keys & _ARRAYS_OF_A_ROW:
        return None

    prefixes = [prefix for prefix, keys in arrays.items() if any(map(is_wanted, keys))]
    if len(prefixes) > 1:
        names = [prefix.removesuffix(".item") for prefix in prefixes]
        raise FileFormatError(path, None, f"Any of the arrays {names} could hold the rows. Join them into one.")
    if prefixes:
        return prefixes[0]
    if _STATUS_KEY in root_keys:  # no array has a text, so the message is the text after all
        return None
    return next(iter(arrays), None)  # the caller's error will list its keys


def _as_utf8(file: TextIO) -> BinaryIO:
    """Return a file of any encoding as the UTF-8 bytes that ijson reads."""
    blocks = iter(lambda: file.read(_BLOCK_CHARACTERS), "")
    return ijson.from_iter(block.encode() for block in blocks)
