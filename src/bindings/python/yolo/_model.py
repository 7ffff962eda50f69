from __future__ import annotations

import itertools
import warnings
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int32, c_size_t, c_void_p
from typing import Any, Callable

from ._library import FilePath, Handle, Options, Shape, c_path, declare, fallible, integers, text


class ModelOptions(Options):
    _fields_ = [
        *((name, c_char_p) for name in ("weights", "names", "isa")),
        ("keep", POINTER(c_int32)),
        ("keep_count", c_size_t),
        *integers("width", "height", "threads", "low_memory"),
    ]


_BYTES = (c_char_p, c_size_t)
_LAST = (POINTER(ModelOptions), c_void_p)
_load = fallible("model_load", c_char_p, *_LAST)
_from_darknet = fallible("model_from_darknet", *_BYTES * 3, *_LAST)
_from_quantized = fallible("model_from_quantized", *_BYTES, *_LAST)
_free = declare("model_free", None, c_void_p)
_input_shape = declare("model_input_shape", Shape, c_void_p)
_layer_count = declare("model_layer_count", c_int32, c_void_p)
_is_detector = declare("model_is_detector", c_int32, c_void_p)
_scheme = declare("model_scheme", c_char_p, c_void_p)
_isa = declare("model_isa", c_char_p, c_void_p)
_label = declare("model_label", c_char_p, c_void_p, c_size_t)
_warning = declare("model_warning", c_char_p, c_void_p, c_size_t)


def _texts(function: Callable[..., Any], handle: Handle) -> tuple[str, ...]:
    each = (function(handle, index) for index in itertools.count())
    return tuple(map(text, itertools.takewhile(lambda raw: raw is not None, each)))


class Model:
    """A network, ready to run. Any number of threads may share it.

    `source` is a Darknet .cfg or a quantised .safetensors. `weights` and `names` default to the
    files beside the cfg. All three are paths, or all are the files' bytes. `size` is (width,
    height), in place of the cfg's. `keep` lists the layers that `Session.tensor` may read.
    """

    def __init__(
        self,
        source: FilePath | bytes,
        weights: FilePath | bytes | None = None,
        names: FilePath | bytes | None = None,
        *,
        size: tuple[int, int] | None = None,
        keep: Sequence[int] = (),
        isa: str = "",
        threads: int = 0,
        low_memory: bool = False,
    ):
        width, height = size or (0, 0)
        options = ModelOptions(
            isa=isa.encode(),
            keep=(c_int32 * len(keep))(*keep),
            keep_count=len(keep),
            width=width,
            height=height,
            threads=threads,
            low_memory=low_memory,
        )
        self._handle = handle = _open(source, weights, names, options)
        shape = _input_shape(handle)
        #: (channels, height, width)
        self.input_shape: tuple[int, int, int] = (shape.channels, shape.height, shape.width)
        self.layer_count: int = _layer_count(handle)
        self.is_detector = bool(_is_detector(handle))
        #: "float", or the one that it was quantised with.
        self.scheme = text(_scheme(handle))
        self.isa = text(_isa(handle))
        self.labels = _texts(_label, handle)
        for warning in _texts(_warning, handle):
            warnings.warn(warning, stacklevel=2)


def _open(source: Any, weights: Any, names: Any, options: ModelOptions) -> Handle:
    given = [part for part in (source, weights, names) if part is not None]
    if not any(isinstance(part, bytes) for part in given):
        options.weights, options.names = c_path(weights), c_path(names)
        return Handle(_load, _free, c_path(source), options)
    if not all(isinstance(part, bytes) for part in given):
        raise TypeError("a model's parts are all paths, or all bytes")
    if len(given) == 1:
        return Handle(_from_quantized, _free, source, len(source), options)
    parts = [each for part in (source, weights, names) for each in (part, len(part or b""))]
    return Handle(_from_darknet, _free, *parts, options)
