"""The transport distance and the Lyapunov function, against published values and assignments."""

import sys
from dataclasses import astuple

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import euclidean_gas as eg
from euclidean_gas.estimates import lyapunov, transport_distance

CONFIG = eg.GasConfig(3, velocity_weight=0.7)
CYLINDER = CONFIG.replace(periodic=[True, False, True], high=[2, 2, 3])


def state(n, dead=0, seed=0, d=3):
    rng = np.random.default_rng(seed)
    return eg.State(rng.uniform(-2, 2, (n, d)), rng.normal(size=(n, d)), np.arange(n) >= dead)


def by_assignment(config, first, second, cross):
    """With each row repeated until the two swarms are as large, a coupling is a permutation."""
    a, b = (np.flatnonzero(each.alive) for each in (first, second))
    a, b = a.repeat(len(b)), b.repeat(len(a))
    dx, dv = first.x[a, None] - second.x[b], first.v[a, None] - second.v[b]
    for axis in np.flatnonzero(config.periodic_axes):
        period = config.periods[axis]
        arc = (dx[..., axis] + period / 2) % period - period / 2
        dx[..., axis] = period / np.pi * np.sin(np.pi * arc / period)
    costs = (dx**2 + config.velocity_weight * dv**2 + cross * dx * dv).sum(axis=-1)
    return costs[linear_sum_assignment(costs)].mean()


def test_the_published_values():
    x = np.array([[-1.5], [-1.5], [-1.5], [1]])
    first, second = (eg.State(k * x, 0 * x, np.ones(4, bool)) for k in (1, 0.01))
    found = transport_distance(eg.GasConfig(1), first, second)
    assert (found.squared, found.structure) == pytest.approx((1.89894375, 1.1485546875), abs=1e-14)


@pytest.mark.parametrize("config", [CONFIG, CYLINDER], ids=["box", "cylinder"])
@pytest.mark.parametrize("cross", [0, 0.9, -2 * 0.7**0.5])
@pytest.mark.parametrize(("n", "m"), [(3, 2), (3, 9), (14, 13), (15, 8)])
def test_the_distance_is_that_of_the_best_assignment(config, cross, n, m):
    first, second = state(n, dead=2, seed=1), state(m, dead=1, seed=2)
    found = transport_distance(config, first, second, cross)
    assert found.squared == pytest.approx(by_assignment(config, first, second, cross), rel=1e-12)
    assert found.location + found.structure == pytest.approx(found.squared)
    if (n, m) == (3, 2):
        assert found.structure == pytest.approx(0, abs=1e-12)
    if config is CONFIG:
        dx, dv = (getattr(first, k)[2:].mean(0) - getattr(second, k)[1:].mean(0) for k in "xv")
        assert found.location == pytest.approx(dx @ dx + 0.7 * dv @ dv + cross * dx @ dv)


def test_labels_and_units_do_not_matter():
    first, second = state(300), state(200, seed=1)
    order = np.random.default_rng(0).permutation(300)
    shuffled = eg.State(first.x[order], first.v[order], first.alive)
    assert transport_distance(CONFIG, first, shuffled).squared < 1e-28
    expected = np.array(astuple(transport_distance(CONFIG, first, second)))
    for unit, shift in (1e-12, 0), (1e100, 0), (1, 1e7):
        moved = (eg.State(unit * s.x + shift, unit * s.v, s.alive) for s in (first, second))
        found = astuple(transport_distance(CONFIG, *moved))
        assert found == pytest.approx(unit**2 * expected, rel=1e-6, abs=0)


def test_lyapunov_adds_each_swarms_spread_and_barrier():
    def own(each):
        x, v = each.x[each.alive], each.v[each.alive]
        spread = ((x - x.mean(axis=0)) ** 2 + 0.7 * (v - v.mean(axis=0)) ** 2).sum()
        return (0.1 * spread + 0.05 * (x[:, 0] ** 4).sum()) / len(each.x)

    first, second = state(9, dead=2), state(5, dead=1, seed=1)
    expected = by_assignment(CONFIG, first, second, 0.5) + own(first) + own(second)
    assert lyapunov(CONFIG, first, second, barrier=lambda x: x[:, 0] ** 4) == pytest.approx(
        expected
    )


def test_lyapunov_does_not_depend_on_the_seam():
    first, second = state(9, dead=2), state(5, seed=1)
    other = CYLINDER.replace(low=[0, -2, 1], high=[4, 2, 6])
    assert lyapunov(other, first, second) == pytest.approx(lyapunov(CYLINDER, first, second))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"cross": 1.7}, ValueError, "cross must be within"),
        ({"cross": np.nan}, ValueError, "cross must be within"),
        ({"first": state(3, dead=3)}, ValueError, "first must have an alive row"),
        ({"second": state(3, d=2)}, ValueError, r"second.x must have shape \(3, 3\)"),
        ({"barrier": np.abs}, ValueError, r"barrier must have shape \(4,\)"),
        ({"barrier": lambda x: np.nan * x[:, 0]}, ValueError, "barrier is NaN"),
        ({"variance_weight": -1}, ValueError, "variance_weight must be"),
        (dict.fromkeys(("first", "second"), state(300_000)), MemoryError, "between 300000 and"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        lyapunov(CONFIG, **{"first": state(4), "second": state(4)} | arguments)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    with pytest.raises(ImportError, match='extra "transport"'):
        transport_distance(CONFIG, state(2), state(3))
