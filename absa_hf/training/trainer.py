"""A `Trainer` that takes records."""

import copy
import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import CommitInfo, HfApi, ModelCard
from torch.utils.data import DataLoader, Sampler
from transformers import Trainer, TrainingArguments
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import EvalLoopOutput, PredictionOutput

from ..core.gold import gold_record
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.questions import gold_question
from ..core.records import RecordLike
from ..data.aliases import Table
from ..data.joining import joined_passages
from ..data.reading import as_records
from ..data.rows import is_dataframe
from ..data.splits import hold_out, is_labelled
from ..evaluation.scoring import evaluate_model
from .card import ScoreTable, model_card
from .collator import AbsaCollator
from .lora import ADAPTER, LORA_RATE_FACTOR, lora_layers

logger = logging.getLogger(__name__)

type LabelledData = Table | torch.utils.data.Dataset | dict[str, Table] | None
"""A list or a dataset of records, a table of labels, or a dict of named ones."""

_CARD_ARGUMENTS = ("learning_rate", "train_batch_size", "gradient_accumulation_steps", "weight_decay", "bf16", "seed")
# For each detail of `create_model_card` that goes into the card's metadata as it is, its name there.
_CARD_METADATA = {"language": "language", "license": "license", "finetuned_from": "base_model"}


class AbsaTrainer(Trainer):
    """A `Trainer` whose datasets are records or tables, with the collator, the scores and the model card filled in.

    If the arguments ask for evaluation and there is no `eval_dataset`, a tenth of the training texts are held out.
    It pushes only the model and its card, and nothing else of the output folder.

    Args:
        learning_rates: Rates for members of the model, by name, in place of `args.learning_rate`. By default they are
            those of the model's `training_policy`. Under LoRA, the other heads then get a tenth of the main rate.
        join_sentences: Also train on the short records joined into passages, if the model reads passages. Without it,
            a model that was trained on lone sentences is worse on whole reviews.

    Attributes:
        dataset_names: The names of the training data, for the card.
        run_details: What the card says about the run, besides its arguments.
    """

    model: AbsaModel

    def __init__(
        self,
        model: AbsaModel,
        args: TrainingArguments | None = None,
        data_collator: Callable[..., Any] | None = None,
        train_dataset: LabelledData = None,
        eval_dataset: LabelledData = None,
        *,
        learning_rates: Mapping[str, float] | None = None,
        join_sentences: bool = True,
        **kwargs: Any,
    ) -> None:
        args = _arguments_for_records(args)
        self.dataset_names = [getattr(getattr(train_dataset, "info", None), "dataset_name", None) or "custom"]
        self.run_details: dict[str, object] = {}
        if layers := list(lora_layers(model).values()):
            self.run_details["lora_rank"] = layers[0].r[ADAPTER]

        train, dev = _as_records(train_dataset, model), _as_records(eval_dataset, model)
        if hasattr(train, "__len__"):  # A stream is taken as it comes.
            if not any(map(is_labelled, train)):
                raise ValueError("The training records have no labels. Read your data with `absa_hf.read_records`.")
            if dev is None and args.eval_strategy != "no":
                train, dev = hold_out(train, args.seed)
                if model.has_fitted_statistics:  # They were counted with the records that are now held out.
                    model.fit_statistics([gold_record(record) for record in train])
            self.run_details["records"] = len(train)
            if join_sentences and model.training_policy.joins_sentences:
                records = [gold_record(record) for record in train]
                train = records + joined_passages(records)

        super().__init__(model, args, data_collator or AbsaCollator(model), train, dev, **kwargs)
        self.learning_rates = _default_learning_rates(model, args) if learning_rates is None else learning_rates

    def create_optimizer(self, model: torch.nn.Module | None = None) -> torch.optim.Optimizer:
        """Create the usual optimizer, with separate groups for the members in `learning_rates`."""
        is_new = self.optimizer is None
        optimizer = super().create_optimizer(model)
        if not is_new:
            return optimizer
        member_of = {parameter: name.partition(".")[0] for name, parameter in self.model.named_parameters()}
        for group in list(optimizer.param_groups):  # One group has weight decay, and the other has none.
            for member, rate in self.learning_rates.items():
                if moved := [parameter for parameter in group["params"] if member_of[parameter] == member]:
                    group["params"] = [parameter for parameter in group["params"] if member_of[parameter] != member]
                    optimizer.add_param_group(group | {"params": moved, "lr": rate})
        return optimizer

    def evaluate(self, eval_dataset: LabelledData = None, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Evaluate as any `Trainer` does, on records or on a table."""
        return super().evaluate(_as_records(eval_dataset, self.model), *args, **kwargs)

    def evaluation_loop(self, dataloader: DataLoader, *args: Any, **kwargs: Any) -> EvalLoopOutput:
        """Compute the loss, and add the scores of `evaluate_model`."""
        output = super().evaluation_loop(dataloader, *args, **kwargs)
        records: Any = dataloader.dataset
        scores = {} if self.args.prediction_loss_only else evaluate_model(self.model, records)
        metrics = _with_prefix(kwargs.get("metric_key_prefix", "eval"), scores)
        return output._replace(metrics=(output.metrics or {}) | metrics)

    def predict(
        self, test_dataset: LabelledData, ignore_keys: list[str] | None = None, metric_key_prefix: str = "test"
    ) -> PredictionOutput:
        """Return the pipeline's record for each row, in order, and the scores that the rows' labels allow.

        A model that finds no terms is asked about those of the row's `aspects`, if the row has that key.
        """
        model = self.model
        rows: Any = test_dataset
        if is_dataframe(rows):
            rows = rows.to_dict("records")
        predictions: Any = AbsaPipeline(model, device=model.device)([self._pipeline_input(row) for row in rows])
        try:
            records = _as_records(test_dataset, model)
        except ValueError as error:  # A table of texts alone has no labels to read.
            logger.warning(f"The predictions are not scored. {error}")
            records = []
        metrics = _with_prefix(metric_key_prefix, evaluate_model(model, records))
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(predictions, None, metrics)

    def _pipeline_input(self, row: RecordLike) -> RecordLike:
        """Return a row as it is or, for a model that has to be told what to judge, the question about its labels."""
        processor = self.model.processor
        labels_key = "segments" if "segments" in processor.supported_inputs else "aspects"
        if processor.finds_terms or row.get(labels_key) is None:
            return row
        return gold_question(gold_record(row), processor.supported_inputs)

    def create_model_card(self, *args: Any, **details: Any) -> None:
        """Write `README.md` in the output folder, with the dev scores of the weights that the model now has.

        Args:
            details: Any of `model_name`, `language`, `license`, `tags`, `finetuned_from`, `dataset` and `dataset_tags`.
        """
        self.write_card(self.dev_scores(), **details)

    def dev_scores(self) -> dict[str, dict[str, float]]:
        """Return the scores on each of the evaluation sets."""
        sets: dict[str, Any] = self.eval_dataset if isinstance(self.eval_dataset, dict) else {"dev": self.eval_dataset}
        return {name: evaluate_model(self.model, rows) for name, rows in sets.items() if rows is not None}

    def write_card(self, scores: ScoreTable, **details: Any) -> ModelCard:
        """Do what `create_model_card` does, with `scores` that are measured already, and return the card."""
        folder = Path(str(self.args.output_dir))
        name = getattr(self, "hub_model_id", None) or details.get("model_name") or folder.resolve().name
        datasets = _as_names(details.get("dataset_tags") or details.get("dataset")) or self.dataset_names
        training = self.run_details | {"epochs": round(self.state.epoch or 0, 1), "steps": self.state.global_step}
        training |= {key: getattr(self.args, key) for key in _CARD_ARGUMENTS}
        metadata = {field: details[detail] for detail, field in _CARD_METADATA.items() if details.get(detail)}
        metadata["tags"] = _as_names(details.get("tags"))
        card = model_card(self.model, name, scores, datasets=datasets, training=training, **metadata)
        if self.is_world_process_zero():
            card.save(folder / "README.md")
        return card

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **details: Any,
    ) -> CommitInfo | Future[CommitInfo | None] | None:
        """Save the model and its card, with any `details` of `create_model_card`, and push them in one commit."""
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if self.hub_model_id is None:
            self.init_hf_repo(token, private)
        self.save_model(_internal_call=True)
        push = partial(self.push_card, self.write_card(self.dev_scores(), **details), commit_message, token, revision)
        return push() if blocking else HfApi().run_as_future(push)

    def push_card(
        self, card: ModelCard | None, message: str | None, token: str | None = None, revision: str | None = None
    ) -> CommitInfo | None:
        """Push the model as it now is, with this card."""
        if not self.is_world_process_zero():
            return None
        return self.model.push_to_hub(
            str(self.hub_model_id),
            card=card,
            commit_message=message,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
        )

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != "end":
            self.push_card(None, f"Training in progress, step {self.state.global_step}")

    def _get_train_sampler(self, train_dataset: LabelledData = None) -> Sampler | None:
        records: Any = self.train_dataset if train_dataset is None else train_dataset
        if self.args.train_sampling_strategy != "group_by_length" or not hasattr(records, "__len__"):
            return super()._get_train_sampler(records)
        batch_size = self.args.train_batch_size * self.args.gradient_accumulation_steps
        return LengthGroupedSampler(batch_size, lengths=[len(record["text"]) for record in records])

    def _get_eval_sampler(self, eval_dataset: LabelledData) -> None:
        return None  # The records stay in order, also under `group_by_length`.

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            Path(str(output_dir or self.args.output_dir), TRAINING_ARGS_NAME).unlink(missing_ok=True)  # It is a pickle.


def _arguments_for_records(args: TrainingArguments | None) -> TrainingArguments:
    """Return a copy of the arguments, with the values that training on records needs."""
    args = copy.copy(args) if args else TrainingArguments()
    if args.push_to_hub and args.hub_strategy in ("checkpoint", "all_checkpoints"):
        raise ValueError("That `hub_strategy` would publish the optimizer's pickles. Use 'every_save' or 'end'.")
    args.remove_unused_columns = False
    args.label_names = ["labels"]
    if args.device.type != "cuda":
        args.dataloader_pin_memory = False
    # DataParallel would deal one sentence's rows out to different GPUs. For several GPUs, use torchrun or accelerate.
    args._n_gpu = min(args.n_gpu, 1)
    return args


def _default_learning_rates(model: AbsaModel, args: TrainingArguments) -> dict[str, float]:
    rates = {}
    if lora_layers(model):  # The main rate is then LoRA's, which is far too high for the heads' whole matrices.
        heads = [name for name, _ in model.named_children() if name != "encoder"]
        rates = dict.fromkeys(heads, args.learning_rate / LORA_RATE_FACTOR)
    return rates | dict(model.training_policy.learning_rates)


def _as_records(data: LabelledData, model: AbsaModel) -> Any:
    """Return the data with its tables read into records. A Trainer takes those, although its annotations do not."""
    if isinstance(data, dict):
        return {name: _as_records(dataset, model) for name, dataset in data.items()}
    return as_records(data, model.training_policy.label_kinds)


def _as_names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _with_prefix(prefix: str, scores: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in scores.items()}
