"""Narrow kernels in large swarms: exact draws and sums from tiles of neighbours."""

import hashlib

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import euclidean_gas as eg
from support import stats
from support.companions import RAW, first_steps
from support.oracle import assert_same, features, fields_of, gaussian_law, make_swarm, random_state
from support.stats import assert_law


def widths(width):
    return {"companion_width": width, "donor_width": width}


def clusters(n, d):
    state, rng = random_state(n, d, dead=0.02), np.random.default_rng(3)
    centers = rng.uniform(-1.5, 1.5, (7, d))[rng.integers(7, size=n)]
    return state | {"x": centers + 0.1 * state["x"], "v": 0.2 * state["v"]}


@pytest.mark.parametrize(
    ("start", "n", "d", "width"),
    [
        (random_state, 20_003, 2, 0.1),
        (random_state, 20_003, 2, 0.04),
        (random_state, 9001, 3, 0.12),
        (random_state, 3001, 20, 0.2),
        (clusters, 9001, 2, 0.02),
    ],
)
def test_the_law_holds_into_its_far_tail(start, n, d, width):
    state, rows = start(n, d), np.arange(250)
    rows = rows[state["alive"][rows]]
    chosen = np.vstack(first_steps(state, 20, **widths(width))[1:])[:, rows]
    y = features(eg.GasConfig.euclidean(d=d), state["x"], state["v"])
    squared, columns = cdist(y[rows], y, "sqeuclidean"), np.arange(n)
    eligible = state["alive"] & (columns != rows[:, None])
    orders = np.argsort(squared, axis=1), np.argsort(y[:, 0])
    law = gaussian_law(squared, width, eligible)
    # The tail is only thinned, so that the control cannot fail on one impossible draw.
    thinned = np.where(law < np.exp(-4) * law.max(axis=1, keepdims=True), 0.2 * law, law)

    def p_value(weights):
        weights = weights / weights.sum(axis=1, keepdims=True)
        return stats.all_of([stats.categorical(chosen, weights, order) for order in orders])

    assert_law(p_value, law, thinned, gaussian_law(squared, 1.15 * width, eligible))


def test_a_far_crowd_is_drawn_as_often_as_its_tiny_weights_add_up_to():
    # The dead rows lie on one alive row, and 5 widths from all the others.
    crowd, width = 30_000, 0.001
    x = np.zeros((crowd + 4000, 2))
    x[crowd:, 0] = 5 * width
    alive = np.arange(len(x)) <= crowd
    state = {"x": x, "v": np.zeros_like(x), "alive": alive}
    _, _, donors = first_steps(state, 4, **widths(width), **RAW)
    counts = np.bincount(donors[:, ~alive].ravel() < crowd, minlength=2)

    def p_value(weight):
        return stats.frequencies(counts, np.array([1, crowd * weight]))

    assert_law(p_value, np.exp(-12.5), 0.0, np.exp(-12.0), np.exp(-13.0))


def test_companions_and_donors_of_one_width_are_independent():
    state = random_state(4000, 2, dead=0)
    _, companions, donors = first_steps(state, 3, **widths(0.05))
    other_companions, _ = np.roll([companions, donors], 1, axis=1)

    def p_value(second):
        agreements = (companions == second).astype(int) - (companions == other_companions)
        return stats.means(agreements[0], 0)

    assert_law(p_value, donors, np.where(np.arange(4000) % 4 == 0, companions, donors))


def test_donors_do_not_depend_on_whether_companions_were_drawn():
    drawn, given = (make_swarm(3000, **widths(0.03)) for _ in range(2))
    step = drawn.step()
    replayed = given.step(eg.Innovations(companion=step.companion))
    np.testing.assert_array_equal(replayed.donor, step.donor)


@pytest.mark.parametrize("width", [1e-3, 3e-5, 1e-7, 1e-200])
def test_a_vanishing_width_draws_the_nearest_row(width):
    state = random_state(3000, 2)
    y = features(eg.GasConfig.euclidean(d=2), state["x"], state["v"])
    squared = np.where(state["alive"] & ~np.eye(3000, dtype=bool), cdist(y, y) ** 2, np.inf)
    nearest, second = np.partition(squared, 1, axis=1)[:, :2].T
    clear = second - nearest > 60 * width**2
    _, _, donors = first_steps(state, 1, **widths(width))
    assert clear.mean() > 0.9
    np.testing.assert_array_equal(donors[0, clear], squared.argmin(axis=1)[clear])


@pytest.mark.parametrize("locality", [0.02, 0.002])
@pytest.mark.parametrize("outlier", [0, 1e60])
def test_narrow_local_scores_are_those_of_all_pairs(locality, outlier):
    def bowl(x):
        return np.sum(x**2, axis=-1) + outlier * (x[..., 0] > 1.99)

    objective = eg.Objective(bowl, lambda x: 2 * x, batched=True)
    state = random_state(2501, 1, dead=0)
    swarm = make_swarm(d=1, state=state, objective=objective, locality=locality)
    y, step = features(swarm.config, state["x"], state["v"]), swarm.step()
    weights = np.exp(-cdist(y, y, "sqeuclidean") / (2 * locality**2))
    weights /= weights.sum(axis=1, keepdims=True)
    for values, scores in [
        (step.reward, step.reward_score),
        (step.separation, step.diversity_score),
    ]:
        differences = values - values[:, None]
        shift, square = ((weights * differences**k).sum(axis=1) for k in (1, 2))
        expected = -shift / np.sqrt(square - shift**2 + 0.01)
        np.testing.assert_allclose(scores, expected, rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("width", [0.03, 0.003])
def test_a_narrow_viscous_force_is_that_of_all_pairs_even_where_it_is_tiny(width):
    flat = eg.objectives.Flat()
    step = make_swarm(2501, objective=flat, viscosity=2, viscosity_width=width).step()
    x, v = step.stages["clone"].x, step.stages["clone"].v
    weights = np.exp(-cdist(x, x, "sqeuclidean") / (2 * width**2))
    for axis in range(2):
        terms = 2 / len(x) * weights * (v[:, axis] - v[:, axis, None])
        error = np.abs(step.forces[0][:, axis] - terms.sum(axis=1))
        assert (error <= 1e-11 * np.abs(terms).sum(axis=1) + 1e-300).all()


def test_threads_change_nothing():
    fields = widths(0.03) | {"locality": 0.02, "viscosity": 1, "viscosity_width": 0.01}
    one, two = (make_swarm(9001, threads=threads, **fields).step() for threads in (1, 2))
    assert_same(fields_of(two), fields_of(one))


def opposed(alive_rows):
    """Dead rows as far from the alive ones as squashed features can be."""
    state = random_state(2000, 64)
    side = np.where(np.arange(2000) < alive_rows, 1, -1)[:, None]
    x = np.where(side > 0, 1.9, -50) + 0.02 * state["x"]
    return {"x": x, "v": 99 * side + state["v"], "alive": side[:, 0] > 0}


#: Runs in which rejection gives up, with their digests under release 0.1.0.
FALLBACKS = {
    "canonical scan": ({"d": 64, "state": opposed(9)}, "187f3875704a0556"),
    "canonical race": ({"d": 64, "state": opposed(40)}, "f997fe6b8df005ae"),
    "width 1": ({"d": 64, "state": opposed(900), **widths(1)}, "255c2d40dbc74559"),
    "few rows": ({"n": 24, **widths(0.01)}, "2257eec627a47bc2"),
    "greedy": ({"n": 3000, "pairing": "greedy", "companion_width": 0.02}, "26dfeb422e813958"),
    "small sums": (
        {"n": 512, "locality": 0.01, "viscosity": 1, "viscosity_width": 0.01},
        "a21f871151b3f944",
    ),
    "wide sums": (
        {"n": 1500, "locality": 0.4, "viscosity": 1, "viscosity_width": 0.25},
        "e3e0b73b91566bf3",
    ),
}


@pytest.mark.parametrize(("options", "pinned"), FALLBACKS.values(), ids=FALLBACKS)
def test_kernels_that_do_not_count_as_narrow_keep_their_bits(options, pinned):
    swarm = make_swarm(**options)
    swarm.run(2)
    assert hashlib.sha256(swarm.x.tobytes() + swarm.v.tobytes()).hexdigest()[:16] == pinned
