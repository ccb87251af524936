"""Train MAN on TripAdvisor's hotel reviews, for value, rooms, cleanliness and service.

python examples/recipes/train_man.py DATA OUT --delta
python examples/recipes/train_man.py DATA OUT --test
"""

from pathlib import Path

from recipe import recipe_parser, run, show
from transformers import AutoModel, pipeline, set_seed

from absa_hf import ManModel, score
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts

ASPECTS = ["value", "rooms", "cleanliness", "service"]


def read_hotels(data: Path, split: str) -> list[dict]:
    """One split. No hotel is in two."""
    return read_file(data / f"tripadvisor/{split}.jsonl.gz")


def differing(record: dict) -> dict:
    """A gold record with only the aspects whose label is not the review's."""
    aspects = [aspect for aspect in record["aspects"] if aspect["sentiment"] != record["sentiment"]]
    return {"text": record["text"], "aspects": aspects}


def hotel_scores(model: ManModel, records: list[dict]) -> dict[str, dict[str, float]]:
    """The model's scores beside those of copying its own overall verdict to every aspect."""
    gold = [model.processor.prepare_gold(record) for record in records]
    answers = pipeline("absa", model=model)([record["text"] for record in gold])
    copies = [
        answer | {"aspects": [aspect | {"sentiment": answer["sentiment"]} for aspect in answer["aspects"]]}
        for answer in answers
    ]
    mixed = [index for index, record in enumerate(gold) if differing(record)["aspects"]]
    rows = {}
    for name, predictions in [("MAN", answers), ("Its overall verdict, copied", copies)]:
        some = [predictions[index] for index in mixed]
        rows[f"{name}: all {len(gold):,} reviews"] = score(predictions, gold)
        rows[f"{name}: the {len(mixed)} with an aspect that differs from the overall label"] = score(
            some, [gold[index] for index in mixed]
        )
        rows[f"{name}: those aspects alone"] = score(some, [differing(gold[index]) for index in mixed])
    return rows


def main() -> None:
    options = recipe_parser(__doc__).parse_args()
    dev, test = read_hotels(options.data, "dev"), read_hotels(options.data, "test")
    if options.test:
        model = AutoModel.from_pretrained(options.out)
    else:
        records = without_texts(read_hotels(options.data, "train"), dev + test)
        set_seed(0)
        model = ManModel.from_encoder(options.encoder, records=records, categories=ASPECTS, **dict(options.set))
        model = run(model, records, dev, options, options.out, metric_for_best_model="category_macro_f1")
    for title, scores in hotel_scores(model, test if options.test else dev).items():
        show("test" if options.test else "dev", title, scores)


if __name__ == "__main__":
    main()
