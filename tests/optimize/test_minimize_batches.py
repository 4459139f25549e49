"""The sizes of batches, and what a result depends on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import euclidean_gas as eg
from support.minimizing import Recorded, assert_same, paired, rastrigin, valley, valley_gradient

BOX = [(-4.0, 5.0)] * 2
SHORT = {"maxfev": 300, "rng": 0}


@pytest.mark.parametrize("batch_size", [1, 2, 5, 64, 700])
@pytest.mark.parametrize("x0", [None, [1] * 10])
def test_every_batch_but_the_last_is_full(batch_size, x0):
    function = Recorded(rastrigin)
    options = {"batch_size": batch_size, "x0": x0, "maxfev": 5000, "rng": 0}
    eg.minimize(function, [(-4, 6)] * 10, batched=True, **options)
    *sizes, last = map(len, function.points)
    assert (set(sizes), last) == ({batch_size}, 5000 % batch_size or batch_size)


def test_without_a_batch_size_there_are_few_sizes_and_few_calls():
    function = Recorded(rastrigin)
    eg.minimize(function, [(-4, 6)] * 10, batched=True, rng=0)
    assert set(map(len, function.points)) <= {2**k for k in range(11)}
    assert len(function.points) < 20_000


def test_wide_batches_need_few_rounds():
    options = {"batched": True, "jac": False, "rng": 0}
    rosenbrock, bounds = eg.objectives.Rosenbrock(), [(-5, 5)] * 10
    assert eg.minimize(rosenbrock, bounds, batch_size=64, maxfev=64 * 200, **options).fun < 1e-10
    assert eg.minimize(rosenbrock, bounds, batch_size=1, maxfev=200, **options).fun > 1


def test_the_result_depends_on_the_batch_size_which_follows_the_workers():
    expected = eg.minimize(valley, BOX, batch_size=2, **SHORT)
    assert expected.nit == 150 != eg.minimize(valley, BOX, **SHORT).nit
    assert_same(eg.minimize(valley, BOX, workers=2, **SHORT), expected)
    assert_same(eg.minimize(valley, BOX, batch_size=2, vectorized=True, **SHORT), expected)
    with ThreadPoolExecutor(3) as pool:
        assert_same(eg.minimize(valley, BOX, executor=pool, workers=2, **SHORT), expected)
        assert_same(eg.minimize(valley, BOX, workers=pool.map, batch_size=2, **SHORT), expected)


@pytest.mark.parametrize("batch_size", [2, 9])
@pytest.mark.parametrize(
    "options",
    [
        {"fun": paired, "jac": True},
        {"fun": paired, "jac": True, "vectorized": True},
        {"fun": paired, "jac": True, "workers": map},
        {"fun": lambda x: valley(x.T), "jac": lambda x: valley_gradient(x.T).T, "batched": True},
    ],
)
def test_gradients_come_in_batches_too(options, batch_size):
    expected = eg.minimize(valley, BOX, jac=valley_gradient, batch_size=batch_size, **SHORT)
    assert expected.njev > 0
    assert expected.fun < 1e-6
    assert_same(eg.minimize(bounds=BOX, batch_size=batch_size, **SHORT, **options), expected)
