import gzip

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer

from absa_hf import RamModel, read_vectors

VECTORS = {"the": [1, 2], "Soup": [3, 4], "soup": [9, 9], "n't": [5, 6], "café": [7, 8]}
GLOVE = "".join(f"{word} {a}.0 {b}.0\n" for word, (a, b) in VECTORS.items())
BINARY = b"5 2\n" + b"".join(word.encode() + b" " + np.float32(row).tobytes() + b"\n" for word, row in VECTORS.items())
FILES = {
    "glove.txt": GLOVE.encode(),
    "phrases.txt": GLOVE.replace("n't", ". . . 0.5 0.5\nn't").encode(),
    "word2vec.vec": ("5 2\n" + GLOVE.replace("\n", " \r\n")).encode(),
    "glove.txt.gz": gzip.compress(GLOVE.encode()),
    "word2vec.bin": BINARY,
    "word2vec.bin.gz": gzip.compress(BINARY),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_read(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    vectors = read_vectors(tmp_path / name)
    assert vectors.words == ["the", "soup", "n't", "café"]
    assert vectors.table.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]


def test_beyond_the_commonest_only_the_records_words_are_kept(tmp_path):
    (tmp_path / "a.txt").write_bytes(FILES["glove.txt"])
    assert read_vectors(tmp_path / "a.txt", [{"text": "A CAFÉ!"}], max_words=1).words == ["the", "café"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"a 1.0 2.0\nb 1.0\n", "line 2: .* not a word and 2 numbers"),
        ("a.txt", b"a 1.0 2.0\nb 1.0 2.0 3.0\n", "line 2: .* not a word and 2 numbers"),
        ("a.txt", b"a 1.0 2.0\nb 1,5 nan\n", "line 2: The vector of 'b'"),
        ("a.txt", b"3 2\na 1.0 2.0\n", "ends after 1 of 3"),
        ("a.txt", b"", "no vectors"),
        ("a.bin", BINARY[:-6], "ends after 4 of 5"),
        ("a.bin", b"\x01\x02", "word2vec"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_vectors(tmp_path / name)


def test_a_model_keeps_the_files_vectors_and_its_tokenizer(tmp_path):
    (tmp_path / "a.txt").write_bytes(FILES["glove.txt"])
    aspects = [{"term": "soup", "sentiment": "negative"}, {"term": "tea", "sentiment": "positive"}]
    records = [{"text": "The soup isn't hot, the tea is.", "aspects": aspects}]
    RamModel.from_vectors(read_vectors(tmp_path / "a.txt"), records=records).save_pretrained(tmp_path / "model")
    model, tokenizer = RamModel.from_pretrained(tmp_path / "model"), AutoTokenizer.from_pretrained(tmp_path / "model")
    assert tokenizer.tokenize("The SOUP isn’t hot") == ["the", "soup", "is", "n't", "[UNK]"]
    vectors = model.embed(torch.tensor(tokenizer("The SOUP isn’t hot")["input_ids"]))
    assert vectors[[0, 1, 3, 4]].tolist() == [[1, 2], [3, 4], [5, 6], [0, 0]]
    assert vectors[2].all() and not vectors.requires_grad
