"""Constrained problems with known minima: seven of CEC 2006, and two from engineering design."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp, pi, sin, sqrt

import numpy as np
from scipy.optimize import NonlinearConstraint


@dataclass(frozen=True)
class Problem:
    #: Gives the value and then the constraints at a point, whose coordinates are its arguments.
    formulas: Callable
    bounds: list
    minimum: float
    #: Whether the constraints must be 0. Otherwise they must not be positive.
    equalities: bool = False
    integrality: list | None = None

    def value(self, x):
        return self.formulas(*x.tolist())[0]

    def residuals(self, x):
        return self.formulas(*x.tolist())[1:]

    @property
    def constraint(self):
        return NonlinearConstraint(self.residuals, 0 if self.equalities else -np.inf, 0)

    def is_solved_by(self, x, tolerance):
        residuals = np.array(self.residuals(x))
        feasible = abs(residuals).max() <= 1e-8 if self.equalities else residuals.max() <= 0
        return feasible and abs(self.value(x) / self.minimum - 1) <= tolerance


def g01(a, b, c, d, e, f, g, h, i, j, k, m, n):
    return (
        5 * sum(t - t * t for t in (a, b, c, d)) - (e + f + g + h + i + j + k + m + n),
        2 * a + 2 * b + j + k - 10,
        2 * a + 2 * c + j + m - 10,
        2 * b + 2 * c + k + m - 10,
        j - 8 * a,
        k - 8 * b,
        m - 8 * c,
        j - 2 * d - e,
        k - 2 * f - g,
        m - 2 * h - i,
    )


def g06(a, b):
    return (
        (a - 10) ** 3 + (b - 20) ** 3,
        100 - (a - 5) ** 2 - (b - 5) ** 2,
        (a - 6) ** 2 + (b - 5) ** 2 - 82.81,
    )


def g07(a, b, c, d, e, f, g, h, i, j):
    first = a * a + b * b + a * b - 14 * a - 16 * b + (c - 10) ** 2 + 4 * (d - 5) ** 2
    second = (e - 3) ** 2 + 2 * (f - 1) ** 2 + 5 * g * g + 7 * (h - 11) ** 2
    return (
        first + second + 2 * (i - 10) ** 2 + (j - 7) ** 2 + 45,
        4 * a + 5 * b - 3 * g + 9 * h - 105,
        10 * a - 8 * b - 17 * g + 2 * h,
        -8 * a + 2 * b + 5 * i - 2 * j - 12,
        3 * (a - 2) ** 2 + 4 * (b - 3) ** 2 + 2 * c * c - 7 * d - 120,
        5 * a * a + 8 * b + (c - 6) ** 2 - 2 * d - 40,
        a * a + 2 * (b - 2) ** 2 - 2 * a * b + 14 * e - 6 * f,
        0.5 * (a - 8) ** 2 + 2 * (b - 4) ** 2 + 3 * e * e - f - 30,
        -3 * a + 6 * b + 12 * (i - 8) ** 2 - 7 * j,
    )


def g08(a, b):
    value = -(sin(2 * pi * a) ** 3) * sin(2 * pi * b) / (a**3 * (a + b)) if a else np.nan
    return value, a * a - b + 1, 1 - a + (b - 4) ** 2


def g10(a, b, c, d, e, f, g, h):
    return (
        a + b + c,
        0.0025 * (d + f) - 1,
        0.0025 * (e + g - d) - 1,
        0.01 * (h - e) - 1,
        833.33252 * d + 100 * a - a * f - 83333.333,
        1250 * (e - d) + b * (d - g),
        1250000 + c * (e - h) - 2500 * e,
    )


def g11(a, b):
    return a * a + (b - 1) ** 2, b - a * a


def g13(a, b, c, d, e):
    squares = a * a + b * b + c * c + d * d + e * e
    return exp(a * b * c * d * e), squares - 10, b * c - 5 * d * e, a**3 + b**3 + 1


def welded_beam(weld, length, height, width):
    load, span, young, rigidity = 6000, 14, 30e6, 12e6
    radius = sqrt(length**2 + (weld + height) ** 2) / 2
    polar = 2 * sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct, torsion = load / (sqrt(2) * weld * length), load * (span + length / 2) * radius / polar
    shear = sqrt(direct**2 + direct * torsion * length / radius + torsion**2)
    relief = 1 - height / (2 * span) * sqrt(young / (4 * rigidity))
    buckling = 4.013 * young * height * width**3 / (6 * span**2) * relief
    bar = 0.04811 * height * width * (span + length)
    return (
        1.10471 * weld**2 * length + bar,
        shear - 13600,
        6 * load * span / (width * height**2) - 30000,
        weld - width,
        0.10471 * weld**2 + bar - 5,
        0.125 - weld,
        4 * load * span**3 / (young * height**3 * width) - 0.25,
        load - buckling,
    )


def pressure_vessel(shell_sixteenths, head_sixteenths, radius, length):
    shell, head = shell_sixteenths / 16, head_sixteenths / 16
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return (
        material + shell**2 * (3.1661 * length + 19.84 * radius),
        0.0193 * radius - shell,
        0.00954 * radius - head,
        1296000 - pi * radius**2 * (length + 4 / 3 * radius),
    )


PROBLEMS = {
    "g01": Problem(g01, [(0, 1)] * 9 + [(0, 100)] * 3 + [(0, 1)], -15),
    "g06": Problem(g06, [(13, 100), (0, 100)], -6961.8138756),
    "g07": Problem(g07, [(-10, 10)] * 10, 24.3062091),
    "g08": Problem(g08, [(0, 10)] * 2, -0.0958250414),
    "g10": Problem(g10, [(100, 1e4)] + [(1e3, 1e4)] * 2 + [(10, 1e3)] * 5, 7049.2480205),
    "g11": Problem(g11, [(-1, 1)] * 2, 0.75, equalities=True),
    "g13": Problem(g13, [(-2.3, 2.3)] * 2 + [(-3.2, 3.2)] * 3, 0.0539498478, equalities=True),
    "welded beam": Problem(welded_beam, [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)], 1.7248523),
    "pressure vessel": Problem(
        pressure_vessel, [(1, 99)] * 2 + [(10, 200)] * 2, 6059.714335, integrality=[1, 1, 0, 0]
    ),
}
