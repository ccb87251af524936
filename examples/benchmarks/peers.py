"""Other ways to run and train an encoder, for `benchmark.py`. Their heads are untrained, which costs the same."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoModelForSequenceClassification, AutoModelForTokenClassification, AutoTokenizer, pipeline

from absa_hf import AbsaModel
from absa_hf.core.encoders import quietly
from absa_hf.core.gold import gold_terms

Job = Callable[[], object]
BATCH, TRAINING_BATCH, PADDED_TOKENS = 32, 16, 80


def by_length(model: AbsaModel, texts: list[str]) -> list[str]:
    """The texts, from the fewest tokens to the most."""
    return sorted(texts, key=lambda text: len(model.tokenizer(text)["input_ids"]))


def bare_encoder(model: AbsaModel, texts: list[str]) -> Job:
    """Only the encoder, over batches that are sorted and tokenised beforehand."""
    ordered = by_length(model, texts)
    batches = [
        model.tokenizer(ordered[start : start + BATCH], padding=True, return_tensors="pt").to(model.device)
        for start in range(0, len(ordered), BATCH)
    ]
    return torch.inference_mode()(lambda: [model.encoder(**batch)[0][0, 0, 0].item() for batch in batches])


def stock_pipeline(model: AbsaModel) -> Callable:
    """transformers' `token-classification` pipeline over the same encoder. Like a trained one, it tags few tokens."""
    with quietly():
        tagger = AutoModelForTokenClassification.from_pretrained(model.config.encoder_name, id2label={0: "O", 1: "B"})
    tagger.classifier.bias.data[0] = 1
    return pipeline("token-classification", model=tagger, tokenizer=model.tokenizer, device=model.device)


def setfit(model: AbsaModel, records: list[dict]) -> Job:
    """SetFit's three steps, with the gold terms going on to the third."""
    from setfit import AbsaModel as SetFitModel

    peer, texts = SetFitModel.from_pretrained(model.config.encoder_name), [record["text"] for record in records]
    for stage in (peer.aspect_model, peer.polarity_model):
        stage.model_head.fit(stage.encode(texts[:2]), ["aspect", "no aspect"])

    def run() -> None:
        docs, candidates = peer.aspect_extractor(texts)
        peer.aspect_model(docs, candidates)
        spans = [
            [doc.char_span(*span, alignment_mode="expand") for span in gold_terms(record)]
            for doc, record in zip(docs, records, strict=True)
        ]
        peer.polarity_model(docs, [[slice(span.start, span.end) for span in doc_spans] for doc_spans in spans])

    return run


def pyabsa_rate(python: Path, model: AbsaModel, records: list[dict]) -> float:
    """Sentences a second, as `time_pyabsa.py` measures them."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "sentences.json")
        sentences = [[record["text"], list(gold_terms(record))] for record in records]
        path.write_text(json.dumps(sentences), encoding="utf-8")
        command = [python.absolute(), Path(__file__).with_name("time_pyabsa.py"), model.config.encoder_name, path]
        *_, judged, rate = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    print("PyABSA:", judged)
    return float(rate)


def padded_training_rate(model: AbsaModel, records: list[dict], steps: int = 3) -> float:
    """Terms a second when each is one pass, padded to 80 tokens, which is how PyABSA trains."""
    name, device = model.config.encoder_name, model.device
    with quietly():
        peer = AutoModelForSequenceClassification.from_pretrained(name, num_labels=3).to(device).train()
    pairs = [(record["text"], record["text"][start:end]) for record in records for start, end in gold_terms(record)]
    options = {"padding": "max_length", "truncation": True, "max_length": PADDED_TOKENS, "return_tensors": "pt"}
    batch = AutoTokenizer.from_pretrained(name)(pairs[:TRAINING_BATCH], **options).to(device)
    optimizer, times = torch.optim.AdamW(peer.parameters(), 2e-5, fused=True), []
    for _ in range(steps + 1):  # the first warms up
        loss = peer(**batch, labels=batch["input_ids"].new_zeros(TRAINING_BATCH)).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        times.append(time.perf_counter())
    return steps * TRAINING_BATCH / (times[-1] - times[0])
