"""The base class of every architecture."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from huggingface_hub import CommitInfo, ModelCard
from transformers import AutoModel, PreTrainedModel, PreTrainedTokenizerBase

from .card_text import CardText
from .configuration_absa import AbsaConfig, Settings
from .encoders import HUB_OPTIONS, load_encoder, load_tokenizer, without_pooler
from .gold import gold_record
from .hooks import hooks
from .inputs import TextInput
from .loading import load_checkpoint
from .processing_absa import AbsaProcessor
from .publishing import publish
from .records import Record, RecordLike
from .remote_code import class_reference, is_our_class, save_model_code
from .runtimes import current_runner, use_runner
from .tensors import Tensors
from .training_policy import TrainingPolicy

_PUSH_OPTIONS = ("repo_id", "commit_message", "private", "token", "create_pr")


class AbsaModel(PreTrainedModel):
    """A model that is saved and loaded together with its tokenizer.

    An architecture implements `forward`, and names its other parts in four class attributes. `docs/architecture.md`
    describes how to add one.

    Attributes:
        config_class: Its settings.
        processor_class: Turns requests into the arguments of `forward`, and its outputs into records.
        training_policy: Says which labels it learns from, and how it is best trained.
        card_text: What a model card says about it.
    """

    config: AbsaConfig
    config_class: type[AbsaConfig] = AbsaConfig
    processor_class: ClassVar[type[AbsaProcessor]]
    training_policy: ClassVar[TrainingPolicy] = TrainingPolicy()
    card_text = CardText()

    _supports_sdpa = True
    accepts_loss_kwargs = True
    # A checkpoint that was saved during LoRA training holds merged weights, and the factors only for resuming.
    _keys_to_ignore_on_load_unexpected = [r"\.lora_[AB]\."]

    def __init__(self, config: AbsaConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self._tokenizer: PreTrainedTokenizerBase | None = None
        self._training_phases = 0
        self.has_fitted_statistics = False
        """Whether `fit_statistics` has set something, as opposed to a checkpoint's values being in place."""
        self.supports_gradient_checkpointing = config.runs_encoder
        if config.runs_encoder:
            if config.encoder_config is None:
                raise ValueError(
                    f"There is no `encoder_config`. Build the model with `{type(self).__name__}.from_encoder`."
                )
            self.encoder = encoder or without_pooler(AutoModel.from_config(config.encoder_config))

    @property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        """The tokenizer, which is saved and loaded with the model."""
        if self._tokenizer is None:
            raise AttributeError("The model has no tokenizer. Build it with `from_encoder`, or set `model.tokenizer`.")
        return self._tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer

    @property
    def processor(self) -> AbsaProcessor:
        """The processor for the model's current configuration and tokenizer."""
        return self.processor_class(self.config, self.tokenizer)

    def encode(self, inputs: TextInput | Iterable[TextInput], *, labelled: bool = False) -> Tensors:
        """Return the arguments of `forward`, on the CPU, for the pipeline's inputs or for `labelled` records."""
        is_single = isinstance(inputs, str | Mapping)
        items: Any = [inputs] if is_single else inputs
        return self.processor.encode_labelled(items) if labelled else self.processor.encode(items)

    def get_input_embeddings(self) -> torch.nn.Module:
        """Return the encoder's word embeddings."""
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: torch.nn.Module) -> None:
        """Replace the encoder's word embeddings."""
        self.encoder.set_input_embeddings(value)

    def run_encoder(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **more: torch.Tensor) -> torch.Tensor:
        """Return the encoder's last hidden states, `(batch, seq, hidden)`, using the calling pipeline's runtime."""
        return current_runner.get()(self, input_ids=input_ids, attention_mask=attention_mask.long(), **more)

    # The pipeline reaches this through the model, since as remote code the two have separate copies of `runtimes.py`.
    use_runner = staticmethod(use_runner)

    def train(self, mode: bool = True) -> Self:
        if mode or self.training:
            self._training_phases += 1
        return super().train(mode)

    def weights_state(self) -> Hashable:
        """Return a value that changes when the weights do, to tell whether something derived from them is stale.

        A fused optimizer does not raise a tensor's version, so each entry to and exit from training mode counts as a
        change too. Changes in the middle of training, and writes through `.data`, are not seen.
        """
        versions = [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in self.parameters()]
        return self._training_phases, tuple(versions)

    def fit_statistics(self, records: Sequence[Record]) -> None:
        """Set whatever the model counts in its gold training records, as opposed to learning it by gradient descent."""

    @classmethod
    def from_encoder(
        cls, encoder: str | PathLike[str], *, records: Iterable[RecordLike] | None = None, **settings: Any
    ) -> Self:
        """Build a new model over a pretrained encoder, ready to train.

        Args:
            encoder: A Hub id or a folder.
            records: The training data, which decides the labels and what else the model can learn.
            settings: Values for the configuration, and options of the Hub such as `token` and `revision`.
        """
        name = str(encoder)
        hub_options = {key: settings.pop(key) for key in (*HUB_OPTIONS, "revision") if key in settings}
        gold = [] if records is None else [gold_record(record) for record in records]
        cls.config_class.check_setting_names(settings)
        if records is not None:
            settings = cls.training_policy.settings_for(gold) | settings

        pretrained = load_encoder(name, **hub_options)
        if isinstance(pretrained.config, AbsaConfig):
            raise ValueError(
                f"{name} is a whole ABSA model, not an encoder. Load it with `from_pretrained` (`--from`)."
            )
        hub_id = None if Path(name).exists() else name
        model = cls._from_loaded_encoder(pretrained, settings | {"encoder_name": hub_id})
        model.tokenizer = load_tokenizer(name, **hub_options)
        model.fit_statistics(gold)
        return model.train()

    @classmethod
    def _from_loaded_encoder(cls, encoder: PreTrainedModel, settings: Settings) -> Self:
        # Unless it is told, the new configuration resets the attention implementation that the encoder has picked.
        attention = {"encoder_config": encoder.config._attn_implementation}
        settings = settings | {"encoder_config": encoder.config, "attn_implementation": attention}
        return cls(cls.config_class(**settings), encoder)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | PathLike[str], **options: Any
    ) -> Self:
        """Load a checkpoint, whole or delta, with its tokenizer. A missing weight is an error."""
        wants_report = options.pop("output_loading_info", False)
        model, report = load_checkpoint(cls, super().from_pretrained, str(pretrained_model_name_or_path), **options)
        model._after_loading()
        return (model, report) if wants_report else model  # type: ignore[return-value]

    def _after_loading(self) -> None:
        """Restore whatever a checkpoint does not hold, such as which weights are frozen."""

    @classmethod
    def register_for_auto_class(cls, auto_class: str | type = "AutoModel") -> None:
        """Have transformers publish the file of a user's own class. For our classes it does nothing.

        `save_pretrained` writes our code itself, as transformers cannot copy it out of nested folders. Also, a user's
        subclass would inherit the registration, and its file would be published unasked.
        """
        if not is_our_class(cls):
            super().register_for_auto_class(auto_class)

    def save_pretrained(
        self, save_directory: str | PathLike[str], is_main_process: bool = True, *args: Any, **kwargs: Any
    ) -> None:
        """Write a complete checkpoint: the weights, the tokenizer and the code that runs them."""
        folder = Path(save_directory)
        if folder.is_file():
            raise NotADirectoryError(f"{save_directory} is a file. Give a folder to save the model in.")
        should_push = kwargs.pop("push_to_hub", False)
        push_options = {key: kwargs.pop(key) for key in _PUSH_OPTIONS if key in kwargs}

        has_code = is_our_class(type(self))
        classes = {"AutoConfig": self.config_class, "AutoModel": type(self)} if has_code else {}
        self.config.auto_map = {auto_class: class_reference(cls) for auto_class, cls in classes.items()}
        super().save_pretrained(save_directory, is_main_process, *args, **kwargs)
        if not is_main_process:
            return
        self.tokenizer.save_pretrained(save_directory)
        if has_code:
            save_model_code(type(self), folder)
        if should_push:
            self.push_to_hub(push_options.pop("repo_id", folder.name), **push_options)

    def push_to_hub(  # type: ignore[override]
        self, repo_id: str, *, card: ModelCard | None = None, max_shard_size: int | str = "50GB", **options: Any
    ) -> CommitInfo:
        """Push a complete checkpoint, with transformers' usual options.

        Without a `card`, the repository keeps the one that it has, or gets a new one without scores.
        """
        options["commit_message"] = options.get("commit_message") or f"Upload {type(self).__name__}"
        options["tags"] = [*(self.model_tags or []), *(options.get("tags") or [])]
        new_card = None if hooks.new_card is None else partial(hooks.new_card, self)
        return publish(partial(self.save_pretrained, max_shard_size=max_shard_size), repo_id, card, new_card, **options)
