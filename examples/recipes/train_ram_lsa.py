"""Train RAM or LSA on one benchmark, choosing the epoch on held-out training sentences.

    python examples/recipes/train_ram_lsa.py DATA OUT ram restaurants --encoder google-bert/bert-base-uncased \\
        --seeds 0 1 2
    python examples/recipes/train_ram_lsa.py DATA OUT lsa laptops --encoder FacebookAI/roberta-base --set variant=T
    python examples/recipes/train_ram_lsa.py DATA OUT lsa laptops --test

A run prints its dev scores and saves `OUT/seed-N`; the same command carries on after an interruption. Only `--test`,
which trains nothing, reads the test labels.
"""

import argparse
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

from recipe import recipe_parser, run, show
from transformers import AutoModel, set_seed

from absa_hf import ARCHITECTURES, AbsaModel, evaluate_model, read_vectors, split_by_text
from absa_hf.core.gold import gold_terms
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts

# SemEval-2014, in the copy that also says which terms have no opinion word of their own.
BENCHMARKS = {
    "restaurants": [f"scapt_implicit/Restaurants_{split}_Implicit_Labeled.xml" for split in ("Train_v2", "Test_Gold")],
    "laptops": [f"scapt_implicit/Laptops_{split}_Implicit_Labeled.xml" for split in ("Train_v2", "Test_Gold")],
    "twitter": ["twitter/train.raw", "twitter/test.raw"],
}


def read_benchmark(path: Path) -> list[dict]:
    """The records that have terms, without the `conflict` ones, as the papers have them."""
    records = []
    for record in read_file(path):
        terms = [aspect for aspect in record["aspects"] if aspect["term"] and aspect["sentiment"] != "conflict"]
        if terms:
            records.append(record | {"aspects": [term | {"opinions": []} for term in terms], "complete": []})
    return records


def implicit_slice(path: Path, records: list[dict]) -> list[dict]:
    """The records with a sentiment only on their implicit terms. The others stay, as LSA's neighbours."""
    implicit = {
        (sentence.get("id"), int(term.get("from")))
        for sentence in ElementTree.parse(path).iter("sentence")
        for term in sentence.iter("aspectTerm")
        if term.get("implicit_sentiment") == "True"
    }

    def kept(record: dict, aspect: dict) -> dict:
        return aspect if (record["id"], aspect["start"]) in implicit else aspect | {"sentiment": None}

    return [record | {"aspects": [kept(record, aspect) for aspect in record["aspects"]]} for record in records]


def score_on_test(model: AbsaModel, path: Path) -> dict[str, float]:
    """The scores on a test file and, for SemEval, the accuracy on its implicit terms."""
    records = read_benchmark(path)
    scores = evaluate_model(model, records) | {"terms": sum(len(gold_terms(record)) for record in records)}
    if path.suffix == ".xml":
        scores["implicit_accuracy"] = evaluate_model(model, implicit_slice(path, records))["accuracy"]
    return scores


def train(options: argparse.Namespace, seed: int, folder: Path) -> dict[str, float]:
    """One run, and its dev scores."""
    train_file, test_file = (options.data / name for name in BENCHMARKS[options.benchmark])
    records, dev = split_by_text(without_texts(read_benchmark(train_file), read_file(test_file)), 0.1, seed)
    set_seed(seed)
    architecture, settings = ARCHITECTURES[options.architecture], dict(options.set)
    if options.start:
        model = AutoModel.from_pretrained(options.start / folder.name, **settings)
        model.get_input_embeddings().requires_grad_(False)  # a third of RoBERTa's weights, which have settled by now
    elif options.vectors:
        model = architecture.from_vectors(read_vectors(options.vectors, records), records=records, **settings)
    else:
        model = architecture.from_encoder(options.encoder, records=records, **settings)
    return evaluate_model(run(model, records, dev, options, folder, seed=seed, metric_for_best_model="accuracy"), dev)


def main() -> None:
    parser = recipe_parser(__doc__)
    parser.add_argument("architecture", choices=["ram", "lsa"])
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument(
        "--vectors", type=Path, help="for RAM, a GloVe or word2vec file in place of the encoder's table"
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="each has its own dev split")
    parser.add_argument("--from", dest="start", type=Path, metavar="OUT", help="train an earlier run further")
    options = parser.parse_args()

    runs = []
    for seed in options.seeds:
        folder = options.out / f"seed-{seed}"
        if options.test:
            runs.append(
                score_on_test(AutoModel.from_pretrained(folder), options.data / BENCHMARKS[options.benchmark][1])
            )
        else:
            runs.append(train(options, seed, folder))
    summary = {name: [scores[name] for scores in runs] for name in runs[0]}
    summary |= {f"mean_{name}": mean(values) for name, values in summary.items() if len(runs) > 1}
    show("test" if options.test else "dev", options.out.name, summary)


if __name__ == "__main__":
    main()
