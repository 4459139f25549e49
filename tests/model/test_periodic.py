"""The ready-made objectives on periodic axes."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm

import euclidean_gas as eg
from euclidean_gas import objectives

CYLINDER = eg.GasConfig(2, low=[0, -2], high=[3, 2], periodic=[True, False])
CENTERS, WIDTHS = np.array([[0.2, 0.5], [2.5, -0.5]]), np.array([0.4, 0.7])


def around(x, center):
    offset = x - center
    offset[:, 0] = (offset[:, 0] + 1.5) % 3 - 1.5
    return offset


def mixture(x):
    peaks = [
        norm.logpdf(around(x, c), scale=w).sum(axis=1) for c, w in zip(CENTERS, WIDTHS, strict=True)
    ]
    return -logsumexp(peaks, axis=0, b=0.5)


FORMS = {
    objectives.Quadratic([8.9, 1], [4, 1]): lambda x: around(x, [8.9, 1]) ** 2 @ [2, 0.5],
    objectives.GaussianMixture(CENTERS, WIDTHS): mixture,
    objectives.DoubleWell(): lambda x: objectives.DoubleWell()(around(x, 0)),
    objectives.Rastrigin(): lambda x: objectives.Rastrigin()(around(x, 0)),
    objectives.Ackley(): lambda x: objectives.Ackley()(around(x, 0)),
}


@pytest.mark.parametrize("objective", FORMS, ids=lambda objective: objective.name)
def test_reward_and_force_go_the_shorter_way_round(objective):
    step, form = eg.Swarm(CYLINDER, objective, n=200, seed=1).step(), FORMS[objective]
    x, cloned = step.stages["input"].x, step.stages["clone"].x
    assert_allclose(-step.reward, form(x), atol=1e-12)
    slopes = [(form(cloned + e) - form(cloned - e)) / 2e-6 for e in 1e-6 * np.eye(2)]
    assert_allclose(-step.forces[0].T, slopes, atol=1e-6)
    assert_array_equal(objective(x, CYLINDER), -step.reward)
    assert_array_equal(objective.gradient(cloned, CYLINDER), -step.forces[0])
    assert not np.allclose(objective(x), form(x))


def test_a_bowl_at_the_seam_keeps_the_temperature_under_a_scheduled_period():
    ring = eg.GasConfig.fleming_viot(1, temperature=1, low=-np.pi, high=9, periodic=True)
    swarm = eg.Swarm(ring, objectives.Quadratic(3, curvature=4), n=4000, seed=1)
    swarm.run(400, schedule={"high": np.full(400, np.pi)})
    assert ((swarm.x - 3 + np.pi) % (2 * np.pi) - np.pi).var() == pytest.approx(0.25, rel=0.08)
    assert swarm.v.var() == pytest.approx(1, rel=0.08)


@pytest.mark.parametrize("objective", [objectives.Rosenbrock(), objectives.StyblinskiTang()])
def test_an_objective_that_would_jump_is_refused_but_can_be_opened(objective):
    message = f"{type(objective).__name__} does not have the period 3.0 of axis 0"
    with pytest.raises(ValueError, match=message):
        eg.Swarm(CYLINDER, objectives.Flat(), potential=objective, n=4)
    with pytest.raises(ValueError, match=message):
        eg.ensemble(CYLINDER, objective, n=4, steps=1, seeds=2)
    earlier = eg.Swarm(CYLINDER, objectives.Flat(), n=4).replace(objective=objective)
    opened = pickle.loads(pickle.dumps(earlier))
    assert_array_equal(opened.x, earlier.x)
    plt.close(eg.plot.swarm(opened).figure)
    with pytest.raises(ValueError, match=message):
        opened.step()


@pytest.mark.parametrize(
    ("objective", "goes_on"),
    [
        (objectives.Quadratic([1.5, 1]), True),
        (objectives.Quadratic(curvature=[0, 1]), True),
        (objectives.Flat(), True),
        (objectives.Quadratic(), False),
        (objectives.DoubleWell(), False),
        (objectives.GaussianMixture(CENTERS), False),
    ],
)
def test_an_older_store_goes_on_only_if_its_law_is_the_same(
    tmp_path, monkeypatch, objective, goes_on
):
    options = {"n": 4, "steps": 2, "store": tmp_path / "many"}
    with monkeypatch.context() as release:
        release.setattr("euclidean_gas._core.STREAM_VERSION", 2)
        eg.Swarm(CYLINDER, objective, n=4).run(2, store=tmp_path / "one", callback=lambda _: True)
        eg.ensemble(CYLINDER, objective, seeds=1, **options)
    assert eg.restore(tmp_path / "one").steps_taken == len(eg.load(tmp_path / "one")) == 1
    for go_on in (
        lambda: eg.resume(tmp_path / "one"),
        lambda: eg.ensemble(CYLINDER, objective, seeds=2, **options),
    ):
        if goes_on:
            assert go_on().finished
        else:
            with pytest.raises(eg.MismatchError, match="shorter way round"):
                go_on()
