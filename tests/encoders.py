"""Tiny random encoders, each with a tokenizer of its family's kind."""

import re
import string

import torch
import transformers
from samples import BY_ARCHITECTURE, QUESTIONS, RECORDS
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from absa_hf import ARCHITECTURES

FAMILIES = ["bert", "roberta", "deberta-v2", "modernbert", "distilbert"]
WORDS = sorted({word for record in RECORDS for word in re.findall(r"\w+", record["text"].lower())})
CHARACTERS = string.ascii_lowercase + string.digits + string.punctuation
SPECIAL = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
# DeBERTa-v3 is the v2 architecture with these settings.
DEBERTA_V3 = {
    "relative_attention": True,
    "position_biased_input": False,
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}


def numbered(pieces):
    return {piece: index for index, piece in enumerate(dict.fromkeys([*SPECIAL.values(), *pieces]))}


def make_tokenizer(family):
    """WordPiece, byte-level BPE (roberta, modernbert) or SentencePiece (deberta-v2)."""
    if family in ("roberta", "modernbert"):
        merges = [("Ġ", letter) for letter in string.ascii_lowercase] + [("t", "h"), ("e", "r"), ("Ġt", "h")]
        vocabulary = numbered([*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)])
        backend = Tokenizer(models.BPE(vocabulary, merges))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    elif family == "deberta-v2":
        pieces = numbered(["▁", *CHARACTERS, *string.ascii_uppercase, *(f"▁{word}" for word in WORDS)])
        backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
        backend.normalizer, backend.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    else:
        vocabulary = numbered([*CHARACTERS, *(f"##{char}" for char in CHARACTERS), *WORDS])
        backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()

    if family == "roberta":
        backend.post_processor = processors.RobertaProcessing(("[SEP]", 2), ("[CLS]", 0), add_prefix_space=False)
    else:
        backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    names = ["input_ids", "attention_mask"]
    if family in ("bert", "deberta-v2"):
        names.append("token_type_ids")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=names, **SPECIAL)


def save_encoder(family, folder):
    tokenizer = make_tokenizer(family)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=260,
        pad_token_id=1,
        initializer_range=0.1,
        **DEBERTA_V3 if family == "deberta-v2" else {},
    )
    for name, value in vars(config).copy().items():
        if "dropout" in name and isinstance(value, float):
            setattr(config, name, 0.0)
        elif name in ("intermediate_size", "hidden_dim"):
            setattr(config, name, 48)
        elif name.endswith("_token_id") and name != "pad_token_id":
            setattr(config, name, 0)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_model(architecture, encoder):
    """An untrained model without dropout that has much to say about any text."""
    settings = {
        "joint": {"head_size": 16, "term_threshold": 0.01},
        "ram": {"hidden_size": 8},
        "hier-gcn": {"threshold": 0.1},
        "man": {"hidden_size": 8},
        "milnet": {"filters": 6},
    }
    torch.manual_seed(0)
    chosen = settings.get(architecture, {})
    return ARCHITECTURES[architecture].from_encoder(encoder, records=BY_ARCHITECTURE[architecture], dropout=0, **chosen)


def questions_for(model):
    return (
        QUESTIONS
        if "terms" in model.processor.supported_inputs
        else [{"text": question["text"]} for question in QUESTIONS]
    )
