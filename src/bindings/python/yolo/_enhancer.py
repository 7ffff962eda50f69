from __future__ import annotations

import threading
from ctypes import POINTER, c_char_p, c_double, c_int32, c_size_t, c_ssize_t, c_void_p
from typing import Any, Literal

import numpy as np

from ._images import Picture, is_reversed, read_image, view_of
from ._library import Handle, Options, View, declare, fallible, integers

Filter = Literal["gc", "clahe", "gc-clahe", "restored-gc-clahe", "rows", "rghs"]


def _doubles(names: str) -> list[tuple[str, Any]]:
    return [(name, c_double) for name in names.split()]


class _EnhanceOptions(Options):
    _fields_ = [
        ("filter", c_char_p),
        *integers("normalize", "grid", "window", "radius", "diameter"),
        *_doubles("gamma clip balance green_divisor epsilon min_transmission max_transmission"),
        *_doubles("tail spread"),
        ("kappa", c_double * 3),
        ("residual", c_double * 3),
        *_doubles("distance sigma_color sigma_space lightness_tail chroma"),
    ]


_PARAMETERS = {name for name, _ in _EnhanceOptions._fields_}
_defaults = declare("enhance_defaults", None, POINTER(_EnhanceOptions), c_size_t)
_create = fallible("enhancer_create", c_int32, c_char_p, c_void_p)
_free = declare("enhancer_free", None, c_void_p)
_enhance = fallible(
    "enhance", c_void_p, POINTER(View), POINTER(_EnhanceOptions), c_void_p, c_ssize_t
)


class Enhancer:
    """The memory and threads to filter pictures; 0 threads is every core."""

    def __init__(self, threads: int = 0, *, isa: str = ""):
        self._handle = Handle(_create, _free, threads, isa.encode())
        self._lock = threading.Lock()

    def apply(
        self,
        image: Picture,
        filter: Filter,
        *,
        bgr: bool = False,
        **parameters: float | tuple[float, float, float],
    ) -> np.ndarray[Any, Any]:
        """A new array like `image`. docs/filters.md lists the parameters, such as `gamma`."""
        options = _EnhanceOptions()
        _defaults(options, options.size)
        options.filter = filter.encode()
        for name, value in parameters.items():
            if name not in _PARAMETERS:
                raise TypeError(f"no filter has the parameter {name!r}")
            setattr(options, name, value)
        if not isinstance(image, np.ndarray):
            image, bgr = read_image(image), False
        view = view_of(image, bgr=bgr)
        result = np.empty(image.shape, np.uint8)
        with self._lock:
            _enhance(self._handle, view, options, result.ctypes.data, 0)
        return result[..., ::-1] if is_reversed(image) else result
