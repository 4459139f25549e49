"""Companions and donors follow the Gaussian law exactly, at any width and swarm size."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from support import stats
from support.companions import RAW, first_steps
from support.oracle import features, gaussian_law, make_swarm, random_state
from support.stats import assert_law


def assert_gaussian(config, state, chosen, rows, width, wrong_widths):
    """Test the draws of `rows`, ordered by distance, by row number and along an axis."""
    y = features(config, state["x"], state["v"])
    squared, columns = cdist(y[rows], y, "sqeuclidean"), np.arange(len(y))
    eligible = state["alive"] & (columns != rows[:, None])
    orders = np.argsort(squared, axis=1), columns, np.argsort(y[:, 0])

    def p_value(width):
        law = gaussian_law(squared, width, eligible)
        return stats.all_of([stats.categorical(chosen[:, rows], law, order) for order in orders])

    assert_law(p_value, width, *wrong_widths)


def assert_both_roles(state, width, wrong=1.25, samples=12_000, rows=None, **fields):
    """Test companions at `width` and donors at a slightly larger one, on at most 300 rows."""
    if rows is None:
        rows = np.random.default_rng(0).permutation(len(state["x"]))[:300]
    widths = {"companion_width": width, "donor_width": 1.3 * width}
    config, companions, donors = first_steps(state, samples // len(rows), **widths, **fields)
    alive = rows[state["alive"][rows]]
    if len(alive):
        assert_gaussian(config, state, companions, alive, width, [width * wrong])
    assert_gaussian(config, state, donors, rows, 1.3 * width, [1.3 * width * wrong])


def at_rest(x, alive=None):
    alive = np.ones(len(x), dtype=bool) if alive is None else alive
    return {"x": x, "v": np.zeros_like(x), "alive": alive}


@pytest.mark.parametrize("width", [2.0, 0.4])
def test_every_pair_of_a_small_swarm_has_its_frequency(width):
    state = random_state(6, 2, dead=0) | {"alive": np.array([1, 1, 0, 1, 1, 0], dtype=bool)}
    config, companions, donors = first_steps(state, 3000, companion_width=width, donor_width=width)
    y = features(config, state["x"], state["v"])
    squared, eligible = cdist(y, y, "sqeuclidean"), state["alive"] & ~np.eye(6, dtype=bool)

    def p_value(width):
        law = gaussian_law(squared, width, eligible)
        draws = [(companions, i) for i in np.flatnonzero(state["alive"])]
        draws += [(donors, i) for i in range(6)]
        return stats.all_of(
            [stats.frequencies(np.bincount(c[:, i], minlength=6), law[i]) for c, i in draws]
        )

    assert_law(p_value, width, width * 1.5, np.inf)


@pytest.mark.parametrize(
    ("n", "d", "width", "wrong"),
    [
        (12, 2, 1.0, 1.25),
        (12, 2, 0.25, 1.25),
        (60, 1, 0.05, 1.25),
        (300, 2, 2.0, 0.6),
        (300, 2, 0.5, 1.1),
        (300, 2, 0.2, 1.1),
        (300, 3, 0.05, 2),
        (300, 16, 0.2, 1.2),
        (100, 256, 0.15, 1.25),
        (3000, 1, 0.003, 2),
        (3000, 2, 0.7, 1.1),
        (3000, 2, 0.2, 1.1),
        (3000, 2, 0.08, 1.1),
        (3000, 2, 0.02, 2),
        (1000, 8, 0.15, 1.25),
    ],
)
def test_widths_and_sizes(n, d, width, wrong):
    assert_both_roles(random_state(n, d), width, wrong)


def test_a_large_threaded_swarm():
    assert_both_roles(random_state(12_000, 2), 0.05, samples=4500)


@pytest.mark.parametrize(
    "fields",
    [RAW, {"velocity_weight": 0}, {"velocity_weight": 9}, {"position_radius": 0.5}],
    ids=["raw", "positions", "velocities", "radius"],
)
def test_metrics(fields):
    assert_both_roles(random_state(300, 2), 0.3, **fields)


@pytest.mark.parametrize("n", [10, 1000])
def test_an_infinite_width_is_uniform(n):
    state, rows = random_state(n, 2), np.arange(min(n, 300))
    widths = {"companion_width": np.inf, "donor_width": np.inf}
    config, companions, donors = first_steps(state, 10_000 // len(rows), **widths)
    assert_gaussian(config, state, companions, rows[state["alive"][rows]], np.inf, [1.5])
    assert_gaussian(config, state, donors, rows, np.inf, [1.5])


@pytest.mark.parametrize("n", [8, 200])
def test_the_law_holds_where_every_weight_underflows(n):
    # Near the corners of a simplex all weights are about exp(-10000), yet within a few e-folds.
    x = np.eye(n) + np.random.default_rng(0).normal(scale=1e-4, size=(n, n))
    assert_both_roles(at_rest(x), 0.01, samples=8000, **RAW)


@pytest.mark.parametrize("n", [20, 3000])
def test_dead_rows_far_from_a_tight_cluster(n):
    rng = np.random.default_rng(1)
    alive, angle = np.arange(n) % 2 == 0, rng.uniform(0, 2 * np.pi, n)
    ring = np.column_stack([np.cos(angle), np.sin(angle)])
    x = np.where(alive[:, None], rng.normal(scale=1e-4, size=(n, 2)), ring)
    rows = np.flatnonzero(~alive)[:300]
    assert_both_roles(at_rest(x, alive), 0.008, samples=8000, rows=rows, **RAW)


@pytest.mark.parametrize("n", [40, 2000])
def test_clusters_of_unequal_size_and_spread(n):
    rng = np.random.default_rng(2)
    cluster = rng.choice(4, size=n, p=[0.8, 0.14, 0.05, 0.01])
    centers = np.array([[-1.5, -1.5], [1.0, 1.0], [1.1, 1.0], [1.0, 1.2]])
    x = centers[cluster] + np.array([0, 0.01, 0.05, 0.1])[cluster, None] * rng.normal(size=(n, 2))
    rows = np.flatnonzero(cluster > 0)[:300]
    assert_both_roles(at_rest(x), 0.03, wrong=3, samples=8000, rows=rows)


def test_many_light_rows_outweigh_one_near_row():
    # Row 0 has one neighbour of weight 1 and 3,000 of weight exp(-8): a cut-off would lose half.
    x = np.vstack([[[0.0, 0.0]] * 2, [[0.4, 0.0]] * 3000])
    x[2:, 1] = np.linspace(-0.01, 0.01, 3000)
    x = np.vstack([x, np.zeros((300, 2))])
    alive = np.arange(len(x)) < 3002
    assert_both_roles(at_rest(x, alive), 0.1 / 1.3, 0.9, 6000, np.flatnonzero(~alive), **RAW)


@pytest.mark.parametrize("side", [4, 45])
@pytest.mark.parametrize("width", [1e-3, 1e-200])
def test_a_vanishing_width_is_uniform_over_the_nearest_rows(side, width):
    state = at_rest(np.indices((side, side)).reshape(2, -1).T / 8)
    rows = np.arange(side * side)[:300]
    widths = {"companion_width": width, "donor_width": width}
    config, companions, donors = first_steps(state, 4000 // len(rows), **widths, **RAW)
    assert_gaussian(config, state, np.vstack([companions, donors]), rows, width, [0.08])


@pytest.mark.parametrize("n", [10, 1500])
def test_coincident_rows_are_drawn_uniformly_but_never_the_row_itself(n):
    state, rows = at_rest(np.ones((n, 2))), np.arange(min(n, 300))
    _, companions, _ = first_steps(state, 5000 // len(rows), companion_width=1e-9)
    others = (np.arange(n) != rows[:, None]) * 1.0

    def p_value(weights):
        law = weights / weights.sum(axis=1, keepdims=True)
        return stats.categorical(companions[:, rows], law, np.arange(n))

    assert_law(p_value, others, others * np.linspace(1, 2, n))


def test_a_dead_row_at_1e200_is_compared_by_its_squashed_direction():
    state = random_state(200, 2, dead=0.5)
    state["x"][~state["alive"]] *= 1e200
    assert_both_roles(state, 0.5, rows=np.flatnonzero(~state["alive"]))


@pytest.mark.parametrize("n", [10, 2000])
@pytest.mark.parametrize("far", [1e8, 1e20, 1e200])
def test_an_unsquashed_far_dead_row_draws_the_nearest_row(n, far):
    state = at_rest(random_state(n, 2, dead=0)["x"], np.arange(n) > 0)
    state["x"][0] = far, 0
    _, _, donors = first_steps(state, 5, **RAW)
    assert (donors[:, 0] == 1 + np.argmax(state["x"][1:, 0])).all()


@pytest.mark.parametrize("width", [2.0, 1e-3])
def test_draws_are_independent_across_rows_and_roles(width):
    # The corners of a simplex are equidistant, so every joint outcome is equally likely.
    widths = {"companion_width": width, "donor_width": width}
    _, companions, donors = first_steps(at_rest(np.eye(3)), 2500, **widths)
    is_next = np.hstack([companions, donors]) == np.tile([1, 2, 0], 2)

    def p_value(bits):
        return stats.frequencies(np.bincount(bits @ 2 ** np.arange(6), minlength=64), np.ones(64))

    assert_law(p_value, is_next, np.tile(is_next[:, :3], 2))


def matchings(squared, width, rows):
    """Each greedy matching of `rows`, as its set of pairs, with its probability."""
    if len(rows) < 2:
        return {frozenset((row, row) for row in rows): 1.0}
    pivot, *others = rows
    law = gaussian_law(squared[pivot, others], width, True)
    return {
        rest | {(pivot, partner)}: p * q
        for partner, p in zip(others, law, strict=True)
        for rest, q in matchings(squared, width, [r for r in others if r != partner]).items()
    }


@pytest.mark.parametrize("alive_rows", [3, 4, 5, 6])
@pytest.mark.parametrize("width", [1.0, 0.45])
def test_greedy_matchings_have_their_enumerated_probabilities(alive_rows, width):
    n = alive_rows + 2
    state = random_state(n, 2, seed=3, dead=0) | {"alive": ~np.isin(np.arange(n), [0, 3])}
    config, companions, _ = first_steps(state, 2000, pairing="greedy", companion_width=width)
    y, rows = features(config, state["x"], state["v"]), np.flatnonzero(state["alive"]).tolist()
    seen = Counter(frozenset((i, c[i]) for i in rows if i <= c[i]) for c in companions.tolist())

    def p_value(width):
        law = matchings(cdist(y, y, "sqeuclidean"), width, rows)
        assert seen.keys() <= law.keys()
        return stats.frequencies([seen[matching] for matching in law], list(law.values()))

    assert_law(p_value, width, width * 5)


@pytest.mark.parametrize(("n", "width"), [(401, 1.0), (400, 0.2), (1500, 0.1), (1500, 0.03)])
def test_each_greedy_pivot_draws_among_the_rows_still_unmatched(n, width):
    state = random_state(n, 2)
    config, companions, _ = first_steps(state, 6000 // n, pairing="greedy", companion_width=width)
    y, columns = features(config, state["x"], state["v"]), np.arange(n)
    repeat, pivots = np.nonzero(companions > columns)
    # A later row is free at a pivot's turn unless an earlier pivot took it.
    free = (columns > pivots[:, None]) & (companions[repeat] >= pivots[:, None])
    squared, partners = cdist(y[pivots], y, "sqeuclidean"), companions[repeat, pivots]
    order = np.argsort(squared, axis=1)
    assert_law(
        lambda width: stats.categorical(partners, gaussian_law(squared, width, free), order),
        width,
        width * 2.5,
    )


def test_greedy_pairing_leaves_donors_independent():
    state, rows = random_state(200, 2), np.arange(200)
    config, _, donors = first_steps(state, 40, pairing="greedy", donor_width=0.5)
    assert_gaussian(config, state, donors, rows, 0.5, [0.6])


@pytest.mark.parametrize(("n", "width"), [(10, 1.0), (10, 0.2), (200, 1.0), (1000, 0.06)])
def test_historical_donors_share_one_law_over_the_kept_frames(n, width):
    fields = {"collision": "copy", "donor_history": 2, "donor_width": width, "position_noise": 2}
    squared, eligible, chosen, rows = [], [], [], np.arange(min(n, 200))
    for seed in range(2400 // len(rows)):
        swarm = make_swarm(n, seed=seed, **fields)
        swarm.run(1)
        frames = swarm.run(2, record="states")
        step = swarm.step()
        y = np.vstack([features(swarm.config, frames.x[k], frames.v[k]) for k in (2, 1, 0)])
        allowed = frames.alive[::-1].ravel() & (np.arange(3 * n) != rows[:, None])
        allowed[~frames.alive[2, rows], n:] = False
        squared.append(cdist(y[rows], y, "sqeuclidean"))
        eligible.append(allowed)
        chosen.append((step.donor_frame * n + step.donor)[rows])
    squared, eligible, chosen = np.vstack(squared), np.vstack(eligible), np.concatenate(chosen)
    orders = np.argsort(squared, axis=1), np.arange(3 * n)

    def p_value(width):
        law = gaussian_law(squared, width, eligible)
        return stats.all_of([stats.categorical(chosen, law, order) for order in orders])

    assert_law(p_value, width, width * 2)
