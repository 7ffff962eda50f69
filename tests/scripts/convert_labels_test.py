"""tools/convert-labels, as its users run it. Usage: convert_labels_test.py YOLO_CLI"""

from __future__ import annotations

import json
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLI = sys.argv.pop(1)
HEADER = (
    "Filename;Object ID;Annotation tag;Upper left corner X;Upper left corner Y;"
    "Lower right corner X;Lower right corner Y"
)
ROWS = ["a.png;1;crab;1000;100;1200;300", "a.png;2;small_fish;-20;0;100;50"]
# In an image of 2000x1000. The second box is clipped.
LABELS = "2 0.550000 0.200000 0.100000 0.200000\n1 0.025000 0.025000 0.050000 0.050000\n"


def voc(size: str, *objects: tuple[str, int, int, int, int], extra: str = "") -> str:
    width, height = size.split("x")
    items = "".join(
        f"<object><name>{name}</name>{extra}<bndbox><xmin>{a}</xmin><xmax>{c}</xmax>"
        f"<ymin>{b}</ymin><ymax>{d}</ymax></bndbox></object>"
        for name, a, b, c, d in objects
    )
    sides = f"<width>{width}</width><height>{height}</height>"
    return f"<annotation><size>{sides}</size>{items}</annotation>"


def png(width: int, height: int) -> bytes:
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


class ConvertLabels(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name: str, content: str | bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def run_tool(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-S", str(ROOT / "tools/convert-labels"), *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def convert(self, *arguments: str) -> None:
        result = self.run_tool(*arguments)
        self.assertEqual(result.returncode, 0, result.stderr)

    def refuse(self, message: str, *arguments: str) -> None:
        def files() -> dict[Path, bytes]:
            return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

        before = files()
        result = self.run_tool(*arguments)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr)
        self.assertEqual(files(), before)

    def test_each_form_gives_the_same_labels(self) -> None:
        boxes = [("crab", 1001, 101, 1201, 301), ("Small Fish", -19, 1, 101, 51)]
        self.write("voc/a.xml", voc("2000x1000", *boxes))
        self.write("voc/empty.xml", voc("2000x1000"))
        self.write("a.csv", "\n".join([HEADER, *ROWS]))
        self.write("pixels/a.txt", "3 1100 200 200 200\r\n\r\n2 40 25 120 50\r\n")
        self.write("corners/a.txt", "3 1000 100 1200 300\n2 -20 0 100 50\n")
        self.write("images/clip/a.png", png(2000, 1000))
        for index, source in enumerate(["voc", "a.csv", "pixels", "corners --boxes corners"]):
            self.convert(*source.split(), "--images", "images", "-o", f"out{index}")
            self.assertEqual(self.read(f"out{index}/clip/a.txt"), LABELS)
        self.assertEqual(self.read("out0/empty.txt"), "")
        names = (ROOT / "cfg/yolov3-tiny-brackish.names").read_text()
        self.assertEqual(self.read("out0/classes.names"), names)

    def test_csv_as_spreadsheets_save_it(self) -> None:
        lines = [HEADER, *ROWS]
        table = [line.split(";") for line in lines]
        forms = {
            "bom and crlf": "\ufeff" + "\r\n".join(lines) + "\r\n;;;;;;\r\nTotal;3;;980;100",
            "title": "sep=;\nSurvey;;\n\n" + ";\n".join([HEADER.upper(), *ROWS]),
            "quoted commas": "\n".join(",".join(f'"{c}"' for c in row) for row in table),
            "tabs, reordered": "\n".join("\t".join(row[::-1]) for row in table),
            "one column": "\n".join(f'"{line}",,' for line in lines),
            "thousands": "\n".join(lines).replace("1000", "1.000").replace("1200", "1.200"),
            "decimals": "\n".join(lines).replace("1200", "1.200,00").replace(";50", ";50,000"),
        }
        for index, (form, text) in enumerate(forms.items()):
            with self.subTest(form):
                self.write("a.csv", text)
                self.convert("a.csv", "--size", "2000x1000", "-o", f"out{index}")
                self.assertEqual(self.read(f"out{index}/a.txt"), LABELS)

    def test_faults_are_named_and_nothing_is_written(self) -> None:
        for name, text, message in [
            ("a.csv", f"{HEADER}\n{ROWS[0]}\nb.png;1;eel;1;1;9;9", 'a.csv:3: "eel" is not one of'),
            ("a.csv", f"{HEADER}\nb.png;1;crab;1;1;9;", 'a.csv:2: "" is not a number'),
            ("a.csv", f"{HEADER}\nb.png;1;crab;1.100;1;1200;9", "decimals or thousands"),
            ("a.csv", f"{HEADER}\nb.png;1;crab;2100;1;2200;9", "outside an image of 2000x1000"),
            ("a.csv", "name;x\nb;1", "has no header"),
            ("a.txt", "1 0.5 0.5 0.1 0.1", "a.txt:1: is in fractions"),
            ("a.txt", "0 50 50 10 10", "class 0 is not a whole number from 1"),
            ("a.xml", "<annotation>", "is not XML"),
        ]:
            with self.subTest(message):
                self.write(name, text)
                self.refuse(message, name, "--size", "2000x1000", "-o", "out")

    def test_no_file_is_lost(self) -> None:
        self.write("frames/a.txt", "3 1100 200 200 200\n")
        self.refuse("is a source", "frames", "--size", "2000x1000", "-o", "frames", "--force")
        self.write("a.csv", "\n".join([HEADER, "../../b.png;1;fish;1;1;9;9", *ROWS]))
        arguments = ["a.csv", "--size", "2000x1000", "-o", "frames"]
        self.refuse("is there already", *arguments)
        self.convert(*arguments, "--force")
        self.assertEqual(self.read("frames/a.txt"), LABELS)
        self.assertTrue((self.folder / "frames/b.txt").exists())
        self.convert(*arguments)

    def test_sizes(self) -> None:
        name = "2019-03-19_17-02-04to2019-03-19_17-02-12_1-0001"
        self.write(f"pixels/{name}.txt", "1 480 270 96 54\n")
        self.refuse("is unknown", "pixels", "-o", "frames")
        self.write(f"frames/{name}.png", png(1920, 1080))
        self.refuse("every box fits 960x540", "pixels", "-o", "frames")

        (self.folder / f"frames/{name}.png").unlink()
        exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHH", 8, 1, 0x112, 3, 1, 6, 0)
        turned = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
        self.write(f"frames/{name}.jpg", turned + struct.pack(">HHBHH", 0xFFC0, 7, 8, 960, 540))
        self.convert("pixels", "-o", "frames")
        self.assertEqual(self.read(f"frames/{name}.txt"), "0 0.500000 0.500000 0.100000 0.100000\n")

    def test_difficult_objects_are_kept_unless_asked(self) -> None:
        self.write("a.xml", voc("10x10", ("fish", 1, 1, 6, 6), extra="<difficult>1</difficult>"))
        self.convert("a.xml", "-o", "all")
        self.assertEqual(self.read("all/a.txt"), "0 0.250000 0.250000 0.500000 0.500000\n")
        self.convert("a.xml", "-o", "easy", "--skip-difficult")
        self.assertEqual(self.read("easy/a.txt"), "")

    def test_eval_points_here_and_takes_the_result(self) -> None:
        def evaluate(dataset: Path) -> subprocess.CompletedProcess[str]:
            command = [CLI, "eval", "-m", ROOT / "weights/underwater-demo.cfg", dataset, "--json"]
            return subprocess.run(command, capture_output=True, text=True)

        scene = ROOT / "weights/scenes/scene-1.jpg"
        labels = [line.split() for line in scene.with_suffix(".txt").read_text().splitlines()]
        pixels = [[int(tag) + 1, *(float(v) * 1000 for v in box)] for tag, *box in labels]
        self.write("frames/a.jpg", scene.read_bytes())
        self.assertIn("tools/convert-labels", evaluate(self.folder / "frames").stderr)
        self.write("frames/a.txt", "\n".join(" ".join(map(str, row)) for row in pixels))
        self.assertIn("tools/convert-labels", evaluate(self.folder / "frames").stderr)

        (self.folder / "frames/a.txt").rename(self.folder / "a.txt")
        self.convert("a.txt", "--size", "1000x1000", "-o", "frames")
        self.write("original/a.jpg", scene.read_bytes())
        self.write("original/a.txt", scene.with_suffix(".txt").read_bytes())
        ours, original = (
            json.loads(evaluate(self.folder / f).stdout) for f in ("frames", "original")
        )
        self.assertEqual(ours["map"], original["map"])
        self.assertGreater(ours["map"], 0.3)


if __name__ == "__main__":
    unittest.main()
