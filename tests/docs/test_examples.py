"""Each example draws its picture, and what it claims is so."""

import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

from support import ROOT


@pytest.fixture
def result(request, tmp_path):
    """What the example that the test is named after returns."""
    name = request.node.name.removeprefix("test_")
    plt.switch_backend("agg")
    (shown,) = (ROOT / "docs" / "images").glob(f"{name}.*")
    returned = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](tmp_path / shown.name)
    plt.close("all")
    assert plt.imread(tmp_path / shown.name).std() > 0.05
    return returned


def test_every_example_is_tested_and_shown():
    page = (ROOT / "docs" / "examples.md").read_text(encoding="utf-8")
    for script in (ROOT / "examples").glob("*.py"):
        assert f"test_{script.stem}" in globals()
        assert f"images/{script.stem}." in page


def test_deepest_well(result):
    in_deepest = {name: (np.abs(x) < 0.5).all(axis=1).mean() for name, x in result.items()}
    assert in_deepest["with cloning"] > 0.9
    assert result["without cloning"].max() < -1.5


def test_forces(result):
    for gaps, stage in zip(result, ("clone", "A2"), strict=True):
        assert gaps.pop(stage) < 1e-12
        assert min(gaps.values()) > 0.1


def test_reward_and_force(result):
    mean = {name: ends.mean(axis=0) for name, ends in result.items()}
    np.testing.assert_allclose(mean["neither"], [0, 0], atol=0.15)
    np.testing.assert_allclose(mean["reward only"], [1, 0], atol=0.05)
    np.testing.assert_allclose(mean["force only"], [0, 1], atol=0.3)
    # With both, the swarm settles between the two minima, and nearer to the reward's.
    assert 0.6 < mean["both"][0] < 0.9
    assert 0.1 < mean["both"][1] < 0.4


def test_cloning_events(result):
    expected, observed, stderr = result

    def fit(prediction):
        return stats.chi2.sf((((observed - prediction) / stderr) ** 2).sum(), len(stderr))

    assert np.ptp(expected) > 0.5
    assert fit(expected) > 1e-3
    assert fit(1.15 * expected) < 1e-6


def test_cloning_displacement(result):
    law, landed = result
    moved = landed[(landed != law.origin).any(axis=1)]
    assert law.exact
    assert stats.binomtest(len(landed) - len(moved), len(landed), law.persistence).pvalue > 1e-3

    def fit(weights, axis):
        def cdf(x):
            parts = stats.norm.cdf(x[:, None], law.centers[:, axis], law.width)
            return parts @ weights / weights.sum()

        return stats.kstest(moved[:, axis], cdf).pvalue

    for axis in (0, 1):
        assert fit(law.weights, axis) > 1e-3
        assert fit(1.0 * (law.weights > 0), axis) < 1e-6


def test_survival(result):
    sizes, survival = np.array(result.sweep["n"]), result.survival.value
    deaths = (result.status == "extinct").sum(axis=1)
    exposure = result.collect(len).sum(axis=1)
    # The chance of extinction in a step falls by a factor of 2 to 4 with each walker.
    factors = np.exp(-np.diff(np.log(deaths / exposure)) / np.diff(sizes))
    assert ((factors > 2) & (factors < 4)).all()
    assert survival[0, -1] == 0
    assert survival[-1, -1] > 0.5


def test_forgetting(result):
    squared, location, structure = result
    assert 350 < squared[0] / squared[-10:].mean() < 700
    assert location[0] > 10 * structure[0]
    assert structure[-10:].mean() > location[-10:].mean()


def test_mean_field(result):
    sizes, variance, squared_error = result
    for spread in (variance, squared_error):
        assert np.polyfit(np.log(sizes), np.log(spread), 1)[0] == pytest.approx(-1, abs=0.12)
    # At the largest size, the bias from the million-walker run is small beside the variance.
    assert squared_error[-1] < 1.15 * variance[-1]
