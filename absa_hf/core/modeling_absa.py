"""The base of every architecture: what the pipeline, the trainer and the scorer rely on."""

import copy
import dataclasses
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import AutoModel, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import ModelOutput, cached_file

from .configuration_absa import AbsaConfig
from .encoders import DELTA_NAME, load_encoder, load_tokenizer, merge_delta, quietly, weights_hash, without_pooler
from .gold import gold_record, gold_terms
from .inputs import Request, asked_of, gold_request, read_request
from .publishing import publish
from .records import Record
from .runtimes import current_runner, running
from .terms import label_settings, label_tensors
from .words import fold

if TYPE_CHECKING:
    from .pipeline_absa import AbsaPipeline  # noqa: F401 (this line makes every save copy the file)

logger = logging.getLogger(__name__)

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")


class AbsaModel(PreTrainedModel):
    """A model that carries its tokenizer and knows how records become its tensors, and its outputs records.

    An architecture implements `forward` and four steps. `split` turns each request into pieces, such as passages,
    whose `len` is the length of the row, or of each of the `rows`, that they fill. `collate` turns any pieces into the
    arguments of `forward`, `decode` reads a finding for each piece off the output, and `assemble` makes a record of a
    request's findings.
    """

    config: AbsaConfig
    config_class = AbsaConfig
    _auto_class: Any = "AutoModel"
    _supports_sdpa = True
    accepts_loss_kwargs = True
    # A checkpoint saved during LoRA training holds merged weights, and the factors only for resuming.
    _keys_to_ignore_on_load_unexpected = [r"\.lora_[AB]\."]

    serves: tuple[str, ...] = ()
    """Which of `terms`, `categories`, `segments` and `attention` a caller may ask for."""
    detects: ClassVar[bool] = False
    """Whether it finds terms or categories, each with a `detection_score`."""
    learns: ClassVar[tuple[str, ...]] = ("terms",)
    """Which of `terms`, `categories` and whole `reviews` it learns the labels of. One of reviews needs those."""
    batch_factor: ClassVar[int] = 1
    """How many times an encoder's usual number of tokens its batches hold."""
    own_learning_rates: ClassVar[dict[str, float]] = {}
    """The rates at which `AbsaTrainer` trains these members, whatever the rate of the rest."""
    reads_passages: ClassVar[bool] = False
    """Whether it reads several sentences at once, and so has to see such runs in training."""
    named_axes: dict[str, tuple[str, ...]] = dict.fromkeys(["classifier.weight", "classifier.bias"], ("labels",))
    """The weights whose first axes run over the `labels` or the `categories`."""
    counted = False
    """Whether what it counts comes from the records that it was built with, and not from a checkpoint."""

    summary: str = ""
    """What it does, for its card."""
    limits: tuple[str, ...] = ()
    """What every model of its architecture cannot do."""
    citation: ClassVar[str] = "The architecture is `absa_hf`'s own."
    new_card: ClassVar[Callable[[Any, str], Any] | None] = None
    """Makes the card for a repository that has none. Importing `absa_hf` sets it."""

    def __init__(self, config: AbsaConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self._tokenizer: PreTrainedTokenizerBase | None = None
        self._trainings = 0
        self.supports_gradient_checkpointing = self.runs_encoder
        if self.runs_encoder:
            if config.encoder_config is None:
                raise ValueError(
                    f"There is no `encoder_config`. Build the model with `{type(self).__name__}.from_encoder`."
                )
            self.encoder = encoder or without_pooler(AutoModel.from_config(config.encoder_config))

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.rpartition(".")[0] != __name__.rpartition(".")[0]:
            cls._auto_class = None  # or saving a user's subclass would publish the user's own file

    @property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        """The tokenizer, which is saved and loaded with the model."""
        if self._tokenizer is None:
            raise AttributeError("The model has no tokenizer. Build it with `from_encoder`, or set `model.tokenizer`.")
        return self._tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer

    def get_input_embeddings(self) -> torch.nn.Module:
        """The encoder's word embeddings."""
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: torch.nn.Module) -> None:
        """Replace the encoder's word embeddings."""
        self.encoder.set_input_embeddings(value)

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, **more: torch.Tensor) -> torch.Tensor:
        """The encoder's last states, `(batch, seq, hidden)`, by the runtime of the pipeline that is calling, if any."""
        return current_runner.get()(self, input_ids=input_ids, attention_mask=attention_mask.long(), **more)

    running = staticmethod(running)
    """Sets that runtime for a block. As remote code, a pipeline has another copy of these modules than its model."""

    def train(self, mode: bool = True) -> Self:
        self._trainings += mode or self.training  # a fused optimizer changes weights without a trace
        return super().train(mode)

    def weights_state(self) -> Any:
        """What changes whenever the weights do, outside of training mode, unless they are written through `.data`."""
        return self._trainings, [(one.data_ptr(), one.is_inference() or one._version) for one in self.parameters()]

    def split(self, requests: Sequence[Request]) -> Sequence[Sequence[Sized]]:
        """The pieces of each request. There may be none."""
        raise NotImplementedError

    def collate(self, pieces: Sequence[Any], labelled: bool = False) -> dict[str, torch.Tensor]:
        """The arguments of `forward`, with any labels of tokens if the pieces come from `labelled` records."""
        raise NotImplementedError

    def label_tensors(self, records: Sequence[Record]) -> dict[str, torch.Tensor]:
        """The `labels` of gold records, with a row for each record, as a `Trainer` takes for granted."""
        return label_tensors(records, self.config.labels)

    def decode(self, pieces: Sequence[Any], outputs: ModelOutput) -> list[Any]:
        """What the model found in each piece."""
        raise NotImplementedError

    def assemble(self, request: Request, findings: Sequence[Any]) -> Record:
        """The record that answers a request, from the findings of its pieces in order."""
        raise NotImplementedError

    def as_gold(self, record: Record) -> Record:
        """A gold record in the model's own terms, in which stars are sentiments."""
        return record

    def count(self, records: Sequence[Record]) -> None:
        """Take from the gold training records whatever the model counts rather than learns."""

    @property
    def runs_encoder(self) -> bool:
        """Whether it holds a whole pretrained encoder, as `encoder`."""
        return self.config.runs_encoder

    @property
    def finds_terms(self) -> bool:
        """Whether the model finds terms in raw text."""
        return False

    @property
    def token_limit(self) -> int:
        """The most tokens of a text that fit in one row. Two positions are special, and RoBERTa skips two more."""
        return getattr(self.config.get_text_config(), "max_position_embeddings", 512) - 4

    def training_defaults(self) -> dict[str, Any]:
        """The `learning_rate` and the least number of `epochs` that suit training the whole model."""
        return {"learning_rate": 1e-4 if self.encoder.config.hidden_size < 512 else 3e-5, "epochs": 4}

    @classmethod
    def table_subject(cls) -> str | None:
        """What a table that could be read in two ways is about. None leaves that to its cells."""
        return None if {"terms", "categories"} <= {*cls.learns} else cls.learns[0]

    @classmethod
    def settings_for(cls, records: Sequence[Record]) -> dict[str, Any]:
        """The configuration values that follow from the training data."""
        return label_settings((term.sentiment for one in records for term in gold_terms(one).values()), "terms")

    def adapted_settings(self, derived: dict[str, Any]) -> dict[str, Any]:
        """The `settings_for` further training data, less what would make the model forget something that it can do."""
        own = {name: getattr(self.config, name) for name in derived}
        if {*map(fold, derived.get("categories", ()))} <= {*map(fold, own.get("categories", ()))}:
            derived = derived | {name: value for name, value in own.items() if name == "categories"}
        return derived | {name: True for name, value in own.items() if value is True}

    def request(self, item: Any, **asked: Any) -> Request:
        """Check one input. What the input itself asks for takes the place of `asked`."""
        asked |= asked_of(item)
        for key in asked:
            if key not in self.serves and key != "threshold":
                instead = " or ".join(f"`{name}=`" for name in self.serves) or "the text alone"
                raise ValueError(f"{type(self).__name__} cannot serve `{key}`. Leave it out, or use {instead}.")
        return self.check(read_request(item, **asked))

    def check(self, request: Request) -> Request:
        """A place to refuse or complete a request, before any work is done on it."""
        return request

    def encode(self, inputs: Iterable[Any], *, labelled: bool = False) -> dict[str, torch.Tensor]:
        """The arguments of `forward`, on the CPU, for a list of the pipeline's inputs or of `labelled` records."""
        inputs = [inputs] if isinstance(inputs, str | Mapping) else inputs
        requests = [self.check(gold_request(item)) if labelled else self.request(item) for item in inputs]
        tensors = self.collate([piece for pieces in self.split(requests) for piece in pieces], labelled)
        return tensors | self.label_tensors([one.gold for one in requests if one.gold]) if labelled else tensors

    @classmethod
    def from_encoder(
        cls, encoder: str | PathLike[str], *, records: Iterable[Mapping[str, Any]] | None = None, **settings: Any
    ) -> Self:
        """A new model, ready to train, over a pretrained encoder.

        Args:
            encoder: A Hub id or a folder.
            records: The training data, which decides the labels and what else the model can learn.
            settings: Values for the configuration, and options of the Hub such as `token` and `revision`.
        """
        name = str(encoder)
        hub_options = {key: settings.pop(key) for key in (*_HUB_OPTIONS, "revision") if key in settings}
        gold = None if records is None else [gold_record(record) for record in records]
        settings = cls.checked_settings(gold, settings)
        pretrained = load_encoder(name, **hub_options)
        if isinstance(pretrained.config, AbsaConfig):
            raise ValueError(
                f"{name} is a whole ABSA model, not an encoder. Load it with `from_pretrained` (`--from`)."
            )
        model = cls._over(pretrained, settings | {"encoder_name": None if Path(name).exists() else name})
        model.tokenizer = load_tokenizer(name, **hub_options)
        model.count(gold or [])
        return model.train()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a checkpoint, whole or delta, with its tokenizer. A missing weight is an error."""
        name = str(pretrained_model_name_or_path)
        hub_options = {key: kwargs[key] for key in _HUB_OPTIONS if key in kwargs}
        place = hub_options | {key: kwargs[key] for key in ("revision", "subfolder") if key in kwargs}
        wants_report = kwargs.pop("output_loading_info", False)
        config = kwargs.pop("config", None) or name
        if isinstance(config, str | PathLike):
            with quietly():
                config, kwargs = cls.config_class.from_pretrained(config, return_unused_kwargs=True, **kwargs)
        if config.model_type != cls.config_class.model_type:
            raise ValueError(
                f"{name} holds a model of type {config.model_type!r}, not {cls.config_class.model_type!r}. Use "
                f"`AutoModel.from_pretrained`, or `{cls.__name__}.from_encoder` to train a new model over an encoder."
            )

        source: str | None = name
        options: dict[str, Any] = {"use_safetensors": True} | kwargs | place | {"ignore_mismatched_sizes": True}
        try:
            if config.delta is not None:
                options["state_dict"] = cls._delta_weights(
                    str(cached_file(name, DELTA_NAME, **place)), config, hub_options
                )
                source, config = None, copy.deepcopy(config)
                config.delta = None
            with quietly():
                loaded: Any = super().from_pretrained(source, *args, config=config, output_loading_info=True, **options)
        except SafetensorError as error:
            raise OSError(
                f"The weights of {name} are damaged or cut short ({error}). Save or download it again."
            ) from None
        model, report = loaded
        if missing := sorted(report["missing_keys"]):
            raise OSError(f"{name} lacks {len(missing)} weights, such as {missing[0]}. Save or download it again.")
        if report["mismatched_keys"] and not kwargs.get("ignore_mismatched_sizes"):
            key, saved, wanted = min(report["mismatched_keys"])
            raise ValueError(
                f"In {name}, {key} has the shape {tuple(saved)}, and the configuration asks for {tuple(wanted)}. "
                "For a fresh head with other labels, pass `ignore_mismatched_sizes=True`."
            )
        if fresh := sorted(key for key, *_ in report["mismatched_keys"]):
            logger.warning("These weights are new, so train the model before it predicts: %s", ", ".join(fresh))
        model.name_or_path = model.config.name_or_path = name
        model.tokenizer = load_tokenizer(name, config=config.get_text_config(), **place)
        return (model, report) if wants_report else model

    def save_pretrained(self, save_directory: Any, is_main_process: bool = True, *args: Any, **kwargs: Any) -> None:
        """Write a complete checkpoint: the weights, the tokenizer and the code that runs them."""
        if Path(save_directory).is_file():
            raise NotADirectoryError(f"{save_directory} is a file. Give a folder to save the model in.")
        pushes = kwargs.pop("push_to_hub", False)
        hub_keys = "repo_id", "commit_message", "private", "token", "create_pr"
        hub = {"repo_id": Path(save_directory).name} | {key: kwargs.pop(key) for key in hub_keys if key in kwargs}
        super().save_pretrained(save_directory, is_main_process, *args, **kwargs)
        if is_main_process:
            self.tokenizer.save_pretrained(save_directory)
            if pushes:
                self.push_to_hub(**hub)

    def push_to_hub(self, repo_id: str, *, card: Any = None, **options: Any) -> Any:
        """Push a complete checkpoint, with transformers' usual options.

        Without a `card`, the repository keeps its own, or gets a new one that has no scores.
        """
        return publish(self, repo_id, card, AbsaModel.new_card, **options)

    @classmethod
    def borrowed_weights(cls, encoder: PreTrainedModel, config: AbsaConfig) -> dict[str, torch.Tensor]:
        """The weights that the model takes from a pretrained encoder, under its own names for them."""
        return encoder.state_dict(prefix="encoder.")

    @classmethod
    def _over(cls, encoder: PreTrainedModel, settings: dict[str, Any]) -> Self:
        # Unless told, the new configuration resets the attention that the encoder has picked.
        attention = {"encoder_config": encoder.config._attn_implementation}
        settings = settings | {"encoder_config": encoder.config, "attn_implementation": attention}
        return cls(cls.config_class(**settings), encoder)

    @classmethod
    def checked_settings(cls, records: Sequence[Record] | None, given: dict[str, Any]) -> dict[str, Any]:
        """The settings that follow from the records, under those given, which are checked for misspellings."""
        known = {field.name for field in dataclasses.fields(cls.config_class)}
        if unknown := sorted(given.keys() - known):
            own = known - {field.name for field in dataclasses.fields(AbsaConfig)} | {"id2label", "language"}
            raise TypeError(f"{cls.config_class.__name__} has no setting {unknown[0]!r}. Use any of {sorted(own)}.")
        return given if records is None else cls.settings_for(records) | given

    @classmethod
    def _delta_weights(cls, path: str, config: Any, hub_options: dict[str, Any]) -> dict[str, torch.Tensor]:
        delta, expected = load_file(path), config.delta
        if len(delta) != expected["tensors"]:
            raise OSError(
                f"{path} holds {len(delta)} tensors, not {expected['tensors']}. Install or download it again."
            )
        borrowed = cls.borrowed_weights(load_encoder(config.encoder_name, **hub_options), config)
        if (found := weights_hash(borrowed)) != expected["encoder_hash"]:
            raise OSError(
                f"The weights of {config.encoder_name} (digest {found[:12]}) are not those that this model was trained "
                f"over ({expected['encoder_hash'][:12]}). Delete that encoder from the Hugging Face cache to fetch it "
                "again, or upgrade absa-hf."
            )
        return merge_delta(delta, borrowed)
