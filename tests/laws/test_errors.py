"""Far tails, rare events, and standard errors that cover as often as they claim."""

import numpy as np
import pytest
from scipy.special import log_ndtr, logsumexp, ndtr

import euclidean_gas as eg
from support.oracle import make_swarm, random_state
from support.stats import assert_law, means

QUADRATIC = eg.objectives.Quadratic()


def motion(config, objective, x, v):
    """The mean and the deviation of the final position."""
    mean = eg.estimates.mean_position(config, objective, x, v)
    return mean, eg.estimates.kinetic_constants(config).s_h


def clone_exit(config, objective, x, v):
    """The probability that a clone on a line leaves [-2, 2], by quadrature over its jitter."""
    z, step = np.linspace(-45, 45, 20_001, retstep=True)
    starts = (x + config.jitter * z)[:, None]
    mean, s = motion(config, objective, starts, np.full_like(starts, v))
    exits = np.logaddexp(log_ndtr((mean[:, 0] - 2) / s), log_ndtr((-2 - mean[:, 0]) / s))
    return np.exp(logsumexp(exits - z**2 / 2)) * step / np.sqrt(2 * np.pi)


def test_the_death_field_is_accurate_in_far_tails():
    laws = eg.WalkerLaws(make_swarm(3, 2, low=[-2, -np.inf]))
    x = np.stack(np.meshgrid(np.linspace(1.25, 2.3, 50), [0, 1.3, 1.9, -9]), axis=-1)
    v = np.array([[0.5, -1], [0, 0]])[:, None, None]
    mean, s = motion(laws.config, QUADRATIC, *np.broadcast_arrays(x, v))
    first, second = np.moveaxis(ndtr((mean - 2) / s), -1, 0)
    field = laws.death_field(x, v)
    np.testing.assert_allclose(field, first + second - first * second, rtol=1e-10, atol=1e-303)
    assert field.exact
    assert field.value[field.value > 0].min() < 1e-280


def test_without_noise_the_box_is_closed():
    quiet = {"position_noise": 0, "velocity_noise": 0, "objective": eg.objectives.Flat()}
    laws = eg.WalkerLaws(make_swarm(3, 1, **quiet))
    assert list(laws.death_field([-2.001, -2, 0, 2, 2.001]).value) == [1, 0, 0, 0, 1]


@pytest.mark.parametrize(("curvature", "mass"), [(1, 1), (500, 1), (4000, 2)])
def test_under_a_linear_force_a_jitter_that_is_never_drawn_still_counts(curvature, mass):
    config = eg.GasConfig.euclidean(d=1, collision="copy", mass=mass)
    objective = eg.objectives.Quadratic(curvature=curvature)
    x, v = np.array([0, 0.3, -1, 1.4, 9]), np.array([0, 1, -0.5, 0.2, 0])
    swarm = eg.Swarm(config, objective, x=x, v=v, alive=x < 2)
    death = eg.WalkerLaws(swarm, samples=20, seed=1).death(4).given_donor
    expected = [clone_exit(config, objective, x[j], v[j]) for j in range(4)]
    np.testing.assert_allclose(death.value[:4], expected, rtol=1e-8)
    assert min(expected) < 1e-40
    assert (death.exact, death.integrated) == (True, "jitter and motion")


@pytest.mark.parametrize("max_maps", [0, 100])
def test_a_donor_that_is_never_drawn_still_has_its_figure_and_its_share(max_maps):
    config = eg.GasConfig.euclidean(d=1, donor_width=0.1)
    slope = eg.objectives.Quadratic(center=10, curvature=0.1)
    swarm = eg.Swarm(config, slope, x=[0, 0.01, 0.02, 1.9])
    laws = eg.WalkerLaws(swarm, samples=200, seed=1, max_maps=max_maps)
    weight, death = laws.joint_weights(0).value[3], laws.death(0)
    assert 0 < weight < 1e-18
    expected = clone_exit(config, slope, 1.9, 0)
    assert death.given_donor.value[3] == pytest.approx(expected, rel=1e-9)
    assert death.total.value == pytest.approx(weight * expected, rel=1e-9, abs=0)


def test_a_cloning_that_needs_a_rare_companion_map_is_found_by_enumeration():
    """Row 2 only outscores row 3 if it draws a distant companion."""
    config = eg.GasConfig.euclidean(d=1, companion_width=0.05)
    swarm = eg.Swarm(config, eg.objectives.Flat(), x=[0, 0.01, 1.9, 1.5, 1.91])
    laws = eg.WalkerLaws(swarm, samples=200, seed=1)
    assert 0 < laws.cloning_field(3).value[2] < 1e-6
    expected = clone_exit(config, eg.objectives.Flat(), 1.9, 0)
    assert laws.death(3).given_donor.value[2] == pytest.approx(expected, rel=1e-9)

    sampled = eg.WalkerLaws(swarm, samples=200, seed=1, max_maps=0)
    assert sampled.cloning_field(3).value[2] == 0
    assert sampled.cloning_field(3).stderr[2] == 2 / 200
    assert np.isnan(sampled.death(3).given_donor.value[2])
    assert sampled.death(3).total.stderr > laws.death(3).total.value


def test_a_death_that_no_sample_showed_is_within_the_error():
    x = np.r_[np.linspace(-0.1, 0.1, 30), 1.95]
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=1, donor_width=0.3), eg.objectives.Flat(), x=x)
    laws = eg.WalkerLaws(swarm, samples=100, seed=1)
    rough, fine = laws.death_probability[0], laws.death(0).total
    assert rough.value < 1e-30 < fine.value < rough.stderr


def test_extinction_of_two_walkers():
    """The outer one clones to the inner or stays, and then each is on its own."""
    config = eg.GasConfig.euclidean(d=1, collision="copy")
    laws = eg.WalkerLaws(eg.Swarm(config, QUADRATIC, x=[1.8, 1.85]), seed=1)
    cloning, stays = laws.clone_probability.value[1], laws.death_field([1.8, 1.85]).value
    expected = stays[0] * (
        cloning * clone_exit(config, QUADRATIC, 1.8, 0) + (1 - cloning) * stays[1]
    )
    found = laws.extinction_probability
    ratio, error = found.value / expected, found.stderr / expected
    assert_law(lambda law: means([ratio] * 2, law, error), 1, 1.15)
    assert expected < 1e-20


def test_an_unresolved_extinction_is_bounded_by_its_error():
    swarm = eg.Swarm(eg.GasConfig.euclidean(d=1), QUADRATIC, x=np.linspace(1.9, 2, 10))
    runs = [eg.WalkerLaws(swarm, samples=500, seed=k).extinction_probability for k in range(3)]
    assert 0 < max(run.value for run in runs) < min(run.stderr for run in runs) < 1e-3


@pytest.mark.parametrize("name", ["cloned_position", "next_position"])
@pytest.mark.parametrize("fields", [{}, *({"periodic": True, "jitter": s} for s in (0.5, 30))])
def test_a_density_has_the_mass_and_the_mean_of_its_law(name, fields):
    laws = eg.WalkerLaws(make_swarm(12, 1, position_noise=0.5, **fields), samples=2000, seed=1)
    law, end, step = getattr(laws, name)(1), 2 if fields else 3, 0.01
    x = np.arange(-end + step / 2, end, step)
    density, rest = law.density(x).value * step, getattr(law, "persistence", 0)
    assert density.sum() + rest == pytest.approx(1)
    mean = density @ x + rest * laws.state.x[1, 0]
    assert mean == pytest.approx(law.mean[0], abs=1e-5 if rest else 0.1)


def all_figures(laws, i):
    death, fitness = laws.death(i), laws.fitness(i)
    estimates = {
        "clone_probability": laws.clone_probability,
        "cloned_fraction": laws.cloned_fraction,
        "cloned_variance": laws.cloned_variance,
        "cloning_field": laws.cloning_field(i),
        "death_probability": laws.death_probability,
        "total": death.total,
        "given_persistence": death.given_persistence,
        "given_donor": death.given_donor,
        "cdf": fitness.cdf([0.6, 1.2]),
    }
    figures = {name: (estimate.value, estimate.stderr) for name, estimate in estimates.items()}
    figures["fitness"] = fitness.mean, fitness.mean_stderr
    for name in ("cloned_position", "cloned_velocity", "next_position"):
        law = getattr(laws, name)(i)
        figures[name] = (
            np.c_[law.mean, law.covariance],
            np.c_[law.mean_stderr, law.covariance_stderr],
        )
    return figures


@pytest.mark.parametrize(
    ("n", "pairing"), [(4, "independent"), (17, "independent"), (17, "greedy")]
)
def test_standard_errors_cover_as_often_as_they_claim(n, pairing):
    """Over 50 seeds, the deviation of each kind of z-score is 1, give or take 0.1."""
    state = random_state(n, 2, seed=1, dead=0.1)
    swarm = make_swarm(state=state, pairing=pairing, h=0.5, position_noise=1)
    reference = eg.WalkerLaws(swarm, samples=30_000, seed=1000)
    i = np.abs(reference.clone_probability.value - 0.4).argmin()
    runs = [all_figures(eg.WalkerLaws(swarm, samples=2000, seed=seed), i) for seed in range(50)]
    scores = []
    for name, (expected, uncertainty) in all_figures(reference, i).items():
        values, errors = (np.array([run[name][k] for run in runs]) for k in (0, 1))
        sampled = errors > 0
        if sampled.any():
            scores.append((values - expected)[sampled] / np.hypot(errors, uncertainty)[sampled])
            # An error includes the change that one more sample could make. Few samples accept a
            # given donor, so that term is large there, and the z-scores are smaller.
            least = 0.5 if name == "given_donor" else 0.7
            assert least < np.sqrt(np.mean(scores[-1] ** 2)) < 1.3, name
        else:
            np.testing.assert_allclose(values[0], expected, err_msg=name)
    z = np.abs(np.concatenate(scores))
    covered = [np.mean(z < 1.96 * factor) for factor in (1, 0.7, 1.5)]
    assert [0.93 < share < 0.98 for share in covered] == [True, False, False], covered
