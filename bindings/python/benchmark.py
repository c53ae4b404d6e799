"""Times an expression of 20 operations on 10 million float32 points, in BVM, NumPy and numexpr, on one thread."""

import time
from collections.abc import Callable

import bvm
import numexpr
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# The constants are variables, since numexpr would compute in float64 if it saw a literal.
EXPRESSIONS = {
    "arithmetic": "sqrt(x*x + y*y + z*z) * a + (x*y - z) / (x*x + b) - (y + z) * (x - z) * a + y*b",
    "with sines": "sin(x*a + y) * cos(y*b - z) + exp(-(x*x + y*y)) * sqrt(z*z + b) - x*y / (z + b)",
}


def fastest(rivals: dict[str, Callable[[], Floats]]) -> dict[str, float]:
    """Each one's least CPU time. They take turns."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(3):
        for name, rival in rivals.items():
            start = time.process_time()
            rival()
            best[name] = min(best[name], time.process_time() - start)
    return best


def compare(title: str, text: str, points: dict[str, Floats]) -> None:
    constants = {"a": np.float32(0.5), "b": np.float32(1.5)}
    program = bvm.expression(text, a="uniform float", b="uniform float")
    rivals: dict[str, Callable[[], Floats]] = {
        "BVM": lambda: program.eval(points, constants, threads=1)["value"],
        "NumPy": lambda: eval(text, {**vars(np), **points, **constants}),
        "numexpr": lambda: numexpr.evaluate(text, {**points, **constants}),
    }
    expected = rivals["NumPy"]()
    for rival in rivals.values():
        np.testing.assert_allclose(rival(), expected, atol=1e-5, strict=True)
    times = fastest(rivals)
    print(f"{title}:", ", ".join(f"{name} {it * 1e3:.0f} ms ({it / times['BVM']:.1f}x)" for name, it in times.items()))


def main() -> None:
    numexpr.set_num_threads(1)
    random = np.random.default_rng(0)
    points = {name: random.random(10_000_000, np.float32) for name in "xyz"}
    for title, text in EXPRESSIONS.items():
        compare(title, text, points)


if __name__ == "__main__":
    main()
