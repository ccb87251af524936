"""Going on from a trained model, on data that may have other labels or categories."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import torch

from ..core.gold import gold_record
from ..core.modeling_absa import AbsaModel
from ..core.words import fold

Model = TypeVar("Model", bound=AbsaModel)


def adapt[Model: AbsaModel](model: Model, records: Iterable[Mapping[str, Any]], **settings: Any) -> Model:
    """A copy of a trained model, ready to train further, whose labels and categories are those of `records`.

    A label or a category that the model has already keeps its weights, and a new one gets fresh ones. If the records
    name no new category, the model keeps all of its own. `settings` change the configuration.
    """
    gold, old = [gold_record(record) for record in records], model.config
    derived = model.adapted_settings(model.settings_for(gold)) | model.checked_settings(None, settings)
    kept = {name: value for name, value in vars(copy.deepcopy(old)).items() if name in old.__dataclass_fields__}
    kept |= {"id2label": None, "label2id": None}
    adapted = type(model)(type(old)(**kept | derived))
    adapted.tokenizer = model.tokenizer

    names, weights = {"new": _names(adapted), "old": _names(model)}, adapted.state_dict()
    for key, tensor in model.state_dict().items():
        if key in weights:
            axes = model.named_axes.get(key, ())
            _carry(weights[key], tensor, [(names["new"][axis], names["old"][axis]) for axis in axes])
    if names["new"] != names["old"]:
        adapted.count(gold)
    return adapted.train()


def _names(model: AbsaModel) -> dict[str, list[str]]:
    categories = [fold(name) for name in getattr(model.config, "categories", ())]
    return {"labels": model.config.labels, "categories": categories or [""], "outputs": [""]}


def _carry(new: torch.Tensor, old: torch.Tensor, axes: list[tuple[list[str], list[str]]]) -> None:
    """Copy the parts of `old` that `new` has too. Each of the first `axes` is its new names and its old ones."""
    if axes and len(new):
        (names, old_names), *rest = axes
        old_parts = dict(zip(old_names, old.chunk(len(old_names)), strict=True))
        for name, part in zip(names, new.chunk(len(names)), strict=True):
            if name in old_parts:
                _carry(part.squeeze(0), old_parts[name].squeeze(0), rest)
    elif new.shape == old.shape:
        new.copy_(old)
