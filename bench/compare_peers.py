#!/usr/bin/env python3
"""Print a Markdown table of this engine's forward time against OpenVINO's and ONNX Runtime's.

Times drift by 10% or more between runs, so the engines take turns, and each gets its median.
"""

from __future__ import annotations

import argparse
import html
import json
import os
import platform
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PEERS = {"openvino": "OpenVINO", "onnxruntime": "ONNX Runtime"}
PEER_PRECISIONS = {"float": "float", "int8": "int8", "dpu": "int8", "int16": "float"}


class Race(NamedTuple):
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


class Result(NamedTuple):
    model: str
    precision: str
    races: dict[int, Race]  # By the count of threads.


def cpu_field(name: str) -> str:
    """The first CPU's entry in /proc/cpuinfo, or "" if it has none."""
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        key, _, value = line.partition(":")
        if key.strip() == name:
            return value.strip()
    return ""


def run_json(command: list[object], environment: dict[str, str] | None = None) -> dict[str, Any]:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, env=environment, capture_output=True, text=True, check=True)
        result: dict[str, Any] = json.loads(done.stdout)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{shlex.join(words)} failed:\n{error.stderr}")
    except (OSError, json.JSONDecodeError) as error:
        sys.exit(f"{shlex.join(words)} failed: {error}")
    return result


def time_peers(args: argparse.Namespace, cfg: Path, threads: int) -> dict[str, Any]:
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"} if args.hold_to_avx2 else None
    script = [args.python, ROOT / "bench/more_peer_layers.py", args.peers, args.cli]
    return run_json([*script, cfg, "--threads", threads, "--runs", args.runs], environment)


def model_options(
    args: argparse.Namespace, cfg: Path, precision: str, folder: Path
) -> list[object]:
    """How yolo-cli opens the cfg with random weights, which it first quantises if need be."""
    random: list[object] = ["-m", cfg, "--random-weights"]
    if precision == "float":
        return random
    model = folder / f"{precision}.safetensors"
    calibration = ["--scheme", precision, "--calib", ROOT / "weights/scenes/scene-1.jpg", "--fast"]
    run_json([args.cli, "quantize", *random, *calibration, "-o", model, "--json"])
    return ["-m", model]


def time_engine(args: argparse.Namespace, model: list[object], threads: int) -> dict[str, Any]:
    isa = ["--isa", args.isa] if args.isa else []
    options = ["--json", "--threads", threads, "--runs", args.runs, *isa]
    return run_json([args.cli, "bench", *model, *options])


def resized(name: str, folder: Path) -> Path:
    """The cfg that CFG or CFG@SIDE stands for."""
    path, _, side = name.partition("@")
    if not side:
        return Path(path)
    copy = folder / f"{Path(path).stem}@{side}.cfg"
    copy.write_text(re.sub(r"(?m)^(width|height)\s*=.*", rf"\1={side}", Path(path).read_text()))
    return copy


def measure(args: argparse.Namespace, cfg: Path, folder: Path) -> list[Result]:
    models = {each: model_options(args, cfg, each, folder) for each in args.precisions}
    results = [Result(cfg.stem, precision, {}) for precision in models]
    rivals = ["openvino"] if args.hold_to_avx2 else list(PEERS)
    for threads in args.threads:
        print(f"{cfg.stem}, threads: {threads}", file=sys.stderr)
        rounds = []
        for _ in range(args.rounds):
            ours = {
                p: time_engine(args, model, threads)["forward_ms"] for p, model in models.items()
            }
            rounds.append({**ours, **time_peers(args, cfg, threads)})
        medians = {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}
        for result in results:
            theirs = {p: medians[f"{p} {PEER_PRECISIONS[result.precision]}"] for p in rivals}
            best = min(theirs, key=theirs.__getitem__)
            result.races[threads] = Race(medians[result.precision], PEERS[best], theirs[best])
    return results


def print_table(results: list[Result], thread_counts: list[int]) -> None:
    header = ["Model", "Precision"]
    for threads in thread_counts:
        header += [f"{threads} thread{'s' * (threads > 1)}", "Faster peer", "Speed-up"]
    rows = [header, ["---"] * 2 + ["--:"] * (len(header) - 2)]
    for model, precision, races in results:
        rows.append([model, precision])
        for race in races.values():
            rows[-1] += [f"{race.ours:.2f}", f"{race.peer} {race.theirs:.2f}", f"{race.ratio:.2f}x"]
    for row in rows:
        print(f"| {' | '.join(row)} |")


def chart(results: list[Result], threads: int, title: str) -> str:
    """An SVG with a bar for each speed-up."""
    left, unit, step, top = 270, 130, 18, 46
    width = left + round(unit * max(2.2, *(each.races[threads].ratio for each in results))) + 60
    bottom = top + step * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}"'
        f' width="{width}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="18" font-weight="bold">{html.escape(title)}</text>',
    ]
    for mark in (1, 2):
        x = left + unit * mark
        parts.append(f'<path d="M{x} {top - 4}V{bottom}" stroke="#888" stroke-dasharray="3"/>')
        parts.append(f'<text x="{x}" y="{top - 8}" text-anchor="middle">{mark}x</text>')
    for index, (model, precision, races) in enumerate(results):
        y, ratio = top + step * index, races[threads].ratio
        fill = "#3b75af" if PEER_PRECISIONS[precision] == "float" else "#e1812c"
        parts += [
            f'<text x="{left - 6}" y="{y + 12}" text-anchor="end">'
            f"{html.escape(model)}, {precision}</text>",
            f'<rect x="{left}" y="{y + 2}" width="{unit * ratio:.0f}" height="13" fill="{fill}"/>',
            f'<text x="{left + unit * ratio + 4:.0f}" y="{y + 12}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def parse_arguments() -> argparse.Namespace:
    cfgs = [f"{ROOT}/cfg/yolov3-tiny.cfg", f"{ROOT}/cfg/yolov4-tiny.cfg"]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cfgs", nargs="*", default=cfgs, help="CFG or CFG@SIDE; default: YOLOv3-tiny, YOLOv4-tiny")
    add("--precisions", nargs="+", choices=PEER_PRECISIONS, default=list(PEER_PRECISIONS))
    add("--threads", nargs="+", type=int, default=[1], help="default: 1")
    add("--isa", help="this engine's instruction set; avx2 also holds OpenVINO to AVX2")
    add("--rounds", type=int, default=5, help="default: 5")
    add("--runs", type=int, default=20, help="of each engine in a round; default: 20")
    add("--chart", type=Path, help="an SVG to write, for the first count of threads")
    add("--python", default=sys.executable, help="the Python that has the peers installed")
    add("--peers", type=Path, default=ROOT.parent / "shared/peers", help="has time_peers.py")
    add("--cli", type=Path, default=ROOT / "build/yolo-cli", help="default: build/yolo-cli")
    args = parser.parse_args()
    if min(*args.threads, args.rounds, args.runs) < 1:
        parser.error("--threads, --rounds and --runs must be at least 1")
    cfg_paths = [Path(name.partition("@")[0]) for name in args.cfgs]
    for path in (*cfg_paths, args.cli, args.peers / "time_peers.py"):
        if not path.is_file():
            parser.error(f"no such file: {path}")
    args.cli = args.cli.resolve()  # A bare name would be looked for on PATH.
    args.hold_to_avx2 = args.isa == "avx2" and "avx512f" in cpu_field("flags").split()
    return args


def main() -> None:
    args = parse_arguments()
    with tempfile.TemporaryDirectory() as name:
        cfgs = [resized(cfg, Path(name)) for cfg in args.cfgs]
        results = [result for cfg in cfgs for result in measure(args, cfg, Path(name))]

    cpu = cpu_field("model name") or platform.machine()
    print(f"Forward pass in ms on {cpu}, median of {args.rounds} rounds.\n")
    print_table(results, args.threads)
    print("\nint16 is set against the peers' float, and dpu against their int8.")
    if args.hold_to_avx2:
        print("OpenVINO is held to AVX2. ONNX Runtime cannot be, so it is left out.")
    if args.chart:
        title = f"Speed-up over the faster peer on {cpu}; threads: {args.threads[0]}"
        args.chart.write_text(chart(results, args.threads[0], title))


if __name__ == "__main__":
    main()
