"""Renders and evaluates as lazy Dask arrays. It needs the `dask` extra.

Each block has the bits that it has in the whole, whichever worker and CPU computes it. A block uses one thread unless
`threads` says otherwise, since Dask runs many at once.
"""

import math
from collections.abc import Mapping
from typing import Any, Literal, Unpack

import dask
import dask.array as da
import numpy as np

from ._arrays import Array, by_name, common_shape
from ._program import Framing, Program, Settings, Values


def render(
    program: Program,
    width: int,
    height: int,
    *,
    channel: str | None = None,
    chunks: int | Literal["auto"] | tuple[int, int] = 2048,
    **options: Unpack[Framing],
) -> da.Array:
    """Like `Program.render`, in blocks of `chunks` pixels a side, or of (rows, columns)."""
    left, top, columns, rows = options.pop("window", None) or (0, 0, width, height)
    whole = {"width": width, "height": height, "channel": channel, **_for_workers(program, options)}
    # Drawing no pixel finds wrong arguments now, rather than on the cluster.
    _render_window(program, whole, (left, top, columns, 0))
    _render_window(program, whole, (left, top, 0, rows))
    sides = chunks if isinstance(chunks, tuple | list) else (chunks, chunks)
    blocks = da.core.normalize_chunks((*sides, 4), (rows, columns, 4), dtype=np.float32)
    picture: da.Array = da.map_blocks(
        _render_block,
        _shared(program),
        _shared(whole),
        (left, top),
        chunks=blocks,
        meta=np.empty((0, 0, 0), np.float32),
    )
    return picture


def eval(
    program: Program,
    inputs: Mapping[str, Any],
    params: Values | None = None,
    *,
    output: str | None = None,
    **settings: Unpack[Settings],
) -> da.Array:
    """Like `Program.eval`, for the first output or `output`, on Dask arrays or anything that converts to one."""
    port = program._output(output or program._first_output())
    arrays = {name: da.asarray(value) for name, value in by_name("inputs", inputs).items()}
    shape = common_shape(program._sample_shapes({name: array.shape for name, array in arrays.items()}))
    for name in program._unnumbered(arrays):
        arrays[name] = da.arange(math.prod(shape), dtype=program.inputs[name].dtype).reshape(shape)

    axes = tuple(f"axis {number}" for number in range(len(shape)))
    operands: list[Any] = []
    for name, array in arrays.items():
        components = (f"components of {name}",) * len(program._input(name).shape)
        operands += [array, axes[len(axes) - array.ndim + len(components) :] + components]
    call: dict[str, Any] = {"params": params, "outputs": port.name, **_for_workers(program, settings)}
    # Evaluating no sample finds wrong arguments now, rather than on the cluster.
    program.eval({name: np.empty((0, *program._input(name).shape)) for name in arrays}, samples=0, **call)
    new_axes = {"components": port.width} if port.shape else {}
    result: da.Array = da.blockwise(
        _eval_block,
        (*axes, *new_axes),
        *(_shared(program), None, _shared((list(arrays), call)), None, *operands),
        new_axes=new_axes,
        concatenate=True,
        meta=np.empty((0,) * (len(axes) + len(new_axes)), port.dtype),
    )
    return result


def _for_workers(program: Program, settings: Settings) -> dict[str, Any]:
    """Images are read here, and once: a worker may be on a machine that lacks their files."""
    return {"threads": 1, **settings, "textures": program._textures(program._native, settings.get("textures"))}


def _shared(value: object) -> Any:
    """One task for all blocks to depend on, so that each worker unpickles and compiles it once."""
    return dask.delayed(value, traverse=False)


def _render_window(program: Program, whole: dict[str, Any], window: tuple[int, ...]) -> Array:
    return program.render(**whole, window=window)


def _render_block(program: Program, whole: dict[str, Any], corner: tuple[int, int], block_info: Any = None) -> Array:
    (top, bottom), (left, right), _ = block_info[None]["array-location"]
    return _render_window(program, whole, (corner[0] + left, corner[1] + top, right - left, bottom - top))


def _eval_block(program: Program, arguments: tuple[list[str], dict[str, Any]], *blocks: Array) -> Array:
    names, call = arguments
    return program.eval(dict(zip(names, blocks, strict=True)), **call)[call["outputs"]]
