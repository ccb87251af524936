"""Word vectors in the formats of GloVe and word2vec."""

import gzip
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.records import brief
from ..core.word_vectors import WordVectors, count_words, normal_form
from .files import FileFormatError, file_kind, numbered_lines

Entry = tuple[int | None, str, Any]
"""A line, a word, and its values, not yet parsed: most of a large file's are never needed."""


def read_vectors(
    path: str | PathLike[str], records: Iterable[Mapping[str, Any]] = (), *, max_words: int = 100_000
) -> WordVectors:
    """The vectors of a GloVe or word2vec file, gzipped or not, for `from_vectors`. A `.bin` file is binary word2vec.

    As the vectors are saved with the model, only some are kept: the first `max_words`, which in these files are the
    commonest, and those of the words of `records`. Words are lower-cased, and the first of several spellings is kept.
    """
    path, wanted = Path(path), count_words(records)
    vectors: dict[str, np.ndarray] = {}
    for line, spelling, values in _binary_entries(path) if file_kind(path) == ".bin" else _text_entries(path):
        word = normal_form(spelling)
        if word not in vectors and (len(vectors) < max_words or word in wanted):
            vectors[word] = _parsed(path, line, spelling, values)
    if not vectors:
        raise FileFormatError(path, None, "It holds no vectors. Give a file with a word and its numbers on each line.")
    return WordVectors(list(vectors), torch.from_numpy(np.stack(list(vectors.values()))))


def _parsed(path: Path, line: int | None, word: str, values: Any) -> np.ndarray:
    try:
        return np.asarray_chkfinite(values.split() if isinstance(values, str) else values, np.float32)
    except ValueError as error:
        raise FileFormatError(
            path, line, f"The vector of {brief(word)} is not all numbers ({error}). Mend it."
        ) from None


def _text_entries(path: Path) -> Iterator[Entry]:
    size, announced, count = 0, 0, 0
    for number, line in numbered_lines(path):
        if not (line := line.replace("\t", " ").strip(" \n")):
            continue
        if not size:
            fields = line.split()
            if len(fields) == 2 and all(map(str.isdecimal, fields)):  # word2vec's header
                announced, size = map(int, fields)
                continue
            size = len(fields) - 1
        if "  " in line:
            line = " ".join(filter(None, line.split(" ")))
        blanks, (word, _, values) = line.count(" "), line.partition(" ")
        if blanks < max(size, 1) or (blanks > size and _is_number(line.split(" ")[blanks - size])):
            problem = f"{brief(line)} is not a word and {size or 'its'} numbers."
            raise FileFormatError(path, number, f"{problem} Give GloVe or word2vec text, or name a binary file .bin.")
        count += 1
        if blanks == size:  # a few of GloVe's entries are phrases, which no token equals
            yield number, word, values
    if count < announced:
        raise FileFormatError(path, None, f"It ends after {count} of {announced} words. Download it again.")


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
            yield None, word.decode(errors="replace").strip(), np.frombuffer(values, "<f4")
