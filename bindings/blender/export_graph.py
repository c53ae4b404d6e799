"""Writes the materials of a .blend file as BVM graphs, with their images beside them.

Run it in a Python that has bpy. The file's own scripts are never run.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bvm_blender import Exporter


def arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blend", type=Path, metavar="FILE.blend")
    parser.add_argument("--output-dir", type=Path, required=True, metavar="DIR", help="made if it does not exist")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--material", metavar="NAME", help="only this material")
    only.add_argument("--node-group", metavar="NAME", help="a shader or Geometry Nodes group of fields")
    only.add_argument("--object", metavar="NAME", help="this object's evaluated mesh as .obj, and its materials")
    return parser.parse_args()


def export(args: argparse.Namespace, exporter: Exporter) -> None:
    """Exports what the command line asks for from the open file."""
    requests: list[tuple[str, str | None, Any, Callable[[Any], Path]]] = [
        ("material", args.material, bpy.data.materials, exporter.material),
        ("node group", args.node_group, bpy.data.node_groups, exporter.node_group),
        ("object", args.object, bpy.data.objects, exporter.object),
    ]
    for kind, name, candidates, write in requests:
        if name is None:
            continue
        if name in candidates:
            write(candidates[name])
        else:
            names = ", ".join(f'"{candidate.name}"' for candidate in candidates) or "none"
            exporter.errors.append(f'no {kind} is named "{name}"; the file has {names}')
        return
    exporter.all_materials()


def main() -> int:
    """Returns 1 if anything was refused."""
    args = arguments()
    exporter = Exporter(args.output_dir)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(args.blend.resolve()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        exporter.errors.append(str(error).strip().removeprefix("Error: "))
    else:
        export(args, exporter)
    for path in exporter.written:
        print(f"wrote {path}")
    for severity, messages in (("warning", exporter.warnings), ("error", exporter.errors)):
        for message in messages:
            print(f"{severity}: {args.blend}: {message}", file=sys.stderr)
    return 1 if exporter.errors else 0


if __name__ == "__main__":
    sys.exit(main())
