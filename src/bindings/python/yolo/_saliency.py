from __future__ import annotations

import threading
from ctypes import POINTER, c_char_p, c_int32, c_void_p
from typing import Any, NamedTuple

import numpy as np

from ._images import Picture, array_of, view_of
from ._library import Handle, View, declare, fallible, results

_FIXATION = np.dtype([("place", np.int32, 2), ("strength", np.float32)])
_create = fallible("saliency_create", c_int32, c_int32, c_char_p, c_void_p)
_free = declare("saliency_free", None, c_void_p)
_analyse = fallible("saliency_analyse", c_void_p, POINTER(View))
_map = fallible("saliency_map", c_void_p, c_int32, POINTER(View))
_fixations = fallible("saliency_fixations", c_void_p, c_int32, c_void_p, c_void_p)


class Attention(NamedTuple):
    #: (height, width) of uint8.
    map: np.ndarray[Any, Any]
    #: (count, 2): x and y in pixels of the image, in the order of the visits.
    fixations: np.ndarray[Any, Any]
    #: As shares of the first one's.
    strengths: np.ndarray[Any, Any]


class Saliency:
    """Itti and Koch's model of where a picture draws the eye; 0 threads is every core."""

    def __init__(self, threads: int = 0, *, levels: int = 9, isa: str = ""):
        self._handle = Handle(_create, _free, levels, threads, isa.encode())
        self._lock = threading.Lock()

    def analyse(
        self, image: Picture, *, bgr: bool = False, fixations: int = 5, coarse: bool = False
    ) -> Attention:
        """The map has the image's size or, if `coarse`, is as the model makes it."""
        view, map_view = view_of(image, bgr=bgr), View()
        with self._lock:
            _analyse(self._handle, view)
            _map(self._handle, coarse, map_view)
            values = array_of(map_view)
            visits = results(_fixations, _FIXATION, self._handle, fixations)
        return Attention(values, visits["place"].copy(), visits["strength"].copy())
