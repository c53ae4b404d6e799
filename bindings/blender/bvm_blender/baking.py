"""Runs `bvm bake`, and wires its maps into a material."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Material, Node, NodeSocket

from . import sockets

_SPACING = 300


@dataclass(frozen=True)
class Settings:
    """How to bake."""

    program: str
    size: int
    margin: int
    supersample: int


def bake(settings: Settings, mesh: Path, folder: Path, prefix: str) -> tuple[dict[str, Path], list[str]]:
    """Writes the maps as `folder/prefix_name.png`. Returns them by name, and the baker's warnings."""
    drafts = mesh.parent / "maps"
    command = [
        *(settings.program, "bake", str(mesh), "--output", f"{drafts.name}/{{name}}.png"),
        *("--size", f"{settings.size}x{settings.size}"),
        *("--margin", str(settings.margin), "--supersample", str(settings.supersample)),
    ]
    drafts.mkdir()
    done = subprocess.run(command, cwd=mesh.parent, capture_output=True, encoding="utf-8", check=True)
    folder.mkdir(parents=True, exist_ok=True)
    maps = {draft.stem: shutil.move(draft, folder / f"{prefix}_{draft.name}") for draft in sorted(drafts.iterdir())}
    return {name: Path(path) for name, path in maps.items()}, done.stderr.splitlines()


def material_from(name: str, maps: dict[str, Path]) -> Material:
    """A new material that shows the maps. The object keeps its own, which are the source of the next bake."""
    material = bpy.data.materials.new(name)
    material.use_fake_user = True
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    targets = sockets.named(shader.inputs)
    targets["emission"] = targets["emission_color"]
    targets["emission_strength"].default_value = float("emission" in maps)
    for row, (channel, path) in enumerate(maps.items()):
        target = targets.get(channel)
        texture = _add(shader, "ShaderNodeTexImage", 2, row)
        texture.label, texture.image = channel, bpy.data.images.load(str(path), check_existing=True)
        texture.image.reload()
        texture.image.colorspace_settings.is_data = not (target and target.type == "RGBA")
        if target:
            color = texture.outputs["Color"]
            tree.links.new(_decoded(shader, color, row) if channel.endswith("normal") else color, target)
    return material


def _decoded(shader: Node, color: NodeSocket, row: int) -> NodeSocket:
    normal_map = _add(shader, "ShaderNodeNormalMap", 1, row)
    shader.id_data.links.new(color, normal_map.inputs["Color"])
    return normal_map.outputs["Normal"]


def _add(shader: Node, idname: str, column: int, row: int) -> Node:
    node = shader.id_data.nodes.new(idname)
    node.location = shader.location.x - column * _SPACING, shader.location.y - row * _SPACING
    return node
