#!/usr/bin/env python3
"""Print the time of one frame through the Python package, which goes through C, and through C++.

Usage: YOLO_LIBRARY=build/libyolo.so bench/interfaces.py MODEL IMAGE
"""

import json
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "src/bindings/python"))
import yolo  # noqa: E402

ROUNDS, FRAMES = 9, 20


def main(model: str, image: str) -> None:
    session, pixels = yolo.Session(yolo.Model(model), threads=1), yolo.read_image(image)
    bench = [
        str(ROOT / "build/yolo-cli"),
        "bench",
        "-m",
        model,
        "--threads=1",
        "--runs=1",
        "--json",
    ]
    python, cpp = [], []
    for _ in range(ROUNDS):
        seconds = timeit.repeat(lambda: session.detect(pixels), number=1, repeat=FRAMES)
        python.append(1000 * statistics.median(seconds))
        cpp.append(json.loads(subprocess.check_output(bench + [image] * FRAMES))["image_ms"])
    print(f"From pixels to boxes, best of {ROUNDS} medians:", end=" ")
    print(f"Python {min(python):.3f} ms, C++ {min(cpp):.3f} ms")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
