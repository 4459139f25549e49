"""The ways to hand a function to the optimizer, to watch it and to stop it."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.optimize
from numpy.testing import assert_equal
from scipy.optimize import Bounds

import euclidean_gas as eg
from support.minimizing import assert_same, paired, valley, valley_gradient

BOX = [(-4.0, 5.0)] * 2
SHORT = {"maxfev": 300, "rng": 0}


@pytest.mark.parametrize(
    "options",
    [
        {"bounds": Bounds([-4, -4], [5, 5])},
        {"bounds": np.asfortranarray(BOX, np.float32)},
        {"bounds": ((-4, 5), [-4, 5])},
        {"fun": lambda x, steepness: valley(x, steepness), "args": (100,)},
        {"fun": lambda x, steepness: valley(x, steepness), "args": 100},
        {"fun": lambda x, a, b: valley(x, a * b), "args": [4, 25]},
        {"rng": None, "seed": 0},
        {"jac": "2-point"},
        {"fun": lambda x: np.array([valley(x)])},
        {"fun": lambda x: valley(x.T), "batched": True},
        {"fun": lambda x: valley(x.T)[:, None], "batched": True},
        {"vectorized": True},
        {"fun": lambda x: valley(x.T), "batched": True, "workers": map},
        {"workers": 2, "batch_size": 1},
        {"batch_size": 1, "batched": True, "fun": lambda x: valley(x.T)},
        {"fun": None, "func": valley},
        {"fun": lambda x, a, b: valley(x, a * b), "args": np.array([4, 25])},
        {"fun": eg.Objective(valley)},
        {"fun": eg.Objective(valley, gradient="numeric")},
        {"fun": eg.Objective(valley, valley_gradient), "jac": False},
        {"fun": eg.Objective(lambda x: valley(x.T), batched=True)},
    ],
)
def test_every_form_gives_the_same_result(options):
    result = eg.minimize(**{"fun": valley, "bounds": BOX, **SHORT, **options})
    assert_same(result, eg.minimize(valley, BOX, **SHORT))


@pytest.mark.parametrize(
    "options",
    [
        {"fun": paired, "jac": True},
        {"fun": paired, "jac": True, "vectorized": True},
        {"fun": paired, "jac": True, "workers": 2, "batch_size": 1},
        {"fun": valley, "jac": valley_gradient, "args": (100.0,), "workers": map},
        {"fun": lambda x: valley(x.T), "jac": lambda x: valley_gradient(x.T).T, "batched": True},
        {"fun": eg.Objective(valley, valley_gradient)},
    ],
)
def test_every_form_of_gradient_gives_the_same_result(options):
    expected = eg.minimize(valley, BOX, jac=valley_gradient, **SHORT)
    assert expected.njev > 0
    assert_same(eg.minimize(bounds=BOX, **SHORT, **options), expected)


def test_a_compiled_function():
    pointer = ctypes.POINTER(ctypes.c_double)

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, pointer, pointer, ctypes.c_void_p)
    def compiled(d, x, out, data):
        out[0] = valley(x)
        return 0

    expected = eg.minimize(valley, BOX, **SHORT)
    assert_same(eg.minimize(compiled, BOX, **SHORT), expected)
    assert_same(eg.minimize(scipy.LowLevelCallable(compiled), BOX, **SHORT), expected)


def test_workers_are_other_processes_or_the_users_own(tmp_path):
    eg.minimize(lambda x: (tmp_path / str(os.getpid())).touch() or 0, BOX, workers=2, maxfev=5)
    assert {*os.listdir(tmp_path)} - {str(os.getpid())}
    with ThreadPoolExecutor(2) as pool:
        result = eg.minimize(valley, BOX, workers=pool.map, **SHORT)
        assert_same(result, eg.minimize(valley, BOX, executor=pool, **SHORT))
    assert_same(result, eg.minimize(valley, BOX, **SHORT))


@pytest.mark.parametrize("options", [{}, {"batched": True}, {"workers": map}])
@pytest.mark.parametrize("error", [KeyError("mine"), StopIteration("mine")])
def test_the_functions_exception_arrives_unchanged(error, options):
    def fail(x):
        raise error

    with pytest.raises(type(error)) as caught:
        eg.minimize(fail, BOX, callback=lambda xk: None, **options)
    assert caught.value is error


def test_an_exception_arrives_from_a_worker():
    with pytest.raises(IndexError, match="out of bounds"):
        eg.minimize(valley, BOX[:1], workers=2)


@pytest.mark.parametrize("wrap", [lambda function: function, eg.Objective])
@pytest.mark.parametrize("calls", [1, 3, 50, 51, 52])
def test_ctrl_c_is_raised_with_the_best_point_even_within_a_batch(calls, wrap):
    points = []

    def falling(x):
        if len(points) == calls:
            signal.raise_signal(signal.SIGINT)
        points.append(x.copy())
        return -len(points)

    with pytest.raises(KeyboardInterrupt) as caught:
        eg.minimize(wrap(falling), BOX, rng=0)
    result = caught.value.partial_result
    assert (result.success, result.status, result.nfev, result.fun) == (False, 3, calls, -calls)
    assert_equal(result.x, points[-1])


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_from_a_terminal_stops_a_native_function_quietly(workers):
    script = f"""
import os, signal, threading, euclidean_gas as eg
signal.signal(signal.SIGINT, signal.default_int_handler)
timer = threading.Timer(0.05, os.killpg, (os.getpid(), signal.SIGINT))
try:
    eg.minimize(
        eg.objectives.Rastrigin(), {BOX}, maxfev=10**12, workers={workers},
        callback=lambda xk: None if timer.ident else timer.start(),
    )
except KeyboardInterrupt as interrupt:
    print(interrupt.partial_result.status, interrupt.partial_result.nfev > 0)
"""
    command = [sys.executable, "-c", script]
    run = subprocess.run(
        command, capture_output=True, text=True, timeout=60, start_new_session=True
    )
    assert (run.stdout, run.stderr) == ("3 True\n", "")


def test_each_form_of_callback_sees_the_best_point_after_each_iteration():
    results, points, shares = [], [], []
    result = eg.minimize(
        valley,
        BOX,
        callback=lambda intermediate_result: results.append(intermediate_result),
        **SHORT,
    )
    eg.minimize(valley, BOX, callback=points.append, **SHORT)
    eg.minimize(valley, BOX, callback=lambda xk, convergence: shares.append(convergence), **SHORT)
    assert [seen.nit for seen in results] == list(range(1, result.nit + 1))
    assert [seen.fun for seen in results] == [valley(x) for x in points]
    assert results[0].fun > results[-1].fun == result.fun
    assert shares == [seen.nfev / 300 for seen in results]


def stop_by_raising(intermediate_result):
    if intermediate_result.fun < 0.01:
        raise StopIteration


@pytest.mark.parametrize("callback", [stop_by_raising, lambda xk: valley(xk) < 0.01])
def test_a_callback_stops_the_search(callback):
    result = eg.minimize(valley, BOX, callback=callback, rng=0)
    assert (result.success, result.status) == (False, 99)
    assert 1e-9 < result.fun < 0.01


@pytest.mark.parametrize("keyword", ["progress", "disp"])
def test_outside_a_terminal_the_progress_bar_appears_on_request_only(capsys, keyword):
    eg.minimize(valley, BOX, **SHORT)
    assert capsys.readouterr() == ("", "")
    eg.minimize(valley, BOX, **{keyword: True}, **SHORT)
    assert "300/300" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{}, {"progress": False}, {"disp": False}])
def test_a_long_call_shows_a_bar_in_a_terminal(capsys, monkeypatch, options):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    eg.minimize(lambda x: time.sleep(0.03) or valley(x), BOX, maxfev=20, **options)
    assert ("/20" in capsys.readouterr().err) == (not options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"bounds": []}, ValueError, "bounds must have at least one"),
        ({"bounds": None}, ValueError, "bounds must be a .low, high. pair"),
        ({"bounds": (0, 1)}, ValueError, r"bounds must be .* got \(0, 1\)"),
        ({"bounds": [(0, 1), (0, np.nan)]}, ValueError, r"bounds\[1\] must hold a finite"),
        ({"bounds": [(np.inf, np.inf)]}, ValueError, r"bounds\[0\] must hold a finite"),
        ({"bounds": [(0, None)], "x0": [np.inf]}, ValueError, "and finite, got inf"),
        ({"bounds": [(0.2, 0.8)], "integrality": True}, ValueError, "must hold an integer"),
        ({"integrality": [1, 0, 1]}, ValueError, "integrality must have 1 or 2 entries"),
        ({"batch_size": 0}, ValueError, "batch_size must be at least 1"),
        ({"batch_size": 10**12}, ValueError, "batch_size must be from 1 to"),
        ({"bounds": [(2, 1)]}, ValueError, r"low <= high, got \(2.0, 1.0\)"),
        ({"bounds": [(0, 1)] * 1001}, ValueError, "at most 1000 variables free, got 1001"),
        ({"x0": [0]}, ValueError, "x0 must have 2 coordinates"),
        ({"x0": [[0, 0]]}, ValueError, "x0 must be one point"),
        ({"x0": [0, 6]}, ValueError, r"x0\[1\] must be within its bounds"),
        ({"x0": [np.nan, 0]}, ValueError, r"x0\[0\] .* got NaN"),
        ({"init": [0, 0]}, ValueError, r"init must hold points as rows, of shape \(S, 2\)"),
        ({"init": [[0, np.nan]]}, ValueError, r"init\[1\] .* got NaN"),
        ({"tol": -1}, ValueError, "tol must be at least 0"),
        ({"atol": np.nan}, ValueError, "atol must be at least 0"),
        ({"tol": [1, 2]}, ValueError, "tol must be one number"),
        ({"maxfev": 0}, ValueError, "maxfev must be at least 1"),
        ({"maxfev": 2.5}, TypeError, "maxfev must be an integer"),
        ({"rng": -1}, ValueError, "rng must be"),
        ({"workers": 0}, ValueError, "workers must be"),
        ({"workers": lambda function, points: []}, ValueError, "workers must give"),
        ({"polish": "no"}, TypeError, "polish must be True or False"),
        ({"callback": 3}, TypeError, "callback must be callable"),
        ({"batched": True, "vectorized": True}, ValueError, "not both"),
        ({"fun": 3}, TypeError, "fun must be callable"),
        ({"fun": eg.objectives.Ackley}, TypeError, "must be an instance"),
        ({"fun": eg.objectives.Ackley(), "args": (1,)}, ValueError, "takes no args"),
        ({"fun": eg.Objective(valley), "jac": True}, ValueError, "no exact gradient"),
        ({"fun": lambda x: None}, TypeError, "result of fun must hold real numbers"),
        ({"fun": lambda x: 1j}, TypeError, "result of fun must hold real numbers"),
        ({"fun": lambda x: x}, ValueError, "must be one number"),
        ({"fun": np.sum, "batched": True}, ValueError, "a number for each point"),
        ({"maxiter": -1}, ValueError, "maxiter must be at least 0"),
        ({"popsize": 1.5}, TypeError, "popsize must be an integer"),
        ({"maxfun": 10}, TypeError, "'maxfun': give maxfev"),
        ({"func": valley}, TypeError, "fun or func, not both"),
        ({"maxfevs": 10}, TypeError, "takes no keyword 'maxfevs'"),
        ({"rng": 1, "seed": 2}, TypeError, "rng or seed, not both"),
        ({"jac": "exact"}, TypeError, "jac must be"),
        ({"jac": True}, TypeError, r"must return \(value, gradient\)"),
        ({"jac": lambda x: [1, 2, 3]}, ValueError, "jac must have 2 derivatives"),
    ],
)
def test_bad_input_is_named(options, error, message):
    with pytest.raises(error, match=message):
        eg.minimize(**{"fun": valley, "bounds": BOX, **options})


def test_a_random_state_seeds_the_search():
    def points(seed):
        return eg.Optimizer(BOX, batch_size=8, rng=np.random.RandomState(seed)).ask()

    assert np.array_equal(points(0), points(0))
    assert not np.array_equal(points(0), points(1))
