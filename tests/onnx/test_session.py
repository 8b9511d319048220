import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from citewell.onnx import catalogue, floats, mapping, preparation
from citewell.onnx.models import LocalModels
from citewell.onnx.session import CPU, PROVIDERS, Model, Session
from citewell.settings import Settings

FEED = {"input_ids": np.array([[3, 1]])}


def table_model(folder, table):
    """Looks tokens up in `table`."""
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["rows"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("rows", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "model.onnx")
    return Model("key", folder / "model.onnx", folder, "auto", prepared=True)


@pytest.mark.parametrize("seed", range(8))
def test_mapped_weights_are_those_of_the_file(tmp_path, seed):
    chance = np.random.default_rng(seed)
    table = chance.standard_normal((chance.integers(4, 2000), chance.integers(1, 60)), np.float32)
    model = table_model(tmp_path, table)
    assert (Session(model).run(FEED)[0] == table[[3, 1]]).all()
    assert len(mapping.without_weights(model.graph)) < mapping.SMALLEST + 200


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    graph = table_model(tmp_path, np.ones((1000, 20), np.float32)).graph
    whole = graph.read_bytes()
    for size in random.Random(0).sample(range(10, len(whole) - 10), 20):
        graph.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut short"):
            mapping.without_weights(graph)


@pytest.mark.parametrize("default", [catalogue.EMBEDDER, catalogue.RERANKER])
def test_the_graph_for_an_accelerator_has_no_integer_products_and_agrees(ranker, default):
    ranker.warm_up()
    path = preparation.graph_in(preparation.location(default, Settings.load().cache))
    restored = floats.in_floats(path)
    kinds = {node.op_type for node in onnx.load_from_string(restored).graph.node}
    assert not kinds & {"MatMulInteger", "DynamicQuantizeLinear", "DynamicQuantizeMatMul"}
    ids = np.array([[101, 2073, 2003, 3000, 102, 3000, 2003, 1999, 2605, 102]])
    columns = {"input_ids": ids, "attention_mask": ids**0, "token_type_ids": 0 * ids}
    ours, theirs = (
        session.run(None, {entry.name: columns[entry.name] for entry in session.get_inputs()})[0]
        for session in map(onnxruntime.InferenceSession, (restored, str(path)))
    )
    assert np.linalg.norm(ours - theirs) < 0.2 * np.linalg.norm(theirs)


@pytest.fixture
def gpu(monkeypatch):
    """A build for CUDA, which computes on the CPU. Its `fault` says how it goes wrong."""
    real, cuda = onnxruntime.InferenceSession, PROVIDERS["cuda"]

    class Gpu(real):
        fault, calls = None, 0

        def __init__(self, graph, options, providers, **more):
            super().__init__(graph, options, providers=[CPU], **more)
            self._asked = [CPU] if self.fault == "driver" else providers

        def get_providers(self):
            return self._asked

        def run(self, *arguments):
            if cuda not in self._asked:
                return super().run(*arguments)
            Gpu.calls += 1
            if self.fault == "memory":
                raise RuntimeError("out of memory")
            return [np.nan] if self.fault == "overflow" else super().run(*arguments)

    monkeypatch.setattr(onnxruntime, "InferenceSession", Gpu)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda, CPU])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
    return Gpu


@pytest.mark.parametrize(
    ("accelerator", "fault", "calls", "setback"),
    [
        ("auto", None, 2, None),
        ("none", None, 0, None),
        ("auto", "driver", 0, "cuda failed (its driver or libraries did not load)"),
        ("auto", "memory", 1, "cuda failed (out of memory)"),
        ("cuda", "overflow", 1, "cuda failed (its results overflowed)"),
        ("coreml", None, 0, "coreml failed (this build of ONNX Runtime lacks it)"),
    ],
)
def test_an_accelerator_is_used_until_it_fails(tmp_path, gpu, accelerator, fault, calls, setback):
    table = np.eye(4, dtype=np.float32)
    gpu.fault = fault
    session = Session(table_model(tmp_path, table)._replace(accelerator=accelerator))
    for _ in range(2):
        assert (session.run(FEED)[0] == table[[3, 1]]).all()
    assert (gpu.calls, session.setback) == (calls, setback)


def test_a_return_to_the_cpu_is_reported_once():
    settings = Settings.load().model_copy(update={"accelerator": "directml"})
    models = LocalModels(settings, lambda *step: None)
    assert models.embedder() and models.reranker()
    (problem,) = models.problems
    assert problem.kind == "accelerator_unavailable"
    assert "directml failed" in problem.message and "CITEWELL_ACCELERATOR=none" in problem.message
