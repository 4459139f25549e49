"""Functions that give another value each time."""

from functools import partial

import numpy as np
import pytest

import euclidean_gas as eg
from support.minimizing import Recorded


def bowl(points):
    return ((points - 1) ** 2).sum(axis=-1)


def noisy_run(seed, d=3, deviation=1.0, **options):
    rng = np.random.default_rng([1, seed])
    function = Recorded(lambda points: bowl(points) + deviation * rng.normal(size=len(points)))
    result = eg.minimize(function, [(-5, 5)] * d, batched=True, rng=seed, **options)
    return result, np.concatenate(function.values)


@pytest.mark.parametrize(("maxfev", "batch_size"), [(1100, None), (1100, 8), (640, 64), (192, 64)])
def test_fun_is_unbiased_and_stderr_is_its_error(maxfev, batch_size):
    runs = [noisy_run(seed, maxfev=maxfev, batch_size=batch_size) for seed in range(100)]
    scores = np.array([(result.fun - bowl(result.x)) / result.stderr for result, _ in runs])
    assert abs(scores.mean()) < 0.35
    assert 0.75 < scores.std() < 1.35
    # The control: the lowest value is far from the truth by the same measure.
    lucky = [(values.min() - bowl(result.x)) / result.stderr for result, values in runs]
    assert np.mean(lucky) < -5


def test_x_is_better_than_the_luckiest_point():
    rng = np.random.default_rng(0)
    chosen, luckiest = [], []
    for seed in range(5):
        function = Recorded(lambda points: bowl(points) + rng.normal(size=len(points)))
        result = eg.minimize(function, [(-5, 5)] * 10, batched=True, maxfev=20_000, rng=seed)
        chosen.append(bowl(result.x))
        luckiest.append(bowl(np.vstack(function.points)[np.concatenate(function.values).argmin()]))
    assert np.mean(chosen) < min(0.2, 0.5 * np.mean(luckiest))


@pytest.mark.parametrize("maxfev", range(6, 140, 7))
def test_a_small_budget_still_ends_with_fresh_values(maxfev):
    result, values = noisy_run(0, maxfev=maxfev)
    means = np.cumsum(values[::-1]) / np.arange(1, maxfev + 1)
    assert np.isclose(means[1:], result.fun).any()
    assert result.stderr > 0


def test_faint_noise_does_not_cost_the_precision_that_it_allows():
    result, _ = noisy_run(0, d=5, deviation=1e-9, maxfev=5000)
    assert bowl(result.x) < 1e-8
    assert 0 < result.stderr < 1e-9


def test_evaluations_that_fail_at_random_are_no_noise():
    rng = np.random.default_rng(0)
    result = eg.minimize(lambda x: np.nan if rng.random() < 0.3 else bowl(x), [(-5, 5)] * 2, rng=0)
    assert (result.stderr, result.fun) == (0, bowl(result.x))
    assert result.fun < 1e-12


def test_a_noisy_answer_meets_the_constraints():
    result, _ = noisy_run(0, constraints={"type": "ineq", "fun": lambda x: -x[0]}, maxfev=10_000)
    assert result.success
    assert result.x[0] <= 0
    assert bowl(result.x) < 1.3


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, excess: rng.random(len(excess)) < 0.95 - 0.9 * np.exp(-excess / 8),
        lambda rng, excess: rng.poisson(0.05 + excess / 10),
        lambda rng, excess: 1e6 + rng.poisson(0.05 + excess / 10),
        lambda rng, excess: excess + (rng.random(len(excess)) < 0.02),
    ],
)
def test_noise_that_is_mostly_one_value_is_found(draw):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        options = {"args": (rng,), "batched": True, "maxfev": 2000, "rng": seed}
        result = eg.minimize(lambda x, rng: 1.0 * draw(rng, bowl(x)), [(-5, 5)] * 2, **options)
        assert result.stderr > 0


def test_steps_without_noise_are_exact():
    result = eg.minimize(lambda x: np.floor(bowl(x)), [(-5, 5)] * 2, batched=True, rng=0)
    assert (result.fun, result.stderr) == (0, 0)


@pytest.mark.parametrize(
    ("noisy", "most"),
    [
        (lambda rng, f: f + 0.1 * rng.standard_cauchy(len(f)), 0.005),
        (lambda rng, f: (1 + f) * rng.lognormal(0, 0.3, len(f)), 0.01),
    ],
)
def test_heavy_tailed_and_multiplicative_noise(noisy, most):
    chosen, luckiest = [], []
    for seed in range(7):
        function = Recorded(
            partial(lambda rng, x: noisy(rng, bowl(x)), np.random.default_rng(seed))
        )
        result = eg.minimize(function, [(-5, 5)] * 5, batched=True, maxfev=20_000, rng=seed)
        chosen.append(bowl(result.x))
        luckiest.append(bowl(np.vstack(function.points)[np.concatenate(function.values).argmin()]))
    assert np.median(chosen) < most < np.median(luckiest)
