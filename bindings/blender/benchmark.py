"""Measures baking. Run it in a Python that has bpy, on Linux.

`cycles` bakes an object's colour, roughness and normal maps from the .blend file to PNG files, with BVM and with
Cycles at one sample per texel. `triangles` bakes ever finer grids. Both report CPU time, which a busy machine
disturbs least.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import bpy
from bvm_blender import Exporter

CYCLES_PASSES = {"base_color": "DIFFUSE", "roughness": "ROUGHNESS", "normal": "NORMAL"}
COPPER = Path(__file__).resolve().parents[2] / "examples/materials/copper.json"


def cost(*command: str | Path) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a command."""
    # A child's peak starts at its parent's size, so a small Python stands between Blender and the command.
    probe = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    seconds, kibibytes = subprocess.check_output([sys.executable, "-c", probe, *command]).split()
    return float(seconds), float(kibibytes) * 1024 / 1e6


def bake(args: argparse.Namespace, folder: Path, *sources: Path) -> tuple[float, float]:
    """The cost of `bvm bake` for the three maps."""
    channels = [f"--channel={name}" for name in CYCLES_PASSES]
    return cost(args.bvm, "bake", *sources, f"--size={args.size}x{args.size}", *channels, "-o", folder / "{name}.png")


def bake_in_cycles(args: argparse.Namespace, folder: Path) -> float:
    """The CPU seconds that Cycles takes for the three maps."""
    start = time.process_time()
    bpy.ops.wm.open_mainfile(filepath=str(args.blend.resolve()), load_ui=False, use_scripts=False)
    scene, thing = bpy.context.scene, bpy.data.objects[args.object]
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    thing.hide_render = thing.hide_viewport = False
    for name, kind in CYCLES_PASSES.items():
        image = bpy.data.images.new(name, args.size, args.size)
        for slot in thing.material_slots:
            nodes = slot.material.node_tree.nodes
            nodes.active = nodes.new("ShaderNodeTexImage")
            nodes.active.image, nodes.active.select = image, True
        with bpy.context.temp_override(active_object=thing, selected_objects=[thing]):
            bpy.ops.object.bake(type=kind, pass_filter={"COLOR"}, margin_type="EXTEND", use_selected_to_active=False)
        image.save(filepath=str(folder / f"cycles_{name}.png"))
    return time.process_time() - start


def against_cycles(args: argparse.Namespace, folder: Path) -> None:
    """Prints both sides' costs."""
    script = Path(__file__).with_name("export_graph.py")
    exporting, _ = cost(sys.executable, script, args.blend, "--object", args.object, "--output-dir", folder)
    baking, megabytes = bake(args, folder, *folder.glob("*.obj"))
    print(f"BVM: {exporting:.2f} s to export, {baking:.2f} s and {megabytes:.0f} MB to bake", flush=True)
    cycles = bake_in_cycles(args, folder)
    print(f"Cycles: {cycles:.1f} s, {cycles / (exporting + baking):.1f} times as long")


def by_triangles(args: argparse.Namespace, folder: Path) -> None:
    """Prints the cost for grids of 100,000 and of a million triangles."""
    for columns, rows in ((250, 200), (1000, 500)):
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=columns, y_subdivisions=rows)
        seconds, megabytes = bake(args, folder, Exporter(folder).object(bpy.context.object), COPPER)
        print(f"{2 * columns * rows:,} triangles: {seconds:.2f} s and {megabytes:.0f} MB")


def main() -> None:
    """Runs the measurement that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bvm", default="target/release/bvm")
    parser.add_argument("--size", type=int, default=2048)
    measurements = parser.add_subparsers(required=True)
    cycles = measurements.add_parser("cycles")
    cycles.add_argument("blend", type=Path)
    cycles.add_argument("object")
    cycles.set_defaults(measure=against_cycles)
    measurements.add_parser("triangles").set_defaults(measure=by_triangles)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.measure(args, Path(folder))


if __name__ == "__main__":
    main()
