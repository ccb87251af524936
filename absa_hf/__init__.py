"""Aspect-based sentiment analysis for the Hugging Face stack. Importing it registers the models and the pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import DEFAULT_EXTRACTOR, DEFAULT_MODEL, FOLDER, bundled
from .core.configuration_absa import AbsaConfig
from .core.configuration_hier_gcn import HierGcnConfig
from .core.configuration_joint import JointConfig
from .core.configuration_lsa import LsaConfig
from .core.configuration_man import ManConfig
from .core.configuration_milnet import MilnetConfig
from .core.configuration_ram import RamConfig
from .core.modeling_absa import AbsaModel
from .core.modeling_hier_gcn import HierGcnModel
from .core.modeling_joint import JointModel
from .core.modeling_lsa import LsaModel
from .core.modeling_man import ManModel
from .core.modeling_milnet import MilnetModel
from .core.modeling_ram import RamModel
from .core.pipeline_absa import AbsaPipeline
from .evaluation import metric_path
from .report.snippets import snippets
from .version import __version__ as __version__

if TYPE_CHECKING:
    from .data.reading import read_records
    from .data.schema import features, to_dataset
    from .data.splits import split_by_text
    from .data.vectors import read_vectors
    from .evaluation.evaluator import AbsaEvaluator
    from .evaluation.scoring import evaluate_model, score
    from .report.highlighting import highlight
    from .report.summary import Report
    from .training.adapting import adapt
    from .training.calibration import calibrate
    from .training.collator import AbsaCollator
    from .training.lora import add_lora
    from .training.thresholds import fit_thresholds
    from .training.trainer import AbsaTrainer

__all__ = [
    "AbsaCollator",
    "AbsaConfig",
    "AbsaEvaluator",
    "AbsaModel",
    "AbsaPipeline",
    "AbsaTrainer",
    "HierGcnConfig",
    "HierGcnModel",
    "JointConfig",
    "JointModel",
    "LsaConfig",
    "LsaModel",
    "ManConfig",
    "ManModel",
    "MilnetConfig",
    "MilnetModel",
    "RamConfig",
    "RamModel",
    "Report",
    "adapt",
    "add_lora",
    "bundled",
    "calibrate",
    "evaluate_model",
    "features",
    "fit_thresholds",
    "highlight",
    "metric_path",
    "read_records",
    "read_vectors",
    "score",
    "snippets",
    "split_by_text",
    "to_dataset",
]

ARCHITECTURES: dict[str, type[AbsaModel]] = {
    "joint": JointModel,
    "lsa": LsaModel,
    "ram": RamModel,
    "hier-gcn": HierGcnModel,
    "man": ManModel,
    "milnet": MilnetModel,
}

# These need `datasets`, pandas, `peft` or the Trainer, which take seconds to import and which prediction does without.
_LAZY = {
    "read_records": ".data.reading",
    "read_vectors": ".data.vectors",
    "features": ".data.schema",
    "to_dataset": ".data.schema",
    "split_by_text": ".data.splits",
    "evaluate_model": ".evaluation.scoring",
    "score": ".evaluation.scoring",
    "AbsaEvaluator": ".evaluation.evaluator",
    "Report": ".report.summary",
    "highlight": ".report.highlighting",
    "adapt": ".training.adapting",
    "calibrate": ".training.calibration",
    "fit_thresholds": ".training.thresholds",
    "AbsaCollator": ".training.collator",
    "add_lora": ".training.lora",
    "AbsaTrainer": ".training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


def _new_card(model: AbsaModel, name: str) -> Any:
    return import_module(".training.card", __name__).model_card(model, name)


def _int8_runner(model: AbsaModel) -> Any:
    return import_module(".runtimes.int8", __name__).Int8Runner(model)


for _model in ARCHITECTURES.values():
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
AbsaModel.new_card = _new_card
AbsaPipeline.default_extractor = str(FOLDER / DEFAULT_EXTRACTOR)
AbsaPipeline.runtimes["int8"] = _int8_runner
PIPELINE_REGISTRY.register_pipeline(
    "absa",
    pipeline_class=AbsaPipeline,
    pt_model=AutoModel,
    default={"model": (str(FOLDER / DEFAULT_MODEL), "main")},
    type="text",
)
