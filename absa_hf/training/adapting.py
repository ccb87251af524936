"""Going on from a trained model, on data that may have other labels or categories."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from ..core.modeling_absa import AbsaModel
from ..core.records import gold_record

Model = TypeVar("Model", bound=AbsaModel)


def adapt(model: Model, records: Iterable[Mapping[str, Any]], **settings: Any) -> Model:
    """A copy of a trained model, ready to train further, whose labels and categories are those of `records`.

    A label that the model has already keeps its part of the head, and a new one gets a fresh part. If the records name
    no new category, the model keeps all of its own. `settings` change the configuration.
    """
    gold, old = [gold_record(record) for record in records], model.config
    derived = model.adapted_settings(model.settings_for(gold)) | model.checked_settings(None, settings)
    kept = {name: value for name, value in vars(copy.deepcopy(old)).items() if name in old.__dataclass_fields__}
    kept |= {"id2label": None, "label2id": None}
    adapted = type(model)(type(old)(**kept | derived))
    adapted.tokenizer = model.tokenizer

    labels, weights = adapted.config.labels, adapted.state_dict()
    shared = [(row, old.labels.index(label)) for row, label in enumerate(labels) if label in old.labels]
    for name, tensor in model.state_dict().items():
        if name not in weights:
            continue
        if "classifier" in name and weights[name].shape[1:] == tensor.shape[1:]:
            for row, old_row in shared:
                weights[name][row] = tensor[old_row]
        elif weights[name].shape == tensor.shape:
            weights[name].copy_(tensor)
    if labels != old.labels or derived.get("categories") != getattr(old, "categories", None):
        adapted.count(gold)
    return adapted.train()
