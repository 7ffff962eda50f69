from __future__ import annotations

import threading
from ctypes import POINTER, c_char_p, c_float, c_int32, c_void_p
from typing import Any, NamedTuple

import numpy as np

from ._images import Picture, view_of
from ._library import FilePath, Handle, Options, View, c_path, declare, fallible, handle_of, results
from ._model import ModelOptions


class _FaceOptions(Options):
    _fields_ = [
        ("min_size", c_int32),
        ("factor", c_float),
        ("thresholds", c_float * 3),
        ("nms", c_float),
        ("clip", c_int32),
    ]


_FACE = np.dtype([("scores", "f4"), ("boxes", "f4", 4), ("landmarks", "f4", (5, 2))])
_load = fallible("face_model_load", c_char_p, POINTER(ModelOptions), c_void_p)
_free_model = declare("face_model_free", None, c_void_p)
_create = fallible("face_session_create", c_void_p, c_int32, c_void_p)
_free_session = declare("face_session_free", None, c_void_p)
_detect = fallible(
    "detect_faces", c_void_p, POINTER(View), POINTER(_FaceOptions), c_void_p, c_void_p
)


class Faces(NamedTuple):
    """An image's faces, best first, in its pixels."""

    scores: np.ndarray[Any, Any]
    #: (count, 4): x_min, y_min, x_max and y_max.
    boxes: np.ndarray[Any, Any]
    #: (count, 5, 2): x and y of the eyes, the nose and the corners of the mouth.
    landmarks: np.ndarray[Any, Any]


class FaceModel:
    """The MTCNN cascade, from a folder of float or quantised networks. Threads may share it."""

    def __init__(self, folder: FilePath, *, isa: str = "", low_memory: bool = False):
        options = ModelOptions(isa=isa.encode(), low_memory=low_memory)
        self._handle = Handle(_load, _free_model, c_path(folder), options)


class FaceSession:
    """The memory and threads to run a cascade; 0 threads is every core."""

    def __init__(self, model: FaceModel, threads: int = 0):
        self._handle = Handle(_create, _free_session, handle_of(model, FaceModel), threads)
        self._lock = threading.Lock()

    def detect(
        self,
        image: Picture,
        *,
        bgr: bool = False,
        min_size: int = 20,
        factor: float = 0.709,
        thresholds: tuple[float, float, float] = (0.6, 0.7, 0.7),
        nms: float = 0.7,
        clip: bool = True,
    ) -> Faces:
        options = _FaceOptions(
            min_size=min_size, factor=factor, thresholds=tuple(thresholds), nms=nms, clip=clip
        )
        view = view_of(image, bgr=bgr)
        with self._lock:
            records = results(_detect, _FACE, self._handle, view, options)
        return Faces(*(records[name].copy() for name in Faces._fields))
