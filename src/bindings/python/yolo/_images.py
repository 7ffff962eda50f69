"""Pictures to and from the library's views."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_void_p
from typing import Any, Union

import numpy as np

from ._library import FilePath, Handle, View, c_path, declare, fallible

#: Pixels as (height, width) or (height, width, channels), an image file's path, or its bytes.
Picture = Union["np.ndarray[Any, Any]", FilePath, bytes]

_GRAY, _RGB, _BGR, _RGBA, _BGRA = range(5)
_FORMATS = {1: (_GRAY, _GRAY), 3: (_RGB, _BGR), 4: (_RGBA, _BGRA)}  # By channels, then by `bgr`.
_CHANNELS = {each: channels for channels, formats in _FORMATS.items() for each in formats}

_read = fallible("image_read", c_char_p, c_int32, c_void_p)
_decode = fallible("image_decode", c_char_p, c_size_t, c_int32, c_void_p)
_view = declare("image_view", POINTER(View), c_void_p)
_free = declare("image_free", None, c_void_p)


def view_of(picture: Picture, *, bgr: bool = False, gray: bool = False) -> View:
    """The view keeps its pixels alive. `bgr` is for arrays, and `gray` for files."""
    if isinstance(picture, np.ndarray):
        return _view_of_array(picture, bgr)
    if isinstance(picture, bytes):
        image = Handle(_decode, _free, picture, len(picture), gray)
    elif isinstance(picture, (str, os.PathLike)):
        image = Handle(_read, _free, c_path(picture), gray)
    else:
        raise TypeError(f"an image is a NumPy array, a path or bytes, not {type(picture).__name__}")
    view: View = _view(image).contents
    view.owner = image
    return view


def is_reversed(array: np.ndarray[Any, Any]) -> bool:
    """Whether it is as `frame[..., ::-1]` gives, and so is read in the other order of colours."""
    return bool(array.shape[2:] == (3,) and array.strides[2] == -1)


def _view_of_array(array: np.ndarray[Any, Any], bgr: bool) -> View:
    if array.dtype != np.uint8:
        raise TypeError(f"an image's values must be uint8, not {array.dtype}")
    if array.ndim == 2:
        array = array[..., np.newaxis]
    if array.ndim != 3 or array.shape[2] not in _FORMATS:
        raise ValueError(
            f"an image is (height, width) or (height, width, 3 or 4), not {array.shape}"
        )
    height, width, channels = array.shape
    if is_reversed(array):
        array, bgr = array[..., ::-1], not bgr
    if not array[:1].flags.c_contiguous or abs(array.strides[0]) < width * channels:
        array = np.ascontiguousarray(array)
    stride = array.strides[0] if height > 1 else 0
    view = View(array.ctypes.data, width, height, _FORMATS[channels][bgr], stride)
    view.owner = array
    return view


def array_of(view: View) -> np.ndarray[Any, Any]:
    """A copy of pixels that the library owns, without alpha."""
    channels = _CHANNELS[view.format]
    size = (view.height - 1) * view.stride + view.width * channels
    memory = memoryview((ctypes.c_uint8 * size).from_address(view.pixels))
    shape, strides = (view.height, view.width, channels), (view.stride, channels, 1)
    array: np.ndarray[Any, Any] = np.ndarray(shape, np.uint8, memory, strides=strides)
    if channels == 1:
        return array[..., 0].copy()
    colours = np.empty((view.height, view.width, 3), np.uint8)
    for channel in range(3):  # NumPy copies planes faster than triples.
        colours[..., channel] = array[..., channel]
    return colours


def read_image(source: FilePath | bytes, *, gray: bool = False) -> np.ndarray[Any, Any]:
    """Decodes a file or its bytes, upright, as (height, width, 3) in RGB, or (height, width)."""
    array = array_of(view_of(source, gray=gray))
    return array if gray or array.ndim == 3 else np.dstack([array] * 3)
