"""Gates, components and their shared rotations."""

import numpy as np
import pytest
from scipy.stats import beta, binomtest, ortho_group, special_ortho_group

import euclidean_gas as eg
from support import stats
from support.oracle import RIPPLE, check_steps, make_swarm, random_state, ripple, ripple_gradient
from support.stats import assert_law


def collide_copies(velocities, copies, **fields):
    """One step in which `copies` groups with the same velocities (k, d) each collide once.

    A group is one alive row, which never clones, and dead rows that are told to revive from it.
    """
    k, d = velocities.shape
    rows = np.arange(k * copies)
    alive = rows % k == 0
    state = {"x": np.zeros((len(rows), d)), "v": np.tile(velocities, (copies, 1)), "alive": alive}
    donor = np.where(alive, (rows + k) % len(rows), rows - rows % k)
    swarm = make_swarm(d=d, state=state, clone_saturation=1e300, **fields)
    step = swarm.step(innovations=eg.Innovations(donor=donor))
    assert (step.accepted == ~alive).all()
    return step, step.stages["clone"].v.reshape(copies, k, d)


def coordinate_cdf(coordinate, d):
    """The distribution of one coordinate of a uniform unit vector."""
    return beta.cdf((coordinate + 1) / 2, (d - 1) / 2, (d - 1) / 2)


def invariants(rotations):
    trace = np.trace(rotations, axis1=1, axis2=2)
    square = np.einsum("cij,cji->c", rotations, rotations)
    # All reflections of the plane share these values. Rounding keeps them tied in the KS test.
    return np.column_stack([trace, square, np.linalg.det(rotations)]).round(9)


def velocities_of(kind, d):
    rng = np.random.default_rng(d)
    return {
        "pair": rng.normal(size=(2, d)),
        "axis": np.outer([1.0, -1.0], np.eye(d)[0]),
        "equal": np.ones((3, d)),
        "collinear": np.outer([0.0, 1.0, 1.0, -3.0], rng.normal(size=d)),
        "full": rng.normal(size=(d + 2, d)),
    }[kind]


KINDS = ["pair", "axis", "equal", "collinear", "full"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("d", [2, 3, 5])
def test_rotations_are_haar_whatever_the_velocities(d, kind):
    step, _ = collide_copies(velocities_of(kind, d), 2000)
    reference = invariants(ortho_group.rvs(d, 2000, random_state=1))

    def p_value(rotations):
        entries = coordinate_cdf(rotations, d).reshape(len(rotations), -1).T
        p_values = [stats.uniform(entry) for entry in entries]
        return stats.all_of([*p_values, stats.same_law(invariants(rotations), reference)])

    uncorrected = np.linalg.qr(np.random.default_rng(0).normal(size=(2000, d, d))).Q
    proper = special_ortho_group.rvs(d, 2000, random_state=2)
    assert_law(p_value, np.asarray(step.rotations), uncorrected, proper)


@pytest.mark.parametrize("kind", ["pair", "equal", "full"])
def test_in_one_dimension_the_rotation_is_a_fair_sign(kind):
    signs = np.asarray(collide_copies(velocities_of(kind, 1), 4000)[0].rotations).ravel()
    np.testing.assert_allclose(np.abs(signs), 1, rtol=1e-14)
    assert_law(lambda p: binomtest(np.sum(signs > 0), len(signs), p).pvalue, 0.5, 0.56)


def test_rotations_are_haar_in_256_dimensions():
    rotations = np.asarray(collide_copies(velocities_of("collinear", 256), 24)[0].rotations)
    assert set(np.linalg.slogdet(rotations).sign) == {-1.0, 1.0}
    uncorrected = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 256, 256))).Q

    def p_value(rotations):
        # Each part takes only 256 of a matrix's 256**2 entries, so they are nearly independent.
        parts = np.diagonal(rotations, axis1=1, axis2=2), rotations[:, 0], rotations[:, :, -1]
        return stats.all_of([stats.uniform(coordinate_cdf(part, 256)) for part in parts])

    assert_law(p_value, rotations, uncorrected)


@pytest.mark.parametrize("d", [3, 17, 256])
@pytest.mark.parametrize("collision", ["component", "donor_group"])
def test_a_relative_velocity_leaves_in_a_uniform_direction(d, collision):
    velocities = velocities_of("pair", d)
    _, after = collide_copies(velocities, 2000, restitution=1, collision=collision)
    before = velocities[1] - velocities.mean(axis=0)
    direction = (after[:, 1] - velocities.mean(axis=0)) / np.linalg.norm(before)
    along = direction @ np.column_stack([before / np.linalg.norm(before), np.eye(d)[:, [0, -1]]])
    assert_law(
        lambda d: stats.all_of([stats.uniform(u) for u in coordinate_cdf(along, d).T]), d, 2 * d
    )


def test_rotations_are_independent_across_components_and_steps():
    swarm = make_swarm(12_000, 3)
    first, second = (np.asarray(swarm.step().rotations)[:1000].reshape(-1, 9) for _ in range(2))
    right = np.hstack([first[:-1], first[1:], second[:-1]])
    assert_law(stats.uncorrelated, right, np.hstack([first, first]))


@pytest.mark.parametrize(("k", "d"), [(3, 1), (2, 2), (4, 2), (3, 5), (6, 3)])
def test_mean_and_shared_covariance(k, d):
    velocities = np.random.default_rng(k).normal(size=(k, d))
    _, after = collide_copies(velocities, 4000, restitution=0.7)
    mean = velocities.mean(axis=0)
    assert_law(lambda expected: stats.means(after, expected), mean, velocities)
    products = np.einsum("cia,cjb->cijab", after - mean, after - mean)
    gram = 0.7**2 / d * (velocities - mean) @ (velocities - mean).T
    separate_rotations = np.diag(np.diag(gram))
    assert_law(
        lambda gram: stats.means(products, np.multiply.outer(gram, np.eye(d))),
        gram,
        separate_rotations,
    )


@pytest.mark.parametrize("restitution", [0, 0.5, 1])
@pytest.mark.parametrize("d", [1, 2, 7, 256])
def test_each_component_keeps_its_momentum_and_scales_its_energy(d, restitution):
    step = make_swarm(300, d, restitution=restitution).step()
    before, after = step.stages["input"].v, step.stages["clone"].v
    assert np.bincount(step.component + 1)[1:].max() > 3
    for c in range(len(step.rotations)):
        rows = step.component == c
        mean = before[rows].mean(axis=0)
        np.testing.assert_allclose(after[rows].mean(axis=0), mean, atol=1e-13)
        energy = restitution**2 * np.sum((before[rows] - mean) ** 2)
        assert np.sum((after[rows] - mean) ** 2) == pytest.approx(energy, rel=1e-12, abs=1e-25)
    np.testing.assert_array_equal(after[step.component < 0], before[step.component < 0])


@pytest.mark.parametrize("d", [1, 2, 3, 4, 9])
@pytest.mark.parametrize(
    "kind", ["zero", "equal", "collinear", "repeated", "nearly collinear", "mixed scales"]
)
def test_the_recorded_rotation_is_the_applied_one_for_dependent_velocities(d, kind):
    rng, state = np.random.default_rng(d), random_state(120, d, dead=0.8)
    line = np.outer(rng.normal(size=120), rng.normal(size=d))
    state["v"] = {
        "zero": np.zeros((120, d)),
        "equal": np.full((120, d), 0.1),
        "collinear": line,
        "repeated": state["v"][rng.integers(2, size=120)],
        "nearly collinear": line + 1e-9 * state["v"],
        "mixed scales": state["v"] * 10.0 ** rng.integers(-200, 1, size=(120, d)),
    }[kind]
    assert check_steps(make_swarm(d=d, objective=RIPPLE, state=state), ripple, ripple_gradient)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160])
@pytest.mark.parametrize("d", [1, 2, 3, 6])
def test_collisions_scale_with_the_velocities(d, scale):
    velocities = velocities_of("full", d)
    _, expected = collide_copies(velocities, 3)
    _, found = collide_copies(velocities * scale, 3)
    np.testing.assert_allclose(found / scale, expected, atol=1e-12)


def test_a_long_chain_of_recipients_is_one_component():
    n = 6000
    x = np.linspace(2, 0.5, n)[:, None]
    state = {"x": x, "v": np.random.default_rng(0).normal(size=(n, 1))}
    swarm = make_swarm(d=1, state=state, diversity_exponent=0, jitter=0)
    draws = eg.Innovations(donor=(np.arange(n) + 1) % n, gate=np.zeros(n))
    step = swarm.step(innovations=draws)
    assert not step.component.any()
    np.testing.assert_array_equal(step.stages["clone"].x, np.vstack([x[1:], x[-1:]]))
    assert step.stages["clone"].v.mean() == pytest.approx(state["v"].mean(), abs=1e-12)


def test_rows_clone_as_often_as_their_probability_says():
    step = make_swarm(30_000).step()
    p = step.accept_probability
    open_gates = (p > 0) & (p < 1)
    assert_law(lambda p: stats.means((step.accepted - p)[open_gates], 0), p, 0.9 * p)


@pytest.mark.parametrize("d", [2, 3, 4])
def test_donor_group_rotations_are_proper_uniform_and_separate(d):
    step, _ = collide_copies(velocities_of("collinear", d), 1000, collision="donor_group")
    rotations = np.asarray(step.rotations)

    def summary(matrices):
        return np.hstack([matrices.reshape(-1, d * d), invariants(matrices)])

    assert_law(
        lambda group: stats.same_law(summary(rotations), summary(group.rvs(d, 3000, 0))),
        special_ortho_group,
        ortho_group,
    )
    in_one_group = rotations[:, :, 0].reshape(1000, -1)
    assert_law(stats.uncorrelated, in_one_group, np.tile(in_one_group, 2))


@pytest.mark.parametrize("d", [1, 2, 19])
def test_a_giant_component_turns_by_its_one_matrix_on_any_threads(d):
    n, config = 6000, eg.GasConfig.euclidean(d)
    v = np.random.default_rng(d).normal(size=(n, d))
    start = {"x": np.zeros((n, d)), "v": v, "alive": np.arange(n) == 17, "seed": 3}
    one, two = (eg.Swarm(config, eg.objectives.Flat(), **start, threads=t).step() for t in (1, 2))
    mean = v.mean(axis=0)
    expected = mean + 0.5 * (v - mean) @ one.rotations[0].T
    np.testing.assert_allclose(one.stages["clone"].v, expected, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(one.stages["clone"].v, two.stages["clone"].v)
