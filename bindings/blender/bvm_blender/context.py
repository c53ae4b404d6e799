"""What all parts of one graph's export share."""

from dataclasses import dataclass, field

from mathutils import Matrix

from . import build
from .graph import GENERATED, NORMAL, UV, Constant, Value
from .images import Images


@dataclass(frozen=True)
class Placement:
    """What a material needs to know of the object that it is on."""

    to_world: Matrix = field(default_factory=lambda: Matrix.Identity(4))
    uv_map: str | None = None
    """The UV map that the input `uv` holds."""
    is_uv_map_rendered: bool = True
    generated: Value = GENERATED
    deformer: str | None = None
    """What moves the mesh away from its generated coordinates."""
    normal: Value = NORMAL
    true_normal: Value = NORMAL
    maps: tuple[str, ...] = ()
    """Those that any of its materials has."""

    def own_height(self, height: Value) -> Value:
        """A height along the normal, from the world's units into the object's."""
        scale = [max(column.length, 1e-12) for column in self.to_world.to_3x3().col]
        if max(scale) > min(scale) * (1 + 1e-5):
            scaled = build.vector_math("divide", self.normal, Constant("vector", tuple(scale)))
            return build.math("multiply", height, build.vector_math("length", scaled))
        if abs(scale[0] - 1) < 1e-5:
            return height
        if isinstance(height, Constant):
            return build.number(height.value / scale[0])
        return build.math("divide", height, build.number(scale[0]))


@dataclass
class Context:
    """The state of one graph's export."""

    images: Images
    placement: Placement
    displaced_normal: Value = field(init=False)
    """The normal after the material's displacement, which shaders and bumps start from."""
    warnings: dict[str, None] = field(default_factory=dict)
    """An ordered set."""
    expanded_nodes: int = 0

    def __post_init__(self) -> None:
        self.displaced_normal = self.placement.normal

    def warn(self, message: str) -> None:
        """Notes something that the artist should know, once."""
        self.warnings[message] = None

    def generated(self) -> Value:
        """The generated coordinates, for a node that reads them."""
        if deformer := self.placement.deformer:
            self.warn(f'"{deformer}" deforms the mesh, and Generated coordinates with it; switch it off to bake')
        return self.placement.generated

    def rendered_uv(self) -> Value:
        """The UVs of a node that names no UV map."""
        if not self.placement.is_uv_map_rendered:
            self.warn(f'textures read the selected UV map "{self.placement.uv_map}", not the rendered one')
        return UV
