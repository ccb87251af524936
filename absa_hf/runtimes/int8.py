"""The `int8` runtime: a model's encoder in ONNX Runtime, converted on first use and cached."""

import hashlib
import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path

from ..core.encoders import weights_hash
from ..core.extras import import_extra
from ..core.modeling_absa import AbsaModel
from .exporting import OUTPUT, check_encoder, input_names, save_encoder

logger = logging.getLogger(__name__)

CONVERSION = 1
"""Part of the name of what is cached. Raise it with any change to what `convert` writes."""
WEIGHT_STEPS = 127 if any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni"))) else 63
"""On each side of zero. Without VNNI instructions, sums of products of eight bits would overflow."""
_SAMPLE, _GRAPH = Path(__file__).with_name("sample.txt"), "encoder.onnx"


class Int8Runner:
    """Runs a model's encoder in int8. If the weights change, as by training, it converts them again."""

    def __init__(self, model: AbsaModel | None = None) -> None:
        self._lock, self._state = Lock(), None
        if model is not None:
            self._session_for(model)

    def __call__(self, model: AbsaModel, **inputs: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._session_for(model).run([OUTPUT], _feed(input_names(model), inputs))[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()  # a copy opens sessions of its own on first use

    def _session_for(self, model: AbsaModel) -> Any:
        """The session of the model's present weights that takes as many threads as torch does on this thread."""
        with self._lock:
            if model.weights_state() != self._state:
                self._folder = _converted(model)
                self._sessions: dict[int, Any] = {}
                self._state = model.weights_state()
            if (threads := torch.get_num_threads()) not in self._sessions:
                try:
                    self._sessions[threads] = _session(self._folder / _GRAPH)
                except Exception as error:  # ONNX Runtime's errors have no narrower base
                    folder = self._folder
                    raise OSError(f"The int8 encoder in {folder} is damaged ({error}). Delete that folder.") from None
            return self._sessions[threads]


def _converted(model: AbsaModel) -> Path:
    """The folder in the cache that holds the model's int8 encoder."""
    check_encoder(model.eval())
    _runtime()
    folder = cached_assets_path("absa_hf", "int8") / _digest(model)
    if not folder.exists():  # a cache that is filled already may be read-only
        with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                logger.warning(f"Converting the encoder to int8, which is done once and kept in {folder}.")
                convert(model, Path(scratch)).rename(folder)
    return folder


def convert(model: AbsaModel, scratch: Path) -> Path:
    """Write the int8 graph in a new folder within `scratch`, and return that."""
    onnx = import_extra("onnx", "onnx")
    from .quantising import quantise, weight_products

    save_encoder(model, scratch / _GRAPH, apart=True)
    probe = onnx.load(scratch / _GRAPH, load_external_data=False)
    names = list(weight_products(probe))
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    onnx.save(probe, scratch / "probe.onnx")

    session, peaks = _session(scratch / "probe.onnx"), dict.fromkeys(names, np.zeros(1, np.float32))
    for text in _SAMPLE.read_text(encoding="utf-8").splitlines():
        ids = torch.tensor([model.tokenizer(text, verbose=False)["input_ids"][: model.token_limit]])
        feed = _feed(input_names(model), {"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        for name, states in zip(names, session.run(names, feed), strict=True):
            peaks[name] = np.maximum(peaks[name], np.abs(states).reshape(-1, states.shape[-1]).max(axis=0))
    del session

    graph, folder = onnx.load(scratch / _GRAPH), scratch / "int8"
    quantise(graph, peaks, WEIGHT_STEPS)
    folder.mkdir()
    onnx.save(graph, folder / _GRAPH, save_as_external_data=True, location="weights")
    return folder


def _digest(model: AbsaModel) -> str:
    settings = {
        name: value for name, value in model.config.to_dict()["encoder_config"].items() if "version" not in name
    }
    weights = [weights_hash({name: tensor}) for name, tensor in model.encoder.state_dict().items()]
    parts = CONVERSION, WEIGHT_STEPS, weights, sorted(settings.items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _feed(names: list[str], inputs: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    inputs = {"token_type_ids": torch.zeros_like(inputs["input_ids"])} | inputs
    return {name: inputs[name].long().numpy() for name in names}


def _runtime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or importing it reports to its maker
    return import_extra("onnxruntime", "onnx")


def _session(path: Path) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between runs, torch needs the cores
    slow = ["SkipLayerNormFusion", "BiasGeluFusion"]  # their kernels are slower than those that they replace
    return runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slow)
