"""Images for programs to read."""

import os
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, real
from .errors import ArgumentError

Filter: TypeAlias = Literal["nearest", "linear"]
Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]
Image: TypeAlias = ArrayLike | str | os.PathLike[str]
# A file's name and contents, or texels; and how they are read.
_State: TypeAlias = tuple[tuple[str, bytes] | Array, dict[str, Any]]


class Texture:
    """An image and the way it is read. It holds a copy of the image, and pickles with it.

    `image` is a PNG, JPEG or EXR file, or an array of the shape (height, width), with a first axis of slices for a cube
    or a volume, and optionally a last axis of 1, 3 or 4 channels. A flat image has its top row first, like a render.
    `uint8` and `uint16` are scaled to [0, 1].
    """

    def __init__(
        self,
        image: Image,
        *,
        kind: Literal["flat", "cube", "volume"] | str = "flat",
        filter: Filter = "linear",
        mipmap: Filter | None = "linear",
        wrap: Wrap | tuple[Wrap, Wrap, Wrap] = "repeat",
        srgb: bool = False,
    ) -> None:
        wraps = (wrap,) * 3 if isinstance(wrap, str) else wrap
        sampling = {"kind": kind, "filter": filter, "mipmap": mipmap, "wrap": wraps, "srgb": srgb}
        if isinstance(image, str | os.PathLike):
            self.__setstate__(((os.fspath(image), Path(image).read_bytes()), sampling))
        else:
            self.__setstate__((_as_rgba(real("a texture", image), kind), sampling))

    def __getstate__(self) -> _State:
        return self._state

    def __setstate__(self, state: _State) -> None:
        image, sampling = self._state = state
        if isinstance(image, tuple):
            self._native = _native.Texture.decode(*image, sampling)
        else:
            self._native = _native.Texture.from_texels(image, image.shape[2::-1], sampling)


def _as_rgba(image: Array, kind: str) -> Array:
    """Texels of the shape (depth, height, width, 4), with a flat image's bottom row first."""
    texels = np.atleast_1d(image)[np.newaxis, ::-1] if kind == "flat" else image
    texels = texels[..., np.newaxis] if texels.ndim == 3 else texels
    if texels.ndim != 4 or texels.shape[-1] not in (1, 3, 4):
        raise ArgumentError(f"a {kind} texture cannot have the shape {image.shape}")
    is_scaled = image.dtype.kind == "u" and image.dtype.itemsize <= 2
    dtype = image.dtype.newbyteorder("=") if is_scaled else np.dtype(np.float32)
    rgba = np.full((*texels.shape[:-1], 4), 256**dtype.itemsize - 1 if is_scaled else 1, dtype)
    rgba[..., : max(3, texels.shape[-1])] = texels
    return rgba
