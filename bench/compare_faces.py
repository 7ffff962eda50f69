#!/usr/bin/env python3
"""Print a Markdown table of the whole face cascade's time against ONNX Runtime's three nets alone.

Both have one thread. ONNX Runtime gets the cascade's own pyramid and numbers of crops, ready made,
in whichever size of batch suits it best. They take turns, and each gets its least time.
It needs the Python packages numpy, onnx and onnxruntime.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parent.parent
BATCHES = (1, 8, 32, 1 << 20)
WEIGHTS_HEADER_BYTES = 20


def read_sections(cfg: Path) -> list[dict[str, str]]:
    sections: list[dict[str, str]] = []
    for line in cfg.read_text().splitlines():
        if line.startswith("["):
            sections.append({"type": line.strip("[]")})
        elif "=" in line and not line.startswith("#"):
            key, _, value = line.partition("=")
            sections[-1][key] = value
    return sections


def to_onnx(cli: Path, cfg: Path) -> bytes:
    """A stage as the usual exports have it, for any batch and any size."""
    net, *layers = read_sections(cfg)
    info = json.loads(subprocess.check_output([cli, "info", "-m", cfg, "--json"]))
    values = np.fromfile(cfg.with_suffix(".weights"), "<f4", offset=WEIGHTS_HEADER_BYTES)
    nodes: list[Any] = []
    constants: list[Any] = []

    def take(*shape: int) -> str:
        nonlocal values
        taken, values = np.split(values, [int(np.prod(shape))])
        constants.append(numpy_helper.from_array(taken.reshape(shape), f"c{len(constants)}"))
        return str(constants[-1].name)

    def add(kind: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"t{len(nodes)}"], **attributes))
        return f"t{len(nodes) - 1}"

    tensors: list[str] = []
    tensor, shape = "input", [3, 0, 0]
    for layer, listed in zip(layers, info["layers"], strict=True):
        count, size = listed["shape"][0], int(layer.get("size", 1))
        if layer["type"] == "convolutional":
            bias = take(count)
            tensor = add("Conv", tensor, take(count, shape[0], size, size), bias)
        elif layer["type"] == "connected":
            bias = take(count)
            flat = add("Flatten", tensor) if shape[1] > 1 else tensor
            tensor = add("Gemm", flat, take(count, int(np.prod(shape))), bias, transB=1)
        elif layer["type"] == "maxpool":
            tensor = add("MaxPool", tensor, kernel_shape=[size, size], strides=[2, 2], ceil_mode=1)
        elif layer["type"] == "softmax":
            tensor = add("Softmax", tensor, axis=1)
        else:
            tensor = tensors[int(layer["layers"])]
        if layer.get("activation") == "prelu":
            slopes = take(count) if layer["type"] == "connected" else take(count, 1, 1)
            tensor = add("PRelu", tensor, slopes)
        tensors.append(tensor)
        shape = listed["shape"]

    sides: list[str | int] = ["h", "w"]
    if cfg.stem != "pnet":
        sides = [int(net["height"]), int(net["width"])]
    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, ["n", 3, *sides])
    outputs = [
        helper.make_tensor_value_info(tensors[int(index)], TensorProto.FLOAT, None)
        for index in net["output_layers"].split(",")
    ]
    graph = helper.make_graph(nodes, cfg.stem, [source], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def open_peer(model: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def time_peer(session: Any, shapes: list[tuple[int, ...]]) -> float:
    random = np.random.default_rng(0)
    inputs = [random.random(shape, np.float32) * 2 - 1 for shape in shapes]
    start = time.thread_time()
    for tensor in inputs:
        session.run(None, {"input": tensor})
    return 1000 * (time.thread_time() - start)


def time_crops(session: Any, count: int, side: int) -> float:
    return min(
        time_peer(
            session, [(min(batch, count - at), 3, side, side) for at in range(0, count, batch)]
        )
        for batch in BATCHES
    )


def run_cascade(cli: Path, model: Path, image: Path) -> dict[str, Any]:
    """The statistics of the quickest of a few runs."""
    command: list[str | Path] = [cli, "faces", "-m", model, "--threads", "1", "--stats"]
    lines = subprocess.check_output(command + [image] * 8).splitlines()
    runs: list[dict[str, Any]] = [json.loads(line)["stats"] for line in lines]
    return min(runs, key=lambda run: float(sum(run["ms"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the folder of the float cascade")
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--quantized", type=Path, help="the folder of a quantised one, to time too")
    parser.add_argument(
        "--cli", type=lambda path: Path(path).resolve(), default=ROOT / "build" / "yolo-cli"
    )
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    stages = ("pnet", "rnet", "onet")
    pnet, rnet, onet = (open_peer(to_onnx(args.cli, args.model / f"{s}.cfg")) for s in stages)
    models = [args.model, *([args.quantized] if args.quantized else [])]

    def split(times: list[float]) -> str:
        return f"{sum(times):.1f} ({' + '.join(f'{part:.1f}' for part in times)})"

    titles = ["Image", "Levels, crops", f"ONNX Runtime {onnxruntime.__version__}, ms"]
    titles += ["Float, ms", "Times as fast", "Quantised, ms", "Times as fast"][: 2 * len(models)]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for image in args.images:
        ours: list[list[list[float]]] = [[] for _ in models]
        theirs = []
        for _ in range(args.rounds):
            runs = [run_cascade(args.cli, model, image) for model in models]
            for times, run in zip(ours, runs, strict=True):
                times.append(run["ms"])
            levels, (_, second, third) = runs[0]["levels"], runs[0]["inputs"]
            pyramid = time_peer(pnet, [(1, 3, height, width) for width, height in levels])
            theirs.append([pyramid, time_crops(rnet, second, 24), time_crops(onet, third, 48)])
        peer = [min(stage) for stage in zip(*theirs, strict=True)]
        cells = [image.name, f"{len(levels)}, {second}, {third}", split(peer)]
        for times in ours:
            best = min(times, key=sum)
            cells += [split(best), f"{sum(peer) / sum(best):.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
