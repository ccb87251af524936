"""Going on from a trained model, on data that may have other labels or categories."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from ..core.configuration_absa import AbsaConfig
from ..core.gold import gold_record
from ..core.modeling_absa import AbsaModel
from ..core.records import RecordLike
from ..core.training_policy import Axis
from ..core.words import fold


def adapt[Model: AbsaModel](model: Model, records: Iterable[RecordLike], **settings: Any) -> Model:
    """Return a copy of a trained model, ready to train further, whose labels and categories are those of `records`.

    A label or a category that the model has already keeps its weights, and a new one gets fresh ones. If the records
    name no new category, the model keeps all of its own. `settings` change the configuration.
    """
    gold = [gold_record(record) for record in records]
    policy, old_config = model.training_policy, model.config
    old_config.check_setting_names(settings)
    settings = policy.adapted_settings(old_config, policy.settings_for(gold)) | settings

    old_values = vars(copy.deepcopy(old_config))
    kept_settings = {name: value for name, value in old_values.items() if name in old_config.__dataclass_fields__}
    kept_settings.update(id2label=None, label2id=None)
    new_config = type(old_config)(**kept_settings | settings)
    adapted = type(model)(new_config)
    adapted.tokenizer = model.tokenizer

    new_names, old_names = _axis_names(new_config), _axis_names(old_config)
    new_weights, named_axes = adapted.state_dict(), policy.named_axes(old_config)
    for key, old_weight in model.state_dict().items():
        if key in new_weights:
            axes = [(new_names[axis], old_names[axis]) for axis in named_axes.get(key, ())]
            _copy_shared_parts(new_weights[key], old_weight, axes)
    if new_names != old_names:
        adapted.fit_statistics(gold)
    return adapted.train()


def _axis_names(config: AbsaConfig) -> dict[Axis, list[str]]:
    """Return the name of each part along each kind of axis. An axis that is not divided has one nameless part."""
    categories = [fold(name) for name in config.known_categories]
    return {"labels": config.labels, "categories": categories or [""], "outputs": [""]}


def _copy_shared_parts(new: torch.Tensor, old: torch.Tensor, axes: Sequence[tuple[list[str], list[str]]]) -> None:
    """Copy the parts of `old` that `new` has too. `axes` holds the new and the old names along each leading axis."""
    if not axes or len(new) == 0:
        if new.shape == old.shape:
            new.copy_(old)
        return
    (new_names, old_names), *inner_axes = axes
    old_parts = dict(zip(old_names, old.chunk(len(old_names)), strict=True))
    for name, new_part in zip(new_names, new.chunk(len(new_names)), strict=True):
        if name in old_parts:
            _copy_shared_parts(new_part.squeeze(0), old_parts[name].squeeze(0), inner_axes)
