"""Usage: YOLO_LIBRARY=libyolo.so python_test.py YOLO_CLI

The Python package against the command line.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "src/bindings/python"))
try:
    import numpy as np
except ImportError:
    sys.exit(1 if os.environ.get("CI") else 77)
import yolo  # noqa: E402
from yolo._images import view_of  # noqa: E402

CLI = sys.argv.pop(1)
DEMO = ROOT / "weights/underwater-demo.cfg"
SCENE = ROOT / "weights/scenes/scene-1.jpg"


def cli(*arguments):
    return subprocess.run([CLI, *map(str, arguments)], check=True, capture_output=True).stdout


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.session = yolo.Session(yolo.Model(DEMO), threads=2)
        self.pixels = yolo.read_image(SCENE)

    def assert_printed(self, found, line):
        expected = json.loads(line)["detections"]
        self.assertTrue(expected)
        self.assertEqual([each.label for each in found], [each["label"] for each in expected])
        self.assertEqual(found.class_ids.tolist(), [each["class_id"] for each in expected])
        np.testing.assert_allclose(found.scores, [each["score"] for each in expected], 0, 6e-7)
        np.testing.assert_allclose(found.boxes, [each["box"] for each in expected], 0, 0.0051)


class Detection(Case):
    def test_equals_the_command_line(self):
        self.assert_printed(self.session.detect(SCENE), cli("detect", "-m", DEMO, SCENE))
        found = self.session.detect(SCENE, threshold=0.01, nms=0.6, letterbox=True, resize="area")
        options = ["--threshold", 0.01, "--nms", 0.6, "--letterbox", "--resize", "area"]
        self.assert_printed(found, cli("detect", "-m", DEMO, SCENE, *options))

    def test_tiles_equal_the_command_line(self):
        expected = cli("detect", "-m", DEMO, SCENE, "--tile")
        self.assert_printed(self.session.detect(SCENE, tile=True), expected)

    def test_any_layout_of_the_pixels_gives_the_same(self):
        rgb = self.pixels
        bgr = rgb[..., ::-1].copy()
        padded = np.pad(rgb, ((1, 2), (3, 4), (0, 0)))[1:-2, 3:-4]
        rgba = np.dstack([rgb, rgb[..., 0]])
        in_place = [rgb, padded, rgba, bgr[..., ::-1], rgb[::-1].copy()[::-1]]
        to_copy = [np.asfortranarray(rgb), rgba[..., :3], rgb.repeat(2, axis=1)[:, ::2]]
        expected = list(self.session.detect(SCENE))
        for image in [*in_place, *to_copy, SCENE.read_bytes(), str(SCENE)]:
            self.assertEqual(list(self.session.detect(image)), expected)
        self.assertEqual(list(self.session.detect(bgr, bgr=True)), expected)
        for image in in_place:
            self.assertTrue(np.shares_memory(view_of(image).owner, image))
        gray = rgb[..., 1]
        self.assertEqual(
            list(self.session.detect(gray, threshold=0.01)),
            list(self.session.detect(np.dstack([gray] * 3), threshold=0.01)),
        )

    def test_results_outlast_the_next_call_and_may_be_empty(self):
        found = self.session.detect(SCENE)
        before = list(found)
        self.assertEqual(self.session.detect(self.pixels, threshold=1).boxes.shape, (0, 4))
        self.session.detect(self.pixels[:50], threshold=0.001)
        self.assertEqual(list(found), before)

    def test_threads_may_share_even_a_session(self):
        images = [self.pixels[:, start:] for start in range(0, 80, 10)]
        expected = [list(self.session.detect(image)) for image in images]
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(map(list, pool.map(self.session.detect, images))), expected)

    def test_the_gil_is_released(self):
        # The library waits on a pipe that only Python code on another thread can fill.
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        writer = threading.Timer(0.05, pipe.write_bytes, [SCENE.read_bytes()])
        writer.start()
        self.assertEqual(list(self.session.detect(pipe)), list(self.session.detect(SCENE)))
        writer.join()

    def test_bad_input_is_named(self):
        for image, kind, part in [
            (self.pixels / 255, TypeError, "uint8"),
            (self.pixels.transpose(2, 0, 1), ValueError, "height, width"),
            (self.pixels[:0], yolo.Error, "."),
            ([[1]], TypeError, "list"),
            ("absent.jpg", yolo.Error, "absent.jpg"),
            (b"<html>", yolo.Error, "."),
        ]:
            self.assertRaisesRegex(kind, part, self.session.detect, image)
        self.assertRaisesRegex(ValueError, "cubic", self.session.detect, SCENE, resize="cubic")
        self.assertRaisesRegex(yolo.Error, "is a detector", self.session.classify, SCENE)
        self.assertRaisesRegex(TypeError, "all paths", yolo.Model, DEMO, b"")
        self.assertRaisesRegex(TypeError, "needs a Model", yolo.Session, DEMO)
        self.assertRaisesRegex(TypeError, "needs a FaceModel", yolo.FaceSession, self.session.model)


class Models(Case):
    def test_from_memory(self):
        parts = [DEMO.with_suffix(end).read_bytes() for end in (".cfg", ".weights", ".names")]
        session = yolo.Session(yolo.Model(*parts))
        self.assertEqual(list(session.detect(SCENE)), list(self.session.detect(SCENE)))

    def test_layers_equal_the_golden_set(self):
        file, golden = self.folder / "m.safetensors", self.folder / "golden"
        cli(
            "quantize",
            "-m",
            DEMO,
            "--size",
            96,
            "--scheme",
            "int8",
            "--fast",
            "--calib",
            SCENE,
            "-o",
            file,
        )
        cli("golden", "-m", file, SCENE, "-o", golden)
        layers = json.loads((golden / "manifest.json").read_text())["layers"]
        model = yolo.Model(file.read_bytes(), keep=[0, 3])
        self.assertEqual((model.scheme, model.input_shape), ("int8", (3, 96, 96)))
        self.assertEqual(model.layer_count, len(layers))
        session = yolo.Session(model)
        session.detect(SCENE)
        for layer in (0, 3):
            expected = np.load(golden / layers[layer]["file"])
            np.testing.assert_array_equal(session.integers(layer), expected)
            self.assertEqual(session.tensor(layer).shape, expected.shape)
        self.assertRaisesRegex(yolo.Error, "not kept", session.tensor, 1)

    def test_a_classifier_against_numpy(self):
        cfg = self.folder / "a.cfg"
        cfg.write_text(
            "[net]\nwidth=4\nheight=4\nchannels=3\nwidth=9\n"
            "[connected]\noutput=7\nactivation=linear\n[softmax]\n"
        )
        random = np.random.default_rng(1)
        bias, weights = random.random(7, np.float32), random.random((7, 48), np.float32)
        header = np.array([0, 2, 0, 0, 0], np.int32)
        cfg.with_suffix(".weights").write_bytes(
            header.tobytes() + bias.tobytes() + weights.tobytes()
        )
        with self.assertWarnsRegex(UserWarning, "width"):
            session = yolo.Session(yolo.Model(cfg))
        image = random.integers(0, 256, (4, 4, 3), np.uint8)
        tensor = image.transpose(2, 0, 1) / 255
        powers = np.exp(weights @ tensor.ravel() + bias)
        expected = powers / powers.sum()
        np.testing.assert_allclose(session.forward(tensor)[0].ravel(), expected, 1e-4)
        best = session.classify(image, top=3)
        self.assertEqual([each.class_id for each in best], np.argsort(-expected)[:3].tolist())
        self.assertAlmostEqual(best[0].score, expected.max(), 4)
        self.assertRaises(ValueError, session.forward, image)


class Pictures(Case):
    def test_filters_equal_the_command_line(self):
        enhancer = yolo.Enhancer(threads=2)
        for name, options in [
            ("gc", {"gamma": 0.7}),
            ("clahe", {"grid": 5, "clip": 2}),
            ("restored-gc-clahe", {}),
            ("rows", {"radius": 7, "max_transmission": 0.8}),
            ("rghs", {"chroma": 1.1, "distance": 2, "diameter": 3}),
        ]:
            flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
            cli("enhance", "--filter", name, *flags, SCENE, "-o", self.folder / name)
            expected = yolo.read_image(self.folder / name / "scene-1.png")
            np.testing.assert_array_equal(enhancer.apply(self.pixels, name, **options), expected)
            np.testing.assert_array_equal(enhancer.apply(SCENE, name, **options), expected)
            for bgr in (self.pixels[..., ::-1], self.pixels[..., ::-1].copy()):
                result = enhancer.apply(bgr, name, bgr=True, **options)
                np.testing.assert_array_equal(result[..., ::-1], expected)

    def test_a_filter_keeps_the_shape_and_names_bad_options(self):
        apply = yolo.Enhancer().apply
        gray = self.pixels[..., 0]
        np.testing.assert_array_equal(apply(gray, "gc", gamma=1), gray)
        usual = apply(self.pixels, "rghs")
        np.testing.assert_array_equal(apply(self.pixels, "rghs", kappa=(1.1, 0.9, 0.9)), usual)
        self.assertTrue((apply(self.pixels, "rghs", kappa=(9, 9, 9)) != usual).any())
        self.assertRaisesRegex(yolo.Error, "sharpen", apply, gray, "sharpen")
        self.assertRaisesRegex(yolo.Error, "grid", apply, gray, "clahe", grid=0)
        self.assertRaisesRegex(TypeError, "gama", apply, gray, "gc", gama=2)

    def test_saliency_equals_the_command_line(self):
        printed = json.loads(cli("saliency", SCENE, "--levels", 6, "-o", self.folder))["fixations"]
        found = yolo.Saliency(levels=6).analyse(self.pixels)
        expected = yolo.read_image(self.folder / "scene-1.png", gray=True)
        np.testing.assert_array_equal(found.map, expected)
        self.assertTrue(printed)
        self.assertEqual(found.fixations.tolist(), [[each["x"], each["y"]] for each in printed])
        coarse = yolo.Saliency(levels=6).analyse(SCENE, coarse=True).map
        self.assertLess(coarse.size, expected.size)
        self.assertEqual(coarse.max(), 255)


class Faces(Case):
    def test_equal_the_command_line(self):
        data = ROOT.parent / "shared/data"
        if not data.exists() and not os.environ.get("CI"):
            self.skipTest("there is no ../shared")
        importer = [sys.executable, ROOT / "tools/import-mtcnn", data / "models/mtcnn/caffe"]
        subprocess.run([*importer, self.folder], check=True, capture_output=True)
        photo = data / "images/faces/ivan.jpg"
        session = yolo.FaceSession(yolo.FaceModel(self.folder))
        for options, flags in [
            ({}, []),
            ({"min_size": 60, "factor": 0.6}, ["--min-size", 60, "--factor", 0.6]),
        ]:
            found = session.detect(yolo.read_image(photo), **options)
            [face] = json.loads(cli("faces", "-m", self.folder, photo, *flags))["detections"]
            np.testing.assert_allclose(found.scores, [face["score"]], 0, 6e-7)
            np.testing.assert_allclose(found.boxes, [face["box"]], 0, 0.0051)
            np.testing.assert_allclose(found.landmarks, [face["landmarks"]], 0, 0.0051)
        self.assertEqual(session.detect(photo, thresholds=(0.6, 0.7, 1)).landmarks.shape, (0, 5, 2))


if __name__ == "__main__":
    unittest.main()
