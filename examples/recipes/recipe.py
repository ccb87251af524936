"""What the recipes for the five papers share: their options, and one resumable run."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

from transformers import AutoModel, TrainingArguments

from absa_hf import AbsaModel, AbsaTrainer, add_lora
from absa_hf.training.arguments import DEFAULT_ENCODER, parse_setting
from absa_hf.training.delta import save_delta
from absa_hf.training.hyperparameters import default_arguments
from absa_hf.training.output_folder import checkpoints_in


def recipe_parser(description: str) -> argparse.ArgumentParser:
    """The options of every recipe."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("out", type=Path)
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument(
        "--set", nargs="+", type=parse_setting, default=[], metavar="NAME=VALUE", help="of the configuration"
    )
    parser.add_argument(
        "--args", nargs="+", type=parse_setting, default=[], metavar="NAME=VALUE", help="of the Trainer"
    )
    parser.add_argument("--lora", type=int, metavar="RANK")
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--delta", action="store_true", help="save the small form in which models are bundled")
    parser.add_argument("--test", action="store_true", help="train nothing, and score what is saved on the test set")
    return parser


def run(model: AbsaModel, records: list, dev: list, options: argparse.Namespace, folder: Path, **values) -> AbsaModel:
    """Train, going on after an interruption, and return the best epoch's model as it loads from `folder`."""
    if options.lora:
        add_lora(model, options.lora)
    arguments = default_arguments(model, len(records)) | {"bf16": options.bf16, "disable_tqdm": True}
    arguments |= {"eval_strategy": "epoch", "save_strategy": "epoch", "eval_steps": None, "save_steps": 1}
    args = TrainingArguments(str(folder), **arguments | values | dict(options.args))
    trainer = AbsaTrainer(model, args, train_dataset=records, eval_dataset=dev)
    trainer.train(resume_from_checkpoint=last_checkpoint(folder))
    if options.delta:
        save_delta(model, folder)
    else:
        trainer.save_model()
    return AutoModel.from_pretrained(folder)


def last_checkpoint(folder: Path) -> str | None:
    """The latest that was written whole."""
    return next(map(str, reversed(checkpoints_in(folder))), None)


def save_settings(model: AbsaModel, folder: Path) -> None:
    """Write the model's thresholds and temperatures into its checkpoint, which may be a delta."""
    saved = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    saved |= {
        key: value for key, value in model.config.to_dict().items() if key.endswith(("threshold", "temperatures"))
    }
    (folder / "config.json").write_text(json.dumps(saved, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def show(split: str, title: str, scores: Mapping[str, object]) -> None:
    """Print one line of results."""
    print(split, title, json.dumps(json.loads(json.dumps(scores), parse_float=lambda value: round(float(value), 4))))
