"""Train `en-small`: LoRA on all-MiniLM-L6-v2, over restaurants, laptops, hotels, groceries and Amazon products.

    python examples/train_en_small.py DATA OUT --bf16

The same command carries on after an interruption. It writes the delta checkpoint to `OUT/en-small` and reads no test
labels; `write_cards.py` scores it.
"""

import argparse
import json
from pathlib import Path
from statistics import mean

import torch
from english_mix import draw, load_mix
from transformers import TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

from absa_hf import AbsaTrainer, JointModel, add_lora, evaluate_model
from absa_hf.training.delta import save_delta

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
THRESHOLDS = (0.3, 0.4, 0.5, 0.6)


def choose_threshold(model: JointModel, dev: dict[str, list[dict]], setting: str, score: str) -> None:
    """Set a threshold to the value with the best mean score over the dev sets that have that score."""

    def quality(threshold: float) -> float:
        setattr(model.config, setting, threshold)
        scores = [evaluate_model(model, records) for records in dev.values()]
        print(f"{setting}={threshold}: {score}", found := [round(row[score], 4) for row in scores if score in row])
        return mean(found)

    setattr(model.config, setting, max(THRESHOLDS, key=quality))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=18, help="passes over SemEval-2014, with a share of the rest")
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--bf16", action="store_true", help="faster on a GPU, or on a CPU that has bf16 instructions")
    options = parser.parse_args()

    set_seed(0)
    sources, dev = load_mix(options.data)
    print({name: len(source.records) for name, source in sources.items()})
    model = JointModel.from_encoder(ENCODER)
    add_lora(model, rank=32)
    args = TrainingArguments(
        str(options.out),
        num_train_epochs=1,
        per_device_train_batch_size=24,
        train_sampling_strategy="group_by_length",
        learning_rate=options.learning_rate,
        warmup_steps=0.05,
        weight_decay=0.01,
        bf16=options.bf16,
        use_cpu=not torch.accelerator.is_available(),
        logging_steps=100,
        save_steps=500,
        save_total_limit=1,
        disable_tqdm=True,
    )
    trainer = AbsaTrainer(model, args, train_dataset=draw(sources, options.rounds, seed=0), join_sentences=False)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(options.out))
    save_delta(model, options.out / "en-small")

    # From here on, the weights are those that users get: rounded to fp16 and merged.
    shipped = JointModel.from_pretrained(options.out / "en-small")
    choose_threshold(shipped, dev, "term_threshold", "term_sentiment_f1")
    choose_threshold(shipped, dev, "opinion_threshold", "triplet_f1")
    model.config.update({name: getattr(shipped.config, name) for name in ("term_threshold", "opinion_threshold")})
    save_delta(model, options.out / "en-small")
    for name, records in dev.items():
        print(name, json.dumps({key: round(value, 4) for key, value in evaluate_model(shipped, records).items()}))


if __name__ == "__main__":
    main()
