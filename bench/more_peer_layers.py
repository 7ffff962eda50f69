"""Usage: more_peer_layers.py PEERS_FOLDER YOLO_CLI CFG [OPTION...]

Runs the time_peers.py of PEERS_FOLDER, with more kinds of layer than its own converter has.
It needs the same environment.
"""

from __future__ import annotations

import json
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

PEERS, CLI = Path(sys.argv.pop(1)), sys.argv.pop(1)
sys.path.insert(0, str(PEERS))
import darknet_onnx  # noqa: E402


class Converter:
    """Has a method for each kind of section, which returns the name of its output."""

    def __init__(self, cfg: Path):
        info = subprocess.run([CLI, "info", "-m", cfg, "--json"], check=True, capture_output=True)
        net, *self.sections = darknet_onnx.read_cfg(cfg)
        self.input = [int(net[key]) for key in ("channels", "height", "width")]
        self.layers = json.loads(info.stdout)["layers"]
        self.graph = darknet_onnx.Builder(darknet_onnx.Weights(None))
        self.made: list[str] = []

    def model(self) -> Any:
        x, heads = "image", []
        for section, layer in zip(self.sections, self.layers, strict=True):
            if layer["type"] in ("yolo", "region"):
                heads.append(x)
            elif layer["type"] not in ("dropout", "cost"):
                x = getattr(self, layer["type"])(x, section)
            self.made.append(x)
        describe = helper.make_tensor_value_info
        inputs = [describe("image", TensorProto.FLOAT, [1, *self.input])]
        outputs = [describe(name, TensorProto.FLOAT, [None] * 4) for name in heads or [x]]
        graph = helper.make_graph(self.graph.nodes, "net", inputs, outputs, self.graph.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)

    def shape(self, reference: int = -1) -> Any:
        layer = reference if reference >= 0 else len(self.made) + reference
        return self.input if layer < 0 else self.layers[layer]["shape"]

    def op(self, kind: str, *operands: Any, **attributes: Any) -> Any:
        constant = self.graph.constant
        names = [each if isinstance(each, str) else constant(np.array(each)) for each in operands]
        return self.graph.op(kind, *names, **attributes)

    def convolutional(self, x: str, section: Any) -> Any:
        return self.graph.convolve(x, self.shape()[0], section)

    def connected(self, x: str, section: Any) -> Any:
        flat = self.op("Reshape", x, [1, -1, 1, 1])
        dense = {**section, "filters": section["output"], "size": "1"}
        return self.graph.convolve(flat, int(np.prod(self.shape())), dense)

    def maxpool(self, x: str, section: Any) -> Any:
        size, stride = int(section["size"]), int(section["stride"].split(",")[0])
        total = int(section.get("padding", size - 1))
        pads = [total // 2] * 2 + [total - total // 2] * 2
        return self.op("MaxPool", x, kernel_shape=[size] * 2, strides=[stride] * 2, pads=pads)

    def avgpool(self, x: str, section: Any) -> Any:
        return self.op("GlobalAveragePool", x)

    def softmax(self, x: str, section: Any) -> Any:
        return self.op("Softmax", x, axis=1)

    def upsample(self, x: str, section: Any) -> Any:
        scales = np.array([1, 1, *[int(section["stride"])] * 2], np.float32)
        nearest = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
        return self.op("Resize", x, "", scales, mode="nearest", **nearest)

    def reorg3d(self, x: str, section: Any) -> Any:
        return self.op("SpaceToDepth", x, blocksize=int(section["stride"]))

    reorg = reorg3d  # It moves as many values, in another order.

    def route(self, x: str, section: Any) -> Any:
        parts = []
        for source in map(int, section["layers"].split(",")):
            count = self.shape(source)[0] // int(section.get("groups", 1))
            first = count * int(section.get("group_id", 0))
            part = self.made[source]
            whole = count == self.shape(source)[0]
            parts.append(part if whole else self.op("Slice", part, [first], [first + count], [1]))
        return parts[0] if len(parts) == 1 else self.op("Concat", *parts, axis=1)

    def shortcut(self, x: str, section: Any) -> Any:
        source = int(section["from"])
        other = self.made[source]
        (channels, height, width), (given, _, given_width) = self.shape(), self.shape(source)
        step = given_width // width
        if step > 1 or given > channels:
            ends = [channels, height * step, width * step]
            other = self.op("Slice", other, [0, 0, 0], ends, [1, 2, 3], [1, step, step])
        if given < channels:
            # OpenVINO cannot quantise a Pad of channels.
            zeros = np.zeros((1, channels - given, height, width), np.float32)
            other = self.op("Concat", other, zeros, axis=1)
        return self.graph.activate(self.op("Add", x, other), section.get("activation", "linear"))

    def scale_channels(self, x: str, section: Any) -> Any:
        return self.op("Mul", x, self.made[int(section["from"])])


darknet_onnx.convert = lambda cfg, weights: Converter(cfg).model()
runpy.run_path(str(PEERS / "time_peers.py"), run_name="__main__")
