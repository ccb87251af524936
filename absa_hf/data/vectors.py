"""Word vectors in the formats of GloVe and word2vec."""

import gzip
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ..core.records import RecordLike, brief
from ..core.vocabulary import WordVectors, count_words, normal_form
from .files import FileFormatError, file_kind, numbered_lines


class Entry(NamedTuple):
    """A word of the file. The values of a text file stay unparsed, since most of a large file's are never needed."""

    line: int | None
    word: str
    values: str | np.ndarray


def read_vectors(
    path: str | PathLike[str], records: Iterable[RecordLike] = (), *, max_words: int = 100_000
) -> WordVectors:
    """Read a GloVe or word2vec file, gzipped or not, for `from_vectors`. A `.bin` file is binary word2vec.

    As the vectors are saved with the model, only some are kept: the first `max_words`, which in these files are the
    commonest, and those of the words of `records`. Words are lower-cased, and the first of several spellings is kept.
    """
    path, wanted = Path(path), count_words(records)
    vectors: dict[str, np.ndarray] = {}
    entries = _binary_entries(path) if file_kind(path) == ".bin" else _text_entries(path)
    for entry in entries:
        word = normal_form(entry.word)
        if word not in vectors and (len(vectors) < max_words or word in wanted):
            vectors[word] = _parse_vector(path, entry)
    if not vectors:
        raise FileFormatError(path, None, "It holds no vectors. Give a file with a word and its numbers on each line.")
    return WordVectors(list(vectors), torch.from_numpy(np.stack(list(vectors.values()))))


def _parse_vector(path: Path, entry: Entry) -> np.ndarray:
    line, word, values = entry
    try:
        return np.asarray_chkfinite(values.split() if isinstance(values, str) else values, np.float32)
    except ValueError as error:
        raise FileFormatError(
            path, line, f"The vector of {brief(word)} is not all numbers ({error}). Mend it."
        ) from None


def _text_entries(path: Path) -> Iterator[Entry]:
    size, announced_words, words = 0, 0, 0
    for number, line in numbered_lines(path):
        line = line.replace("\t", " ").strip(" \n")
        if not line:
            continue
        if not size:
            fields = line.split()
            if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec begins with these two numbers.
                announced_words, size = map(int, fields)
                continue
            size = len(fields) - 1
        words += 1
        if entry := _text_entry(path, number, line, size):
            yield entry
    if words < announced_words:
        raise FileFormatError(path, None, f"It ends after {words} of {announced_words} words. Download it again.")


def _text_entry(path: Path, number: int, line: str, size: int) -> Entry | None:
    """Return the entry on a line, or None for a phrase. GloVe has a few of those, and no token equals them."""
    if "  " in line:
        line = " ".join(filter(None, line.split(" ")))
    extra_fields = line.count(" ") - size
    has_too_few_values = extra_fields < 0 or " " not in line
    has_too_many_values = extra_fields > 0 and _is_number(line.split(" ")[extra_fields])
    if has_too_few_values or has_too_many_values:
        problem = f"{brief(line)} is not a word and {size or 'its'} numbers."
        raise FileFormatError(path, number, f"{problem} Give GloVe or word2vec text, or name a binary file .bin.")
    if extra_fields:
        return None
    word, _, values = line.partition(" ")
    return Entry(number, word, values)


def _is_number(field: str) -> bool:
    return "." in field and field.lstrip("-").replace(".", "", 1).isdecimal()


def _binary_entries(path: Path) -> Iterator[Entry]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        header = file.readline(100).split()
        if len(header) != 2 or not all(map(bytes.isdigit, header)):
            problem = "It does not begin with the numbers of words and of dimensions. Give a word2vec file."
            raise FileFormatError(path, None, problem)
        count, size = map(int, header)
        for index in range(count):
            word = bytearray()
            while (byte := file.read(1)) not in (b" ", b""):
                word += byte
            if len(values := file.read(4 * size)) < 4 * size:
                raise FileFormatError(path, None, f"It ends after {index} of {count} words. Download it again.")
            yield Entry(None, word.decode(errors="replace").strip(), np.frombuffer(values, "<f4"))
