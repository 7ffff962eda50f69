from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np


class Detection(NamedTuple):
    class_id: int
    label: str
    score: float
    box: tuple[float, float, float, float]


class Detections:
    """An image's objects, best first: as arrays, or one by one as `Detection`."""

    DTYPE = np.dtype([("class_id", np.int32), ("score", np.float32), ("box", np.float32, 4)])

    def __init__(self, records: np.ndarray[Any, Any], labels: Sequence[str]):
        self.class_ids = np.ascontiguousarray(records["class_id"])
        self.scores = np.ascontiguousarray(records["score"])
        #: (count, 4): x_min, y_min, x_max and y_max, in pixels.
        self.boxes = np.ascontiguousarray(records["box"])
        self._labels = labels

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: int) -> Detection:
        class_id = int(self.class_ids[index])
        x_min, y_min, x_max, y_max = self.boxes[index].tolist()
        box = (x_min, y_min, x_max, y_max)
        return Detection(class_id, self._labels[class_id], float(self.scores[index]), box)

    def __iter__(self) -> Iterator[Detection]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"Detections({list(self)})"


class Classification(NamedTuple):
    class_id: int
    label: str
    score: float
