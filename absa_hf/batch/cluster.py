"""Answering a job's chunks on Ray Data."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from ..checkpoints.loading import load_model
from ..core.batching import windows
from ..core.extras import import_extra
from ..core.pipeline_absa import AbsaPipeline
from ..core.records import Record
from .job import Answerer, model_digest

_CHUNKS_PER_WORKER = 64  # in memory at once; minutes of work, beside the seconds that workers take to start


class Worker:
    """One copy of the pipeline. It loads the models by name, and checks that they are the job's own."""

    def __init__(self, models: dict[str, tuple[str, str]], asked: dict[str, Any], runtime: str) -> None:
        loaded = {role: load_model(name) for role, (name, _) in models.items()}
        for role, (name, digest) in models.items():
            if model_digest(loaded[role]) != digest:
                raise ValueError(f"This machine's {name} is not the job's. Give every machine the same model.")
        self.absa = AbsaPipeline(loaded.pop("model"), runtime=runtime, **asked | loaded)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        return {"chunk": json.dumps(self.absa(json.loads(row["chunk"])))}


@contextmanager
def on_ray(
    address: str | None, models: dict[str, tuple[str, Any]], asked: dict[str, Any], runtime: str
) -> Iterator[Answerer]:
    """An answerer with a worker on each GPU or, if there are none or the `runtime` is int8, on each core.

    Args:
        address: Of a cluster. Without one, a Ray is started that listens on this machine's loopback alone.
        models: The name and the loaded `model`, and the same of any `extractor`.
    """
    ray = _start(address)
    try:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        resources = ray.cluster_resources()
        workers, needs = (
            (resources["GPU"], {"num_gpus": 1})
            if resources.get("GPU") and runtime != "int8"
            else (resources["CPU"], {"num_cpus": 1})
        )
        named = {
            role: (str(Path(name).resolve()) if Path(name).exists() else name, model_digest(model))
            for role, (name, model) in models.items()
        }

        def answer(chunks: Iterable[list[Record]]) -> Iterator[list[Record]]:
            for group in windows(chunks, lambda _: 1, int(workers) * _CHUNKS_PER_WORKER):
                rows = ray.data.from_items(
                    [{"chunk": json.dumps(one)} for one in group], override_num_blocks=len(group)
                )
                pool = ray.data.ActorPoolStrategy(size=min(int(workers), len(group)))
                answers = rows.map(Worker, fn_constructor_args=(named, asked, runtime), compute=pool, **needs)
                yield from (json.loads(row["chunk"]) for row in answers.iter_rows())

        yield answer
    finally:
        ray.shutdown()


def _start(address: str | None) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray on loopback
    ray = import_extra("ray", "ray")
    import_extra("ray.data", "ray")
    # Ray's API server asks cloud metadata addresses where it runs, even with usage reporting off. A job needs none.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False)
    return ray
