"""Train MILNET or HierNet on star ratings, and score its segments on SPOT.

    python examples/recipes/train_milnet.py DATA OUT yelp --set segments=clauses
    python examples/recipes/train_milnet.py DATA OUT yelp --set segment_encoder=transformer --lora 16 --bf16 --delta
    python examples/recipes/train_milnet.py DATA OUT yelp --test

Training reads no segment labels, and chooses the epoch by the loss on the dev reviews' stars. `--test` gives the
three-class macro-F1 with the model's own thresholds, and with thresholds cross-validated over ten folds of documents.
"""

import random
import re
from pathlib import Path

from recipe import recipe_parser, run, show
from transformers import AutoModel, pipeline, set_seed

from absa_hf import MilnetModel, evaluate_model
from absa_hf.core.questions import gold_question
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts
from absa_hf.evaluation.scoring import compare
from absa_hf.models.milnet.polarity import gated_scores, polarity_label
from absa_hf.models.milnet.thresholds import best_thresholds

SPOT = {"yelp": "spot/spot-yelp13", "imdb": "spot/spot-imdb"}
FOLDS = 10


def read_corpus(path: Path) -> list[dict]:
    """The reviews without HTML breaks, a third of them with "n't" set apart as in tokenised text."""
    records = [record | {"text": record["text"].replace("<br />", "\n")} for record in read_file(path)]
    for record in records[::3]:
        record["text"] = re.sub(r"(?i)(?<=\w)n't\b", " n't", record["text"])
    return records


def cross_validated(answers: list[dict], gold: list[dict], gate: str) -> list[dict]:
    """The answers, each labelled with thresholds that were fitted on the documents of the other folds."""
    scores = [gated_scores(answer["segments"], gate) for answer in answers]
    thresholds = []
    for fold in range(FOLDS):
        others = [index for index in range(len(gold)) if index % FOLDS != fold]
        labels = [segment["sentiment"] for index in others for segment in gold[index]["segments"]]
        thresholds.append(best_thresholds([score for index in others for score in scores[index]], labels))

    def labelled(index: int) -> list[dict]:
        pairs = zip(answers[index]["segments"], scores[index], strict=True)
        return [segment | {"sentiment": polarity_label(score, thresholds[index % FOLDS])} for segment, score in pairs]

    return [answer | {"segments": labelled(index)} for index, answer in enumerate(answers)]


def spot_scores(model: MilnetModel, path: Path) -> dict[str, list[float]]:
    """The macro-F1 of each way of labelling, and its 95% interval over documents."""
    gold = read_file(path)
    answers = pipeline("absa", model=model)([gold_question(record, ["segments"]) for record in gold])
    ways = {"gated": cross_validated(answers, gold, "attention"), "plain": cross_validated(answers, gold, "none")}
    comparisons = {name: compare(predictions, gold) for name, predictions in (ways | {"default": answers}).items()}
    key = "segment_macro_f1"
    return {name: [comparison.scores()[key], *comparison.intervals()[key]] for name, comparison in comparisons.items()}


def main() -> None:
    parser = recipe_parser(__doc__)
    parser.add_argument("corpus", choices=SPOT)
    parser.add_argument("--reviews", type=int, help="train on this many, drawn at random")
    options = parser.parse_args()
    spot = {unit: options.data / f"{SPOT[options.corpus]}-{unit}.txt" for unit in ("sent", "edus")}
    if options.test:
        model = AutoModel.from_pretrained(options.out)
        for unit, path in spot.items():
            show("test", f"{options.out.name} {unit}", spot_scores(model, path))
        return

    set_seed(0)
    records, dev = (read_corpus(options.data / options.corpus / f"{split}.jsonl.gz") for split in ("train", "dev"))
    records = without_texts(records, dev + read_file(spot["sent"]))
    records, dev = random.sample(records, options.reviews or len(records)), random.sample(dev, 500)
    model = MilnetModel.from_encoder(options.encoder, records=records, **dict(options.set))
    model = run(model, records, dev, options, options.out, metric_for_best_model="loss", prediction_loss_only=True)
    show("dev", options.out.name, evaluate_model(model, dev))


if __name__ == "__main__":
    main()
