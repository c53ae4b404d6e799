import tracemalloc

import bvm
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SHUFFLE = bvm.expression("p.yzx * k", p="vec3")
POINTS = np.arange(6 * 50 * 7 * 3, dtype=np.float32).reshape(6, 50, 7, 3)
VIEWS = {
    "whole": POINTS,
    "one": POINTS[0, 0, 0],
    "empty": POINTS[:, :0],
    "fortran": np.asfortranarray(POINTS),
    "sliced": POINTS[::2, 3:40, 1::3],
    "reversed": POINTS[::-1, :, ::-1, ::-1],
    "transposed": POINTS.transpose(2, 0, 1, 3),
    "broadcast": np.broadcast_to(POINTS[0, 0], (9, 7, 3)),
    "unaligned": np.frombuffer(b"." + POINTS.tobytes(), np.float32, offset=1).reshape(-1, 3),
    "field": np.rec.fromarrays([np.zeros(7), POINTS[0, 0]], dtype=[("flag", "u1"), ("p", "f4", 3)]).p,
}


@pytest.mark.parametrize("points", VIEWS.values(), ids=VIEWS)
def test_any_shape_and_stride(points):
    assert_array_equal(SHUFFLE(p=points, k=2), points[..., [1, 2, 0]] * 2, strict=True)


@pytest.mark.parametrize("dtype", ["f2", "f8", ">f4", "i1", "u8", "?"])
def test_any_numeric_type(dtype):
    assert SHUFFLE(p=np.array([1, 0, 1], dtype), k=3).tolist() == [0, 3, 3]


def test_float32_is_not_copied():
    points = np.ones((400, 400, 3), np.float32)[::2, 1:].transpose(1, 0, 2)
    out = np.empty(points.shape, np.float32)
    tracemalloc.start()
    SHUFFLE(p=points, k=2, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < points.nbytes / 20
    assert (out == 2).all()


def test_results_lie_in_memory_as_the_inputs_do():
    xs = POINTS[..., 0].copy().transpose(1, 2, 0)
    doubled, flags = bvm.expression("2.0 * x")(x=xs), bvm.expression("x > 99.0")(x=xs)
    assert doubled.strides == xs.strides
    assert_array_equal(doubled, 2 * xs)
    assert_array_equal(flags, xs > 99)


def test_inputs_broadcast():
    x, y = np.arange(4), np.arange(3)[:, np.newaxis]
    assert_array_equal(bvm.expression("x + 1e1 * y")(x=x, y=y), x + 10 * y)


def test_components_may_have_arrays_of_their_own():
    found = SHUFFLE.eval({"p.x": [1, 2], "p.y": [[3], [4]], "p.z": 5, "k": 1})["value"]
    assert found.tolist() == [[[3, 5, 1], [3, 5, 2]], [[4, 5, 1], [4, 5, 2]]]
    with pytest.raises(bvm.ArgumentError, match=r"no input `p\.w`"):
        SHUFFLE.eval({"p": [1, 2, 3], "p.w": 1, "k": 1})


def test_arguments_may_be_numpys_own(tmp_path):
    np.savez(tmp_path / "inputs.npz", p=[1, 2, 3], k=2)
    found = SHUFFLE.eval(np.load(tmp_path / "inputs.npz"), samples=np.int64(2), threads=None)["value"]
    assert found.tolist() == [[4, 6, 2]] * 2
    with pytest.raises(bvm.ArgumentError, match="`inputs` must map names to values"):
        SHUFFLE.eval(POINTS)


def test_out_may_overlap_an_input():
    double, xs = bvm.expression("2.0 * x"), np.arange(2000, dtype=np.float32)
    assert double(x=xs, out=xs) is xs
    double(x=xs[:-1], out=xs[1:])
    assert_array_equal(xs[1:], 4 * np.arange(1999))


def test_integers_and_booleans():
    program = bvm.compile(
        "in int n; in bool b; out uvec2 u; out bool c; void main() { u = uvec2(n, 1); c = b && n < 0; }"
    )
    results = program.eval({"n": [-1.0, 2.0], "b": True})
    assert_array_equal(results["u"], np.uint32([[2**32 - 1, 1], [2, 1]]), strict=True)
    assert_array_equal(results["c"], np.array([True, False]), strict=True)
    for lossy in (0.5, 2**31, float("nan")):
        with pytest.raises(bvm.ArgumentError, match="input `n` is int"):
            program.eval({"n": lossy, "b": True})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"p": np.zeros((5, 2)), "k": 1}, "input `p` has 3 components"),
        ({"p": np.zeros((5, 3)), "k": np.zeros(4)}, r"input `p` has \(5,\), input `k` has \(4,\)"),
        ({"p": np.zeros(3)}, "input `k` is needed"),
        ({"p": np.zeros(3), "k": 1j}, "input `k` must be real"),
        ({"p": [[1], [2, 3]], "k": 1}, "input `p` is not an array"),
        ({"p": np.zeros(3), "k": 1, "q": 1}, "no parameter `q`"),
        ({"p": np.zeros(3), "k": 1, "out": np.zeros(3)}, "output `value` needs a float32 array"),
        ({"p": np.zeros(3), "k": 1, "out": np.broadcast_to(np.float32(0), 3)}, "writable"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(bvm.ArgumentError, match=message):
        SHUFFLE(**arguments)
