"""Checks `enhance` against the filters written plainly in NumPy, against OpenCV, and against the
outputs that were published with their first implementation.

Usage: enhance_test.py YOLO_CLI
"""

from __future__ import annotations

import importlib.util
import io
import os
import subprocess
import sys
import unittest
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    print("NumPy is missing; tools/test installs it")
    sys.exit(1 if os.environ.get("CI") else 77)

ROOT = Path(__file__).resolve().parents[2]
UNDERWATER = ROOT.parent / "shared/data/images/underwater"
CLI = sys.argv.pop(1)

Array = NDArray[Any]
Triple = tuple[float, float, float]

# --- The filters: docs/filters.md ---


def to_bytes(values: Array) -> Array:
    return np.asarray(np.clip(values + 1e-9, 0, 255)).astype(np.uint8)


def each_channel(function: Callable[[Array, int], Array], image: Array) -> Array:
    return np.stack([function(image[..., channel], channel) for channel in range(3)], axis=-1)


def mirrored(values: Array, margin: int) -> Array:
    return np.pad(values, [(margin, margin)] * 2 + [(0, 0)] * (values.ndim - 2), mode="reflect")


def gc(image: Array, gamma: float = 1.2, normalize: bool = False) -> Array:
    peak = np.maximum(image.max(axis=(0, 1)), 1) if normalize else 255
    return to_bytes(255 * (image / peak) ** gamma)


def clahe(image: Array, grid: int = 8, clip: float = 4) -> Array:
    height, width = image.shape[:2]
    padded = image
    if height % grid or width % grid:
        margins = [(0, grid - height % grid), (0, grid - width % grid), (0, 0)]
        padded = np.pad(image, margins, mode="reflect")
    tall, wide = padded.shape[0] // grid, padded.shape[1] // grid
    limit = max(1, int(clip * tall * wide / 256)) if clip else tall * wide
    tables = np.empty((grid, grid, 3, 256), np.float32)
    for row, column, channel in np.ndindex(grid, grid, 3):
        tile = padded[row * tall :, column * wide :, channel][:tall, :wide]
        counts = np.bincount(tile.ravel(), minlength=256)
        share, rest = divmod(int(np.maximum(counts - limit, 0).sum()), 256)
        counts = np.minimum(counts, limit) + share
        if rest:
            counts[:: 256 // rest][:rest] += 1
        scale = np.float32(255) / np.float32(tall * wide)
        tables[row, column, channel] = np.rint(counts.cumsum().astype(np.float32) * scale)

    def neighbours(size: int, side: int, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
        step = np.float32(1) / np.float32(side)
        at = np.arange(size, dtype=np.float32).reshape(shape) * step - np.float32(0.5)
        before = np.floor(at).astype(int)
        return np.maximum(before, 0), np.minimum(before + 1, grid - 1), at - np.floor(at)

    top, bottom, b = neighbours(height, tall, (-1, 1, 1))
    left, right, a = neighbours(width, wide, (1, -1, 1))
    above, below = (
        tables[row, left, np.arange(3), image] * (1 - a)
        + tables[row, right, np.arange(3), image] * a
        for row in (top, bottom)
    )
    return to_bytes(np.rint(above * (1 - b) + below * b))


def gc_clahe(
    image: Array, gamma: float = 1.2, normalize: bool = False, grid: int = 8, clip: float = 4
) -> Array:
    return clahe(gc(image, gamma, normalize), grid, clip)


def balanced(image: Array, green: float, blue: float) -> Array:
    def scale(plane: Array, channel: int) -> Array:
        if channel == 0 or not plane.any():
            return plane
        return to_bytes(plane * ((green, blue)[channel - 1] / plane.mean()))

    return each_channel(scale, image)


def restored_gc_clahe(
    image: Array, balance: float = 127.5, green_divisor: float = 1.275, **rest: Any
) -> Array:
    return gc_clahe(balanced(image, balance / green_divisor, balance), **{"gamma": 1.6, **rest})


def least_in_window(plane: Array, window: int) -> Array:
    padded = np.pad(plane, window // 2, mode="edge")
    rows = np.min([padded[y : y + plane.shape[0]] for y in range(window)], axis=0)
    return np.asarray(np.min([rows[:, x : x + plane.shape[1]] for x in range(window)], axis=0))


def box_mean(values: Array, radius: int) -> Array:
    side = 2 * radius + 1
    for _ in range(2):
        margins = [(radius + 1, radius)] + [(0, 0)] * (values.ndim - 1)
        sums = np.pad(values, margins, mode="reflect").cumsum(axis=0)
        values = (sums[side:] - sums[:-side]).swapaxes(0, 1) / side
    return values


def rows(
    image: Array,
    window: int = 9,
    radius: int = 50,
    epsilon: float = 0.001,
    min_transmission: float = 0.1,
    max_transmission: float = 0.9,
) -> Array:
    x = image / 255
    light = x.reshape(-1, 3)[least_in_window(x.min(axis=2), window).argmax()]
    t = 1 - least_in_window((x * light).min(axis=2), window)
    t = np.clip(t, min_transmission, max_transmission)[..., None]

    def outer(values: Array) -> Array:
        return np.asarray(values[..., :, None] * values[..., None, :])

    mean_x, mean_t = box_mean(x, radius), box_mean(t, radius)
    variance = box_mean(outer(x), radius) - outer(mean_x) + epsilon * np.eye(3)
    covariance = box_mean(x * t, radius) - mean_x * mean_t
    a = np.linalg.solve(variance, covariance[..., None])[..., 0]
    b = mean_t - (a * mean_x).sum(axis=2, keepdims=True)
    t = (box_mean(a, radius) * x).sum(axis=2, keepdims=True) + box_mean(b, radius)
    return to_bytes(255 * ((x - light) / np.clip(t, min_transmission, max_transmission) + light))


def trimmed(ordered: Array, below: float, above: float) -> tuple[float, float]:
    return float(ordered[int(below)]), float(ordered[ordered.size - max(int(above), 1)])


def bilateral(image: Array, diameter: int, sigma_color: float, sigma_space: float) -> Array:
    radius = diameter // 2
    padded = mirrored(image.astype(float), radius)
    sums, total = np.zeros(image.shape), np.zeros((*image.shape[:2], 1))
    for y, x in np.ndindex(diameter, diameter):
        apart = (y - radius) ** 2 + (x - radius) ** 2
        if apart <= radius**2:
            other = padded[y : y + image.shape[0], x : x + image.shape[1]]
            unlike = np.abs(other - image).sum(axis=2, keepdims=True)
            weight = np.exp(-(apart / sigma_space**2 + unlike**2 / sigma_color**2) / 2)
            sums += weight * other
            total += weight
    return to_bytes(np.rint(sums / total))


def stretch_lab(image: Array, tail: float, chroma: float) -> Array:
    to_xyz = np.array(
        [
            [0.412453, 0.357580, 0.180423],
            [0.212671, 0.715160, 0.072169],
            [0.019334, 0.119193, 0.950227],
        ]
    )
    to_xyz /= to_xyz.sum(axis=1, keepdims=True)
    v, knee = image / 255, 6 / 29
    xyz = np.where(v > 0.04045, ((v + 0.055) / 1.055) ** 2.4, v / 12.92) @ to_xyz.T
    f = np.where(xyz > knee**3, np.cbrt(xyz), xyz / (3 * knee**2) + 4 / 29)
    lightness = 116 * f[..., 1] - 16
    low, high = trimmed(np.sort(lightness, axis=None), tail * lightness.size, tail * lightness.size)
    if high > low:
        lightness = np.clip((lightness - low) * 100 / (high - low), 0, 100)
    a, b = 500 * (f[..., 0] - f[..., 1]), 200 * (f[..., 1] - f[..., 2])
    a, b = (part * chroma ** (1 - np.abs(part) / 128) for part in (a, b))
    fy = (lightness + 16) / 116
    f = np.stack([fy + a / 500, fy, fy - b / 200], axis=-1)
    xyz = np.where(f > knee, f**3, 3 * knee**2 * (f - 4 / 29))
    light = np.clip(xyz @ np.linalg.inv(to_xyz).T, 0, 1)
    v = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return to_bytes(np.rint(255 * v))


def rghs(
    image: Array,
    balance: float = 127.5,
    tail: float = 0.001,
    spread: float = 0.655,
    kappa: Triple = (1.1, 0.9, 0.9),
    residual: Triple = (0.83, 0.95, 0.97),
    distance: float = 4,
    diameter: int = 5,
    sigma_color: float = 25,
    sigma_space: float = 25,
    lightness_tail: float = 0.001,
    chroma: float = 1.3,
) -> Array:
    def stretch(plane: Array, channel: int) -> Array:
        ordered = np.sort(plane, axis=None)
        mode = int(np.bincount(ordered).argmax())
        below = int(np.searchsorted(ordered, mode))
        low, high = trimmed(ordered, tail * below, tail * (ordered.size - below))
        if low == high:
            return plane
        floor = min(mode - spread * mode, low)
        ceiling = min(high / (kappa[channel] * residual[channel] ** distance), 255)
        return to_bytes((plane - low) * (ceiling - floor) / (high - low) + floor)

    stretched = each_channel(stretch, balanced(image, balance, balance))
    smooth = bilateral(stretched, diameter, sigma_color, sigma_space)
    return stretch_lab(smooth, lightness_tail, chroma)


FILTERS: list[Callable[..., Array]] = [gc, clahe, gc_clahe, restored_gc_clahe, rows, rghs]

# --- The program ---


def run_filter(name: str, inputs: Sequence[object], stream: bytes, **options: Any) -> list[Array]:
    words = [CLI, "enhance", "--filter", name.replace("_", "-"), *map(str, inputs), "-o", "-"]
    for key, value in options.items():
        words.append("--" + key.replace("_", "-"))
        if value is not True:
            words.append(",".join(map(str, value)) if isinstance(value, tuple) else str(value))
    frames = io.BytesIO(
        subprocess.run(words, input=stream, stdout=subprocess.PIPE, check=True).stdout
    )
    images = []
    while magic := frames.readline():
        width, height = map(int, frames.readline().split())
        assert (magic, frames.readline()) == (b"P6\n", b"255\n")
        pixels = np.frombuffer(frames.read(height * width * 3), np.uint8)
        images.append(pixels.reshape(height, width, 3))
    return images


def enhance(name: str, images: Sequence[Array], **options: Any) -> list[Array]:
    stream = b"".join(b"P6 %d %d 255\n" % i.shape[1::-1] + i.tobytes() for i in images)
    results = run_filter(name, ["-"], stream, **options)
    assert [result.shape for result in results] == [image.shape for image in images]
    return results


def decode(*paths: Path) -> list[Array]:
    return run_filter("gc", paths, b"", gamma=1)


def noise(width: int, height: int, levels: int = 256) -> Array:
    """The same on every version of NumPy."""
    index = np.arange(height * width * 3, dtype=np.uint64).reshape(height, width, 3) + 1
    scrambled = index * index * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
    return np.asarray(scrambled % np.uint64(levels)).astype(np.uint8)


def ramp(width: int, height: int) -> Array:
    y, x, channel = np.indices((height, width, 3))
    return to_bytes(30 * channel + 100 * x // width + 60 * y // height + noise(width, height, 30))


def small_pictures() -> list[Array]:
    flat = [np.full((9, 12, 3), colour, np.uint8) for colour in [(0, 0, 0), (0, 90, 200)]]
    scene = decode(ROOT / "weights/scenes/scene-1.jpg")[0][::2, ::2]
    halves = np.repeat(np.array([[(255, 255, 255), (0, 0, 9)]] * 30, np.uint8), 20, axis=1)
    thin = [noise(1, 1), noise(1, 23), noise(31, 1), noise(2, 3)]
    return [scene, ramp(120, 64), noise(53, 37), noise(40, 40, 3), halves, *flat, *thin]


# The CRC-32 of what OpenCV 4.13's createCLAHE(4, (8, 8)) makes of each channel of `ramp(*size)`.
OPENCV_CHECKSUMS = {
    (1, 1): 0xFFFFFF00,
    (5, 3): 0x69B36814,
    (53, 37): 0x224D7A0A,
    (64, 48): 0xC0D062F2,
    (64, 45): 0x58C640D7,
    (61, 48): 0x20FA7A64,
    (333, 251): 0x0E2BF46A,
    (960, 540): 0x59C1EF2F,
}


class Filters(unittest.TestCase):
    def lacks(self, what: str) -> None:
        self.assertFalse(os.environ.get("CI"), f"{what} is missing")
        self.skipTest(f"{what} is missing")

    def agree(self, plain: Callable[..., Array], images: list[Array], **options: Any) -> None:
        allowed = 1 if plain in (rows, rghs) else 0
        for index, result in enumerate(enhance(plain.__name__, images, **options)):
            with self.subTest(plain.__name__, picture=index, **options):
                apart = np.abs(result.astype(int) - plain(images[index], **options))
                self.assertLessEqual((apart > allowed).mean(), 0.001 if plain is rghs else 0)

    def test_defaults(self) -> None:
        pictures = small_pictures()
        for plain in FILTERS:
            self.agree(plain, pictures)

    def test_options(self) -> None:
        pictures = small_pictures()[1:]
        self.agree(gc, pictures, gamma=0.7, normalize=True)
        self.agree(clahe, pictures, grid=3, clip=0)
        self.agree(gc_clahe, pictures, gamma=2, normalize=True, grid=1, clip=1.5)
        self.agree(restored_gc_clahe, pictures, balance=90, green_divisor=2, normalize=True, grid=4)
        self.agree(rows, pictures, window=3, radius=4, epsilon=1e-5, min_transmission=0.3)
        self.agree(rows, pictures, window=31, radius=500, epsilon=0.1, max_transmission=1)
        self.agree(rows, pictures, window=1, radius=0)
        stretch = {"tail": 0.05, "spread": 0.2, "kappa": (2, 1, 3), "residual": (0.9, 0.8, 1)}
        self.agree(rghs, pictures, balance=100, distance=2, diameter=1, chroma=0.5, **stretch)
        smooth = {"diameter": 9, "sigma_color": 60, "sigma_space": 2}
        self.agree(rghs, pictures, lightness_tail=0.01, chroma=2, **smooth)

    def test_photographs(self) -> None:
        if not UNDERWATER.exists():
            self.lacks("../shared")
        photographs = decode(UNDERWATER / "uieb/2129.jpg", UNDERWATER / "uieb/2552.jpg")
        for plain in FILTERS:
            self.agree(plain, photographs)

    def test_published_outputs(self) -> None:
        if not UNDERWATER.exists():
            self.lacks("../shared")
        published = UNDERWATER / "published-outputs"
        settings: dict[str, dict[str, Any]] = {
            "GC": {"gamma": 0.7, "normalize": True},
            "CLAHE": {"grid": 4, "clip": 2},
            "RoWS": {},
        }
        for name, options in settings.items():
            results = run_filter(name, [published / "input"], b"", **options)
            self.assertEqual(len(results), 7)
            for index, expected in enumerate(decode(published / name)):
                # JPEG's noise is a level or two, and averages out over its blocks.
                with self.subTest(name, picture=index):
                    errors = results[index].astype(int) - expected
                    self.assertLess(np.abs(errors).mean(), 2.5)
                    self.assertLess(np.abs(box_mean(errors, 8)).mean(), 1)

    def test_clahe_has_the_checksums_of_opencvs(self) -> None:
        pictures = [ramp(*size) for size in OPENCV_CHECKSUMS]
        found = [zlib.crc32(result.tobytes()) for result in enhance("clahe", pictures)]
        self.assertEqual(found, list(OPENCV_CHECKSUMS.values()))

    @unittest.skipUnless(importlib.util.find_spec("cv2"), "OpenCV is missing")
    def test_clahe_equals_opencvs(self) -> None:
        cv2 = importlib.import_module("cv2")
        pictures = [*small_pictures(), *(ramp(*size) for size in OPENCV_CHECKSUMS)]
        for grid, clip in [(8, 4), (4, 2), (1, 0), (13, 0.3), (64, 40)]:
            theirs = cv2.createCLAHE(clip, (grid, grid))
            for index, result in enumerate(enhance("clahe", pictures, grid=grid, clip=clip)):
                expected = cv2.merge([theirs.apply(plane) for plane in cv2.split(pictures[index])])
                self.assertTrue(np.array_equal(result, expected), (grid, clip, index))


if __name__ == "__main__":
    unittest.main()
