"""Predicting a job's chunks on Ray Data."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock

from ..checkpoints.loading import load_model
from ..core.extras import import_extra
from ..core.modeling_absa import AbsaModel
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from .job import Chunk, ChunkPredictor, model_digest

# This many chunks for each worker are in memory at once. They are minutes of work, and workers start in seconds.
_CHUNKS_PER_WORKER = 64


class ModelReference(NamedTuple):
    """The name by which a worker loads a model, and the digest that the model has to have."""

    name: str
    digest: str


class Worker:
    """One copy of the pipeline. It loads the models by name, and checks that they are the same as the job's."""

    def __init__(self, references: Mapping[str, ModelReference], options: dict[str, Any], runtime: str) -> None:
        models = {role: load_model(reference.name) for role, reference in references.items()}
        for role, (name, digest) in references.items():
            if model_digest(models[role]) != digest:
                raise ValueError(f"This machine's {name} is not the job's. Give every machine the same model.")
        model = models.pop("model")
        self.absa = AbsaPipeline(model, runtime=runtime, **(options | models))

    def __call__(self, row: dict[str, str]) -> dict[str, str]:
        """Predict one chunk. It travels as JSON, so that Ray does not fit the records to an Arrow schema."""
        return {"chunk": json.dumps(self.absa(json.loads(row["chunk"])))}


@contextmanager
def on_ray(
    address: str | None, models: Mapping[str, tuple[str, AbsaModel]], options: dict[str, Any], runtime: str
) -> Iterator[ChunkPredictor]:
    """Connect to Ray, and yield a function that predicts chunks on its workers.

    Args:
        address: The address of a cluster. Without one, a Ray is started that listens on this machine's loopback alone.
        models: Under the key `model`, and under `extractor` if there is one, the model's name and the loaded model.
        options: The pipeline's other options.
    """
    ray = _start_ray(address)
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        worker_count, worker_resources = _plan_workers(ray.cluster_resources(), runtime)
        references = {role: _reference(name, model) for role, (name, model) in models.items()}

        def predict(chunks: Iterable[Chunk]) -> Iterator[list[Record]]:
            for group in batched(chunks, worker_count * _CHUNKS_PER_WORKER, strict=False):
                rows = [{"chunk": json.dumps(chunk)} for chunk in group]
                predictions = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                    Worker,
                    fn_constructor_args=(references, options, runtime),
                    compute=ray.data.ActorPoolStrategy(size=min(worker_count, len(rows))),
                    **worker_resources,
                )
                for row in predictions.iter_rows():
                    yield json.loads(row["chunk"])

        yield predict
    finally:
        ray.shutdown()


def _start_ray(address: str | None) -> ModuleType:
    """Import Ray, connect to the cluster at `address` or start a local one, and return the module."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, this keeps Ray on loopback.
    ray = import_extra("ray", "ray")
    import_extra("ray.data", "ray")
    # Ray's API server asks cloud metadata addresses where it runs, even with usage reporting off. A job needs none.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False)
    return ray


def _plan_workers(resources: Mapping[str, float], runtime: str) -> tuple[int, dict[str, int]]:
    """Return the number of workers and what each reserves: a GPU if there are any, or else a core."""
    if resources.get("GPU") and runtime != "int8":  # int8 runs only on a CPU.
        return int(resources["GPU"]), {"num_gpus": 1}
    return int(resources["CPU"]), {"num_cpus": 1}


def _reference(name: str, model: AbsaModel) -> ModelReference:
    if Path(name).exists():  # A worker may have another working directory.
        name = str(Path(name).resolve())
    return ModelReference(name, model_digest(model))
