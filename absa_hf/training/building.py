"""The model that a run starts from."""

from collections.abc import Sequence

from ..checkpoints.loading import load_model
from ..core.modeling_absa import AbsaModel
from ..core.records import Record
from ..core.word_vectors import WordVectorModel
from ..data.vectors import read_vectors
from .adapting import adapt
from .arguments import DEFAULT_ENCODER, ModelArguments, setting
from .lora import add_lora


def build_model(
    architecture: type[AbsaModel], options: ModelArguments, train: Sequence[Record], dev: Sequence[Record]
) -> AbsaModel:
    """A new or an adapted model. It has the labels of the dev records too, and all else from the training records."""
    if sum(start is not None for start in (options.encoder, options.from_model, options.vectors)) > 1:
        raise ValueError("--encoder, --from and --vectors each say where to start. Give one of them.")
    own, both = architecture.settings_for(train), architecture.settings_for([*train, *dev])
    names = ("id2label", "class_weights", "star_scale", "least_stars")
    settings = {name: both[name] for name in names if name in both and both[name] != own.get(name)}
    settings |= dict(map(setting, options.set or ()))
    model: AbsaModel
    if options.from_model is not None:
        if not isinstance(start := load_model(options.from_model), architecture):
            found, wanted = type(start).__name__, architecture.__name__
            raise ValueError(f"{options.from_model} is a {found}, not a {wanted}. Use --encoder.")
        model = adapt(start, train, **settings)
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
