"""Turns the caller's arrays into the views that the native module takes: words, with the components last."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._port import Item, Port
from .errors import ArgumentError

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Buffer: TypeAlias = tuple[str, str, Array]


def real(what: str, value: ArrayLike) -> Array:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ArgumentError(f"{what} is not an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"{what} must be real numbers, not {array.dtype}")
    return array


def by_name(what: str, values: Mapping[str, Item] | None) -> dict[str, Item]:
    """An optional argument as a dictionary. Anything with keys will do, such as an `.npz` file or a data frame."""
    if values is not None and not hasattr(values, "keys"):
        raise ArgumentError(f"`{what}` must map names to values, but its type is {type(values).__name__}")
    return {} if values is None else dict(values)


def flat_numbers(values: Mapping[str, ArrayLike]) -> list[tuple[str, list[float]]]:
    return [(name, real(f"`{name}`", value).astype(np.float64).ravel().tolist()) for name, value in values.items()]


def as_input(port: Port, value: ArrayLike) -> Array:
    """The value in the port's own type. An array that already has it is not copied."""
    array = real(f"input `{port.name}`", value)
    if port.scalar == "bool":
        return array.astype(np.bool_).astype(np.uint32)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = np.require(array, port.dtype, "A")
    if port.scalar != "float" and array.dtype != port.dtype and not np.array_equal(converted, array):
        raise ArgumentError(f"input `{port.name}` is {port.scalar}, and cannot hold every value given")
    return converted


def sample_shape(kind: str, port: Port, shape: Shape) -> Shape:
    """The axes of an array that count samples."""
    if port.width == 1:
        return shape
    if shape[-1:] != port.shape:
        raise ArgumentError(f"{kind} `{port.name}` has {port.width} components, but its array has the shape {shape}")
    return shape[:-1]


def common_shape(shapes: Mapping[str, Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise ArgumentError(f"the numbers of samples do not agree: {listed}") from None


def memory_order(arrays: Iterable[Array], samples: Shape) -> list[int]:
    """The axes of the samples from slowest to fastest, in the first array that has them all."""
    axes = len(samples)
    whole = (array.strides[:axes] for array in arrays if array.shape[:axes] == samples)
    strides = next((strides for strides in whole if 0 not in strides), ())
    return sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))


def empty(shape: Shape, dtype: DTypeLike, order: Sequence[int]) -> Array:
    """An array whose first axes lie in memory in this order."""
    axes = [*order, *range(len(order), len(shape))]
    return np.empty([shape[axis] for axis in axes], dtype).transpose([axes.index(axis) for axis in range(len(axes))])


def as_output(name: str, given: Array, shape: Shape, dtype: np.dtype[Any]) -> Array:
    if not isinstance(given, np.ndarray) or (given.shape, given.dtype) != (shape, dtype):
        raise ArgumentError(f"output `{name}` needs a {dtype} array of the shape {shape}")
    if not (given.flags.writeable and given.flags.aligned):
        raise ArgumentError(f"output `{name}` needs an array that is writable and aligned")
    return given


def check_apart(outputs: Mapping[str, Array]) -> None:
    for (name, array), (other_name, other) in combinations(outputs.items(), 2):
        if np.shares_memory(array, other):
            raise ArgumentError(f"outputs `{name}` and `{other_name}` overlap")


def buffer(port: Port, array: Array) -> Buffer:
    words = array.view(np.uint32)
    return port.name, port.scalar, words[..., np.newaxis] if port.width == 1 else words


def input_buffer(port: Port, array: Array, samples: Shape, outputs: Iterable[Array]) -> Buffer:
    """A view with one entry for each sample, of a copy if writing an output could change a sample not yet read."""
    shape = samples + port.shape

    def is_in_place(output: Array) -> bool:
        return (output.ctypes.data, output.shape, output.strides) == (array.ctypes.data, array.shape, array.strides)

    if any(
        np.may_share_memory(array, output) and not (array.shape == shape and is_in_place(output)) for output in outputs
    ):
        array = array.copy()
    return buffer(port, np.broadcast_to(array, shape))


class Results:
    """The arrays that a call fills, and stand-ins for those that it cannot write directly."""

    def __init__(
        self, ports: Sequence[Port], out: Mapping[str, Array], samples: Shape, order: Sequence[int] | None = None
    ) -> None:
        """New arrays get the `order` of axes. Without one, the call can only write arrays in C order with no gaps."""
        self.arrays: dict[str, Array] = {}
        self._written: dict[str, Array] = {}
        for port in ports:
            name, shape, given = port.name, samples + port.shape, out.get(port.name)
            array = (
                empty(shape, port.dtype, order or ()) if given is None else as_output(name, given, shape, port.dtype)
            )
            is_direct = port.scalar != "bool" and (order is not None or array.flags.c_contiguous)
            word_type = np.uint32 if port.scalar == "bool" else port.dtype
            self.arrays[name] = array
            self._written[name] = array if is_direct else empty(shape, word_type, order or ())
        check_apart(out)
        self.buffers = [buffer(port, self._written[port.name]) for port in ports]

    def finish(self) -> dict[str, Array]:
        for name, array in self.arrays.items():
            if self._written[name] is not array:
                array[...] = self._written[name]
        return self.arrays


def flattened(buffers: Iterable[Buffer]) -> list[Buffer]:
    return [(name, scalar, words.reshape(-1, words.shape[-1])) for name, scalar, words in buffers]
