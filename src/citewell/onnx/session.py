"""One ONNX graph, on an accelerator while that works and otherwise on the CPU."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.onnx import mapping

Floats = NDArray[np.float32]

CPU = "CPUExecutionProvider"
PROVIDERS = {
    "cuda": "CUDAExecutionProvider",
    "migraphx": "MIGraphXExecutionProvider",
    "rocm": "ROCMExecutionProvider",
    "directml": "DmlExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
# Core ML is in every build for macOS, so to have it is no sign that the user wants it.
AUTOMATIC = ("cuda", "migraphx", "rocm", "directml")


class Model(NamedTuple):
    key: str
    graph: Path
    folder: Path
    accelerator: str  # "auto", "none", or a key of PROVIDERS
    prepared: bool  # by citewell, which never writes to such a file again, so it can be mapped


class Session:
    """Any number of threads may use it. `setback` says why an accelerator was given up."""

    def __init__(self, model: Model) -> None:
        # Official builds report to Microsoft unless this is set before they are imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.setback: str | None = None
        self._model = model
        self._lock = threading.Lock()  # DirectML takes one call at a time
        self._accelerator = _chosen(model.accelerator, onnxruntime.get_available_providers())
        self._session: Any = None
        if self._accelerator:
            try:
                self._session = _accelerated(model, PROVIDERS[self._accelerator])
            except Exception as error:  # noqa: BLE001 (ONNX Runtime raises bare Exception)
                self._give_up(error)
        else:
            self._session = _on_cpu(model)
        self.inputs: list[str] = [entry.name for entry in self._session.get_inputs()]

    def run(self, feed: Mapping[str, NDArray[np.int64]]) -> Floats:
        """The graph's first output."""
        with self._lock:
            if self._accelerator:
                try:
                    found = np.asarray(self._session.run(None, feed)[0], np.float32)
                    if not np.isfinite(found).all():
                        raise ArithmeticError("its results overflowed")
                    return found
                except Exception as error:  # noqa: BLE001 (as above)
                    self._give_up(error)
        return np.asarray(self._session.run(None, feed)[0], np.float32)

    def _give_up(self, error: Exception) -> None:
        cause = str(error).partition("\n")[0][:200] or type(error).__name__
        self._session = _on_cpu(self._model)
        self.setback, self._accelerator = f"{self._accelerator} failed ({cause})", None


def _chosen(wanted: str, available: list[str]) -> str | None:
    if wanted == "auto":
        return next((name for name in AUTOMATIC if PROVIDERS[name] in available), None)
    return None if wanted == "none" else wanted


def _options() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # So there is no pool of threads, which would spin between calls on cores that others need.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # a plan for one length of text is of no use for the next
    options.log_severity_level = 4  # errors are raised, and need not be printed as well
    return options


def _on_cpu(model: Model) -> Any:
    import onnxruntime

    options = _options()
    options.enable_cpu_mem_arena = False  # it would keep what the longest text ever needed
    if not model.prepared:
        return onnxruntime.InferenceSession(str(model.graph), options, providers=[CPU])
    graph = model.graph.resolve()
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(graph.parent)
    )
    return onnxruntime.InferenceSession(mapping.without_weights(graph), options, providers=[CPU])


def _accelerated(model: Model, provider: str) -> Any:
    import onnxruntime

    from citewell.onnx import floats

    if provider not in onnxruntime.get_available_providers():
        raise LookupError("this build of ONNX Runtime lacks it")
    if provider == PROVIDERS["cuda"]:
        onnxruntime.preload_dlls()  # finds CUDA's libraries also where pip has put them
    session = onnxruntime.InferenceSession(
        floats.in_floats(model.graph), _options(), providers=[provider, CPU], enable_fallback=False
    )
    if provider not in session.get_providers():  # the library leaves it out, and raises nothing
        raise LookupError("its driver or libraries did not load")
    return session
