"""Write model.onnx into a subject's folder, with the same trees or weights."""

import sys
from itertools import pairwise
from pathlib import Path

import joblib
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType


def from_export(stored):
    """A network or a linear model, as dense layers with the scaling folded into them."""
    if stored["kind"] == "polynomial":
        terms = stored["coefficients"] @ stored["powers"]
        layers, activations = [np.r_[terms, stored["intercept"]][None]], [0]
    else:
        layers, activations, rest = [], stored["activations"], stored["weights"].astype(float)
        for inputs, units in pairwise(stored["widths"]):
            layer, rest = np.split(rest, [units * (inputs + 1)])
            layers.append(layer.reshape(units, inputs + 1))
        layers[-1] *= stored["output"][0]
        layers[-1][:, -1] += stored["output"][1]
    subtract, divide, multiply, add = stored["scaling"]
    layers[0][:, -1] += layers[0][:, :-1] @ (add - subtract / divide * multiply)
    layers[0][:, :-1] *= multiply / divide

    nodes, weights, last = [], [], "rows"
    for at, (layer, activation) in enumerate(zip(layers, activations, strict=True)):
        for name, array in (f"w{at}", layer[:, :-1].T), (f"b{at}", layer[:, -1]):
            weights.append(numpy_helper.from_array(array.astype(np.float32), name))
        nodes.append(helper.make_node("Gemm", [last, f"w{at}", f"b{at}"], [last := f"sum{at}"]))
        if operator := (None, "Relu", "Sigmoid", "Tanh")[activation]:
            nodes.append(helper.make_node(operator, [last], [last := f"out{at}"]))
    rows = helper.make_tensor_value_info("rows", TensorProto.FLOAT, [None, len(subtract)])
    depth = helper.make_tensor_value_info(last, TensorProto.FLOAT, [None, 1])
    graph = helper.make_graph(nodes, "dense", [rows], [depth], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def main(subject: Path):
    stored = np.load(subject / "arrays.npz")
    if stored["kind"] == "trees":
        rows = [("rows", FloatTensorType([None, stored["scaling"].shape[1]]))]
        model = convert_sklearn(joblib.load(subject / "pipeline.joblib"), initial_types=rows)
    else:
        model = from_export(stored)
    (subject / "model.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
