"""Fine-tune `en-small` on 50 book reviews, a domain that it has not seen, beside SetFit on the same reviews.

    python examples/recipes/few_labels.py DATA OUT
    python examples/recipes/few_labels.py DATA OUT --setfit    # needs setfit, and spaCy's en_core_web_lg

Ours is `absa-hf train joint --from en-small` with no setting changed, timed from the start of its process.
"""

import argparse
import random
import subprocess
import sys
import time
from pathlib import Path

from recipe import show

from absa_hf import evaluate_model, score, to_dataset
from absa_hf.checkpoints.loading import load_model
from absa_hf.core.gold import gold_terms
from absa_hf.core.sentences import sentence_spans
from absa_hf.data.reading import read_file
from absa_hf.training.arguments import DEFAULT_ENCODER

SETFIT_STEPS = 150  # for each of its two encoders; its default, every pair of spans, takes hours on a CPU


def setfit_answers(records: list[dict], texts: list[str], out: Path) -> list[dict]:
    """What SetFit's `AbsaModel` finds in the texts, once trained on the records. It is made for sentences."""
    from datasets import Dataset
    from setfit import AbsaModel, AbsaTrainer, TrainingArguments

    rows = [
        {
            "text": text[first:last],
            "span": text[start:end],
            "label": label,
            "ordinal": text[first:start].count(text[start:end]),
        }
        for record in records
        for first, last in sentence_spans(record["text"], "en")
        for (start, end), term in gold_terms(record).items()
        if first <= start and end <= last and (text := record["text"]) and (label := term.sentiment)
    ]
    model = AbsaModel.from_pretrained(DEFAULT_ENCODER)
    args = TrainingArguments(str(out), max_steps=SETFIT_STEPS, save_strategy="no", report_to="none")
    AbsaTrainer(model, args, train_dataset=Dataset.from_list(rows)).train()
    # Its `predict` gives no offsets, so these are the same three steps.
    answers = [{"text": text, "aspects": [], "complete": ["terms"]} for text in texts]
    places = [(answer, *span) for answer in answers for span in sentence_spans(answer["text"], "en")]
    docs, spans = model.aspect_extractor([answer["text"][first:last] for answer, first, last in places])
    spans = model.aspect_model(docs, spans)
    for (answer, first, _), doc, term_spans, labels in zip(
        places, docs, spans, model.polarity_model(docs, spans), strict=True
    ):
        answer["aspects"] += [
            {"start": first + doc[span].start_char, "end": first + doc[span].end_char, "sentiment": str(label)}
            for span, label in zip(term_spans, labels, strict=True)
        ]
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--setfit", action="store_true")
    parser.add_argument("--dev", action="store_true", help="score the other dev reviews, and not the test set")
    options = parser.parse_args()
    reviews = read_file(options.data / "dmaste/book/dev.txt")
    random.Random(0).shuffle(reviews)
    records, split = reviews[:50], "dev" if options.dev else "test"
    gold = reviews[50:] if options.dev else read_file(options.data / "dmaste/book/test.txt")

    if options.setfit:
        return show(
            split, "SetFit", score(setfit_answers(records, [record["text"] for record in gold], options.out), gold)
        )
    to_dataset(records).to_json(labels := options.out / "labels.jsonl")
    command = ["train", "joint", "--from", "en-small", "--train", labels, "--output-dir", options.out / "model"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "absa_hf", *command], check=True)
    seconds = time.perf_counter() - start
    show(split, "before", evaluate_model(load_model("en-small"), gold))
    show(split, "after", evaluate_model(load_model(str(options.out / "model")), gold) | {"seconds": seconds})


if __name__ == "__main__":
    main()
