"""What all parts of one graph's export share."""

from dataclasses import dataclass, field

from mathutils import Matrix

from .graph import GENERATED, NORMAL, Value
from .images import Images


@dataclass(frozen=True)
class Placement:
    """What a material needs to know of the object that it is on."""

    to_world: Matrix = field(default_factory=lambda: Matrix.Identity(4))
    uv_map: str | None = None
    """The UV map that the input `uv` holds."""
    generated: Value = GENERATED


@dataclass
class Context:
    """The state of one graph's export."""

    images: Images
    placement: Placement
    displaced_normal: Value = NORMAL
    """The normal after the material's displacement, which shaders and bumps start from."""
    warnings: dict[str, None] = field(default_factory=dict)
    """An ordered set."""
    expanded_nodes: int = 0
