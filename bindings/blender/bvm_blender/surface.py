"""What a mixture of shaders gives to each map."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import build
from .context import Placement
from .graph import BLACK, ONE, ZERO, Constant, Link, Node, Value

_UNLIT: dict[str, Value] = {"base_color": BLACK, "metallic": ZERO, "roughness": ONE}


@dataclass(frozen=True)
class Surface:
    """A shader. The default is none at all, which is also what a transparent one gives to the maps."""

    weight: Value = ZERO
    """The total weight of the shaders that reflect light."""
    means: dict[str, Value] = field(default_factory=dict)
    """The weighted means over those shaders."""
    wanted: tuple[str, ...] = ()
    """The means that get a map, beyond those that every material has."""
    alpha: Value = ZERO
    emission: Value = BLACK

    def mixed(self, other: Surface, factor: Value) -> Surface:
        """A Mix Shader."""
        weight = build.mix(factor, self.weight, other.weight)
        share = factor
        if self.weight != other.weight:
            share = build.math("divide", build.scale(other.weight, build.saturate(factor)), weight)
        alpha, emission = build.mix(factor, self.alpha, other.alpha), build.mix(factor, self.emission, other.emission)
        return Surface(weight, self._means(other, share), self._wanted(other), alpha, emission)

    def added(self, other: Surface) -> Surface:
        """An Add Shader."""
        weight = build.add(self.weight, other.weight)
        means = self._means(other, build.math("divide", other.weight, weight))
        alpha, emission = build.add(self.alpha, other.alpha), build.add(self.emission, other.emission)
        return Surface(weight, means, self._wanted(other), alpha, emission)

    def maps(self, placement: Placement) -> dict[str, Value]:
        """The graph's outputs."""
        maps = {name: self.means.get(name, unlit) for name, unlit in _UNLIT.items()}
        if (normal := self.means.get("normal", placement.normal)) != placement.normal:
            maps["normal"] = build.vector_math("normalize", normal)
        if (alpha := build.saturate(self.alpha)) != ONE:
            maps["alpha"] = alpha
        if not build.is_zero(self.emission):
            maps["emission"] = self.emission
        if height := _bump_height(normal, {}):
            maps["height"] = height[0]
        further = [name for name in (*self.wanted, *placement.maps) if name in self.means and name not in maps]
        return maps | {name: self.means[name] for name in further}

    def _wanted(self, other: Surface) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.wanted + other.wanted))

    def _means(self, other: Surface, share: Value) -> dict[str, Value]:
        if ZERO in (self.weight, other.weight):
            return other.means if self.weight == ZERO else self.means
        means = {}
        for name, either in (self.means | other.means).items():
            # A shader without a coat has a coat weight of 0, but no say in the coat's roughness.
            missing = ZERO if name.endswith("_weight") else either
            means[name] = build.mix(share, self.means.get(name, missing), other.means.get(name, missing))
        return means


_Relief = tuple[Value, Value]
"""A height, and how strongly it tilts the normal."""


def _bump_height(normal: Value, known: dict[Node, _Relief | None]) -> _Relief | None:
    """The mean of the heights of the bumps behind a normal, each weighted by its effect."""
    if not isinstance(normal, Link):
        return None
    node = normal.node
    if node not in known:
        reliefs = [_bump_height(value, known) for value in node.inputs.values() if value.type == "vector"]
        if node.kind == "bump":
            known[node] = _stacked(_bump_height(node.inputs["normal"], known), node)
        elif node.kind == "mix" and node.inputs["factor"].type == "float" and len(reliefs) == 2 and any(reliefs):
            (a, a_effect), (b, b_effect) = (relief or (Constant("float", 0.5), ZERO) for relief in reliefs)
            factor = node.inputs["factor"]
            known[node] = build.mix(factor, a, b), build.mix(factor, a_effect, b_effect)
        else:
            known[node] = next(filter(None, reliefs), None)
    return known[node]


def _stacked(below: _Relief | None, bump: Node) -> _Relief | None:
    height = build.convert(bump.inputs["height"], "float")
    if isinstance(height, Constant):
        return below
    if bump.options["invert"]:
        height = build.math("subtract", ONE, height)
    effect = build.math("absolute", build.math("multiply", bump.inputs["strength"], bump.inputs["distance"]))
    if not below:
        return height, effect
    total = build.add(below[1], effect)
    return build.mix(build.math("divide", effect, total), below[0], height), total
