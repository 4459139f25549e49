"""What the estimates accept, and how they refuse the rest."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from euclidean_gas import GasConfig, Objective
from euclidean_gas import estimates as est
from euclidean_gas.objectives import Quadratic
from support.search import state

CONFIG = GasConfig.euclidean(d=2)
UNIFORM = CONFIG.replace(companion_width=math.inf)
CYLINDER = CONFIG.replace(periodic=[True, False])
PAIR, ONE = state(np.zeros((2, 2))), state(np.zeros((1, 2)))
COUNTS = est.AliveCounts(n=2, first=1, second=2, stable=1)
ORIGIN = [0, 0]
NOT_FINITE = Objective(np.sum, lambda x: np.full_like(x, np.nan))

REFUSED = {
    "radius must be positive, got 0": lambda: est.squash([1], 0),
    "radius must be one number": lambda: est.squash([1], [1, 2]),
    "z must be finite, got nan": lambda: est.squash([np.nan], 1),
    r"z must have shape \(\.\.\., d\)": lambda: est.squash(1.0, 1),
    "y must be shorter than the radius 5": lambda: est.unsquash([3, 4], 5),
    r"v1 must have shape \(\.\.\., 2\), got \(1,\)": lambda: est.physical_distance(
        CONFIG, ORIGIN, [0], ORIGIN, ORIGIN
    ),
    r"broadcast together, got x \(2, 2\), v \(3, 2\)": lambda: est.mean_position(
        CONFIG, Quadratic(), [ORIGIN] * 2, [ORIGIN] * 3
    ),
    "as many rows, got 2 and 1": lambda: est.dispersion_distance(CONFIG, PAIR, ONE),
    "status_weight must be finite and positive": lambda: est.dispersion_distance(
        CONFIG, PAIR, PAIR, status_weight=0
    ),
    r"state.x must have shape \(1, 2\)": lambda: est.expected_distances(
        UNIFORM, state(PAIR.x, alive=[1])
    ),
    "gradient_lipschitz must be zero or more, got -1": lambda: est.flow_lipschitz(CONFIG, -1),
    "gradient_lipschitz must be zero or more, got nan": lambda: est.death_lipschitz(CONFIG, np.nan),
    "gradient.*finite": lambda: est.mean_position(CONFIG, NOT_FINITE, ORIGIN, ORIGIN),
    "first must hold True or False": lambda: est.AliveCounts.between([0, 2], [1, 1]),
    r"second must have shape \(1,\)": lambda: est.AliveCounts.between([1], [1, 1]),
    "stable must be from 1 to 2": lambda: est.AliveCounts(n=3, first=2, second=2, stable=0),
    "must be at most n=3": lambda: est.AliveCounts(n=3, first=4, second=2, stable=2),
    "counts.first must be at least 2": lambda: est.structural_distance_bound(UNIFORM, COUNTS),
    "k must be at least 1, got 0": lambda: est.value_moment_lipschitz(0, value_bound=1, floor=1),
    "floor must be finite and positive": lambda: est.value_coefficients(value_bound=1, floor=0),
    "values must be finite, got inf": lambda: est.standardize([1, np.inf], floor=1),
    r"values must have shape \(N,\)": lambda: est.standardize([[1, 2]], floor=1),
    r"alive must have shape \(2,\)": lambda: est.standardize([1, 2], [True], floor=1),
    "metric must be 'algorithmic' or": lambda: est.reward_lipschitz(CONFIG, 1, metric="raw"),
    r"p1 \+ p2 must be at most 1": lambda: est.richness_lower_bound(0.6, 0.6, 1),
    "at most the box's diagonal": lambda: est.estimate_non_deception(CONFIG, Quadratic(), 6),
    "has no gradient": lambda: est.estimate_non_deception(CONFIG, np.sum, 1),
    "needs absorption='terminal'.*valid region": lambda: est.flow_lipschitz(
        CONFIG.replace(absorption="substep", low=-np.inf, high=np.inf), 1
    ),
    "needs periodic=False.*change across": lambda: est.reward_lipschitz(CYLINDER, 1),
    "needs periodic=False.*segments": lambda: est.estimate_non_deception(CYLINDER, Quadratic(), 1),
    "bounded box": lambda: est.estimate_non_deception(CONFIG.replace(low=-np.inf), Quadratic(), 1),
}
WRONG_TYPE = {
    "radius": lambda: est.squash([1], 1j),
    "first must have x, v and alive": lambda: est.displacements(CONFIG, PAIR.x, PAIR),
    "config must be an eg.GasConfig": lambda: est.kinetic_constants({"d": 2}),
    "potential must be an": lambda: est.mean_position(CONFIG, 1.0, ORIGIN, ORIGIN),
    "k must be an integer": lambda: est.value_moment_lipschitz(2.5, value_bound=1, floor=1),
    "counts must be an AliveCounts": lambda: est.expected_distance_bound(UNIFORM, 3, 0),
}


@pytest.mark.parametrize("message", [*REFUSED, *WRONG_TYPE])
def test_bad_input_is_refused_by_name(message):
    with pytest.raises(ValueError if message in REFUSED else TypeError, match=message):
        (REFUSED | WRONG_TYPE)[message]()


@pytest.mark.parametrize(
    ("field", "value"), [("viscosity", 0.5), ("absorption", "substep"), ("periodic", True)]
)
def test_kinetic_bounds_refuse_a_step_that_they_do_not_describe(field, value):
    for function, *arguments in [
        (est.mean_position, Quadratic(), ORIGIN, ORIGIN),
        (est.flow_lipschitz, 1),
        (est.death_lipschitz, 1),
        (est.kinetic_moment_bound, 1, 0),
        (est.is_nondegenerate, 1),
    ]:
        with pytest.raises(ValueError, match=f"needs {field}=.*got '?{value}"):
            function(CONFIG.replace(**{field: value}), *arguments)


@pytest.mark.parametrize("config", [CONFIG, UNIFORM.replace(pairing="greedy")])
def test_expected_distance_bounds_refuse_companions_that_are_not_uniform(config):
    for function, *arguments in [
        (est.expected_distances, PAIR),
        (est.positional_distance_bound, PAIR, PAIR),
        (est.structural_distance_bound, COUNTS),
        (est.expected_distance_bound, COUNTS, 0),
    ]:
        with pytest.raises(ValueError, match="needs uniform companions"):
            function(config, *arguments)


def test_any_layout_and_number_type_gives_the_same_result():
    x = np.arange(6.0).reshape(3, 2) * 20
    clean = state(x, -x, [True, False, True])
    for convert in np.asfortranarray, np.ndarray.tolist, np.int8, np.float32:
        rough = SimpleNamespace(x=convert(x), v=convert(-x), alive=[1, 0, 1])
        assert est.dispersion_distance(CONFIG, rough, clean) == 0
        assert_array_equal(*(est.expected_distances(UNIFORM, s) for s in (rough, clean)))
    narrow = est.AliveCounts(n=np.int8(120), first=np.int8(100), second=np.int8(100), stable=80)
    assert narrow.changes == 40


def test_squashing_by_an_infinite_radius_returns_a_copy():
    z = np.ones(2)
    assert not np.shares_memory(z, est.squash(z, math.inf))
    assert not np.shares_memory(z, est.unsquash(z, math.inf))
