"""Builds small .blend files, and evaluates them with BVM and with Blender."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import bpy
import numpy as np
from bvm_blender import Exporter

BVM = os.environ.get("BVM", "bvm")
ROOT = Path(__file__).resolve().parent.parent


class Tree:
    """Adds nodes to a node tree."""

    def __init__(self, tree):
        self.tree = tree

    def add(self, kind, inputs=(), **properties):
        """A node. `inputs` maps the names or indices of its available sockets to values or outputs."""
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(node, name, value)
        self.feed(node, inputs)
        return node

    def feed(self, node, inputs):
        available = [socket for socket in node.inputs if socket.enabled]
        for key, value in dict(inputs).items():
            socket = available[key] if isinstance(key, int) else next(s for s in available if s.name == key)
            if isinstance(value, bpy.types.Node):
                value = next(output for output in value.outputs if output.enabled)
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value

    def math(self, operation, *operands, **properties):
        return self.add("Math", enumerate(operands), operation=operation, **properties)

    def call(self, group, inputs=(), **properties):
        return self.add(f"{self.tree.type.title()}NodeGroup", inputs, node_tree=group.tree, **properties)


class Material(Tree):
    def __init__(self, name="material"):
        self.material = bpy.data.materials.new(name)
        self.material.use_fake_user = True
        super().__init__(self.material.node_tree)
        self.output, self.shader = (self.tree.nodes[name] for name in ("Material Output", "Principled BSDF"))

    def uv(self):
        """Outputs with u and v."""
        return self.add("SeparateXYZ", {0: self.add("TexCoord").outputs["UV"]}).outputs[:2]

    def emit(self, color):
        self.feed(self.output, {"Surface": self.add("Emission", {"Color": color})})


class Group(Tree):
    def __init__(self, name, inputs, outputs, kind="Shader"):
        """`inputs` and `outputs` map names to types such as `Float`."""
        super().__init__(bpy.data.node_groups.new(name, f"{kind}NodeTree"))
        self.tree.use_fake_user = True
        for side, sockets in (("INPUT", inputs), ("OUTPUT", outputs)):
            for label, socket_type in sockets.items():
                self.tree.interface.new_socket(label, in_out=side, socket_type=f"NodeSocket{socket_type}")
        self.inputs, self.output = self.add("NodeGroupInput").outputs, self.add("NodeGroupOutput")
        self.declared = self.tree.interface.items_tree


def run(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise AssertionError(done.stderr)
    return done.stdout


def square(*materials):
    """The unit square, with UVs to match."""
    corners = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    mesh = bpy.data.meshes.new("square")
    mesh.from_pydata(corners, [], [(0, 1, 2), (0, 2, 3)])
    for loop, uv in zip(mesh.loops, mesh.uv_layers.new().uv, strict=True):
        uv.vector = corners[loop.vertex_index][:2]
    for material in materials:
        mesh.materials.append(material.material)
    thing = bpy.data.objects.new("square", mesh)
    bpy.context.scene.collection.objects.link(thing)
    bpy.context.view_layer.objects.active = thing
    thing.select_set(True)
    return thing


def suzanne(material):
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.shade_smooth()
    bpy.context.object.data.materials.append(material.material)
    return bpy.context.object


class BlenderTest(unittest.TestCase):
    def setUp(self):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.exporter = Exporter(self.folder / "out")

    def exported(self, source):
        """The path of a material's or a group's graph."""
        is_material = isinstance(source, Material)
        path = self.exporter.material(source.material) if is_material else self.exporter.node_group(source.tree)
        self.assertEqual(self.exporter.errors, [])
        return path

    def evaluate(self, source, *flags, **columns):
        """The graph's outputs for these input columns, or else for one sample."""
        (self.folder / "in.json").write_text(json.dumps(columns))
        samples = ["--input", self.folder / "in.json"] if columns else ["--samples", "1"]
        run(BVM, "eval", self.exported(source), *samples, "--output", self.folder / "result.json", *flags)
        return json.loads((self.folder / "result.json").read_text())

    def bake(self, thing, channel, size):
        mesh = self.exporter.object(thing)
        self.assertEqual(self.exporter.errors, [])
        flags = ["--size", f"{size}x{size}", "--margin", "0", "--channel", channel]
        run(BVM, "bake", mesh, *flags, "--output", self.folder / "map.npy")
        return np.load(self.folder / "map.npy")

    def command(self, *flags):
        """Saves the file and runs export_graph.py on it, with no programs on the PATH."""
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "test.blend"))
        command = [sys.executable, ROOT / "export_graph.py", "test.blend", "--output-dir", "out", *flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", env={"PATH": ""})

    def files(self):
        return sorted(path.name for path in self.exporter.folder.iterdir())

    def assert_close(self, got, wanted, tolerance=1e-5):
        np.testing.assert_allclose(got, wanted, atol=tolerance, rtol=tolerance)
