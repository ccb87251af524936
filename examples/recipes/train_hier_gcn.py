"""Train Hier-GCN or a baseline on its authors' SemEval-2016 files.

    python examples/recipes/train_hier_gcn.py DATA OUT restaurant --encoder google-bert/bert-base-uncased --bf16
    python examples/recipes/train_hier_gcn.py DATA OUT restaurant --set variant=cartesian
    python examples/recipes/train_hier_gcn.py DATA OUT restaurant --test

A tenth of the training sentences chooses the epoch and the threshold, and is left out of the graphs.
"""

from recipe import recipe_parser, run, save_settings, show
from transformers import AutoModel, set_seed

from absa_hf import HierGcnModel, evaluate_model, split_by_text
from absa_hf.data.reading import read_file
from absa_hf.data.splits import without_texts
from absa_hf.training.delta import resume_delta

SCORE = "category_sentiment_f1"
THRESHOLDS = (0.5, 0.6, 0.4, 0.7, 0.3)


def main() -> None:
    parser = recipe_parser(__doc__)
    parser.add_argument("domain", choices=["restaurant", "laptop"])
    parser.add_argument(
        "--from", dest="start", help="for restaurants, go on from a one-pass delta over the same encoder"
    )
    options = parser.parse_args()
    train, test = (read_file(options.data / f"hier_gcn/{options.domain}_2016_{part}.tsv") for part in ("train", "test"))
    if options.test:
        return show("test", options.out.name, evaluate_model(AutoModel.from_pretrained(options.out), test))

    records, dev = split_by_text(without_texts(train, test))
    if options.start:  # it has learnt from most of these sentences, but not from ASQP's dev split
        unseen = without_texts(train, without_texts(train, read_file(options.data / "asqp/rest16/dev.txt")))
        dev = unseen[: len(dev)]
        records = without_texts(train, test + dev)
    set_seed(0)
    model = HierGcnModel.from_encoder(options.encoder, records=records, **dict(options.set))
    model.get_input_embeddings().requires_grad_(False)  # 2,000 sentences have little to teach them
    if options.start:
        resume_delta(model, options.start)
    model = run(model, records, dev, options, options.out, metric_for_best_model=SCORE)
    scores = {}
    for model.config.threshold in THRESHOLDS:
        scores[model.config.threshold] = evaluate_model(model, dev)[SCORE]
    model.config.threshold = max(scores, key=scores.get)
    save_settings(model, options.out)
    show("dev", options.out.name, scores)


if __name__ == "__main__":
    main()
