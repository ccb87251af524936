"""The `int8` runtime: a model's encoder in ONNX Runtime, converted on first use and cached."""

import hashlib
import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path

from ..core.encoders import weights_hash
from ..core.extras import import_extra
from ..core.modeling_absa import AbsaModel
from .onnx_graph import OUTPUT, check_encoder, input_names, save_encoder

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

logger = logging.getLogger(__name__)

CONVERSION = 1
"""The version of the conversion, which is part of the cache's key. Raise it when `convert` writes anything else."""
_HAS_VNNI = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))
WEIGHT_STEPS = 127 if _HAS_VNNI else 63
"""The levels of a weight on each side of zero. Without VNNI instructions, sums of 8-bit products would overflow."""

_CALIBRATION_TEXTS = Path(__file__).with_name("sample.txt")
_GRAPH_NAME = "encoder.onnx"
_DIGEST_LENGTH = 32  # hexadecimal digits in the name of a cached folder
_LOG_ERRORS_ONLY = 3  # on ONNX Runtime's scale of severity
_SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]  # Their kernels are slower than those that they replace.


class Int8Runner:
    """Runs a model's encoder in int8. If the weights change, as by training, it converts them again."""

    def __init__(self, model: AbsaModel | None = None) -> None:
        self._lock = Lock()
        self._weights_state: object = None
        self._sessions: dict[int, InferenceSession] = {}  # by their number of threads
        if model is not None:
            self._session_for(model)

    def __call__(self, model: AbsaModel, **inputs: torch.Tensor) -> torch.Tensor:
        """Return the encoder's last hidden states, `(batch, seq, hidden)`."""
        (states,) = self._session_for(model).run([OUTPUT], _graph_inputs(model, inputs))
        return torch.from_numpy(states)

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()  # Sessions cannot be pickled, so a copy opens new ones on first use.

    def _session_for(self, model: AbsaModel) -> InferenceSession:
        """Return a session for the model's present weights, with as many threads as torch has on this thread."""
        with self._lock:
            if model.weights_state() != self._weights_state:
                self._folder = _cached_conversion(model)
                self._sessions = {}
                self._weights_state = model.weights_state()
            threads = torch.get_num_threads()
            if threads not in self._sessions:
                try:
                    self._sessions[threads] = _open_session(self._folder / _GRAPH_NAME)
                except Exception as error:  # ONNX Runtime's errors have no narrower base.
                    raise OSError(
                        f"The int8 encoder in {self._folder} is damaged ({error}). Delete that folder."
                    ) from None
            return self._sessions[threads]


def _cached_conversion(model: AbsaModel) -> Path:
    """Return the folder in the cache that holds the model's int8 encoder, and fill it first if it is missing."""
    check_encoder(model.eval())
    _runtime()  # If ONNX Runtime is missing, say so now, and not after converting or as a damaged cache.
    folder = cached_assets_path("absa_hf", "int8") / _digest(model)
    if folder.exists():  # No lock is taken, as a cache that is filled already may be read-only.
        return folder
    with FileLock(folder.with_suffix(".lock")), TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.exists():  # Another process may have filled it while this one waited.
            logger.warning(f"Converting the encoder to int8, which is done once and kept in {folder}.")
            convert(model, Path(scratch)).rename(folder)
    return folder


def convert(model: AbsaModel, scratch: Path) -> Path:
    """Write the int8 graph in a new folder within `scratch`, and return that folder."""
    onnx = import_extra("onnx", "onnx")
    from .quantisation import quantise  # It imports onnx, so it has to follow the check above.

    fp32_path = scratch / _GRAPH_NAME
    save_encoder(model, fp32_path, external_data=True)
    peaks = _activation_peaks(model, fp32_path)
    graph = onnx.load(fp32_path)
    quantise(graph, peaks, WEIGHT_STEPS)
    folder = scratch / "int8"
    folder.mkdir()
    onnx.save(graph, folder / _GRAPH_NAME, save_as_external_data=True, location="weights")
    return folder


def _activation_peaks(model: AbsaModel, fp32_path: Path) -> dict[str, np.ndarray]:
    """Run the calibration texts, and return each channel's largest magnitude in every input of a linear layer."""
    onnx = import_extra("onnx", "onnx")
    from .quantisation import weight_products

    # The probe is the same graph with those inputs as further outputs.
    probe = onnx.load(fp32_path, load_external_data=False)
    names = list(weight_products(probe))
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    probe_path = fp32_path.with_name("probe.onnx")
    onnx.save(probe, probe_path)

    session = _open_session(probe_path)
    peaks = dict.fromkeys(names, np.zeros(1, np.float32))
    for text in _CALIBRATION_TEXTS.read_text(encoding="utf-8").splitlines():
        input_ids = torch.tensor([model.tokenizer(text, verbose=False)["input_ids"][: model.config.token_limit]])
        inputs = _graph_inputs(model, {"input_ids": input_ids, "attention_mask": torch.ones_like(input_ids)})
        for name, states in zip(names, session.run(names, inputs), strict=True):
            magnitudes = np.abs(states).reshape(-1, states.shape[-1])  # (tokens, channels)
            peaks[name] = np.maximum(peaks[name], magnitudes.max(axis=0))  # (channels,)
    return peaks


def _digest(model: AbsaModel) -> str:
    """Return the cache's key: a digest of the encoder's weights and settings, and of how they are converted."""
    encoder_config = model.config.to_dict()["encoder_config"]
    settings = {name: value for name, value in encoder_config.items() if "version" not in name}
    weights = [weights_hash({name: tensor}) for name, tensor in model.encoder.state_dict().items()]
    parts = CONVERSION, WEIGHT_STEPS, weights, sorted(settings.items())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:_DIGEST_LENGTH]


def _graph_inputs(model: AbsaModel, inputs: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    """Return the arrays that the model's graph takes. Token types that are not given are zeros."""
    inputs = {"token_type_ids": torch.zeros_like(inputs["input_ids"])} | inputs
    return {name: inputs[name].long().numpy() for name in input_names(model)}


def _runtime() -> ModuleType:
    """Import ONNX Runtime with its telemetry off, which would otherwise report to its maker on import."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra("onnxruntime", "onnx")


def _open_session(path: Path) -> InferenceSession:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = _LOG_ERRORS_ONLY
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Between runs, torch needs the cores.
    return runtime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOW_FUSIONS
    )
