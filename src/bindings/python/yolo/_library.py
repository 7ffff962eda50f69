"""The C interface of yolo.h, through ctypes, which releases the GIL for each call."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_float, c_int32, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any, Callable, Union

import numpy as np

FilePath = Union[str, "os.PathLike[str]"]

library = ctypes.CDLL(os.environ.get("YOLO_LIBRARY") or str(Path(__file__).with_name("libyolo.so")))


class Error(RuntimeError):
    """A fault in a file or an argument. The message names the file, line or layer."""


def declare(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    function = library[f"yolo_{name}"]
    function.restype = result
    function.argtypes = parameters
    return function


_error_message = declare("error_message", c_char_p, c_void_p)
_error_free = declare("error_free", None, c_void_p)


def fallible(name: str, *parameters: Any) -> Callable[..., None]:
    """Declares a function that returns an error, and raises it instead."""
    function = declare(name, c_void_p, *parameters)

    def call(*arguments: Any) -> None:
        error = function(*arguments)
        if error:
            message = text(_error_message(error))
            _error_free(error)
            raise Error(message)

    return call


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def c_path(path: FilePath | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


class Handle:
    """Owns what `create` makes, as its last argument."""

    def __init__(self, create: Callable[..., None], free: Callable[..., Any], *arguments: Any):
        self._as_parameter_ = c_void_p()
        self._free = free
        self._process = os.getpid()
        create(*arguments, byref(self._as_parameter_))

    def __del__(self, getpid: Callable[[], int] = os.getpid) -> None:
        if getpid() == self._process:  # After a fork, it would wait for threads that are gone.
            self._free(self)


def handle_of(model: Any, kind: type[Any]) -> Handle:
    """The library cannot tell one kind of handle from another."""
    if not isinstance(model, kind):
        raise TypeError(f"this needs a {kind.__name__}, not a {type(model).__name__}")
    handle: Handle = model._handle
    return handle


def copied(address: int | None, count: int, dtype: Any) -> np.ndarray[Any, Any]:
    """An array of its own, from results that the next call would overwrite."""
    array = np.empty(count, dtype)
    if address:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def results(function: Callable[..., None], dtype: Any, *arguments: Any) -> np.ndarray[Any, Any]:
    """Calls a function whose last arguments receive an array and its length."""
    first, count = c_void_p(), c_size_t()
    function(*arguments, byref(first), byref(count))
    return copied(first.value, count.value, dtype)


def integers(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_int32) for name in names]


def floats(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_float) for name in names]


class Options(ctypes.Structure):
    """Subclasses list the fields that follow `size`."""

    _fields_: Sequence[Any] = [("size", c_size_t)]

    def __init__(self, **fields: Any):
        super().__init__(ctypes.sizeof(self), **fields)


class View(ctypes.Structure):
    _fields_ = [("pixels", c_void_p), *integers("width", "height", "format"), ("stride", c_ssize_t)]


class Shape(ctypes.Structure):
    _fields_ = integers("channels", "height", "width")
