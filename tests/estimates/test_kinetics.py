"""The kinetic constants against the stages written out by hand."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.special import ndtr

from euclidean_gas import GasConfig, Objective
from euclidean_gas import estimates as est
from support.search import (
    NUDGE,
    SCALE,
    SCALE_OR_INF,
    SCALE_OR_ZERO,
    UNIT,
    assert_search_breaks,
    scales,
    search,
    units,
)


def kinetic_config(draw):
    return GasConfig.euclidean(
        d=draw(st.integers(1, 3)),
        h=draw(scales(2)),
        mass=draw(scales(2)),
        friction=draw(SCALE_OR_ZERO),
        velocity_noise=draw(SCALE_OR_ZERO),
        position_noise=draw(SCALE_OR_ZERO),
        velocity_cap=draw(SCALE_OR_INF),
        velocity_weight=draw(SCALE_OR_ZERO),
    )


def potential(draw, d):
    """A well, a hill or a ripple on a slope, with its gradient's constants. Its value is unused."""
    curvature, tilt = draw(SCALE) * draw(UNIT), draw(SCALE_OR_ZERO) * units(draw, d)
    shape = draw(st.sampled_from([np.positive, np.sin]))
    u = Objective(np.sum, lambda x: tilt + curvature * shape(x), batched=True)
    return u, abs(curvature), norm(tilt)


def stages(config, u, x, v, thermostat, diffusion):
    h, gamma = config.h, config.friction
    variance = -math.expm1(-2 * gamma * h) / (2 * gamma) if gamma else h
    v = v - h / 2 * u.gradient(x) / config.mass
    x = x + h / 2 * v
    v = math.exp(-gamma * h) * v + config.velocity_noise * math.sqrt(variance) * thermostat
    x = x + h / 2 * v
    v = v - h / 2 * u.gradient(x) / config.mass
    x = x + config.position_noise * math.sqrt(h) * diffusion
    return x, v / (1 + norm(v, axis=-1, keepdims=True) / config.velocity_cap)


def close_rows(draw, d):
    x, v = (draw(SCALE_OR_ZERO) * units(draw, d) for _ in "xv")
    dx, dv = (draw(NUDGE) * units(draw, d) for _ in "xv")
    return np.array([x, x + dx]), np.array([v, v + dv])


def times_distance(constant, config, x, v):
    if math.isinf(constant):
        return constant
    return constant * est.physical_distance(config, x[0], v[0], x[1], v[1])


def flow(draw, shrink=1.0):
    config = kinetic_config(draw)
    (u, slope, _), (x, v) = potential(draw, config.d), close_rows(draw, config.d)
    noises = units(draw, 2, config.d)
    out, _ = stages(config, u, x, v, *noises)
    step = est.kinetic_constants(config)
    weights = np.array([config.h * step.q / 2, config.position_noise * math.sqrt(config.h)])
    law = est.mean_position(config, u, x, v) + weights @ noises
    rounding = 1e-13 * (norm(out) + norm(x) + config.h * norm(v) + step.s_h)
    bound = times_distance(shrink * est.flow_lipschitz(config, slope), config, x, v)
    return {
        "mean map": (norm(out - law), 0, rounding),
        "deviation": (abs(norm(weights) - step.s_h), 0, 1e-14 * step.s_h),
        "flow": (norm(out[0] - out[1]), bound, rounding),
    }


def test_the_position_is_the_mean_map_plus_noise_and_the_flow_is_lipschitz():
    search(flow)
    assert_search_breaks(flow, shrink=0.9)


def death(draw, shrink=1.0):
    config = kinetic_config(draw).replace(position_noise=draw(SCALE))
    (u, slope, _), (x, v) = potential(draw, config.d), close_rows(draw, config.d)
    mean, s_h = est.mean_position(config, u, x, v), est.kinetic_constants(config).s_h
    # The probability is steepest at a wall, so the box has a corner between the two means.
    low = mean.mean(axis=0) + s_h * draw(NUDGE) * units(draw, config.d)
    high = low + s_h * draw(SCALE_OR_INF)
    survives = np.prod(ndtr((high - mean) / s_h) - ndtr((low - mean) / s_h), axis=1)
    bound = times_distance(shrink * est.death_lipschitz(config, slope), config, x, v)
    return {"death": (abs(survives[0] - survives[1]), bound, 1e-14 * (1 + norm(mean) / s_h))}


def test_the_death_probability_is_lipschitz():
    search(death)
    assert_search_breaks(death, shrink=0.8)


def moment(draw, without=None):
    config = kinetic_config(draw)
    d, (u, slope, origin) = config.d, potential(draw, config.d)
    x, v = (draw(SCALE_OR_ZERO) * units(draw, d) for _ in "xv")
    # These points have the noises' mean and covariance, so the position's moment is exact. The
    # velocity's part of the bound holds for every single draw.
    noises = math.sqrt(2 * d) * np.vstack([np.eye(2 * d), -np.eye(2 * d)])
    x_out, v_out = stages(config, u, x, v, noises[:, :d], noises[:, d:])
    measured = np.mean(norm(x_out - x, axis=1) ** 2)
    measured += config.velocity_weight * np.max(norm(v_out - v, axis=1) ** 2)
    c = est.kinetic_moment_bound(config, slope, origin)
    terms = {"x": c.c_x * (x @ x), "v": c.c_v * (v @ v), "0": c.c_0}
    bound = sum(term for name, term in terms.items() if name != without)
    return {"moment": (math.sqrt(measured), math.sqrt(bound), 1e-14 * norm(x))}


def test_the_second_moment_of_the_move_is_bounded():
    search(moment)


@pytest.mark.parametrize("term", "xv0")
def test_the_moment_bound_needs_each_of_its_terms(term):
    assert_search_breaks(moment, without=term)


def test_the_constants_at_a_point_worked_by_hand():
    config = GasConfig.euclidean(
        d=3,
        h=2,
        friction=math.log(2) / 2,
        velocity_noise=math.sqrt(12 * math.log(2)),
        position_noise=math.sqrt(8),
        mass=4,
        velocity_weight=9,
        velocity_cap=5,
    )
    step = est.kinetic_constants(config)
    assert_allclose([step.c, step.q, step.b, step.s_h], [0.5, 3, 1.5, 5])
    assert_allclose(est.flow_lipschitz(config, 8), 4.5)
    assert_allclose(est.death_lipschitz(config, 8), 0.9 / math.sqrt(2 * math.pi))
    c = est.kinetic_moment_bound(config, 8, 16)
    assert_allclose([c.c_x, c.c_v, c.c_0], [27, 24.75, 108 + 75 + 450])


def test_limits_give_their_values_and_never_nan():
    config = GasConfig.euclidean(d=1, h=0.04)
    assert_allclose(est.kinetic_constants(config.replace(friction=1e-300)).q, 0.2, rtol=1e-15)
    assert est.death_lipschitz(config.replace(velocity_noise=0, position_noise=0), 1) == math.inf
    assert est.flow_lipschitz(config.replace(velocity_weight=0), 1) == math.inf
    uncapped = config.replace(velocity_cap=math.inf)
    assert est.kinetic_moment_bound(uncapped, 1, 0).c_0 == math.inf
    assert est.kinetic_moment_bound(uncapped.replace(velocity_weight=0), 1, 0).c_0 < 1


def test_nondegeneracy_needs_both_noises_and_a_short_step():
    config = GasConfig.euclidean(d=1, h=2.0)
    assert not est.is_nondegenerate(config, 1)
    assert est.is_nondegenerate(config, 0.999)
    assert est.is_nondegenerate(config.replace(mass=1.001), 1)
    assert not est.is_nondegenerate(config.replace(velocity_noise=0), 0)
    assert not est.is_nondegenerate(config.replace(position_noise=0), 0)


def invertibility(draw, excess=1.0):
    """The output velocity rises with the thermostat's noise, so it cannot be constant."""
    config = kinetic_config(draw).replace(d=1, velocity_cap=math.inf, velocity_noise=1.0)
    share = draw(st.sampled_from([0.5, 0.999, 1.001, 2.0]))
    curvature = share * 4 * config.mass / config.h**2
    if not est.is_nondegenerate(config, curvature / excess):
        return {}
    u = Objective(np.sum, lambda x: curvature * np.sin(x), batched=True)
    noise = np.array([[0.0], [draw(SCALE)]])
    _, v = stages(config, u, np.zeros(1), np.zeros(1), noise, 0)
    return {"rises": (1e-4 * est.kinetic_constants(config).q * noise[1], max(v[1, 0], 0), 0)}


def test_a_nondegenerate_step_passes_its_noise_on_to_the_velocity():
    search(invertibility)
    assert_search_breaks(invertibility, excess=1.01)
