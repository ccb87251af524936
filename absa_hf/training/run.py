"""A whole run from its options: what `absa-hf train` and the example scripts do."""

import logging
from pathlib import Path
from typing import Any

from transformers import EarlyStoppingCallback, TrainingArguments, set_seed

from ..checkpoints import bundled_names
from ..core.modeling_absa import AbsaModel
from ..evaluation.scoring import evaluate_model
from .arguments import DataArguments, ModelArguments, RunArguments
from .building import build_model
from .fitting import checkpoints_in, choice_score, default_arguments, fit
from .labelled import read_splits
from .trainer import AbsaTrainer

logger = logging.getLogger(__name__)

_CHOOSING_RECORDS = 20
_CHOOSING_OPTIONS = {"load_best_model_at_end", "metric_for_best_model"}


def run_training(
    architecture: type[AbsaModel], start: ModelArguments, data: DataArguments, run: RunArguments, given: dict[str, Any]
) -> tuple[AbsaTrainer, dict[str, float]]:
    """Read, build, train, save and, if asked, push. Returns the trainer and the dev scores.

    `given` holds values for `TrainingArguments`, which take the place of those that suit the model and the data.
    """
    if not given.get("output_dir"):
        raise ValueError("The model needs a folder. Name one with --output-dir.")
    given = _for_folder(Path(given["output_dir"]), given, run)
    seed = given.get("seed", TrainingArguments.seed)
    train, dev = read_splits(data, architecture, seed)
    set_seed(seed)
    model = build_model(architecture, start, train, dev)
    # A label that does not fit is named now, not in the middle of the run.
    labels = [model.label_tensors([record]) for record in (*train, *dev)]
    if "reviews" in model.learns and (idle := sum(all((one < 0).all() for one in own.values()) for own in labels)):
        logger.warning(f"{idle:,} records have no label that {architecture.__name__} learns from, and teach nothing.")
    if "reviews" in model.learns and any(record.get("rating") is not None for record in train):
        low, high = model.config.star_scale
        logger.warning(f"Stars run from {low:g} to {high:g}. If they do not, pass --set star_scale=[LOW,HIGH].")
    if known := getattr(model.config, "categories", None):
        logger.warning(f"Categories: {', '.join(map(repr, known))}.")

    before = evaluate_model(model, dev)
    choice = choice_score(before)
    if start.from_model is not None and choice in before:
        logger.warning(f"Before training: dev {choice} {before[choice]:.3f}")
    defaults = default_arguments(model, len(train), trained=start.from_model is not None)
    defaults |= {"metric_for_best_model": choice, "hub_strategy": "end"}
    if len(dev) < _CHOOSING_RECORDS and not (data.dev or run.early_stopping or given.keys() & _CHOOSING_OPTIONS):
        logger.warning(f"Keeping the last weights, as {len(dev)} dev records are too few to choose a checkpoint by.")
        defaults["load_best_model_at_end"] = False
    args = TrainingArguments(**_combined(defaults, given))
    _check_arguments(args, ["loss", *before])

    stopping = [] if run.early_stopping is None else [EarlyStoppingCallback(run.early_stopping)]
    trainer = AbsaTrainer(model, args, train_dataset=train, eval_dataset=dev, callbacks=stopping)
    # A card names what is public by its id, and a file by its name alone.
    trainer.datasets = [Path(name).name.split(".")[0] if Path(name).exists() else name for name in data.train or ()]
    if start.from_model is not None and (start.from_model in bundled_names() or not Path(start.from_model).exists()):
        trainer.facts["from"] = start.from_model
    return trainer, fit(trainer, keep_checkpoints=any(name.startswith("save_") for name in given))


def _for_folder(folder: Path, given: dict[str, Any], run: RunArguments) -> dict[str, Any]:
    """The `given` arguments for a run in `folder`, unless it would write over something."""
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file. Give a folder as --output-dir.")
    unfinished, given = checkpoints_in(folder), dict(given)
    if run.resume:
        if not unfinished:
            raise FileNotFoundError(f"{folder} holds no checkpoint to go on from. Leave out --resume.")
        given["resume_from_checkpoint"] = str(unfinished[-1])
    if "resume_from_checkpoint" not in given:
        if unfinished:  # the Trainer would mix them up with its new ones
            raise FileExistsError(
                f"{folder} holds {unfinished[-1].name} of an earlier run. Pass --resume, or remove it."
            )
        if folder.exists() and any(folder.iterdir()) and not run.overwrite:
            raise FileExistsError(f"{folder} is not empty. Choose another folder, or pass --overwrite.")
    return given


def _check_arguments(args: Any, known: list[str]) -> None:
    """Refuse now what the Trainer would trip over later."""
    for name in ("gradient_accumulation_steps", "per_device_train_batch_size", "per_device_eval_batch_size"):
        if getattr(args, name) < 1:
            raise ValueError(f"--{name.replace('_', '-')} {getattr(args, name)} makes no batch. Give 1 or more.")
    if args.metric_for_best_model and args.metric_for_best_model.removeprefix("eval_") not in known:
        raise ValueError(f"There is no dev score {args.metric_for_best_model!r}. Use any of {', '.join(known)}.")


def _combined(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The user's arguments over the defaults. Choosing the best checkpoint needs saving and evaluation in step."""
    for one, other in [("eval", "save"), ("save", "eval")]:
        for setting in ("strategy", "steps"):
            if given.get(f"{one}_{setting}", "best") != "best":
                defaults[f"{other}_{setting}"] = given[f"{one}_{setting}"]
    if "no" in (given.get("eval_strategy"), given.get("save_strategy")):
        defaults |= {"load_best_model_at_end": False, "metric_for_best_model": None}
    if "logging_steps" in given:
        defaults["logging_strategy"] = "steps"
    return defaults | given
