"""Runs Darknet models on the CPU. docs/library.md is the manual."""

from ctypes import c_char_p as _c_char_p

from . import _library
from ._enhancer import Enhancer
from ._faces import FaceModel, Faces, FaceSession
from ._images import read_image
from ._library import Error
from ._model import Model
from ._results import Classification, Detection, Detections
from ._saliency import Attention, Saliency
from ._session import Session

__version__ = _library.text(_library.declare("version", _c_char_p)())
__all__ = [
    "Attention",
    "Classification",
    "Detection",
    "Detections",
    "Enhancer",
    "Error",
    "FaceModel",
    "FaceSession",
    "Faces",
    "Model",
    "Saliency",
    "Session",
    "read_image",
]
