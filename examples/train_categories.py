"""The second stage of `en-small`: it learns categories, and goes on learning terms so as not to forget them.

    python examples/train_categories.py DATA OUT FIRST_STAGE --bf16

It writes the delta checkpoint to `OUT/en-small`. The threshold is chosen on dev sets, and no test label is read.
"""

import argparse
import random
from pathlib import Path
from statistics import mean

import torch
from category_mix import SETS, by_length, draw_categories, read_named
from english_mix import draw, load_mix, terms_only
from recipe import show
from transformers import TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

from absa_hf import AbsaCollator, AbsaTrainer, JointModel, evaluate_model
from absa_hf.training.delta import resume_delta, save_delta

SCORE = "category_sentiment_f1"
THRESHOLDS = (0.2, 0.3, 0.4)
RUN, RUNS_IN_BATCH = 8, 3


def batches(runs: list[list[dict]]) -> list[list[dict]]:
    """Batches of runs of like length."""
    runs = sorted(runs, key=lambda run: len(run[0]["text"]) * random.uniform(0.9, 1.1))
    starts = range(0, len(runs) - RUNS_IN_BATCH + 1, RUNS_IN_BATCH)
    return [[record for run in runs[start : start + RUNS_IN_BATCH] for record in run] for start in starts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("start", type=Path, help="what train_en_small.py wrote")
    parser.add_argument("--rounds", type=float, default=2.5, help="of the category sets")
    parser.add_argument("--term-rounds", type=int, default=4, help="of the first stage's mix")
    parser.add_argument("--bf16", action="store_true")
    options = parser.parse_args()

    set_seed(0)
    sources, term_dev = load_mix(options.data)
    term_texts = term_dev["restaurants"] + term_dev["laptops"]
    drawn = batches(draw_categories(options.data, options.rounds, RUN, term_texts))
    drawn += by_length(terms_only(draw(sources, options.term_rounds, seed=1)), RUN * RUNS_IN_BATCH)
    random.shuffle(drawn)

    first = JointModel.from_pretrained(options.start)
    thresholds = {name: getattr(first.config, name) for name in ("term_threshold", "opinion_threshold")}
    model = JointModel.from_encoder(first.config.encoder_name, finds_categories=True, **thresholds)
    for head in ("term_tagger", "reader"):
        model.get_submodule(head).load_state_dict(first.get_submodule(head).state_dict())
    resume_delta(model, options.start)

    def collate(records: list[dict]) -> dict[str, torch.Tensor]:
        """The category sets have other ideas of a term, so they do not teach where terms are."""
        batch = AbsaCollator(model)(records)
        return {key: one for key, one in batch.items() if not (key.endswith("_tags") and "category_ids" in batch)}

    values = {"per_device_train_batch_size": RUN * RUNS_IN_BATCH, "train_sampling_strategy": "sequential"}
    values |= {"num_train_epochs": 1, "learning_rate": 6e-4, "warmup_steps": 0.05, "weight_decay": 0.01}
    values |= {"save_total_limit": 1, "logging_steps": 100, "use_cpu": not torch.accelerator.is_available()}
    args = TrainingArguments(str(options.out), bf16=options.bf16, disable_tqdm=True, **values)
    rates = {"term_tagger": 3e-4, "reader": 3e-4, "category_reader": 1e-3}
    records = [record for batch in drawn for record in batch]
    trainer = AbsaTrainer(model, args, collate, records, learning_rates=rates, join_sentences=False)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(options.out))
    save_delta(model, options.out / "en-small")

    shipped, means = JointModel.from_pretrained(options.out / "en-small"), {}
    dev = {name: read_named(options.data, path, domain)[:600] for name, (domain, _, path, _) in SETS.items() if path}
    for shipped.config.category_threshold in THRESHOLDS:
        scores = {name: evaluate_model(shipped, own)[SCORE] for name, own in dev.items()}
        show("dev", f"threshold {shipped.config.category_threshold}", scores)
        means[shipped.config.category_threshold] = mean(scores.values())
    model.config.category_threshold = max(means, key=means.get)
    save_delta(model, options.out / "en-small")
    for stage, one in [("first", first), ("second", shipped)]:
        for name, records in term_dev.items():
            scores = evaluate_model(one, terms_only(records))
            show("dev", f"{name}, {stage} stage", {key: scores[key] for key in ("accuracy", "term_sentiment_f1")})


if __name__ == "__main__":
    main()
