"""Prints llvmpipe.txt: what Mesa's llvmpipe gives for each kind of texture lookup. It needs libEGL and Mesa.

Usage: python record_llvmpipe.py [SAMPLES] > llvmpipe.txt
"""

import ctypes
import itertools
import os
import sys
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_float, c_int, c_ubyte, c_uint, c_void_p
from typing import Any, NamedTuple

TARGETS = {"2D": 0x0DE1, "3D": 0x806F, "Cube": 0x8513}
FORMATS = {"bytes": 0x8058, "srgb": 0x8C43, "floats": 0x8814}
WRAPS = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
FILTERS = {"nearest": 0x2600, "linear": 0x2601}
MIPMAPS = {"none": 0, "nearest": 0x100, "linear": 0x102}
RGBA, UNSIGNED_BYTE, FLOAT, FRAMEBUFFER, RENDERBUFFER, FIRST_FACE = 0x1908, 0x1401, 0x1406, 0x8D40, 0x8D41, 0x8515
SIZES = {"2D": (16, 8, 1), "3D": (8, 4, 16), "Cube": (8, 8, 6)}

# Coordinates from -2 to 2 and a level from -0.5 to 4.5, which never fall exactly between two texels or levels.
PLACE = (
    "uvec4 h = uvec4(x + 1) * uvec4(2654435761u, 2246822519u, 3266489917u, 668265263u); "
    "vec4 r = (vec4((h ^ h >> 15) * 2246822507u >> 20) + 0.3) / 4096.0; vec3 p = r.xyz * 4.0 - 2.0; "
    "float lod = r.w * 5.0 - 0.5"
)
VERTEX = "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }"


class Case(NamedTuple):
    kind: str
    size: tuple[int, int, int]
    format: str
    filter: str
    mipmap: str
    wrap: str
    lookup: str


def cases() -> Iterator[Case]:
    for kind, within, between, wrap in itertools.product(TARGETS, FILTERS, MIPMAPS, WRAPS):
        if kind != "Cube" or wrap == "clamp":
            lookup = "textureLod(s, p.xy, lod)" if kind == "2D" else "textureLod(s, p, lod)"
            yield Case(kind, SIZES[kind], "floats", within, between, wrap, lookup)
    for stored, wrap in itertools.product(("bytes", "srgb"), WRAPS):
        yield Case("2D", (7, 5, 1), stored, "linear", "none", wrap, "textureLodOffset(s, p.xy, 0.0, ivec2(-3, 2))")
    for kind, lookup in (
        ("2D", "textureProjLodOffset(s, vec4(p, 3.0), lod, ivec2(1, -2))"),
        ("2D", "textureGrad(s, p.xy, vec2(r.w, 0.0), vec2(0.0, r.z))"),
        ("2D", "texelFetchOffset(s, ivec2(r.xy * 3.0), 1, ivec2(2, 1))"),
        ("3D", "textureProjLodOffset(s, vec4(p, 3.0), lod, ivec3(1, -2, 3))"),
        ("3D", "textureGrad(s, p, vec3(0.0, 0.0, r.w), vec3(r.z, 0.0, 0.0))"),
        ("3D", "texelFetch(s, ivec3(r.xyz * vec3(textureSize(s, 1))), 1)"),
        ("Cube", "textureGrad(s, p, vec3(r.w, 0.0, 0.0), vec3(0.0, 0.0, r.z))"),
    ):
        yield Case(kind, SIZES[kind], "floats", "linear", "linear", "repeat", lookup)


def scrambled(index: int) -> int:
    mixed = (index + 1) * 0x9E3779B1 % 2**32
    return (mixed ^ mixed >> 15) * 0x85EBCA6B % 2**32


class Mesa:
    """OpenGL without a window: `gl.Finish()` calls `glFinish`."""

    def __init__(self) -> None:
        os.environ.update(GALLIUM_DRIVER="llvmpipe", LIBGL_ALWAYS_SOFTWARE="1", GALLIVM_PERF="no_quad_lod")
        self.egl = egl = ctypes.CDLL("libEGL.so.1")
        egl.eglGetProcAddress.restype = egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c_void_p
        surfaceless, opengl, version_3_3 = 0x31DD, 0x30A2, (c_int * 5)(0x3098, 3, 0x30FB, 3, 0x3038)
        display = c_void_p(egl.eglGetPlatformDisplay(surfaceless, None, None))
        egl.eglInitialize(display, None, None)
        egl.eglBindAPI(opengl)
        if not egl.eglMakeCurrent(
            display, None, None, c_void_p(egl.eglCreateContext(display, None, None, version_3_3))
        ):
            sys.exit("cannot make an OpenGL context")

    def __getattr__(self, name: str) -> Any:
        result = c_char_p if name == "GetString" else c_int
        return ctypes.CFUNCTYPE(result)(self.egl.eglGetProcAddress(f"gl{name}".encode()))

    def create(self, kind: str, *target: int) -> c_uint:
        name = c_uint()
        getattr(self, f"Gen{kind}s")(1, byref(name))
        getattr(self, f"Bind{kind}")(*target, name)
        return name


def upload(gl: Mesa, case: Case) -> None:
    target, (width, height, depth) = TARGETS[case.kind], case.size
    gl.create("Texture", target)
    count = 4 * width * height * depth
    texels = (c_ubyte * count)(*(scrambled(index) >> 24 for index in range(count)))
    if case.kind == "3D":
        gl.TexImage3D(target, 0, FORMATS[case.format], width, height, depth, 0, RGBA, UNSIGNED_BYTE, texels)
    for face in range(0 if case.kind == "3D" else depth):
        where, start = FIRST_FACE + face if case.kind == "Cube" else target, byref(texels, 4 * width * height * face)
        gl.TexImage2D(where, 0, FORMATS[case.format], width, height, 0, RGBA, UNSIGNED_BYTE, start)
    gl.GenerateMipmap(target)
    magnify, minify, wrap_s, wrap_t, wrap_r = 0x2800, 0x2801, 0x2802, 0x2803, 0x8072
    gl.TexParameteri(target, magnify, FILTERS[case.filter])
    gl.TexParameteri(target, minify, FILTERS[case.filter] + MIPMAPS[case.mipmap])
    for axis in wrap_s, wrap_t, wrap_r:
        gl.TexParameteri(target, axis, WRAPS[case.wrap])


def draw(gl: Mesa, case: Case, samples: int) -> list[float]:
    main = f"void main() {{ int x = int(gl_FragCoord.x); {PLACE}; y = {case.lookup}; }}"
    program = gl.CreateProgram()
    for stage, text in (0x8B31, VERTEX), (0x8B30, f"#version 330\nuniform sampler{case.kind} s; out vec4 y; {main}"):
        shader = gl.CreateShader(stage)
        gl.ShaderSource(shader, 1, byref(c_char_p(text.encode())), None)
        gl.CompileShader(shader)
        gl.AttachShader(program, shader)
    gl.LinkProgram(program)
    gl.UseProgram(program)
    triangles, pixels = 4, (c_float * (4 * samples))()
    gl.DrawArrays(triangles, 0, 3)
    gl.ReadPixels(0, 0, samples, 1, RGBA, FLOAT, pixels)
    if gl.GetError():
        sys.exit(f"OpenGL refused {case}")
    return list(pixels)


def main() -> None:
    gl, samples = Mesa(), int(sys.argv[1]) if sys.argv[1:] else 24
    seamless_cubes, first_attachment, version = 0x884F, 0x8CE0, 0x1F02
    gl.Enable(seamless_cubes)
    gl.create("VertexArray")
    gl.create("Framebuffer", FRAMEBUFFER)
    image = gl.create("Renderbuffer", RENDERBUFFER)
    gl.RenderbufferStorage(RENDERBUFFER, FORMATS["floats"], samples, 1)
    gl.FramebufferRenderbuffer(FRAMEBUFFER, first_attachment, RENDERBUFFER, image)
    gl.Viewport(0, 0, samples, 1)
    print(f"Written by record_llvmpipe.py, with OpenGL {gl.GetString(version).decode()}. Colours are times 10,000.")
    print(PLACE)
    for case in cases():
        upload(gl, case)
        colors = " ".join(str(round(channel * 10_000)) for channel in draw(gl, case, samples))
        print(case.kind, " ".join(map(str, case.size)), *case[2:], colors, sep="|")


if __name__ == "__main__":
    main()
