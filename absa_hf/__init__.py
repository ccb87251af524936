"""Aspect-based sentiment analysis for the Hugging Face stack. Importing it registers the models and the pipeline."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from transformers import AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import DEFAULT_EXTRACTOR, DEFAULT_MODEL, FOLDER, bundled
from .core.card_text import CardText
from .core.configuration_absa import AbsaConfig
from .core.hooks import hooks
from .core.modeling_absa import AbsaModel
from .core.pipeline_absa import AbsaPipeline
from .core.processing_absa import AbsaProcessor
from .core.records import Aspect, Record
from .core.registry import ARCHITECTURES as ARCHITECTURES
from .core.registry import register_architecture
from .core.training_policy import TrainingPolicy
from .evaluation import metric_path
from .models.hier_gcn.configuration_hier_gcn import HierGcnConfig
from .models.hier_gcn.modeling_hier_gcn import HierGcnModel
from .models.joint.calibration import calibrate
from .models.joint.configuration_joint import JointConfig
from .models.joint.modeling_joint import JointModel
from .models.lsa.configuration_lsa import LsaConfig
from .models.lsa.modeling_lsa import LsaModel
from .models.man.configuration_man import ManConfig
from .models.man.modeling_man import ManModel
from .models.milnet.configuration_milnet import MilnetConfig
from .models.milnet.modeling_milnet import MilnetModel
from .models.milnet.snippets import snippets
from .models.milnet.thresholds import fit_thresholds
from .models.ram.configuration_ram import RamConfig
from .models.ram.modeling_ram import RamModel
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
    from .training.adaptation import adapt
    from .training.collator import AbsaCollator
    from .training.lora import add_lora
    from .training.trainer import AbsaTrainer

__all__ = [
    "AbsaCollator",
    "AbsaConfig",
    "AbsaEvaluator",
    "AbsaModel",
    "AbsaPipeline",
    "AbsaProcessor",
    "AbsaTrainer",
    "Aspect",
    "CardText",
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
    "Record",
    "Report",
    "TrainingPolicy",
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
    "register_architecture",
    "score",
    "snippets",
    "split_by_text",
    "to_dataset",
]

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
    "adapt": ".training.adaptation",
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


def _imported_on_first_call(module: str, name: str) -> Callable[..., Any]:
    return lambda *args: getattr(import_module(module, __name__), name)(*args)


register_architecture("joint", JointModel)
register_architecture("lsa", LsaModel)
register_architecture("ram", RamModel)
register_architecture("hier-gcn", HierGcnModel)
register_architecture("man", ManModel)
register_architecture("milnet", MilnetModel)

hooks.default_extractor = str(FOLDER / DEFAULT_EXTRACTOR)
hooks.new_card = _imported_on_first_call(".training.card", "model_card")
hooks.as_records = _imported_on_first_call(".data.reading", "as_records")
AbsaPipeline.runtimes["int8"] = _imported_on_first_call(".runtimes.int8", "Int8Runner")
PIPELINE_REGISTRY.register_pipeline(
    "absa",
    pipeline_class=AbsaPipeline,
    pt_model=AutoModel,
    default={"model": (str(FOLDER / DEFAULT_MODEL), "main")},
    type="text",
)
