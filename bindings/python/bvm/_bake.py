"""Bakes graphs onto a mesh's UV layout."""

import warnings
from collections.abc import Callable, Mapping
from typing import Unpack

import numpy as np

from . import _native
from ._arrays import Array, buffer
from ._port import find
from ._program import Names, Program, Settings, Values, as_names, pixels
from ._sources import File, load


def bake(
    mesh: File,
    width: int,
    height: int,
    *,
    materials: Program | Mapping[str, Program] | None = None,
    outputs: Names | None = None,
    params: Values | None = None,
    margin: int = 16,
    supersample: int = 1,
    progress: Callable[[int], object] | None = None,
    **settings: Unpack[Settings],
) -> dict[str, Array]:
    """Bakes `outputs`, or all of them, over an OBJ or glTF mesh. Each map is an array like `Program.render`'s.

    `materials` is one graph for the whole mesh, or graphs by material name. A material that is not given uses the graph
    of its name beside the mesh. `params` and `textures` go to every material that has them. `progress` is called,
    on any thread, with the number of rows in each finished band, as `tqdm`'s `update` takes it.
    """
    native = _native.Mesh(mesh)
    paths = dict(native.materials())
    given = dict.fromkeys(paths, materials) if isinstance(materials, Program) else materials or {}
    for name in given:
        find("material", paths, name)
    programs = [given.get(name) or load(path) for name, path in paths.items()]

    params, textures = params or {}, settings.get("textures", {})
    available = {name: None for program in programs for name in program.outputs}
    names = list(available) if outputs is None else as_names(outputs)
    for kind, wanted, known in [
        ("output", names, available),
        ("parameter", list(params), {name: None for program in programs for name in program.parameters}),
        ("texture", list(textures), {name: None for program in programs for name in program.textures}),
    ]:
        for name in wanted:
            find(kind, known, name)

    def prepared(program: Program) -> tuple[_native.Program, dict[str, object]]:
        selected, _ = program._select([name for name in names if name in program.outputs] or None, {})
        own_params = {name: value for name, value in params.items() if name in program.parameters}
        own_textures = {name: image for name, image in textures.items() if name in program.textures}
        return selected, program._settings(selected, own_params, {**settings, "textures": own_textures})

    maps = {name: np.zeros((height, width, 4), np.float32) for name in names}
    buffers = [buffer(pixels(name), array) for name, array in maps.items()]
    layout = width, height, margin, supersample
    for warning in native.bake([prepared(program) for program in programs], layout, buffers, progress):
        warnings.warn(f"{mesh}: {warning}", stacklevel=2)
    return maps
