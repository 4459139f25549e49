"""The laws of death in a ball that lies inside the box."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaincc, logsumexp
from scipy.stats import ncx2, norm, poisson

import euclidean_gas as eg
from euclidean_gas.regions import Ball
from support.stats import assert_law, means

CONFIG, BOWL = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()


def field(d, radius, distances):
    """The mass of a standard Gaussian outside a ball, at some distances from its centre."""
    config = eg.GasConfig(d, h=1, velocity_noise=0, position_noise=1, low=-np.inf, high=np.inf)
    swarm = eg.Swarm(config, eg.objectives.Flat(), x=np.zeros((1, d)), valid=Ball(0, radius))
    return eg.WalkerLaws(swarm).death_field(np.outer(distances, np.eye(d)[0])).value


def test_a_rare_death_is_exact():
    laws = eg.WalkerLaws(eg.Swarm(CONFIG, BOWL, x=[[1.4, 0]], valid=Ball(0, 1.5)))
    figures = laws.death_probability[0], laws.death(0).total, laws.extinction_probability
    for figure in (laws.death_field([1.4, 0]), *figures):
        assert figure.exact
        assert figure.value == pytest.approx(3.6459593e-7, rel=1e-7)


@pytest.mark.parametrize("d", [1, 2, 3, 8, 255])
@pytest.mark.parametrize("radius", [0.01, 3, 17, 36, 60])
def test_the_field_is_a_poisson_mixture_of_gamma_tails_to_its_far_end(d, radius):
    distances = np.maximum(radius - np.array([34, 20, 8, 3, 0, -2, -9]), 0)
    j = np.arange(4000)
    tails = gammaincc(d / 2 + j, radius**2 / 2)
    expected = np.exp([logsumexp(poisson.logpmf(j, m**2 / 2), b=tails) for m in distances])
    assert_allclose(field(d, radius, distances), expected, rtol=1e-9)


def test_a_huge_ball_is_a_half_space_and_without_noise_its_edge_is_sharp():
    assert_allclose(field(3, 1e12, [0, 1e12 - 5, 2e12]), [0, norm.sf(5), 1], rtol=1e-9)
    still = CONFIG.replace(velocity_noise=0, position_noise=0)
    laws = eg.WalkerLaws(eg.Swarm(still, eg.objectives.Flat(), n=2, valid=Ball(0, 1)))
    assert laws.death_field([[1, 0], [1.001, 0]]).value.tolist() == [0, 1]


def test_the_field_follows_the_force_the_velocity_and_the_centre():
    wells, ball = eg.objectives.DoubleWell(), Ball([0.3, -0.2], 1.2)
    x, v = np.array([[1.4, 0], [-0.5, -1.0]]), np.array([[1.0, 0.5], [0, -1]])
    spread = eg.estimates.kinetic_constants(CONFIG).s_h
    offsets = (eg.estimates.mean_position(CONFIG, wells, x, v) - [0.3, -0.2]) / spread
    expected = ncx2.sf((1.2 / spread) ** 2, 2, (offsets**2).sum(axis=1))
    laws = eg.WalkerLaws(eg.Swarm(CONFIG, wells, n=2, valid=ball))
    assert_allclose(laws.death_field(x, v).value, expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("curvature", "integrated"), [(50, "jitter and motion"), ([300, 0], "motion")]
)
def test_deaths_match_real_steps(curvature, integrated):
    config, bowl = CONFIG.replace(jitter=0.2), eg.objectives.Quadratic(curvature=curvature)
    start = {"x": [[0.5, 0], [0, 0.58], [-0.3, 0.45]], "v": [[2, 0], [0, 1], [-1, 1]]}
    swarms = (eg.Swarm(config, bowl, **start, seed=k, valid=Ball(0, 0.6)) for k in range(3000))
    died = [swarm.step().death_stage >= 0 for swarm in swarms]
    laws, wrong = (
        eg.WalkerLaws(eg.Swarm(config, bowl, **start, valid=Ball(0, radius)), seed=1)
        for radius in (0.6, 0.63)
    )
    found = laws.death_probability
    assert found.integrated == integrated
    assert_law(lambda law: means(died, law.value, law.stderr), found, wrong.death_probability)
    for i in range(3):
        total = laws.death(i).total
        assert abs(total.value - found.value[i]) < 4 * np.hypot(total.stderr, found.stderr[i])


@pytest.mark.parametrize(
    ("config", "ball"), [(CONFIG, Ball([1, 0], 1.5)), (CONFIG.replace(periodic=True), Ball(0, 1))]
)
def test_any_other_ball_is_sampled(config, ball):
    laws = eg.WalkerLaws(eg.Swarm(config, BOWL, n=2, valid=ball), samples=10)
    assert laws.death_probability.integrated == ""
    with pytest.raises(ValueError, match="unless that is a Ball inside the box"):
        laws.death_field([0, 0])
