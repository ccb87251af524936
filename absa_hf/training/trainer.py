"""A `Trainer` that takes records."""

import copy
import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import HfApi, ModelCard
from transformers import Trainer, TrainingArguments
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import EvalLoopOutput, PredictionOutput

from ..core.gold import gold_record
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..data.joining import joined_passages
from ..data.reading import as_records
from ..data.splits import hold_out, is_labelled
from ..evaluation.scoring import evaluate_model, gold_question
from .card import model_card
from .collator import AbsaCollator
from .lora import ADAPTER, LORA_RATE_FACTOR, lora_layers

logger = logging.getLogger(__name__)

_CARD_ARGUMENTS = ("learning_rate", "train_batch_size", "gradient_accumulation_steps", "weight_decay", "bf16", "seed")


def _as_records(data: Any, model: AbsaModel) -> Any:
    if isinstance(data, dict):  # of several named sets
        return {name: _as_records(one, model) for name, one in data.items()}
    return as_records(data, model.table_subject())


class AbsaTrainer(Trainer):
    """A `Trainer` whose datasets are records or tables, with the collator, the scores and the model card filled in.

    If the arguments ask for evaluation and there is no `eval_dataset`, a tenth of the training texts are held out.
    What it pushes is the model and its card, and nothing else of the output folder.

    Args:
        learning_rates: Rates for members of the model, by name, in place of `args.learning_rate`. By default the
            model's `own_learning_rates`, and under LoRA a tenth of that rate for the other heads.
        join_sentences: Also train on the short records joined into passages, if the model reads passages. Without it,
            a model trained on lone sentences is worse on whole reviews.
    """

    model: AbsaModel

    def __init__(
        self,
        model: AbsaModel,
        args: TrainingArguments | None = None,
        data_collator: Any = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        *,
        learning_rates: Mapping[str, float] | None = None,
        join_sentences: bool = True,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if args else TrainingArguments()
        if args.push_to_hub and args.hub_strategy in ("checkpoint", "all_checkpoints"):
            raise ValueError("That `hub_strategy` would publish the optimizer's pickles. Use 'every_save' or 'end'.")
        self.datasets = [getattr(getattr(train_dataset, "info", None), "dataset_name", None) or "custom"]
        """The names of the training data, for the card."""
        self.facts: dict[str, Any] = {}
        """What the card says of the run, besides its arguments."""
        if layers := list(lora_layers(model).values()):
            self.facts["lora_rank"] = layers[0].r[ADAPTER]
        args.remove_unused_columns = False
        args.label_names = ["labels"]
        args.dataloader_pin_memory &= args.device.type == "cuda"
        # DataParallel would deal a sentence's rows out to different GPUs. For several, use torchrun or accelerate.
        args._n_gpu = min(args.n_gpu, 1)
        train_dataset, eval_dataset = (_as_records(data, model) for data in (train_dataset, eval_dataset))
        if hasattr(train_dataset, "__len__"):
            if not any(map(is_labelled, train_dataset)):
                raise ValueError("The training records have no labels. Read your data with `absa_hf.read_records`.")
            if eval_dataset is None and args.eval_strategy != "no":
                train_dataset, eval_dataset = hold_out(train_dataset, args.seed)
                if model.counted:  # with the dev records, so count again without them
                    model.count([gold_record(record) for record in train_dataset])
            self.facts["records"] = len(train_dataset)
            if join_sentences and model.reads_passages:
                records = [gold_record(record) for record in train_dataset]
                train_dataset = records + joined_passages(records)
        super().__init__(model, args, data_collator or AbsaCollator(model), train_dataset, eval_dataset, **kwargs)
        if learning_rates is None:
            # LoRA's rate is far too high for whole matrices.
            heads = [name for name, _ in model.named_children() if name != "encoder"] if lora_layers(model) else []
            learning_rates = dict.fromkeys(heads, args.learning_rate / LORA_RATE_FACTOR) | model.own_learning_rates
        self.learning_rates = learning_rates

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        """The usual optimizer, with groups of their own for the members in `learning_rates`."""
        fresh = self.optimizer is None
        optimizer = super().create_optimizer(model)
        members = {parameter: name.partition(".")[0] for name, parameter in self.model.named_parameters()}
        for group in list(optimizer.param_groups) if fresh else []:
            for member, rate in self.learning_rates.items():
                if own := [parameter for parameter in group["params"] if members[parameter] == member]:
                    group["params"] = [parameter for parameter in group["params"] if members[parameter] != member]
                    optimizer.add_param_group(group | {"params": own, "lr": rate})
        return optimizer

    def evaluate(self, eval_dataset: Any = None, *args: Any, **kwargs: Any) -> dict[str, float]:
        """As in any `Trainer`, but of records or tables."""
        return super().evaluate(_as_records(eval_dataset, self.model), *args, **kwargs)

    def evaluation_loop(self, dataloader: Any, *args: Any, **kwargs: Any) -> EvalLoopOutput:
        """The loss, and the scores of `evaluate_model`."""
        output = super().evaluation_loop(dataloader, *args, **kwargs)
        scores = {} if self.args.prediction_loss_only else evaluate_model(self.model, dataloader.dataset)
        named = {f"{kwargs.get('metric_key_prefix', 'eval')}_{name}": value for name, value in scores.items()}
        return output._replace(metrics=(output.metrics or {}) | named)

    def predict(self, test_dataset: Any, ignore_keys: Any = None, metric_key_prefix: str = "test") -> PredictionOutput:
        """The pipeline's record for each row, in order, and the scores that the rows' labels allow.

        A model that finds no terms is asked about those of the row's `aspects`, if it has that key.
        """
        model = self.model
        rows = test_dataset.to_dict("records") if hasattr(test_dataset, "iterrows") else test_dataset
        labelled = "segments" if "segments" in model.serves else "aspects"
        inputs = [
            row if model.finds_terms or row.get(labelled) is None else gold_question(gold_record(row), model)
            for row in rows
        ]
        predictions = AbsaPipeline(self.model, device=self.model.device)(inputs)
        try:
            labels = _as_records(test_dataset, model)
        except ValueError as error:  # as a table of texts alone is refused
            logger.warning(f"The predictions are not scored. {error}")
            labels = []
        scores = evaluate_model(model, labels)
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in scores.items()}
        self.control = self.callback_handler.on_predict(self.args, self.state, self.control, metrics)
        return PredictionOutput(predictions, None, metrics)

    def create_model_card(self, *args: Any, **details: Any) -> None:
        """Write `README.md` in the output folder, with the dev scores of the weights that the model now has.

        Args:
            details: Any of `model_name`, `language`, `license`, `tags`, `finetuned_from`, `dataset` and `dataset_tags`.
        """
        self.write_card(self.dev_scores(), **details)

    def dev_scores(self) -> dict[str, dict[str, float]]:
        """The scores on each of the evaluation sets."""
        sets: dict[str, Any] = self.eval_dataset if isinstance(self.eval_dataset, dict) else {"dev": self.eval_dataset}
        return {name: evaluate_model(self.model, rows) for name, rows in sets.items() if rows is not None}

    def write_card(self, scores: Mapping[str, Mapping[str, float]], **details: Any) -> ModelCard:
        """`create_model_card`, with the `scores` already measured on each named data set."""

        def many(names: Any) -> list[str]:
            return [names] if isinstance(names, str) else list(names or ())

        folder = Path(str(self.args.output_dir))
        name = getattr(self, "hub_model_id", None) or details.get("model_name") or folder.resolve().name
        datasets = many(details.get("dataset_tags") or details.get("dataset")) or self.datasets
        run = self.facts | {"epochs": round(self.state.epoch or 0, 1), "steps": self.state.global_step}
        run |= {key: getattr(self.args, key) for key in _CARD_ARGUMENTS}
        keys = {"language": "language", "license": "license", "finetuned_from": "base_model"}
        metadata = {own: details[key] for key, own in keys.items() if details.get(key)}
        card = model_card(
            self.model, name, scores, datasets=datasets, training=run, tags=many(details.get("tags")), **metadata
        )
        if self.is_world_process_zero():
            card.save(folder / "README.md")
        return card

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **details: Any,
    ) -> Any:
        """Save the model and its card, with any `details` of `create_model_card`, and push them in one commit."""
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if self.hub_model_id is None:
            self.init_hf_repo(token, private)
        self.save_model(_internal_call=True)
        push = partial(self.push_card, self.write_card(self.dev_scores(), **details), commit_message, token, revision)
        return push() if blocking else HfApi().run_as_future(push)

    def push_card(
        self, card: ModelCard | None, message: str | None, token: str | None = None, revision: str | None = None
    ) -> Any:
        """Push the model as it now is, with this card."""
        if not self.is_world_process_zero():
            return None
        place = {"token": token or self.args.hub_token, "revision": revision or self.args.hub_revision}
        return self.model.push_to_hub(str(self.hub_model_id), card=card, commit_message=message, **place)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.hub_strategy != "end":
            self.push_card(None, f"Training in progress, step {self.state.global_step}")

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        records: Any = self.train_dataset if train_dataset is None else train_dataset
        if self.args.train_sampling_strategy != "group_by_length" or not hasattr(records, "__len__"):
            return super()._get_train_sampler(train_dataset)
        batch_size = self.args.train_batch_size * self.args.gradient_accumulation_steps
        return LengthGroupedSampler(batch_size, lengths=[len(record["text"]) for record in records])

    def _get_eval_sampler(self, eval_dataset: Any) -> None:
        return None  # in order, also under `group_by_length`

    def _save(self, output_dir: str | None = None, state_dict: dict | None = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            Path(str(output_dir or self.args.output_dir), TRAINING_ARGS_NAME).unlink(missing_ok=True)  # a pickle
