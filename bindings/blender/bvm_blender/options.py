"""The nodes that BVM has under Blender's own names, and their properties as options."""

import bpy
from bpy.types import ColorRamp, CurveMapping, Node

from .graph import Json

_SHADER_NODES = """
    Blackbody BrightContrast Bump Clamp CombineColor CombineXYZ Displacement FloatCurve Fresnel Gamma HueSaturation
    Invert LayerWeight MapRange Mapping Math Mix MixRGB Normal NormalMap RGBCurve RGBToBW RadialTiling SeparateColor
    SeparateXYZ TexBrick TexChecker TexEnvironment TexGabor TexGradient TexImage TexMagic TexNoise TexVoronoi TexWave
    TexWhiteNoise ValToRGB VectorCurve VectorDisplacement VectorMath VectorRotate Wavelength
"""
_FUNCTION_NODES = """
    AlignEulerToVector AlignRotationToVector AxesToRotation AxisAngleToRotation BitMath BooleanMath CombineColor
    CombineMatrix CombineTransform Compare EulerToRotation FloatToInt HashValue InputBool InputColor InputInt
    InputRotation InputVector IntegerMath InvertMatrix InvertRotation MatrixDeterminant MatrixMultiply ProjectPoint
    QuaternionToRotation RandomValue RotateEuler RotateRotation RotateVector RotationToAxisAngle RotationToEuler
    RotationToQuaternion SeparateColor SeparateMatrix SeparateTransform TransformDirection TransformPoint
    TransposeMatrix
"""
SUPPORTED = frozenset(
    [f"ShaderNode{name}" for name in _SHADER_NODES.split()]
    + [f"FunctionNode{name}" for name in _FUNCTION_NODES.split()]
    + ["GeometryNodeIndexSwitch", "GeometryNodeSwitch"]
)

_NOT_OPTIONS = {"color_mapping", "image", "image_user", "texture_mapping", "uv_map", "vector_dimensions"}
_CLIP_PROPERTIES = ("use_clip", "clip_min_x", "clip_min_y", "clip_max_x", "clip_max_y")


def options(node: Node) -> dict[str, Json]:
    """The properties that the node's type adds to those of every node."""
    common = bpy.types.Node.bl_rna.properties
    names = [name for name, _ in node.bl_rna.properties.items() if name not in common and name not in _NOT_OPTIONS]
    result = {name: _option(getattr(node, name)) for name in names}
    if node.type == "NORMAL":
        result["direction"] = tuple(node.outputs["Normal"].default_value)
    if node.type == "INDEX_SWITCH":
        result["index_switch_items"] = len(node.index_switch_items)
    return result


def _option(value: Json) -> Json:
    if isinstance(value, ColorRamp):
        return _ramp(value)
    if isinstance(value, CurveMapping):
        return _curves(value)
    if isinstance(value, str):
        return value.lower()
    return value if isinstance(value, bool | int | float) else tuple(value)


def _ramp(ramp: ColorRamp) -> Json:
    modes = {name: getattr(ramp, name).lower() for name in ("color_mode", "interpolation", "hue_interpolation")}
    stops = sorted(ramp.elements, key=lambda stop: stop.position)
    return modes | {"elements": [{"position": stop.position, "color": tuple(stop.color)} for stop in stops]}


def _curves(mapping: CurveMapping) -> Json:
    curves = [
        [
            {"location": tuple(point.location), "handle_type": point.handle_type.lower()}
            for point in sorted(curve.points, key=lambda point: point.location.x)
        ]
        for curve in mapping.curves
    ]
    clip = {name: getattr(mapping, name) for name in _CLIP_PROPERTIES}
    return {"extend": mapping.extend.lower(), **clip, "curves": curves}
