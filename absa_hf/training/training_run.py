"""A whole run of `absa-hf train`, from its options to the saved model."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

from transformers import EarlyStoppingCallback, PrinterCallback, ProgressCallback, TrainingArguments, set_seed

from ..checkpoints import bundled_names
from ..core.encoders import quietly
from ..core.modeling_absa import AbsaModel
from ..core.records import Record
from ..evaluation.scoring import evaluate_model
from .arguments import DataArguments, ModelArguments, RunArguments
from .hyperparameters import ArgumentValues, check_arguments, combine_arguments, default_arguments, selection_score
from .initial_model import build_model
from .lora import merge_lora
from .output_folder import check_output_folder, checkpoints_in
from .progress import BriefProgress
from .trainer import AbsaTrainer
from .training_data import read_splits

logger = logging.getLogger(__name__)

_MIN_SELECTION_RECORDS = 20
"""With fewer dev records than this, choosing the best checkpoint would be choosing by chance."""
_SELECTION_ARGUMENTS = {"load_best_model_at_end", "metric_for_best_model"}


def run_training(
    architecture: type[AbsaModel], start: ModelArguments, data: DataArguments, run: RunArguments, given: ArgumentValues
) -> tuple[AbsaTrainer, dict[str, float]]:
    """Read the data, build the model, train it, save it and, if asked, push it. Return the trainer and the dev scores.

    `given` holds values for `TrainingArguments`, which take the place of those that suit the model and the data.
    """
    given = check_output_folder(given, run)
    seed = given.get("seed", TrainingArguments.seed)
    train, dev = read_splits(data, architecture, seed)
    set_seed(seed)
    model = build_model(architecture, start, train, dev)
    _check_labels_fit(model, [*train, *dev])
    _log_assumptions(model, train)

    initial_scores = evaluate_model(model, dev)
    score_name = selection_score(initial_scores)
    is_trained = start.from_model is not None
    if is_trained and score_name in initial_scores:
        logger.warning(f"Before training: dev {score_name} {initial_scores[score_name]:.3f}")

    defaults = default_arguments(model, len(train), is_trained)
    defaults |= {"metric_for_best_model": score_name, "hub_strategy": "end"}
    asks_for_selection = data.dev or run.early_stopping or given.keys() & _SELECTION_ARGUMENTS
    if len(dev) < _MIN_SELECTION_RECORDS and not asks_for_selection:
        logger.warning(f"Keeping the last weights, as {len(dev)} dev records are too few to choose a checkpoint by.")
        defaults["load_best_model_at_end"] = False
    args = TrainingArguments(**combine_arguments(defaults, given))
    check_arguments(args, ["loss", *initial_scores])

    callbacks = [] if run.early_stopping is None else [EarlyStoppingCallback(run.early_stopping)]
    trainer = AbsaTrainer(model, args, train_dataset=train, eval_dataset=dev, callbacks=callbacks)
    _name_sources(trainer, start, data)
    return trainer, _train_and_save(trainer, keep_checkpoints=any(name.startswith("save_") for name in given))


def _check_labels_fit(model: AbsaModel, records: Sequence[Record]) -> None:
    """Encode every record's labels, so that one that the model cannot take is refused before the run, not during it."""
    processor = model.processor
    all_labels = [processor.label_tensors([record]) for record in records]
    # For a model of terms or categories, a record without labels can still be a negative example.
    if "reviews" in model.training_policy.label_kinds:
        unlabelled = sum(all((tensor < 0).all() for tensor in labels.values()) for labels in all_labels)
        if unlabelled:
            name = type(model).__name__
            logger.warning(f"{unlabelled:,} records have no label that {name} learns from, and teach nothing.")


def _log_assumptions(model: AbsaModel, train: Sequence[Record]) -> None:
    for sentence in model.training_policy.assumptions(model.config, train):
        logger.warning(sentence)
    if categories := model.config.known_categories:
        logger.warning(f"Categories: {', '.join(map(repr, categories))}.")


def _name_sources(trainer: AbsaTrainer, start: ModelArguments, data: DataArguments) -> None:
    """Tell the card about the data and the starting model. It names what is public by its id, and no local path."""
    trainer.dataset_names = [
        Path(name).name.split(".")[0] if Path(name).exists() else name for name in data.train or ()
    ]
    if start.from_model is not None and (start.from_model in bundled_names() or not Path(start.from_model).exists()):
        trainer.run_details["from"] = start.from_model


def _train_and_save(trainer: AbsaTrainer, keep_checkpoints: bool) -> dict[str, float]:
    """Train, save the model and its card, push them if the arguments ask for it, and return the dev scores."""
    args = trainer.args
    trainer.remove_callback(PrinterCallback)
    trainer.remove_callback(ProgressCallback)
    trainer.add_callback(BriefProgress)
    with quietly():
        trainer.train(resume_from_checkpoint=args.resume_from_checkpoint)
        merge_lora(trainer.model)
        trainer.save_model(_internal_call=True)
        scores = trainer.dev_scores()
        card = trainer.write_card(scores)
        if args.push_to_hub:
            trainer.push_card(card, "End of training")
    if args.should_save and not keep_checkpoints:  # Each is three times the model's size, and serves only for resuming.
        for checkpoint in checkpoints_in(Path(str(args.output_dir))):
            shutil.rmtree(checkpoint)
    return scores["dev"]
