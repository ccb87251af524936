"""The model that a run starts from."""

from collections.abc import Sequence

from ..checkpoints.loading import load_model
from ..core.configuration_absa import Settings
from ..core.modeling_absa import AbsaModel
from ..core.modeling_word_vectors import WordVectorModel
from ..core.records import Record
from ..core.training_policy import TrainingPolicy
from ..data.vectors import read_vectors
from .adaptation import adapt
from .arguments import DEFAULT_ENCODER, ModelArguments, parse_setting
from .lora import add_lora


def build_model(
    architecture: type[AbsaModel], options: ModelArguments, train: Sequence[Record], dev: Sequence[Record]
) -> AbsaModel:
    """Return a new or an adapted model. Its labels cover the dev records too, and all else comes from `train`."""
    if sum(start is not None for start in (options.encoder, options.from_model, options.vectors)) > 1:
        raise ValueError("--encoder, --from and --vectors each say where to start. Give one of them.")
    settings = _labels_covering_dev(architecture.training_policy, train, dev)
    settings |= dict(map(parse_setting, options.set or ()))

    if options.from_model is not None:
        model = adapt(_load_trained_model(options.from_model, architecture), train, **settings)
    elif options.vectors is None:
        model = architecture.from_encoder(options.encoder or DEFAULT_ENCODER, records=train, **settings)
    elif issubclass(architecture, WordVectorModel):
        vectors = None if options.vectors == "random" else read_vectors(options.vectors, train)
        model = architecture.from_vectors(vectors, records=train, **settings)
    else:
        raise ValueError(f"{architecture.__name__} runs an encoder and reads no --vectors. Use --encoder.")
    if options.lora is not None:
        add_lora(model, options.lora)
    return model


def _labels_covering_dev(policy: TrainingPolicy, train: Sequence[Record], dev: Sequence[Record]) -> Settings:
    """Return the label settings that the dev records change, for example by having a label that `train` lacks."""
    from_train, from_both = policy.settings_for(train), policy.settings_for([*train, *dev])
    return {
        name: from_both[name]
        for name in policy.label_setting_names
        if name in from_both and from_both[name] != from_train.get(name)
    }


def _load_trained_model(name: str, architecture: type[AbsaModel]) -> AbsaModel:
    model = load_model(name)
    if not isinstance(model, architecture):
        raise ValueError(f"{name} is a {type(model).__name__}, not a {architecture.__name__}. Use --encoder.")
    return model
