"""Geometry Nodes groups, and every node's options."""

import bpy
import numpy as np
from bvm_blender.options import SUPPORTED
from bvm_blender.sockets import TYPES

from .support import BVM, BlenderTest, Group, Material, run, square


def zone(group, rounds, item, first):
    start, end = group.add("GeometryNodeRepeatInput"), group.add("GeometryNodeRepeatOutput")
    start.pair_with_output(end)
    end.repeat_items.new("FLOAT", item)
    group.feed(start, {"Iterations": rounds, item: first})
    return start, end


class Fields(BlenderTest):
    def in_blender(self, group):
        """The points of a square, and the group's first output on them."""
        thing, host = square(), Group("host", {"Mesh": "Geometry"}, {"Mesh": "Geometry"}, "Geometry")
        store = host.add(
            "GeometryNodeStoreNamedAttribute", {0: host.inputs[0], "Name": "out", "Value": host.call(group)}
        )
        host.feed(host.output, {0: store})
        thing.data.transform(np.diag([0.37, 0.81, 1.0, 1.0]).tolist())
        thing.modifiers.new("host", "NODES").node_group = host.tree
        mesh = thing.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return [vertex.co[:] for vertex in mesh.vertices], [item.value for item in mesh.attributes["out"].data]

    def test_a_terrain_of_nested_repeat_zones(self):
        group = Group("Terrain", {"Octaves": "Int"}, {"Height": "Float"}, "Geometry")
        group.declared["Octaves"].default_value = 3
        base = group.add("TexVoronoi", {"Vector": group.add("GeometryNodeInputPosition")})
        outer, outer_end = zone(group, group.inputs["Octaves"], "Height", base)
        inner, inner_end = zone(group, outer.outputs["Iteration"], "Iterations!", outer.outputs["Height"])
        scale = group.math("MULTIPLY_ADD", outer.outputs["Iteration"], 1.7, inner.outputs["Iteration"])
        step = group.math("MULTIPLY_ADD", group.add("TexNoise", {"Scale": scale}), base, inner.outputs["Iterations!"])
        group.feed(inner_end, {"Iterations!": step})
        group.feed(outer_end, {"Height": inner_end.outputs["Iterations!"]})
        group.feed(group.output, {0: outer_end.outputs["Height"]})
        points, heights = self.in_blender(group)
        self.assert_close(self.evaluate(group, position=points)["height"], heights, 1e-4)

    def test_rotations_integers_and_menus(self):
        group = Group("Mixed", {"Turn": "Rotation"}, {"Out": "Float"}, "Geometry")
        group.declared["Turn"].default_value = (0.3, 0.2, 1.1)
        place = group.add("FunctionNodeRotateVector", {0: group.add("GeometryNodeInputPosition"), 1: group.inputs[0]})
        chance = group.add("FunctionNodeRandomValue", {"Seed": 4}, data_type="INT")
        menu = group.add("GeometryNodeMenuSwitch", {"A": 7, "B": group.math("ADD", place, chance)}, data_type="FLOAT")
        group.feed(menu, {"Menu": "B"})
        group.feed(group.output, {0: menu})
        points, values = self.in_blender(group)
        self.assert_close(self.evaluate(group, position=points)["out"], values)

    def test_bvm_accepts_every_supported_node_in_every_mode(self):
        for idname in sorted(SUPPORTED - {"ShaderNodeTexEnvironment", "ShaderNodeTexImage"}):
            with self.subTest(idname):
                group = Group(idname, {}, {}, "Shader" if idname.startswith("Shader") else "Geometry")
                for mode in _modes(group, idname):
                    for output in group.add(idname, **mode).outputs:
                        if output.enabled and output.type != "CUSTOM":
                            kind = f"NodeSocket{TYPES[output.type].title()}"
                            group.tree.interface.new_socket("Out", in_out="OUTPUT", socket_type=kind)
                            group.tree.links.new(output, group.output.inputs[-2])
                run(BVM, "check", self.exported(group))

    def test_a_long_chain(self):
        material = Material()
        value = material.uv()[0]
        for _ in range(400):
            value = material.math("ADD", value, 1)
        material.feed(material.shader, {"Roughness": value})
        self.assertEqual(self.evaluate(material, uv=[[0.5, 0, 0]])["roughness"], [400.5])


def _modes(group, idname):
    """Each value of each of a node's menus that gives it field sockets, with the other menus left alone."""
    node = group.add(idname)
    modes = [] if "Switch" in idname else [{}]
    for name, menu in node.bl_rna.properties.items():
        if menu.type == "ENUM" and name not in bpy.types.Node.bl_rna.properties:
            default = getattr(node, name)
            for value in menu.enum_items.keys():  # noqa: SIM118
                try:
                    setattr(node, name, value)
                except TypeError:
                    continue
                if all(s.type in (*TYPES, "CUSTOM") for s in node.inputs if s.enabled):
                    modes.append({name: value})
            setattr(node, name, default)
    return modes
