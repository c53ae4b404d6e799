"""Bakes the same material with Cycles and with BVM."""

import bpy
import numpy as np
from reference import cycles_bake, degrees_between

from .support import BlenderTest, Group, Material, square, suzanne


class SameAsCycles(BlenderTest):
    def setUp(self):
        super().setUp()
        self.material = Material()
        self.thing = square(self.material)
        self.u, self.v = self.material.uv()

    def assert_same(self, color, tolerance=4e-3):
        self.material.emit(color)
        got, wanted = self.bake(self.thing, "emission", 16), cycles_bake(self.thing, "EMIT", 16)
        self.assert_close(got, wanted, tolerance)

    def snapped_uv(self):
        """Cycles bakes a little off the texels' centres, which steep functions would show."""
        math = self.material.math
        return [math("ADD", math("SNAP", axis, 1 / 16), 1 / 32) for axis in (self.u, self.v)]

    def test_unlinked_textures_read_generated_coordinates(self):
        self.thing.data.transform(np.diag([3.0, 2.0, 1.0, 1.0]).tolist())
        for kind in ("TexNoise", "TexVoronoi", "TexWave", "TexGradient", "TexGabor", "TexWhiteNoise"):
            with self.subTest(kind):
                self.assert_same(self.material.add(kind), tolerance=0.01)

    def test_a_textures_own_mapping(self):
        noise = self.material.add("TexNoise")
        mapping = noise.texture_mapping
        mapping.translation, mapping.rotation, mapping.scale = (0.3, 0, 1), (0.2, 0.4, 1), (0.5, 2, 1)
        mapping.mapping_x, mapping.mapping_y = "Y", "X"
        self.assert_same(noise)

    def test_coordinates_of_another_object(self):
        other = bpy.data.objects.new("empty", None)
        bpy.context.scene.collection.objects.link(other)
        other.location, other.rotation_euler, self.thing.location = (-3, -4, -5), (0.1, 0, 0.3), (0.5, 0, 0)
        bpy.context.view_layer.update()
        self.assert_same(self.material.add("TexCoord", object=other).outputs["Object"])

    def test_hues_outside_the_circle(self):
        hue = self.material.math("MULTIPLY_ADD", self.u, 3.1, -1.02)
        self.assert_same(self.material.add("CombineColor", {0: hue, 1: self.v, 2: 1}, mode="HSV"))

    def test_an_empty_range(self):
        end = self.material.math("GREATER_THAN", self.u, 0.5)
        for clamp in (False, True):
            inputs = {"Value": self.v, "From Max": end, "To Min": 0.9, "To Max": 0.3}
            self.assert_same(self.material.add("MapRange", inputs, clamp=clamp))

    def test_zero_to_a_negative_power(self):
        base, exponent = self.material.math("GREATER_THAN", self.u, 0.5), self.material.math("SUBTRACT", self.v, 0.5)
        self.assert_same(self.material.math("POWER", base, exponent))

    def test_a_gamma_of_zero(self):
        gamma = self.material.math("GREATER_THAN", self.u, 0.5)
        self.assert_same(self.material.add("Gamma", {"Color": (0, 0.5, 0, 1), "Gamma": gamma}))

    def test_magic_far_from_the_origin(self):
        self.assert_same(self.material.add("TexMagic", {"Vector": self.material.math("ADD", self.u, 9), "Scale": 0.13}))

    def test_a_ramps_alpha_stays_out_of_its_colour(self):
        ramp = self.material.add("ValToRGB", {0: self.u})
        ramp.color_ramp.elements[0].color = (1, 0.5, 0, 0.2)
        self.assert_same(ramp)
        self.assert_same(ramp.outputs["Alpha"])

    def test_muted_nodes_and_links_and_reroutes(self):
        add = self.material.add
        through = add("Invert", {"Color": add("NodeReroute", {0: self.u})}, mute=True)
        nothing = add("TexNoise", mute=True, parent=add("NodeFrame"))
        result = add("CombineXYZ", {0: 0.1, 1: 0.2, 2: 0.3})
        self.material.feed(result, {0: through, 1: nothing, 2: self.v})
        result.inputs[2].links[0].is_muted = True
        self.assert_same(result)

    def test_conversions_at_the_borders_of_nested_groups(self):
        inner = Group("inner", {"Grey": "Float", "Where": "Vector"}, {"Out": "Color"})
        ramp = inner.add("TexGradient", {0: inner.inputs["Where"]})
        inner.feed(inner.output, {0: inner.add("CombineXYZ", {0: inner.inputs["Grey"], 1: ramp})})
        outer = Group("outer", {"Tint": "Color"}, {"Out": "Vector"})
        outer.feed(outer.output, {0: outer.call(inner, {"Grey": outer.inputs["Tint"], "Where": (0.3, 0, 0)})})
        self.assert_same(self.material.call(outer, {0: self.material.add("TexCoord").outputs["UV"]}))
        self.assert_same(self.material.call(outer, {0: self.material.add("CombineXYZ", {0: 1})}))

    def test_a_repeat_zone(self):
        start, end = self.material.add("GeometryNodeRepeatInput"), self.material.add("GeometryNodeRepeatOutput")
        start.pair_with_output(end)
        end.repeat_items.new("FLOAT", "Sum")
        self.material.feed(start, {"Iterations": 3, "Sum": self.u})
        step = self.material.math("MULTIPLY_ADD", start.outputs["Iteration"], self.v, start.outputs["Sum"])
        self.material.feed(end, {"Sum": step})
        self.assert_same(end.outputs["Sum"])

    def test_images_in_their_colour_spaces(self):
        for is_float, suffix, space in [
            (False, "png", "sRGB"),
            (False, "png", "Non-Color"),
            (False, "tga", "Linear Rec.2020"),
            (True, "exr", "Linear Rec.709"),
        ]:
            with self.subTest(space):
                drawn = bpy.data.images.new("drawn", 4, 2, alpha=True, float_buffer=is_float)
                drawn.pixels = np.random.default_rng(1).uniform(0.4, 1, 32)
                drawn.file_format = {"png": "PNG", "tga": "TARGA", "exr": "OPEN_EXR"}[suffix]
                drawn.save(filepath=str(self.folder / f"drawn.{suffix}"))
                image = bpy.data.images.load(str(self.folder / f"drawn.{suffix}"))
                image.colorspace_settings.name = space
                if space == "sRGB":
                    image.pack()
                texture = self.material.add("TexImage", image=image, interpolation="Closest")
                self.assert_same(texture, tolerance=0.01)
                both = self.material.add("VectorMath", {0: texture, 1: texture.outputs["Alpha"]})
                self.assert_same(both, tolerance=0.01)

    def test_an_srgb_image_is_filtered_before_it_is_decoded(self):
        image = bpy.data.images.new("checks", 2, 1)
        image.pixels = [0, 1, 0.02, 1, 1, 0.2, 0, 1]
        self.assert_same(self.material.add("TexImage", image=image))

    def test_wavelengths_from_below_to_above_the_visible(self):
        u, v = self.snapped_uv()
        index = self.material.math("MULTIPLY_ADD", v, 16, u)
        wavelength = self.material.math("MULTIPLY_ADD", index, 27, 350)
        self.assert_same(self.material.add("Wavelength", {0: wavelength}), tolerance=1e-4)

    def test_images_wrapped_around_a_point(self):
        image = bpy.data.images.new("noise", 5, 3, float_buffer=True, is_data=True)
        image.pixels = np.random.default_rng(3).uniform(0, 1, 60)
        image.pack()
        u, v = self.snapped_uv()
        height = self.material.math("PINGPONG", self.material.math("MULTIPLY_ADD", u, 4.7, v), 1)
        point = self.material.add("CombineXYZ", {0: u, 1: v, 2: height})
        direction = self.material.add("VectorMath", {0: point, 1: (-0.5, -0.5, -0.5)})
        for kind, projection, vector in [
            ("TexImage", "SPHERE", point),
            ("TexImage", "TUBE", point),
            ("TexEnvironment", "EQUIRECTANGULAR", direction),
            ("TexEnvironment", "MIRROR_BALL", direction),
        ]:
            for interpolation in ("Linear", "Cubic"):
                with self.subTest(projection=projection, interpolation=interpolation):
                    options = {"image": image, "projection": projection, "interpolation": interpolation}
                    self.assert_same(self.material.add(kind, {0: vector}, **options), tolerance=1e-4)

    def test_curves_beyond_their_ends(self):
        x, random = self.material.math("MULTIPLY_ADD", self.u, 1.6, -0.3), np.random.default_rng(2)
        for kind in ("FloatCurve", "RGBCurve", "VectorCurve"):
            with self.subTest(kind):
                node = self.material.add(kind, {0: 0.8, 1: x})
                for curve in node.mapping.curves:
                    for point, place in zip(curve.points, (0.2, 0.8), strict=True):
                        point.location = place, random.random()
                    curve.points.new(0.5, random.random())
                node.mapping.update()
                self.assert_same(self.material.add("VectorMath", {0: node, 1: (9, 9, 9)}), tolerance=1e-3)

    def test_each_face_has_its_material(self):
        second = Material("second")
        second.emit((0.1, 0.2, 0.3, 1))
        self.thing.data.materials.append(second.material)
        self.thing.data.polygons[1].material_index = 1
        self.material.emit(self.u)
        off_the_seam = ~np.eye(16, dtype=bool)[::-1]
        got, wanted = self.bake(self.thing, "emission", 16), cycles_bake(self.thing, "EMIT", 16)
        self.assert_close(got[off_the_seam], wanted[off_the_seam], 1e-3)


class OnSuzanne(BlenderTest):
    def test_colour_with_a_modifier_that_changes_the_bounds(self):
        material = Material()
        material.emit(material.add("TexNoise").outputs["Color"])
        thing = suzanne(material)
        thing.modifiers.new("smooth", "SUBSURF").render_levels = 1
        got, wanted = self.bake(thing, "emission", 128), cycles_bake(thing, "EMIT", 128)
        covered = wanted[..., 0] > 0
        self.assertGreater(covered.mean(), 0.3)
        self.assertGreater((np.abs(got - wanted).max(axis=-1) < 0.01)[covered].mean(), 0.99)

    def bumpy(self, kind="Bump", **properties):
        material = Material(kind)
        inputs = {"Height": material.add("TexNoise", {"Detail": 0}), "Distance" if kind == "Bump" else "Scale": 0.3}
        relief = material.add(kind, inputs, **properties)
        if kind == "Bump":
            material.feed(material.shader, {"Normal": relief})
        else:
            material.feed(material.output, {"Displacement": relief})
        return material

    def assert_same_normals(self, thing):
        bpy.context.view_layer.update()
        got = self.bake(thing, "normal", 96)
        self.assertGreater(np.degrees(np.arccos(got[got[..., 3] == 1, 2].clip(-1, 1))).mean(), 10)
        self.assertLess(degrees_between(got, cycles_bake(thing, "NORMAL", 96)).mean(), 3)

    def test_normals_of_a_bump_and_of_a_displacement(self):
        for kind in ("Bump", "Displacement"):
            with self.subTest(kind):
                self.assert_same_normals(suzanne(self.bumpy(kind)))

    def test_flat_faces_that_are_not_planar(self):
        for kind in ("Bump", "Displacement"):
            with self.subTest(kind):
                thing = suzanne(self.bumpy(kind))
                thing.data.shade_flat()
                self.assert_same_normals(thing)

    def test_mirrored_uvs(self):
        thing = suzanne(self.bumpy())
        for uv in thing.data.uv_layers.active.uv:
            uv.vector.x = 1 - uv.vector.x
        self.assert_same_normals(thing)

    def test_heights_are_measured_in_the_world(self):
        for material in (self.bumpy(), self.bumpy("Displacement"), self.bumpy("Displacement", space="WORLD")):
            with self.subTest(material.material.name):
                thing = suzanne(material)
                thing.scale = -1.5, 1.5, 1.5
                self.assert_same_normals(thing)

    def test_a_bump_on_a_stretched_cube(self):
        bpy.ops.mesh.primitive_cube_add()
        bpy.context.object.data.materials.append(self.bumpy().material)
        bpy.context.object.scale = 0.5, 1, 2
        self.assert_same_normals(bpy.context.object)
