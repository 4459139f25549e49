"""Objectives given as C function pointers."""

import ctypes
import gc
import threading
import time
from ctypes import POINTER, c_double, c_float, c_int, c_void_p

import numpy as np
import pytest
from scipy import LowLevelCallable

import euclidean_gas as eg
from support.oracle import assert_same, check_steps, make_swarm, random_state, state_of

DOUBLES = POINTER(c_double)
POINT = ctypes.CFUNCTYPE(c_int, c_int, DOUBLES, DOUBLES, c_void_p)
BATCH = ctypes.CFUNCTYPE(c_int, c_int, c_int, DOUBLES, DOUBLES, c_void_p)


def point_value(d, x, out, _):
    out[0] = 0.0
    for k in range(d):
        out[0] += (k + 1) * x[k] * x[k]
    return 0


def point_gradient(d, x, out, _):
    for k in range(d):
        out[k] = 2 * (k + 1) * x[k]
    return 0


def batch_value(n, d, x, out, _):
    for i in range(n):
        out[i] = 0.0
        for k in range(d):
            out[i] += (k + 1) * x[i * d + k] * x[i * d + k]
    return 0


def batch_gradient(n, d, x, out, _):
    for k in range(n * d):
        out[k] = 2 * (k % d + 1) * x[k]
    return 0


FUNCTIONS = {False: (point_value, point_gradient), True: (batch_value, batch_gradient)}


def value(x):
    return x**2 @ np.arange(1, x.shape[-1] + 1)


def gradient(x):
    return 2 * x * np.arange(1, x.shape[-1] + 1)


def with_numba(function, batched):
    numba = pytest.importorskip("numba")
    integer, doubles = numba.types.intc, numba.types.CPointer(numba.types.double)
    sizes = [integer] * (1 + batched)
    return numba.cfunc(integer(*sizes, doubles, doubles, numba.types.voidptr))(function)


def with_ctypes(function, batched):
    return (BATCH if batched else POINT)(function)


def with_scipy(function, batched):
    return LowLevelCallable(with_ctypes(function, batched))


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("wrap", "n"), [(with_ctypes, 40), (with_scipy, 40), (with_numba, 3000)])
def test_each_kind_of_pointer_gives_the_right_step(wrap, n, batched):
    objective = eg.Objective(*(wrap(f, batched) for f in FUNCTIONS[batched]), batched=batched)
    x = random_state(5, 3)["x"]
    np.testing.assert_allclose(objective(x), value(x))
    np.testing.assert_allclose(objective.gradient(x[0]), gradient(x[0]))
    one, two = (make_swarm(n, 3, objective=objective, threads=threads) for threads in (1, 2))
    # The swarms alone must keep the code alive.
    del objective
    gc.collect()
    check_steps(two, value, gradient, steps=2)
    one.run(2)
    assert_same(state_of(one), state_of(two))


@pytest.mark.parametrize(
    "pair",
    [
        (POINT(point_value), gradient),
        (value, POINT(point_gradient)),
        (POINT(point_value), "numeric"),
    ],
    ids=["python gradient", "python value", "numeric"],
)
def test_compiled_and_other_parts_mix(pair):
    step = make_swarm(d=3, objective=eg.Objective(*pair)).step()
    before = step.stages["input"]
    np.testing.assert_allclose(step.reward, -value(before.x) * before.alive)
    np.testing.assert_allclose(step.forces[0], -gradient(step.stages["clone"].x), atol=1e-7)


def test_user_data_reaches_the_function():
    def constant(d, x, out, data):
        out[0] = ctypes.cast(data, DOUBLES)[0]
        return 0

    data = ctypes.cast(ctypes.pointer(c_double(4.25)), c_void_p)
    objective = eg.Objective(LowLevelCallable(POINT(constant), data), POINT(point_gradient))
    assert make_swarm(objective=objective).run(1).summary["input_mean_objective"][0] == 4.25


@pytest.mark.parametrize("batched", [False, True])
def test_a_compiled_function_never_sees_a_dead_row(batched):
    seen = []

    def spied(function):
        def spy(*arguments):
            *sizes, x, _, _ = arguments
            seen.extend(x[: int(np.prod(sizes))])
            return function(*arguments)

        return with_ctypes(spy, batched)

    objective = eg.Objective(*map(spied, FUNCTIONS[batched]), batched=batched)
    make_swarm(300, objective=objective, absorption="substep", jitter=1).run(3)
    assert 1.9 < np.abs(seen).max() <= 2


@pytest.mark.parametrize("n", [6000, 200])
def test_a_slow_compiled_function_is_called_on_several_threads(n):
    threads = set()

    def waiting(*arguments):
        threads.add(threading.get_ident())
        if len(threads) == 1:
            time.sleep(0.001)
        return point_value(*arguments)

    objective = eg.Objective(POINT(waiting))
    config, flat = eg.GasConfig.euclidean(d=2), eg.objectives.Flat()
    eg.Swarm(config, objective, potential=flat, n=n, seed=0, threads=2).run(3)
    assert len(threads) > 1


@pytest.mark.parametrize("role", ["value", "gradient"])
@pytest.mark.parametrize(
    ("status", "result", "kind", "pattern"),
    [(-17, 0.0, RuntimeError, "-17"), (0, np.nan, ValueError, "step 2.*row|row.*step 2")],
)
def test_a_failure_is_raised_and_leaves_the_swarm_as_it_was(role, status, result, kind, pattern):
    functions, failing = {"value": point_value, "gradient": point_gradient}, False
    twin = make_swarm(objective=eg.Objective(POINT(point_value), POINT(point_gradient)))
    sound = functions[role]

    def fallible(d, x, out, data):
        sound(d, x, out, data)
        if failing:
            out[0] = result
        return status if failing else 0

    pointers = {name: POINT(f) for name, f in (functions | {role: fallible}).items()}
    swarm = make_swarm(objective=eg.Objective(**pointers))
    swarm.run(1)
    failing = True
    with pytest.raises(kind, match=pattern):
        swarm.run(2)
    failing = False
    swarm.run(2)
    twin.run(3)
    assert_same(state_of(swarm), state_of(twin))


@pytest.mark.parametrize(
    "wrap", [lambda pointer: pointer, LowLevelCallable], ids=["ctypes", "scipy"]
)
@pytest.mark.parametrize(
    ("prototype", "batched"),
    [
        (POINT, True),
        (BATCH, False),
        (ctypes.CFUNCTYPE(c_double, c_int, DOUBLES), False),
        (ctypes.CFUNCTYPE(c_double, c_int, DOUBLES, DOUBLES, c_void_p), False),
        (ctypes.CFUNCTYPE(c_int, c_int, POINTER(c_float), POINTER(c_float), c_void_p), False),
    ],
)
def test_a_wrong_signature_is_refused_with_the_right_one(wrap, prototype, batched):
    with pytest.raises((TypeError, ValueError), match=r"double \*"):
        eg.Objective(wrap(prototype(point_value)), batched=batched)


def test_a_wrong_numba_signature_is_refused():
    numba = pytest.importorskip("numba")
    with pytest.raises((TypeError, ValueError), match=r"double \*"):
        eg.Objective(numba.cfunc("float64(float64)")(lambda x: x))


def test_a_null_pointer_is_refused():
    with pytest.raises((TypeError, ValueError), match=r"(?i)null"):
        eg.Objective(POINT())
