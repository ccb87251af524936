"""The time and peak memory of `absa-hf predict` and `absa-hf report` as a file grows. Run it on an idle Linux machine.

    python examples/benchmarks/benchmark_jobs.py OUT 10000 1000000

The rows are the sample hotel reviews, each made distinct, with 1,000 hotels and 1,000 days. So that a million take
minutes, `predict` runs a tiny untrained model. `report` reads what `en-small` says of the same reviews.
"""

import argparse
import csv
import datetime
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from timing import COMMAND, process_cost
from transformers import BertConfig, BertModel, pipeline

from absa_hf import JointModel, bundled, read_records
from absa_hf.batch.writers import write_jsonl

EXAMPLES = Path(__file__).parent.parent


def tiny_model(tokenizer: object, folder: Path) -> None:
    """Save a model with one narrow layer."""
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder / "encoder")
    tokenizer.save_pretrained(folder / "encoder")
    records = read_records(EXAMPLES / "labels.csv")
    model = JointModel.from_encoder(str(folder / "encoder"), records=records, head_size=16)
    model.save_pretrained(folder)


def rows(samples: list[dict], count: int) -> Iterator[dict]:
    """The samples over and over, with a number after each text."""
    for index, sample in enumerate(islice(cycle(samples), count)):
        date = datetime.date(2023, 1, 1) + datetime.timedelta(index * 1000 // count)
        yield sample | {"text": f"{sample['text']} {index}", "hotel": index % 1000, "date": date}


def measure(*arguments: object) -> str:
    """The wall time and the peak resident memory of a command."""
    return "{:.0f} s, {:.0f} MB".format(*process_cost(COMMAND, *arguments, "--overwrite"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("counts", nargs="+", type=int)
    options = parser.parse_args()
    out, absa = options.out, pipeline("absa", model=bundled("en-small"))
    tiny_model(absa.tokenizer, out / "model")
    with (EXAMPLES / "hotel_reviews.csv").open(encoding="utf-8") as file:
        samples = [absa(row["review"]) | {"stars": row["stars"]} for row in csv.DictReader(file)]

    for count in options.counts:
        with (out / "in.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["hotel", "date", "stars", "text"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows(samples, count))
        with (out / "records.jsonl").open("wb") as file:
            write_jsonl(rows(samples, count), file)
        predict = "predict", out / "in.csv", "--model", out / "model", "--terms", "breakfast,room,staff"
        print(f"{count:,} rows, predict:", measure(*predict, "-o", out / "out.jsonl"))
        print(f"{count:,} rows, report:", measure("report", out / "records.jsonl", "--by=hotel", "-o", out / "a.html"))


if __name__ == "__main__":
    main()
