from __future__ import annotations

import threading
from ctypes import POINTER, Structure, byref, c_int32, c_size_t, c_void_p
from typing import Any, Callable, Literal

import numpy as np

from ._images import Picture, view_of
from ._library import (
    Handle,
    Options,
    Shape,
    View,
    copied,
    declare,
    fallible,
    floats,
    handle_of,
    integers,
    results,
)
from ._model import Model
from ._results import Classification, Detections

Resize = Literal["darknet", "area"]


class _DetectOptions(Options):
    _fields_ = [
        *floats("threshold", "nms"),
        *integers("letterbox", "resize", "clip", "tile", "tile_width", "tile_height"),
        *floats("tile_overlap"),
    ]


class _ClassifyOptions(Options):
    _fields_ = integers("top", "resize")


class _Tensor(Structure):
    _fields_ = [("shape", Shape), ("floats", c_void_p), ("integers", c_void_p)]

    def array(self) -> np.ndarray[Any, Any]:
        channels, height, width = self.shape.channels, self.shape.height, self.shape.width
        dtype = np.float32 if self.floats else np.int32
        values = copied(self.floats or self.integers, channels * height * width, dtype)
        return values.reshape(channels, height, width)


_CLASS = np.dtype([("class_id", np.int32), ("score", np.float32)])
_create = fallible("session_create", c_void_p, c_int32, c_void_p)
_free = declare("session_free", None, c_void_p)
_detect = fallible("detect", c_void_p, POINTER(View), POINTER(_DetectOptions), c_void_p, c_void_p)
_classify = fallible(
    "classify", c_void_p, POINTER(View), POINTER(_ClassifyOptions), c_void_p, c_void_p
)
_forward = fallible("forward", c_void_p, POINTER(_Tensor))
_outputs = fallible("outputs", c_void_p, c_void_p, c_void_p)
_layer_floats = fallible("layer_floats", c_void_p, c_int32, POINTER(_Tensor))
_layer_integers = fallible("layer_integers", c_void_p, c_int32, POINTER(_Tensor))


def _resize_number(name: Resize) -> int:
    if name not in ("darknet", "area"):
        raise ValueError(f'resize is "darknet" or "area", not {name!r}')
    return int(name == "area")


class Session:
    """The memory and threads to run a model; 0 threads is every core.

    Calls from several threads take turns. To run them side by side, give each its own session.
    An array is RGB or RGBA unless `bgr` is set, as OpenCV's frames need.
    """

    def __init__(self, model: Model, threads: int = 0):
        self.model = model
        self._handle = Handle(_create, _free, handle_of(model, Model), threads)
        self._lock = threading.Lock()

    def detect(
        self,
        image: Picture,
        *,
        bgr: bool = False,
        threshold: float = 0.25,
        nms: float = 0.45,
        letterbox: bool | None = None,
        resize: Resize = "darknet",
        clip: bool = True,
        tile: bool | tuple[int, int] = False,
        tile_overlap: float = 0.25,
    ) -> Detections:
        """`letterbox` is by default as the cfg says.

        `tile` also looks at tiles of the network's size, or of this (width, height).
        """
        tile_width, tile_height = (0, 0) if isinstance(tile, bool) else tile
        options = _DetectOptions(
            threshold=threshold,
            nms=nms,
            letterbox=-1 if letterbox is None else letterbox,
            resize=_resize_number(resize),
            clip=clip,
            tile=bool(tile),
            tile_width=tile_width,
            tile_height=tile_height,
            tile_overlap=tile_overlap,
        )
        records = self._run(_detect, Detections.DTYPE, image, bgr, options)
        return Detections(records, self.model.labels)

    def classify(
        self, image: Picture, *, bgr: bool = False, top: int = 5, resize: Resize = "darknet"
    ) -> list[Classification]:
        options = _ClassifyOptions(top=top, resize=_resize_number(resize))
        records = self._run(_classify, _CLASS, image, bgr, options).tolist()
        return [Classification(each, self.model.labels[each], score) for each, score in records]

    def forward(self, tensor: np.ndarray[Any, Any]) -> list[np.ndarray[Any, Any]]:
        """Runs the network alone, on real values as (channels, height, width); gives `outputs`."""
        if tensor.shape != self.model.input_shape or tensor.dtype.kind != "f":
            raise ValueError(
                f"the network takes floats of {self.model.input_shape},"
                f" not {tensor.dtype} of {tensor.shape}"
            )
        tensor = np.ascontiguousarray(tensor, np.float32)
        with self._lock:
            _forward(self._handle, _Tensor(Shape(*tensor.shape), tensor.ctypes.data))
            return self._outputs()

    def outputs(self) -> list[np.ndarray[Any, Any]]:
        """Of the latest run: the raw input of each head or, without heads, the last layer."""
        with self._lock:
            return self._outputs()

    def tensor(self, layer: int) -> np.ndarray[Any, Any]:
        """Of the latest run: a layer that the model keeps, as float32."""
        return self._layer(_layer_floats, layer)

    def integers(self, layer: int) -> np.ndarray[Any, Any]:
        """The same as the integers that a quantised model holds, as int32."""
        return self._layer(_layer_integers, layer)

    def _run(
        self, function: Callable[..., None], dtype: Any, image: Picture, bgr: bool, options: Options
    ) -> np.ndarray[Any, Any]:
        view = view_of(image, bgr=bgr, gray=self.model.input_shape[0] == 1)
        with self._lock:
            return results(function, dtype, self._handle, view, options)

    def _outputs(self) -> list[np.ndarray[Any, Any]]:
        first, count = POINTER(_Tensor)(), c_size_t()
        _outputs(self._handle, byref(first), byref(count))
        return [first[index].array() for index in range(count.value)]

    def _layer(self, function: Callable[..., None], layer: int) -> np.ndarray[Any, Any]:
        tensor = _Tensor()
        with self._lock:
            function(self._handle, layer, tensor)
            return tensor.array()
