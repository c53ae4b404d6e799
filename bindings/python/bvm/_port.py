"""Describes a program's inputs, parameters and outputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .errors import ArgumentError

Item = TypeVar("Item")
# A port as the native module gives it.
_Fields: TypeAlias = tuple[str, str, int, str, list[float] | None, list[float] | None]

_DTYPES = {"float": np.float32, "int": np.int32, "uint": np.uint32, "bool": np.bool_}


@dataclass(frozen=True)
class Port:
    """An input, parameter or output."""

    name: str
    scalar: str
    """`float`, `int`, `uint` or `bool`."""
    width: int
    """The number of components. A matrix is flat, by column."""
    role: str
    """`plain`, `color`, `rotation`, `sampleindex`, `footprint`, `gradient` or `discarded`."""
    default: Any
    """A number, a tuple of them, or None."""
    range: tuple[float, ...] | None
    """The ends of a slider for it."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its arrays."""
        return np.dtype(_DTYPES[self.scalar])

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one sample."""
        return () if self.width == 1 else (self.width,)


def describe(ports: Iterable[_Fields]) -> dict[str, Port]:
    """Ports by name."""

    def value(scalar: str, numbers: list[float]) -> Any:
        typed = np.array(numbers, _DTYPES[scalar]).tolist()
        return typed[0] if len(typed) == 1 else tuple(typed)

    return {
        name: Port(name, scalar, width, role, default and value(scalar, default), tuple(ends) if ends else None)
        for name, scalar, width, role, default, ends in ports
    }


def find(kind: str, known: Mapping[str, Item], name: str) -> Item:
    if name not in known:
        raise ArgumentError(f"the program has no {kind} `{name}`; it has {', '.join(known) or 'none'}")
    return known[name]
